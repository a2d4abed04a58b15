// `codex app-server`: serves the agent to editors and SDKs until its input ends or it is told to stop.

import { isIP } from "node:net";
import { resolve } from "node:path";
import { createAgent } from "../../agent/agent.ts";
import type { Host } from "../../host/host.ts";
import { controlSocketPath, type Listener, listenOnPort, listenOnSocket, stopSignal } from "../../server/listen.ts";
import { AppServer } from "../../server/server.ts";
import { listenOnStdio } from "../../server/stdio.ts";
import { signedToken, type TokenCheck, tokenInFile, tokenWithDigest } from "../../server/tokens.ts";
import { defineCommand, type Flags, type FlagValues, UsageError } from "../command.ts";
import { printStderr } from "../output.ts";
import { configFlags, configRequest } from "../shared-flags.ts";

const serverFlags = {
  ...configFlags,
  listen: { type: "string", valueHint: "url", description: "stdio:// (the default), unix://[PATH] or ws://IP:PORT" },
  stdio: { type: "boolean", description: "The same as --listen stdio://" },
  "ws-auth": {
    type: "string",
    choices: ["capability-token", "signed-bearer-token"],
    description: "The kind of token that clients of a port must show",
  },
  "ws-token-file": { type: "string", valueHint: "file", description: "Holds the capability token" },
  "ws-token-sha256": { type: "string", valueHint: "hex", description: "The capability token's digest" },
  "ws-shared-secret-file": { type: "string", valueHint: "file", description: "Holds the secret that signs tokens" },
  "ws-issuer": { type: "string", valueHint: "name", description: "The issuer that a signed token must name" },
  "ws-audience": { type: "string", valueHint: "name", description: "The audience that a signed token must name" },
  "ws-max-clock-skew-seconds": { type: "string", valueHint: "n", description: "Leeway for a signed token's times" },
  "analytics-default-enabled": { type: "boolean", description: "Does nothing, since codEx has no analytics" },
} as const satisfies Flags;

type ServerFlags = FlagValues<typeof serverFlags>;

function tokenCheck(flags: ServerFlags, { cwd }: Host): TokenCheck {
  const { "ws-token-file": file, "ws-token-sha256": digest, "ws-shared-secret-file": secret } = flags;
  if (flags["ws-auth"] === "signed-bearer-token") {
    const skew = flags["ws-max-clock-skew-seconds"] ?? "30";
    if (!secret) throw new UsageError("--ws-auth signed-bearer-token needs --ws-shared-secret-file.");
    if (!/^\d+$/.test(skew)) throw new UsageError("--ws-max-clock-skew-seconds must be a whole number.");
    const wanted = { issuer: flags["ws-issuer"], audience: flags["ws-audience"], skew: Number(skew) };
    return signedToken(resolve(cwd, secret), wanted);
  }
  if (file && digest) throw new UsageError("--ws-token-file cannot be used with --ws-token-sha256.");
  if (file) return tokenInFile(resolve(cwd, file));
  if (digest) return tokenWithDigest(digest);
  throw new UsageError(
    "A port needs a token, even on loopback. Add --ws-auth capability-token --ws-token-file FILE, or listen on unix://.",
  );
}

async function listen(server: AppServer, flags: ServerFlags, host: Host): Promise<Listener> {
  const { listen: address = "stdio://" } = flags;
  if (address === "stdio://") return listenOnStdio(server);
  if (flags.stdio) throw new UsageError("--stdio cannot be used with --listen.");
  if (address === "unix://") return listenOnSocket(server, controlSocketPath(host));
  if (address.startsWith("unix://")) return listenOnSocket(server, resolve(host.cwd, address.slice("unix://".length)));
  const [, ip = "", port] = /^ws:\/\/\[?(.+?)\]?:(\d+)\/?$/.exec(address) ?? [];
  if (isIP(ip) && Number(port) < 2 ** 16) return listenOnPort(server, ip, Number(port), tokenCheck(flags, host));
  throw new UsageError(`Cannot listen on "${address}". Use stdio://, unix://, unix://PATH or ws://IP:PORT.`);
}

export const appServer = defineCommand({
  flags: serverFlags,
  subcommands: {
    daemon: { description: "Manage the background server", load: async () => (await import("./daemon.ts")).daemon },
    proxy: {
      description: "Join the standard streams to a server's socket",
      load: async () => (await import("./daemon.ts")).proxy,
    },
    "generate-ts": {
      description: "Write the protocol's TypeScript types",
      load: async () => (await import("./generate.ts")).generateTs,
    },
    "generate-json-schema": {
      description: "Write the protocol's JSON Schema",
      load: async () => (await import("./generate.ts")).generateJsonSchema,
    },
  },
  async run({ flags, host }) {
    const config = configRequest(flags);
    const signalled = stopSignal();
    const keys = [flags.listen?.match(/^unix:\/\/(.+)/)?.[1], flags["ws-token-file"], flags["ws-shared-secret-file"]];
    const guarded = keys.flatMap((path) => (path ? resolve(host.cwd, path) : []));
    const server = new AppServer({ host, connect: (frontEnd) => createAgent({ ...host, guarded }, frontEnd, config) });
    if (config.strict) await server.hub.agent.request("config/check", { config: {} });
    const listener = await listen(server, flags, host);
    if (!listener.ended) printStderr(`Listening on ${listener.address}`);
    await Promise.race([signalled, listener.ended ?? signalled]);
    await server.hub.agent.close();
    await listener.close();
    return 0;
  },
});
