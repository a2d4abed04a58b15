// The tools with which the model lists and reads the servers' resources.
import * as v from "valibot";
import { messageOf, UserError } from "../../host/errors.ts";
import type { JsonObject } from "../../protocol/history.ts";
import type { McpAction } from "../../tools/outcome.ts";
import { type CallContext, described, jsonTool, type Tool } from "../../tools/tool.ts";
import type { McpConnection } from "./connection.ts";
import { asResult, withoutBinary } from "./results.ts";
import { orAborted } from "./waiting.ts";

const LISTS = [
  { name: "list_mcp_resources", method: "resources/list", key: "resources", what: "documents and data" },
  {
    name: "list_mcp_resource_templates",
    method: "resources/templates/list",
    key: "resourceTemplates",
    what: "URI patterns",
  },
];

type List = (typeof LISTS)[number];

function named(connections: McpConnection[], name: string): McpConnection {
  const connection = connections.find(({ server }) => server.name === name);
  if (connection) return connection;
  const names = connections.map(({ server }) => server.name).join(", ");
  throw new UserError(`There is no MCP server named ${name}. The servers are: ${names}.`);
}

async function listPage(
  connection: McpConnection,
  { method, key }: List,
  cursor: string | undefined,
  signal: AbortSignal,
) {
  await orAborted(connection.started, signal);
  const server = connection.server.name;
  const page = connection.hasResources ? await connection.request(method, { cursor }, signal) : {};
  const entries = Array.isArray(page[key]) ? page[key] : [];
  return {
    server,
    entries: entries.map((entry): JsonObject => ({ server, ...Object(entry) })),
    nextCursor: page.nextCursor,
  };
}

/** Lists the first page of each server. One server's failure does not hide the others. */
async function listAll(connections: McpConnection[], list: List, signal: AbortSignal): Promise<JsonObject> {
  const settled = await Promise.allSettled(connections.map((each) => listPage(each, list, undefined, signal)));
  const pages = settled.flatMap((each) => (each.status === "fulfilled" ? each.value : []));
  const errors = settled.flatMap((each) => (each.status === "rejected" ? messageOf(each.reason) : []));
  const more = pages.flatMap(({ server, nextCursor: cursor }) => (cursor ? { server, cursor } : []));
  return {
    [list.key]: pages.flatMap(({ entries }) => entries),
    ...(more.length > 0 && { more }),
    ...(errors.length > 0 && { errors }),
  };
}

async function answer(
  tool: string,
  given: { server?: string },
  context: CallContext,
  work: () => Promise<JsonObject>,
): Promise<McpAction> {
  return {
    does: "callServer",
    call: { server: given.server ?? "codex", tool, arguments: given },
    mayWrite: false,
    async send() {
      const value = await work();
      const text = withoutBinary(value);
      return { output: context.forModel(text), value: JSON.stringify(value), shown: asResult(text) };
    },
  };
}

export function resourceTools(connections: McpConnection[]): Tool[] {
  const lists = LISTS.map((list) =>
    jsonTool({
      name: list.name,
      description: `Lists, as JSON, the ${list.what} that MCP servers offer for reading.`,
      parameters: {
        server: v.optional(described(v.string(), "Default: all.")),
        cursor: v.optional(described(v.string(), "For one server's next page.")),
      },
      run: (given, context) =>
        answer(list.name, given, context, async () => {
          if (!given.server) return listAll(connections, list, context.signal);
          const connection = named(connections, given.server);
          const { entries, ...rest } = await listPage(connection, list, given.cursor || undefined, context.signal);
          return { ...rest, [list.key]: entries };
        }),
    }),
  );
  const read = jsonTool({
    name: "read_mcp_resource",
    description: "Reads a resource of an MCP server, as JSON.",
    parameters: { server: v.string(), uri: v.string() },
    run: (given, context) =>
      answer("read_mcp_resource", given, context, async () => ({
        ...given,
        ...(await named(connections, given.server).request("resources/read", { uri: given.uri }, context.signal)),
      })),
  });
  return [...lists, read];
}
