// Makes room in the context by replacing the history with a summary. Nothing is replaced until a whole summary is in hand.

import { describeModel, type ModelInfo } from "../../model/catalog/catalog.ts";
import { ModelFailure } from "../../model/failures.ts";
import { isToolOutput, mapParts, newMessage, textOf, textPart } from "../../model/history.ts";
import type { HistoryItem, Message } from "../../protocol/history.ts";
import { type Conversation, compactedRecord } from "../../rollout/conversation.ts";
import { estimateTokens, truncateMiddle } from "../../tools/truncate.ts";
import { isTask } from "../subagents/mail.ts";
import type { Setup } from "../thread/settings.ts";
import { contextUpdates, isFromPerson, situationOf } from "./context.ts";
import { summaryOf } from "./summary.ts";
import type { Turn } from "./turn.ts";

const FULL_AT = 0.9;
const KEPT_MESSAGE_TOKENS = 20_000;
/** Of a small context. Dense text, such as a log, holds up to four times the estimate. */
const KEPT_SHARE = 1 / 12;
const IMAGE_TOKENS = 1500;
const LONG_ITEM_TOKENS = 1000;
const SHORT_ITEM_TOKENS = 250;
const SHORTENED_OUTPUT_TOKENS = 125;

function itemTokens(item: HistoryItem): number {
  let images = 0;
  const textOnly = mapParts(item, (part) => (part.type === "input_image" && ++images ? textPart("") : part));
  return estimateTokens(JSON.stringify(textOnly)) + images * IMAGE_TOKENS;
}

function tokenLimit({ config, model }: Setup): number {
  const most = model.context_window * FULL_AT;
  return Math.min(config.settings.model_auto_compact_token_limit ?? most, most);
}

export function isFull({ setup, bench }: Turn): boolean {
  const { history, measured } = bench.log.conversation;
  const tokens = history.slice(measured.items).reduce((sum, item) => sum + itemTokens(item), measured.tokens);
  return tokens >= tokenLimit(setup);
}

/** The model of the last turn, if the present one cannot read its encrypted reasoning. */
export function incompatiblePredecessor({ setup, bench }: Turn): ModelInfo | undefined {
  const { model: slug } = bench.log.conversation;
  const previous = slug ? describeModel(setup.catalog, slug) : undefined;
  const hashes = [previous?.comp_hash, setup.model.comp_hash];
  return hashes.every(Boolean) && hashes[0] !== hashes[1] ? previous : undefined;
}

/** The person's newest messages, within a budget. */
function messagesToKeep(history: HistoryItem[], { summary }: Conversation, budget: number): Message[] {
  const kept: Message[] = [];
  for (const message of history.filter(isFromPerson).reverse()) {
    const text = textOf(message.content);
    if (text === summary) continue;
    const tokens = itemTokens(message);
    kept.unshift(tokens <= budget ? message : newMessage("user", [textPart(truncateMiddle(text, budget))]));
    budget -= tokens;
    if (budget <= 0) break;
  }
  return kept;
}

/** A message that outweighs all the rest, such as a pasted log, is halved. Otherwise the oldest quarter goes. */
function shed(history: HistoryItem[]): HistoryItem[] {
  const half = history.reduce((sum, item) => sum + itemTokens(item), 0) / 2;
  const huge = history.filter(isFromPerson).find((item) => itemTokens(item) > Math.max(half, SHORT_ITEM_TOKENS));
  if (!huge) return history.slice(Math.ceil(history.length / 4));
  const halved = truncateMiddle(textOf(huge.content), Math.floor(estimateTokens(textOf(huge.content)) / 2));
  return history.with(history.indexOf(huge), newMessage("user", [textPart(halved)]));
}

/** For a history too long even to be summarised. Long outputs are cut first. */
function shorten(history: HistoryItem[]): HistoryItem[] {
  const isLong = (item: HistoryItem) =>
    isToolOutput(item) &&
    (itemTokens(item) > LONG_ITEM_TOKENS || estimateTokens(textOf(item.output)) > SHORT_ITEM_TOKENS);
  if (!history.some(isLong)) return shed(history);
  return history.map((item) =>
    isToolOutput(item) ? { ...item, output: truncateMiddle(textOf(item.output), SHORTENED_OUTPUT_TOKENS) } : item,
  );
}

async function summarise(
  turn: Turn,
  model: ModelInfo,
  history: HistoryItem[],
  whole: number = history.length,
): Promise<HistoryItem> {
  try {
    const summary = await summaryOf(turn, model, history);
    const message = `The thread is too long for ${model.slug} to read, so the summary leaves out the oldest ${whole - history.length} of its ${whole} items. They are still stored.`;
    if (history.length < whole) turn.report({ type: "warning", message });
    return summary;
  } catch (error) {
    if (!(error instanceof ModelFailure)) throw error;
    if (error.kind === "overflow" && history.length > 1) return summarise(turn, model, shorten(history), whole);
    // The earlier model may no longer be served.
    if (model !== turn.setup.model) return summarise(turn, turn.setup.model, history, whole);
    throw error;
  }
}

/** The person's message at the end, if there is one, with the skills that it names. */
function unansweredIn(history: HistoryItem[]): HistoryItem[] {
  const isSkill = (item: HistoryItem) => item.type === "message" && textOf(item.content).startsWith("<skill>");
  const tail = history.slice(history.findLastIndex((item) => !isSkill(item)));
  return tail[0] && isFromPerson(tail[0]) ? tail : [];
}

/** A message that the model has yet to answer stays out of the summary, and follows it. False if there was nothing to do. */
export async function compact(
  turn: Turn,
  model: ModelInfo = turn.setup.model,
  trigger: "manual" | "auto" = "auto",
): Promise<boolean> {
  const { setup, bench } = turn;
  const { conversation } = bench.log;
  const unanswered = unansweredIn(conversation.history);
  const earlier = conversation.history.slice(0, conversation.history.length - unanswered.length);
  // With nothing of the model's in it and no message to cut, a summary could not be shorter.
  const budget = Math.min(
    KEPT_MESSAGE_TOKENS,
    Math.ceil(tokenLimit(setup) / 4),
    Math.ceil(setup.model.context_window * KEPT_SHARE),
  );
  const wouldStay = (item: HistoryItem) =>
    item.type === "message" && item.role !== "assistant" && (!isFromPerson(item) || itemTokens(item) < 2 * budget);
  if (earlier.every(wouldStay)) return false;

  await bench.hooks.compaction(turn, "PreCompact", trigger);
  const item = { type: "contextCompaction", id: Bun.randomUUIDv7() } as const;
  turn.report({ type: "item/started", item });
  const summary = await summarise(turn, model, earlier).catch((error: unknown) => {
    turn.report({ type: "item/abandoned", itemId: item.id });
    throw error;
  });
  bench.log.append(
    compactedRecord(summary.type === "message" ? textOf(summary.content) : "", [
      ...contextUpdates([], situationOf(turn)),
      ...messagesToKeep(earlier, conversation, budget),
      ...earlier.filter(isTask).slice(-1),
      summary,
      ...unanswered,
    ]),
  );
  turn.report({ type: "item/completed", item });
  await bench.hooks.compaction(turn, "PostCompact", trigger);
  return true;
}
