// A history as the messages of Anthropic's API, in an order that it accepts whichever provider made the history.
import type * as Api from "@anthropic-ai/sdk/resources/messages";
import * as v from "valibot";
import { keepDigits } from "../../host/exact-numbers.ts";
import type { ContentPart, HistoryItem, Reasoning, ToolOutput } from "../../protocol/history.ts";
import type { ModelInfo } from "../catalog/catalog.ts";
import { isToolOutput, textPart } from "../history.ts";
import { CONTINUE, NO_TEXT, partFor, shortCallId } from "./request-parts.ts";

type PartBlock = Api.TextBlockParam | Api.ImageBlockParam;
type Block =
  | PartBlock
  | Api.ThinkingBlockParam
  | Api.RedactedThinkingBlockParam
  | Api.ToolUseBlockParam
  | Api.ToolResultBlockParam;

export interface Turn {
  role: "user" | "assistant";
  content: Block[];
}

const MediaType = v.picklist(["image/png", "image/jpeg", "image/gif", "image/webp"]);

function imageBlock(url: string): PartBlock {
  if (!url.startsWith("data:")) return { type: "image", source: { type: "url", url } };
  const [head = "", media_type] = url.match(/^data:([^;,]*);base64,/) ?? [];
  if (!v.is(MediaType, media_type))
    return { type: "text", text: "[An image was here, in a format that cannot be sent.]" };
  return { type: "image", source: { type: "base64", media_type, data: url.slice(head.length) } };
}

/** The API refuses a text block that is blank. */
function partBlocks(parts: ContentPart[], model: ModelInfo): PartBlock[] {
  return parts.flatMap((given): PartBlock[] => {
    const part = partFor(given, model);
    if (part.type === "input_image") return [imageBlock(part.image_url)];
    return part.text.trim() ? [{ type: "text", text: part.text }] : [];
  });
}

/** Reasoning that came over another API has no signature, and is left out. */
function thinkingBlocks({ summary, provider_data: data }: Reasoning): Block[] {
  if (data?.redacted_thinking !== undefined) return [{ type: "redacted_thinking", data: data.redacted_thinking }];
  if (data?.signature === undefined) return [];
  return [{ type: "thinking", thinking: summary.map(({ text }) => text).join(""), signature: data.signature }];
}

/** Other providers' ids may hold dots and colons, which this API refuses. */
const toolUseId = (id: string): string => (/^[\w-]+$/.test(id) ? id : shortCallId(id));

function resultBlock(tool_use_id: string, output: ToolOutput, model: ModelInfo): Block {
  const blocks = partBlocks(typeof output === "string" ? [textPart(output)] : output, model);
  return { type: "tool_result", tool_use_id, content: blocks.length > 0 ? blocks : NO_TEXT };
}

function blocksOf(item: HistoryItem, model: ModelInfo): Block[] {
  if (item.type === "message") return partBlocks(item.content, model);
  if (item.type === "reasoning") return thinkingBlocks(item);
  if (item.type !== "function_call") return [];
  const input: unknown = JSON.parse(item.arguments, keepDigits);
  return [{ type: "tool_use", id: toolUseId(item.call_id), name: item.name, input }];
}

/** Takes a plain history. The roles take turns, the user's is first and last, and results directly follow their calls. */
export function turnsIn(history: HistoryItem[], model: ModelInfo): Turn[] {
  const outputs = new Map(history.filter(isToolOutput).map(({ call_id, output }) => [call_id, output]));
  const turns: Turn[] = [];
  const add = (role: Turn["role"], content: Block[]) => {
    const last = turns.at(-1);
    if (last?.role === role) last.content.push(...content);
    else if (content.length > 0) turns.push({ role, content });
  };
  const thoughts: Block[] = [];
  const results: Block[] = [];
  for (const item of history) {
    const blocks = blocksOf(item, model);
    if (isToolOutput(item) || (item.type === "message" && item.role === "user")) {
      // A message may not end in thinking, so thoughts that led to nothing are dropped.
      thoughts.length = 0;
      add("user", [...results.splice(0), ...blocks]);
    } else if (item.type === "reasoning") {
      thoughts.push(...blocks);
    } else if (blocks.length > 0) {
      add("assistant", [...thoughts.splice(0), ...blocks]);
    }
    if (item.type === "function_call") {
      results.push(resultBlock(toolUseId(item.call_id), outputs.get(item.call_id) ?? "", model));
    }
  }
  add("user", results);
  if (turns[0]?.role !== "user") turns.unshift({ role: "user", content: [{ type: "text", text: CONTINUE }] });
  if (turns.at(-1)?.role !== "user") add("user", [{ type: "text", text: CONTINUE }]);
  return turns;
}
