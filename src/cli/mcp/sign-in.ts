// `codex mcp login` and `logout`.

import type { Settings } from "../../config/schema.ts";
import { McpCredentials } from "../../extensions/mcp/credentials.ts";
import { discoverSignIn, signIn } from "../../extensions/mcp/login.ts";
import { type HttpServer, isHttp, type McpServer } from "../../extensions/mcp/servers.ts";
import { openInBrowser } from "../../host/browser.ts";
import { messageOf, UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { type Command, defineCommand } from "../command.ts";
import { print } from "../output.ts";
import { configFlags } from "../shared-flags.ts";
import { loadServer, NAME } from "./shared.ts";

export const registrationFlag = {
  "oauth-client-registration": {
    type: "string",
    choices: ["auto", "dcr"],
    description: "Either way codEx registers itself, unless it has a client id",
  },
} as const;

function overHttp(server: McpServer): HttpServer {
  if (isHttp(server)) return server;
  throw new UserError(`${server.name} is a program on this machine. Only a server with a url has a sign-in.`);
}

/** Resolves to false if the server offers no sign-in. */
export async function signInTo(server: HttpServer, settings: Settings, host: Host, browse = true): Promise<boolean> {
  function show(url: string): void {
    print(`To sign in to ${server.name}, open:\n${url}`);
    if (browse) openInBrowser(url, host);
  }
  try {
    const offer = await discoverSignIn(server, host);
    if (!offer.isOffered) return false;
    await signIn(server, offer, { host, settings, show });
  } catch (error) {
    throw new UserError(`Cannot sign in to ${server.name}. ${messageOf(error)}`);
  }
  print(`Signed in to ${server.name}.`);
  return true;
}

export const login: Command = defineCommand({
  flags: {
    scopes: { type: "string", valueHint: "a,b", description: "The scopes to ask for" },
    "no-browser": { type: "boolean", description: "Only print the address of the sign-in page" },
    ...registrationFlag,
    ...configFlags,
  },
  operands: [NAME],
  async run({ flags, operands: [name], host }) {
    const { server, settings } = await loadServer(host, flags, name);
    if (server.disabledReason) throw new UserError(`${name} is disabled: ${server.disabledReason}.`);
    const scopes = flags.scopes?.split(/[, ]+/).filter(Boolean) ?? server.scopes;
    if (await signInTo({ ...overHttp(server), scopes }, settings, host, !flags["no-browser"])) return 0;
    throw new UserError(`${name} offers no sign-in. If it takes a token, set bearer_token_env_var in its table.`);
  },
});

export const logout: Command = defineCommand({
  flags: configFlags,
  operands: [NAME],
  async run({ flags, operands: [name], host }) {
    const { server, settings } = await loadServer(host, flags, name);
    const credentials = new McpCredentials(overHttp(server), host, settings);
    using _ = await credentials.lock();
    print((await credentials.remove()) ? `Signed out of ${name}.` : `You were not signed in to ${name}.`);
    return 0;
  },
});
