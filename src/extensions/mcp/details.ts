// All that a front end can learn of one MCP server.
import type { Settings } from "../../config/schema.ts";
import type { Host } from "../../host/host.ts";
import type { McpServerDetails } from "../../protocol/mcp.ts";
import { authStatus } from "./auth-status.ts";
import type { McpConnection } from "./connection.ts";
import { statusOf } from "./connection.ts";
import type { McpServer } from "./servers.ts";

const MAX_PAGES = 100;

/** Many servers have resources but refuse to list templates, so a failure only ends the list. */
async function listWhole(
  connection: McpConnection,
  method: string,
  key: string,
  signal: AbortSignal,
): Promise<unknown[]> {
  const pages: unknown[] = [];
  let cursor: string | undefined;
  do {
    const page = await connection.request(method, { cursor }, signal).catch(() => undefined);
    pages.push(Array.isArray(page?.[key]) ? page[key] : []);
    cursor = typeof page?.nextCursor === "string" ? page.nextCursor : undefined;
  } while (cursor && pages.length < MAX_PAGES);
  return pages.flat();
}

export async function detailsOf(
  server: McpServer,
  connection: McpConnection | undefined,
  {
    host,
    settings,
    withResources,
    signal,
  }: { host: Host; settings: Settings; withResources: boolean; signal: AbortSignal },
): Promise<McpServerDetails> {
  await connection?.started;
  const list = (method: string, key: string) =>
    withResources && connection?.status === "ready" && connection.hasResources
      ? listWhole(connection, method, key, signal)
      : [];
  const [table, pluginId = null] = server.keyPath ?? [];
  return {
    ...statusOf(server, connection),
    tools: connection?.tools ?? [],
    resources: await list("resources/list", "resources"),
    resourceTemplates: await list("resources/templates/list", "resourceTemplates"),
    ...(connection?.greeting ?? { serverInfo: null, serverCapabilities: null }),
    pluginId: table === "plugins" ? String(pluginId) : null,
    authStatus: await authStatus(server, settings, host),
  };
}
