// Web search in its two forms. In a classic request the provider runs it; a lite model calls a tool, which asks OpenAI.
import * as v from "valibot";
import type { Config } from "../config/config.ts";
import type { HistoryItem } from "../protocol/history.ts";
import type { ModelInfo } from "./catalog/catalog.ts";
import type { Connection } from "./connection.ts";
import type { Prompt } from "./wires/wire.ts";

const TIME_LIMIT_MS = 120_000;

function preferences({ settings }: Config): object {
  const { allowed_domains, location, context_size } = settings.tools.web_search;
  return {
    filters: allowed_domains && { allowed_domains },
    user_location: location && { type: "approximate", ...location },
    search_context_size: context_size,
  };
}

/** Returns the search tool of a classic request. A request without other tools, such as for a summary, gets none. */
export function hostedSearchTool({ model, tools }: Prompt, config: Config): object[] {
  const { webSearch } = config;
  if (webSearch === "disabled" || !model.web_search_tool_type || tools.length === 0) return [];
  return [
    {
      type: "web_search",
      external_web_access: webSearch !== "cached",
      indexed_web_access: webSearch === "indexed" || undefined,
      ...preferences(config),
      search_content_types: model.web_search_tool_type === "text_and_image" ? ["text", "image"] : undefined,
    },
  ];
}

export function searchesByTool({ webSearch, settings }: Config, model: ModelInfo): boolean {
  const id = settings.model_provider;
  const isOpenAi = id === "openai" || settings.model_providers[id]?.name === "OpenAI";
  return webSearch !== "disabled" && model.use_responses_lite && isOpenAi;
}

export interface Search {
  threadId: string;
  turnId: string;
  model: ModelInfo;
  /** The latest messages, from which the service tells what is sought. */
  input: HistoryItem[];
  commands: object;
  maxOutputTokens: number;
}

export async function searchWeb(
  connection: Connection,
  config: Config,
  { threadId, turnId, model, input, commands, maxOutputTokens }: Search,
  signal: AbortSignal,
): Promise<string> {
  const external_web_access = config.webSearch === "indexed" ? "indexed" : config.webSearch === "live";
  const settings = { ...preferences(config), allowed_callers: ["direct"], external_web_access };
  const call = {
    headers: {
      "x-codex-turn-metadata": JSON.stringify({ session_id: threadId, thread_id: threadId, turn_id: turnId }),
    },
    body: { id: threadId, model: model.slug, input, commands, settings, max_output_tokens: maxOutputTokens },
    timeLimitMs: TIME_LIMIT_MS,
  };
  const reply = await connection.call(
    (access) => ({ ...call, url: connection.url("alpha/search", access) }),
    v.object({ output: v.string() }),
    signal,
    { isRouted: true },
  );
  return reply.value.output;
}
