// Asks OpenAI's search service, on behalf of a model that searches with a tool.
import * as v from "valibot";
import type { Config } from "../config/config.ts";
import type { HistoryItem } from "../protocol/history.ts";
import type { ModelInfo } from "./catalog/catalog.ts";
import type { Connection } from "./connection.ts";
import { searchPreferences } from "./web-search.ts";

const TIME_LIMIT_MS = 120_000;

interface Search {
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
  const settings = { ...searchPreferences(config), allowed_callers: ["direct"], external_web_access };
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
