// Which MCP servers a configuration names. A malformed entry is reported and left out, and the rest still load.

import type { Config } from "../../config/config.ts";
import type { Layer } from "../../config/layer.ts";
import { McpServerSchema, type McpServerSettings } from "../../config/mcp-server.ts";
import { aboutKey } from "../../config/place.ts";
import { type KeyPath, valueAt } from "../../config/table.ts";
import { UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { userConfigFile } from "../../host/host.ts";
import { parseHttpUrl } from "../../model/providers.ts";
import { entryAt, namesAt, orWarn } from "../entries.ts";
import type { Plugin } from "../plugins/installed.ts";

export interface McpServer extends McpServerSettings {
  name: string;
  /** The reason is set if an administrator has disabled the server. */
  disabledReason?: string;
  /** Its table in the user's config.toml, where a lasting approval goes. */
  keyPath?: KeyPath;
}

export type HttpServer = McpServer & { url: string };

export const isHttp = (server: McpServer): server is HttpServer => server.url !== undefined;

function readServer(name: string, layers: Layer[]): McpServer {
  const path = ["mcp_servers", name];
  const settings = entryAt(layers, path, McpServerSchema);
  if ((settings.command === undefined) === (settings.url === undefined)) {
    throw new UserError(aboutKey(layers, path, "needs either a command or a url."));
  }
  if (settings.url !== undefined && !parseHttpUrl(settings.url)) {
    throw new UserError(aboutKey(layers, [...path, "url"], "must start with http:// or https://."));
  }
  return { ...settings, name };
}

function withinRequirements(server: McpServer, { allowedMcpServers: allowed }: Config): McpServer {
  if (!allowed) return server;
  const identity = allowed[server.name]?.identity;
  const isAllowed = isHttp(server) ? identity?.url === server.url : identity?.command === server.command;
  return isAllowed ? server : { ...server, enabled: false, disabledReason: "requirements.toml does not allow it" };
}

/** The servers, in order of name. One in config.toml replaces a plugin's, whose secrets must not mix with its own. */
export function findServers(host: Host, config: Config, plugins: Plugin[], warnings: string[]): McpServer[] {
  const own = config.layers.find(({ source }) => source === userConfigFile(host.codexHome));
  const sources = [
    ...plugins.map(({ servers, pluginId }) => ({ layers: servers, home: ["plugins", pluginId] })),
    { layers: config.layers, home: [] },
  ];
  const servers = new Map<string, McpServer>();
  for (const { layers, home } of sources) {
    for (const name of namesAt(layers, ["mcp_servers"])) {
      const keyPath = [...home, "mcp_servers", name];
      const isOwn = home.length > 0 || valueAt(own?.values, keyPath) !== undefined;
      const server = orWarn(warnings, () => readServer(name, layers));
      if (server) servers.set(name, withinRequirements({ ...server, keyPath: isOwn ? keyPath : undefined }, config));
    }
  }
  return [...servers.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}
