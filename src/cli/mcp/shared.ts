// How the `codex mcp` commands find servers.

import { loadConfig } from "../../config/load.ts";
import type { Settings } from "../../config/schema.ts";
import { loadMcpServers, loadPlugins } from "../../extensions/load.ts";
import type { McpServer } from "../../extensions/mcp/servers.ts";
import { UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import type { FlagValues, Operand } from "../command.ts";
import { printWarning } from "../output.ts";
import { type configFlags, configRequest } from "../shared-flags.ts";

type Flags = FlagValues<typeof configFlags>;

export const NAME: Operand = { name: "name", description: "The server's name", required: true };

export async function loadServers(host: Host, flags: Flags): Promise<{ servers: McpServer[]; settings: Settings }> {
  const config = loadConfig(host, configRequest(flags));
  const warnings: string[] = [];
  const servers = await loadMcpServers(host, config, await loadPlugins(host, config, warnings), warnings);
  for (const warning of warnings) printWarning(warning);
  return { servers, settings: config.settings };
}

export async function loadServer(
  host: Host,
  flags: Flags,
  name = "",
): Promise<{ server: McpServer; settings: Settings }> {
  const { servers, settings } = await loadServers(host, flags);
  const server = servers.find((each) => each.name === name);
  if (!server) throw new UserError(`There is no MCP server named ${name}. See codex mcp list.`);
  return { server, settings };
}
