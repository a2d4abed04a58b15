// The SDK's client, set up as codEx uses it.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { ElicitRequestSchema, ResultSchema } from "@modelcontextprotocol/sdk/types.js";
import * as v from "valibot";
import { checkNesting } from "../../host/documents.ts";
import { VERSION } from "../../host/identity.ts";
import { LONGEST_TIMER_MS } from "../../host/waiting.ts";
import type { Elicitation, ElicitationAnswer } from "../../protocol/mcp.ts";
import { type ListedTool, ListedToolSchema, PageSchema } from "./listing.ts";
import type { McpServer } from "./servers.ts";

export type Elicit = (question: Elicitation, withdrawn: AbortSignal) => Promise<ElicitationAnswer>;

/** Request options that leave the time limit to the signal. */
export const until = (signal: AbortSignal): { signal: AbortSignal; timeout: number } => ({
  signal,
  timeout: LONGEST_TIMER_MS,
});

export function newClient(serverName: string, elicit: Elicit): Client {
  const client = new Client(
    { name: "codex-mcp-client", title: "codEx", version: VERSION },
    { capabilities: { elicitation: { form: { applyDefaults: true }, url: {} } } },
  );
  client.setRequestHandler(ElicitRequestSchema, async ({ params }, { signal }) => ({
    ...(await elicit({ mode: "form", ...params, serverName }, signal)),
  }));
  return client;
}

/** The tools that the settings allow, in order of name, so that the prompt cache hits. */
export async function listTools(client: Client, server: McpServer, signal: AbortSignal): Promise<ListedTool[]> {
  if (!client.getServerCapabilities()?.tools) return [];
  const tools = new Map<string, ListedTool>();
  let cursor: string | undefined;
  do {
    const request = { method: "tools/list", params: { cursor } };
    const page = v.parse(PageSchema, await client.request(request, ResultSchema, until(signal)));
    for (const listed of checkNesting(page.tools, "Its list of tools")) {
      const tool = v.safeParse(ListedToolSchema, listed);
      if (tool.success) tools.set(tool.output.name, tool.output);
    }
    cursor = page.nextCursor === cursor ? undefined : page.nextCursor;
  } while (cursor);
  return [...tools.values()]
    .filter(({ name }) => (server.enabled_tools?.includes(name) ?? true) && !server.disabled_tools?.includes(name))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}
