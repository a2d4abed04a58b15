// Finds deferred tools by BM25. A search waits for the servers that are still starting.
import * as v from "valibot";
import { TOOL_SEARCH } from "../../model/tool-search.ts";
import { parametersOf } from "../../model/wires/request-parts.ts";
import { declaration, scriptName } from "../../tools/code-mode/declarations.ts";
import { described, jsonTool, type Tool } from "../../tools/tool.ts";
import type { McpConnection } from "./connection.ts";
import { type Namespace, namespacesOf, serverInstructions } from "./tools.ts";
import { orAborted } from "./waiting.ts";

const DEFAULT_LIMIT = 8;

async function rank(tools: Tool[], query: string): Promise<Tool[]> {
  const { default: MiniSearch } = await import("minisearch");
  const tokenize = (text: string) => text.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").match(/[\p{L}\p{N}]+/gu) ?? [];
  const index = new MiniSearch({ fields: ["name", "text"], tokenize });
  index.addAll(
    tools.map((tool, id) => {
      const parameters = Object.keys(parametersOf(tool).properties ?? {});
      return { id, name: scriptName(tool), text: [tool.description, ...parameters].join(" ") };
    }),
  );
  return index.search(query, { boost: { name: 2 }, prefix: true }).flatMap(({ id }) => tools[id] ?? []);
}

const instructionsOf = ({ name, connection }: Namespace): string =>
  serverInstructions(connection) || `The ${name} tools.`;

/** A namespace in the shape of the Responses API. */
function toNamespaceSpec(namespace: Namespace): object {
  const tools = namespace.tools.map((tool) => {
    const { name, description } = tool;
    return { type: "function", name, description, strict: false, defer_loading: true, parameters: parametersOf(tool) };
  });
  return { type: "namespace", name: namespace.name, description: instructionsOf(namespace), tools };
}

export function searchTool(connections: McpConnection[]): Tool {
  const names = connections.map(({ server }) => server.name).join(", ");
  return jsonTool({
    name: TOOL_SEARCH,
    description: `Finds the tools of these MCP servers, which are not listed up front: ${names}. Search before you decide that there is no tool for a job, then call what you find like any other tool.`,
    parameters: {
      query: described(v.string(), "Words for what the tool does, or a name."),
      limit: v.optional(described(v.pipe(v.number(), v.minValue(1)), `The most to return. Default ${DEFAULT_LIMIT}.`)),
    },
    async run({ query, limit = DEFAULT_LIMIT }, { signal, isFromScript }) {
      await orAborted(Promise.all(connections.map(({ started }) => started)), signal);
      const namespaces = namespacesOf(connections);
      const candidates = namespaces
        .flatMap(({ tools }) => tools)
        .filter((tool) => (isFromScript ? !tool.isDirect : tool.deferred));
      const best = (await rank(candidates, query)).slice(0, limit);
      const found = namespaces
        .map((namespace) => ({ ...namespace, tools: best.filter((tool) => tool.namespace === namespace.name) }))
        .filter(({ tools }) => tools.length > 0);
      const forScripts = found.flatMap((namespace) => [instructionsOf(namespace), ...namespace.tools.map(declaration)]);
      return {
        output: JSON.stringify(found.map(toNamespaceSpec)),
        value: forScripts.join("\n\n") || "No tool matches.",
      };
    },
  });
}
