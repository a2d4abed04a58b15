// What the agent says to a model and hears back, whatever the API in between.
import type { Config } from "../../config/config.ts";
import type { RateLimits } from "../../protocol/account.ts";
import type { HistoryItem, JsonObject } from "../../protocol/history.ts";
import type { TokenUsage } from "../../protocol/items.ts";
import type { ToolSpec } from "../../protocol/tool.ts";
import type { ModelInfo } from "../catalog/catalog.ts";
import type { Quirks } from "./quirks.ts";

export interface Prompt {
  model: ModelInfo;
  instructions: string;
  history: HistoryItem[];
  tools: ToolSpec[];
  /** The tools are listed only because the history has calls to them. */
  forbidsCalls?: boolean;
  outputSchema?: JsonObject;
  /** With `remoteCompaction`, the provider answers with a `compaction` item that only it can read. */
  purpose: "turn" | "compaction" | "remoteCompaction";
  threadId: string;
  turnId: string;
  subagent?: { kind: "collab_spawn" | "review" | "guardian"; parentThreadId: string; rootThreadId?: string };
  /** How often the thread has been compacted. */
  window: number;
}

export type ModelEvent =
  | { type: "itemAdded" | "itemDone"; item: HistoryItem }
  | { type: "delta"; of: "message" | "summary" | "reasoning"; delta: string }
  | { type: "rateLimits"; rateLimits: RateLimits }
  | { type: "warning"; message: string }
  /** `endTurn` is false when the model wants to be asked again even though it called no tool. */
  | { type: "completed"; usage: TokenUsage | undefined; endTurn: boolean };

/** The features that only some APIs have. */
export interface WireAbilities {
  /** The API has `agent_message` items, in which sub-agents write to each other. */
  carriesAgentMail?: boolean;
  /** The API has items for a search among deferred tools. */
  searchesTools?: boolean;
  /** The API has `compaction` items, which hold a summary that only the provider can decrypt. */
  sealsSummaries?: boolean;
  /** Requests mark what the provider is to cache, which begins with the tools. */
  marksCache?: boolean;
  /** The API carries OpenAI's models in their own form, with the web search that the provider runs. */
  hasOpenAiTools?: boolean;
  /** The API can be spoken over a WebSocket. */
  hasWebSocket?: boolean;
}

/** One model API: how a prompt is encoded, and how the reply is read. */
export interface Wire {
  /** The endpoint, relative to the provider's base URL. */
  path: string;
  headers(prompt: Prompt): Record<string, string>;
  body(prompt: Prompt, config: Config, quirks: Quirks): object;
  /** Takes the data of each server-sent event. Only a whole reply ends in `completed`. */
  read(stream: AsyncIterable<string>, model: ModelInfo): AsyncIterable<ModelEvent>;
}
