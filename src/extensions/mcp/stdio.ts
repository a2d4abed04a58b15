// MCP over a program's standard streams. The program gets only the basic and network variables and those that it was
// configured to have, and whatever it prints that is no message is dropped.
import { delimiter, isAbsolute, join, resolve } from "node:path";
import { deserializeMessage, serializeMessage } from "@modelcontextprotocol/sdk/shared/stdio.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import type { Config } from "../../config/config.ts";
import { messageOf, UserError } from "../../host/errors.ts";
import { makePrivateFolder } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";
import { MAX_STREAM_MB } from "../../host/http.ts";
import { readLines } from "../../host/lines.ts";
import { settlesWithin } from "../../host/waiting.ts";
import { coreEnvironment } from "../../shell/environment.ts";
import { type Service, startService } from "../../shell/service.ts";
import { markLongNumbers } from "./numbers.ts";
import type { McpServer } from "./servers.ts";

/** Without these variables, a server behind a company's proxy could reach nothing. */
const PROXY_VARIABLES = ["http_proxy", "https_proxy", "all_proxy", "no_proxy", "node_use_env_proxy"].flatMap((name) => [
  name,
  name.toUpperCase(),
]);
const TRUST_SWITCHES = ["NODE_USE_SYSTEM_CA", "UV_NATIVE_TLS", "DENO_TLS_CA_STORE"];
const AUTHORITY_PATHS =
  `CODEX_CA_CERTIFICATE NODE_EXTRA_CA_CERTS SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE CURL_CA_BUNDLE
  GIT_SSL_CAINFO PIP_CERT DENO_CERT AWS_CA_BUNDLE CARGO_HTTP_CAINFO NPM_CONFIG_CAFILE npm_config_cafile`.split(/\s+/);
const KEPT_STDERR = 1000;
/** How long a program has to exit by itself, and how long its output may trail its exit. */
const EXIT_GRACE_MS = 100;

/** The paths are made absolute, since the server may run in another folder. */
function authorityPaths({ env, cwd }: Host): Record<string, string> {
  const absolute = (paths: string) =>
    paths
      .split(delimiter)
      .map((path) => resolve(cwd, path))
      .join(delimiter);
  return Object.fromEntries(AUTHORITY_PATHS.flatMap((name) => (env[name] ? [[name, absolute(env[name])]] : [])));
}

export class StdioTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  /** Why the program has gone, once it has. */
  closeReason: string | undefined;
  private service: Service | undefined;
  private stderr = "";
  private closing: Promise<void> | undefined;

  constructor(
    private readonly server: McpServer,
    private readonly config: Config,
    private readonly host: Host,
  ) {}

  async start(): Promise<void> {
    const { server, host } = this;
    const { command = "", args } = server;
    const passed = server.env_vars.map((entry) => (typeof entry === "string" ? entry : entry.name));
    const env = coreEnvironment(host, [...passed, ...PROXY_VARIABLES, ...TRUST_SWITCHES], {
      ...authorityPaths(host),
      ...server.env,
    });
    this.service = startService({ argv: [command, ...args], cwd: this.folder(), env }, host);
    void this.watch(this.service);
  }

  async send(message: JSONRPCMessage): Promise<void> {
    await this.service?.write(serializeMessage(message));
  }

  close(): Promise<void> {
    this.closing ??= this.stop();
    return this.closing;
  }

  /** Programs such as `npx` and `python -m` load code from their folder, so an untrusted one gives way to an empty one. */
  private folder(): string {
    const { command = "", cwd } = this.server;
    if (this.config.trust === "trusted" || isAbsolute(cwd ?? "")) return resolve(this.config.cwd, cwd ?? ".");
    if (cwd || (/[\\/]/.test(command) && !isAbsolute(command))) {
      throw new UserError(`${cwd ?? command} is a path in this folder, and the folder is not trusted.`);
    }
    const neutral = join(this.host.codexHome, "mcp-workdir");
    makePrivateFolder(neutral);
    return neutral;
  }

  private async stop(): Promise<void> {
    const { service } = this;
    this.onclose?.();
    if (!service) return;
    void service.closeInput();
    await settlesWithin(service.child.exited, EXIT_GRACE_MS);
    await service.stop();
  }

  private async watch({ child, stdout, stderr }: Service): Promise<void> {
    const drained = Promise.all([this.readMessages(stdout), this.readStderr(stderr)]);
    try {
      const status = await Promise.race([child.exited, drained.then(() => child.exited)]);
      await Promise.race([drained, Bun.sleep(EXIT_GRACE_MS)]);
      this.closeReason = `It exited with status ${status}. ${Bun.stripANSI(this.stderr)}`.trim();
    } catch (error) {
      this.closeReason = messageOf(error);
    }
    await this.close();
  }

  private async readMessages(stream: AsyncIterable<Uint8Array>): Promise<void> {
    for await (const line of readLines(stream, MAX_STREAM_MB)) {
      try {
        this.onmessage?.(deserializeMessage(markLongNumbers(line)));
      } catch {
        // Many servers print a banner or a log among their messages.
      }
    }
  }

  private async readStderr(stream: AsyncIterable<Uint8Array>): Promise<void> {
    const decoder = new TextDecoder();
    for await (const bytes of stream) {
      this.stderr = (this.stderr + decoder.decode(bytes, { stream: true })).slice(-KEPT_STDERR);
    }
  }
}
