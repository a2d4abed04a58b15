// `codex mcp list` and `get`. The JSON has Codex's shape. The text hides every value that could be a secret.

import { authStatus } from "../../extensions/mcp/auth-status.ts";
import { isHttp, type McpServer } from "../../extensions/mcp/servers.ts";
import { shellJoin } from "../../host/quote.ts";
import { type Command, defineCommand } from "../command.ts";
import { print, printJson } from "../output.ts";
import { configFlags } from "../shared-flags.ts";
import { loadServer, loadServers, NAME } from "./shared.ts";

const flags = { json: { type: "boolean", description: "Print JSON" }, ...configFlags } as const;

const AUTH = { unsupported: "", not_logged_in: "not signed in", bearer_token: "bearer token", o_auth: "signed in" };

function toCodexShape(server: McpServer) {
  const { command, args, env, env_vars, cwd, url, bearer_token_env_var, http_headers, env_http_headers } = server;
  const { startup_timeout_ms: startupMs } = server;
  return {
    name: server.name,
    enabled: server.enabled,
    disabled_reason: server.disabledReason,
    transport: isHttp(server)
      ? { type: "streamable_http", url, bearer_token_env_var, http_headers, env_http_headers }
      : { type: "stdio", command, args, env, env_vars, cwd },
    startup_timeout_sec: server.startup_timeout_sec ?? (startupMs && startupMs / 1000),
    tool_timeout_sec: server.tool_timeout_sec,
  };
}

/** What is not set is null in Codex's shape, and never absent. */
const printWithNulls = (value: unknown): void =>
  printJson(JSON.parse(JSON.stringify(value, (_, inner) => inner ?? null)), 2);

const stateOf = ({ enabled, disabledReason: why }: McpServer): string =>
  enabled ? "enabled" : why ? `disabled: ${why}` : "disabled";

/** An address may carry a key in its query. */
const targetOf = ({ url, command = "", args }: McpServer): string =>
  url?.replace(/\?.*/s, "?*****").replace(/\/\/[^/]*@/, "//*****@") ?? shellJoin([command, ...args]);

export const list: Command = defineCommand({
  flags,
  async run({ flags, host }) {
    const { servers, settings } = await loadServers(host, flags);
    const entries = await Promise.all(
      servers.map(async (server) => ({ server, auth: await authStatus(server, settings, host) })),
    );
    const width = Math.max(...servers.map(({ name }) => name.length));
    const lines = entries.map(({ server, auth }) => {
      const notes = [stateOf(server), AUTH[auth]].filter(Boolean).join(", ");
      return `${server.name.padEnd(width)}  ${targetOf(server)}  (${notes})`;
    });
    if (flags.json) printWithNulls(entries.map(({ server, auth }) => ({ ...toCodexShape(server), auth_status: auth })));
    else print(lines.join("\n") || "There are no MCP servers. Add one with: codex mcp add NAME -- COMMAND");
    return 0;
  },
});

function describe(server: McpServer): string {
  const masked = (table = {}) => Object.keys(table).map((name) => `${name}=*****`);
  const { startup_timeout_sec, tool_timeout_sec } = toCodexShape(server);
  const facts = {
    [isHttp(server) ? "url" : "command"]: targetOf(server),
    cwd: server.cwd,
    env: masked(server.env),
    env_vars: server.env_vars.map((entry) => (typeof entry === "string" ? entry : entry.name)),
    bearer_token_env_var: server.bearer_token_env_var,
    http_headers: masked(server.http_headers),
    env_http_headers: Object.entries(server.env_http_headers ?? {}).map(([name, from]) => `${name}=$${from}`),
    enabled_tools: server.enabled_tools,
    disabled_tools: server.disabled_tools,
    default_tools_approval_mode: server.default_tools_approval_mode,
    startup_timeout_sec,
    tool_timeout_sec,
  };
  const texts = Object.entries(facts).map(([key, value]) => [key, [value].flat().join(", ")]);
  const lines = texts.flatMap(([key, text]) => (text ? `  ${key}: ${text}` : []));
  return [`${server.name} (${stateOf(server)})`, ...lines].join("\n");
}

export const get: Command = defineCommand({
  flags,
  operands: [NAME],
  async run({ flags, operands: [name], host }) {
    const { server } = await loadServer(host, flags, name);
    const { enabled_tools, disabled_tools } = server;
    if (flags.json) printWithNulls({ ...toCodexShape(server), enabled_tools, disabled_tools });
    else print(describe(server));
    return 0;
  },
});
