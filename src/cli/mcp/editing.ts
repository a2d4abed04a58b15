// `codex mcp add` and `remove`, which change one table of the user's config.toml and no other byte.

import { editConfig } from "../../config/edit.ts";
import { readLayer } from "../../config/layer.ts";
import { type Table, valueAt } from "../../config/table.ts";
import { isHttp } from "../../extensions/mcp/servers.ts";
import { messageOf } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { userConfigFile } from "../../host/host.ts";
import { parseHttpUrl } from "../../model/providers.ts";
import type { ConfigEdit } from "../../protocol/settings.ts";
import { type Command, defineCommand, type FlagValues, UsageError } from "../command.ts";
import { print } from "../output.ts";
import { configFlags } from "../shared-flags.ts";
import { loadServer, NAME } from "./shared.ts";
import { registrationFlag, signInTo } from "./sign-in.ts";

const httpFlags = {
  url: { type: "string", valueHint: "url", description: "The address of a streamable HTTP server" },
  "bearer-token-env-var": { type: "string", valueHint: "name", description: "The variable that holds its token" },
  "oauth-client-id": { type: "string", valueHint: "id", description: "A client that is already registered with it" },
  "oauth-client-secret": { type: "string", valueHint: "secret", description: "That client's secret" },
  "oauth-resource": { type: "string", valueHint: "uri", description: "The resource to ask for a token to" },
  ...registrationFlag,
} as const;

const addFlags = {
  env: { type: "string", multiple: true, valueHint: "key=value", description: "A variable for the command" },
  ...httpFlags,
  ...configFlags,
} as const;

const isSaved = (host: Host, name: string): boolean =>
  valueAt(readLayer(userConfigFile(host.codexHome))?.values, ["mcp_servers", name]) !== undefined;

function variableOf(pair: string): [string, string] {
  const [, name, value = ""] = pair.match(/^([^=]+)=(.*)$/s) ?? [];
  if (!name) throw new UsageError("--env takes KEY=VALUE.");
  return [name, value];
}

function tableFor(flags: FlagValues<typeof addFlags>, [command, ...args]: string[]): Table {
  const { url, env, "oauth-client-id": client_id, "oauth-client-secret": client_secret } = flags;
  if (command) {
    const stray = Object.keys(httpFlags).find((name) => name in flags);
    if (stray) throw new UsageError(`--${stray} does not go with a command.`);
    return { command, args: args.length > 0 ? args : undefined, env: env && Object.fromEntries(env.map(variableOf)) };
  }
  if (url === undefined) throw new UsageError("Give either --url, or a command after --.");
  if (!parseHttpUrl(url)) throw new UsageError("--url must start with http:// or https://.");
  if (env) throw new UsageError("--env does not go with --url.");
  if (client_secret && !client_id) throw new UsageError("--oauth-client-secret needs --oauth-client-id.");
  return {
    url,
    bearer_token_env_var: flags["bearer-token-env-var"],
    oauth_resource: flags["oauth-resource"],
    oauth: client_id && { client_id, ...(client_secret && { client_secret }) },
  };
}

export const add: Command = defineCommand({
  flags: addFlags,
  operands: [NAME, { name: "command", description: "The program and its arguments, after --", rest: true }],
  async run({ flags, operands: [name = "", ...command], host }) {
    if (!/^[\w:@/.-]+$/.test(name)) throw new UsageError("A server's name is made of letters, digits and - _ : @ / .");
    const keyPath = ["mcp_servers", name];
    const given = Object.entries(tableFor(flags, command)).filter(([, value]) => value !== undefined);
    const edits = given.map(([key, value]) => ({ keyPath: [...keyPath, key], value }));
    const verb = isSaved(host, name) ? "Replaced" : "Added";
    await editConfig(host, [{ keyPath, value: null }, ...(edits as ConfigEdit[])]);
    print(`${verb} the MCP server ${name}.`);

    if (!flags.url || flags["bearer-token-env-var"]) return 0;
    const { server, settings } = await loadServer(host, flags, name);
    if (!isHttp(server) || !server.enabled) return 0;
    await signInTo(server, settings, host).catch((error) =>
      print(`${messageOf(error)}\nTo try again: codex mcp login ${name}`),
    );
    return 0;
  },
});

export const remove: Command = defineCommand({
  flags: configFlags,
  operands: [NAME],
  async run({ operands: [name = ""], host }) {
    const isThere = isSaved(host, name);
    if (isThere) await editConfig(host, [{ keyPath: ["mcp_servers", name], value: null }]);
    print(
      isThere
        ? `Removed the MCP server ${name}.`
        : `${userConfigFile(host.codexHome)} has no MCP server named ${name}.`,
    );
    return 0;
  },
});
