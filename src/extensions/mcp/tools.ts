// A server's tools as the model's. They run outside the sandbox, so one that may do harm needs the person's approval.
import { isTable } from "../../config/table.ts";
import { UserError } from "../../host/errors.ts";
import { flatName } from "../../model/wires/plain-tools.ts";
import type { JsonObject } from "../../protocol/history.ts";
import type { Tool } from "../../tools/tool.ts";
import type { McpConnection } from "./connection.ts";
import type { ListedTool } from "./listing.ts";
import { outputOf, readResult } from "./results.ts";
import type { McpServer } from "./servers.ts";

const LONGEST_NAME = 128;
const LONGEST_NAMESPACE = 64;
const LONGEST_INSTRUCTIONS = 2000;
const HASH_DIGITS = 12;
const RETURNS = "{ content: Array<{ type: string; text?: string }>; structuredContent?: unknown; isError?: boolean }";

/** A name that providers accept. One that is too long or taken ends in a hash of the real one. */
function nameFor(given: string, room: number, taken: Set<string>): string {
  const plain = given.replace(/\W/g, "_");
  const hashed = () => `${plain.slice(0, room - HASH_DIGITS - 1)}_${Bun.SHA1.hash(given, "hex").slice(0, HASH_DIGITS)}`;
  const name = plain.length > room || taken.has(plain) ? hashed() : plain;
  taken.add(name);
  return name;
}

function needsApproval(server: McpServer, { name, annotations: hints }: ListedTool): boolean {
  const mode = server.tools[name]?.approval_mode ?? server.default_tools_approval_mode ?? "auto";
  const writes = !hints?.readOnlyHint;
  const isHarmless = hints?.destructiveHint === false && hints.openWorldHint === false;
  return { approve: false, prompt: true, writes, auto: writes && !isHarmless }[mode];
}

export function serverInstructions(connection: McpConnection): string | undefined {
  return connection.instructions?.slice(0, LONGEST_INSTRUCTIONS);
}

function toolOf(connection: McpConnection, listed: ListedTool, namespace: string, name: string): Tool {
  const omitted = connection.server.omit_tools_from;
  return {
    server: connection.server.name,
    namespace,
    namespaceInstructions: serverInstructions(connection),
    name,
    description: listed.description,
    input: { kind: "json", schema: listed.inputSchema },
    returns: RETURNS,
    deferred: !omitted.includes("deferred"),
    isDirect: omitted.includes("code_mode"),
    isUnlisted: omitted.includes("direct"),
    takesExactNumbers: true,
    runsAlone: !listed.annotations?.readOnlyHint && !connection.server.supports_parallel_tool_calls,
    hookView: (input) => ({ names: [flatName({ namespace, name })], input, rewrite: (updated) => updated }),
    async run(input, context) {
      if (!isTable(input ?? {})) throw new UserError(`${name} takes an object of arguments.`);
      const { server } = connection;
      const given = (input ?? {}) as JsonObject;
      const keyPath = server.keyPath && [...server.keyPath, "tools", listed.name, "approval_mode"];
      return {
        does: "callServer",
        call: { server: server.name, tool: listed.name, arguments: given },
        mayWrite: true,
        approval: needsApproval(server, listed) ? { keyPath } : undefined,
        async send() {
          const startedAt = performance.now();
          const params = { name: listed.name, arguments: given };
          const value = readResult(await connection.request("tools/call", params, context.signal));
          // A script takes the value, so no text is cut and saved for it.
          const limit = context.isFromScript ? Number.POSITIVE_INFINITY : server.tools[listed.name]?.output_token_limit;
          const forModel = (text: string) => context.forModel(text, { limit });
          const output = await outputOf(value, (performance.now() - startedAt) / 1000, { ...context, forModel });
          return { value, shown: value, output };
        },
      };
    },
  };
}

export interface Namespace {
  name: string;
  connection: McpConnection;
  tools: Tool[];
}

export function namespacesOf(connections: McpConnection[]): Namespace[] {
  const namespaces = new Set<string>();
  return connections.map((connection) => {
    const name = nameFor(`mcp__${connection.server.name}`, LONGEST_NAMESPACE, namespaces);
    const room = LONGEST_NAME - `${name}__`.length;
    const taken = new Set<string>();
    const tools = connection.tools.map((listed) => toolOf(connection, listed, name, nameFor(listed.name, room, taken)));
    return { name, connection, tools };
  });
}

export const serverTools = (connections: McpConnection[]): Tool[] =>
  namespacesOf(connections).flatMap(({ tools }) => tools);
