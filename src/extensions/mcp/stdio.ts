// MCP over a program's standard streams. The program gets only the variables that it was configured to have, and
// whatever it prints that is no message is dropped.
import { isAbsolute, join, resolve } from "node:path";
import { ReadBuffer, serializeMessage } from "@modelcontextprotocol/sdk/shared/stdio.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import type { Config } from "../../config/config.ts";
import { messageOf, UserError } from "../../host/errors.ts";
import { makePrivateFolder } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";
import { coreEnvironment } from "../../shell/environment.ts";
import { type Service, startService } from "../../shell/service.ts";
import type { Server } from "./servers.ts";

const KEPT_STDERR = 1000;
/** How long a program has to leave by itself, and how long its last words may trail its exit. */
const PARTING_MS = 100;

export class StdioTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  /** Why the program has gone, once it has. */
  ending: string | undefined;
  private service: Service | undefined;
  private stderr = "";
  private closing: Promise<void> | undefined;

  constructor(
    private readonly server: Server,
    private readonly config: Config,
    private readonly host: Host,
  ) {}

  async start(): Promise<void> {
    const { server, host } = this;
    const { command = "", args } = server;
    const passed = server.env_vars.map((entry) => (typeof entry === "string" ? entry : entry.name));
    const env = coreEnvironment(host, passed, server.env);
    this.service = startService({ argv: [command, ...args], cwd: this.folder(), env }, host);
    void this.watch(this.service);
  }

  async send(message: JSONRPCMessage): Promise<void> {
    try {
      await this.service?.child.stdin.write(serializeMessage(message));
      await this.service?.child.stdin.flush();
    } catch {
      // The program has gone, and `watch` is about to say why.
    }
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
    Promise.try(() => service.child.stdin.end()).catch(() => {});
    await Promise.race([service.child.exited, Bun.sleep(PARTING_MS)]);
    await service.stop();
  }

  private async watch({ child }: Service): Promise<void> {
    const drained = Promise.all([this.readMessages(child.stdout), this.readStderr(child.stderr)]);
    try {
      const status = await Promise.race([child.exited, drained.then(() => child.exited)]);
      await Promise.race([drained, Bun.sleep(PARTING_MS)]);
      this.ending = `It exited with status ${status}. ${Bun.stripANSI(this.stderr)}`.trim();
    } catch (error) {
      this.ending = messageOf(error);
    }
    await this.close();
  }

  private async readMessages(stream: ReadableStream<Uint8Array>): Promise<void> {
    const buffer = new ReadBuffer();
    for await (const bytes of stream) {
      buffer.append(Buffer.from(bytes));
      for (let more = true; more; ) {
        try {
          const message = buffer.readMessage();
          if (message) this.onmessage?.(message);
          else more = false;
        } catch {
          // Many servers print a banner or a log among their messages.
        }
      }
    }
  }

  private async readStderr(stream: ReadableStream<Uint8Array<ArrayBuffer>>): Promise<void> {
    for await (const text of stream.pipeThrough(new TextDecoderStream())) {
      this.stderr = (this.stderr + text).slice(-KEPT_STDERR);
    }
  }
}
