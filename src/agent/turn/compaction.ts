// Makes room in the context by replacing the history with a summary. Nothing is replaced until a whole summary is in hand.

import { describeModel, type ModelInfo } from "../../model/catalog/catalog.ts";
import { ModelFailure } from "../../model/failures.ts";
import { isToolOutput, mapParts, newMessage, textOf, textPart } from "../../model/history.ts";
import type { HistoryItem, Message } from "../../protocol/history.ts";
import type { ToolSpec } from "../../protocol/tool.ts";
import { type Conversation, compactedRecord } from "../../rollout/conversation.ts";
import type { ThreadLog } from "../../rollout/log.ts";
import { estimateTokens, truncateMiddle } from "../../tools/truncate.ts";
import type { TurnHooks } from "../hooks/turn-hooks.ts";
import { isTask } from "../subagents/mail.ts";
import type { ThreadSettings } from "../thread/settings.ts";
import { contextUpdates, isFromPerson } from "./context.ts";
import type { TurnModel } from "./model.ts";
import { summaryOf } from "./summary.ts";
import type { Turn } from "./turn.ts";

const FULL_AT = 0.9;
const KEPT_MESSAGE_TOKENS = 20_000;
/** Kept messages get this share of a small context, since dense text holds up to four times the estimate. */
const KEPT_SHARE = 1 / 12;
const IMAGE_TOKENS = 1500;
const LONG_ITEM_TOKENS = 1000;
const SHORT_ITEM_TOKENS = 250;
const SHORTENED_OUTPUT_TOKENS = 125;

export function itemTokens(item: HistoryItem): number {
  let images = 0;
  const textOnly = mapParts(item, (part) => (part.type === "input_image" && ++images ? textPart("") : part));
  return estimateTokens(JSON.stringify(textOnly)) + images * IMAGE_TOKENS;
}

/** The model of the last turn, if the present one cannot read its encrypted reasoning. */
export function incompatiblePredecessor(log: ThreadLog, { catalog, model }: ThreadSettings): ModelInfo | undefined {
  const { model: slug } = log.conversation;
  const previous = slug ? describeModel(catalog, slug) : undefined;
  return previous?.comp_hash && model.comp_hash && previous.comp_hash !== model.comp_hash ? previous : undefined;
}

/** The person's newest messages, within a budget. */
function messagesToKeep(history: HistoryItem[], { summary }: Conversation, budget: number): Message[] {
  const kept: Message[] = [];
  for (const message of history.filter(isFromPerson).reverse()) {
    const text = textOf(message.content);
    if (text === summary) continue;
    const tokens = itemTokens(message);
    kept.unshift(tokens <= budget ? message : newMessage("user", truncateMiddle(text, budget)));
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
  return history.with(history.indexOf(huge), newMessage("user", halved));
}

/** Shortens a history that is too long even to be summarised. Long outputs are cut first. */
function shorten(history: HistoryItem[]): HistoryItem[] {
  const isLong = (item: HistoryItem) =>
    isToolOutput(item) &&
    (itemTokens(item) > LONG_ITEM_TOKENS || estimateTokens(textOf(item.output)) > SHORT_ITEM_TOKENS);
  if (!history.some(isLong)) return shed(history);
  return history.map((item) =>
    isToolOutput(item) ? { ...item, output: truncateMiddle(textOf(item.output), SHORTENED_OUTPUT_TOKENS) } : item,
  );
}

/** The person's message at the end, if there is one, with the skills that it names. */
function unansweredIn(history: HistoryItem[]): HistoryItem[] {
  const isSkill = (item: HistoryItem) => item.type === "message" && textOf(item.content).startsWith("<skill>");
  const tail = history.slice(history.findLastIndex((item) => !isSkill(item)));
  return tail[0] && isFromPerson(tail[0]) ? tail : [];
}

export class Compactor {
  private readonly tokenLimit: number;

  constructor(
    private readonly turn: Turn,
    private readonly log: ThreadLog,
    private readonly settings: ThreadSettings,
    private readonly hooks: TurnHooks,
    private readonly model: TurnModel,
    private readonly offeredTools: () => ToolSpec[],
  ) {
    const most = settings.model.context_window * FULL_AT;
    this.tokenLimit = Math.min(settings.config.settings.model_auto_compact_token_limit ?? most, most);
  }

  isFull(): boolean {
    const { history, measured } = this.log.conversation;
    return (
      history.slice(measured.items).reduce((sum, item) => sum + itemTokens(item), measured.tokens) >= this.tokenLimit
    );
  }

  /** Resolves to false if there was nothing to do. A message that the model has yet to answer follows the summary. */
  async compact(trigger: "manual" | "auto", author: ModelInfo = this.settings.model): Promise<boolean> {
    const { turn, log, settings, hooks } = this;
    const { conversation } = log;
    const unanswered = unansweredIn(conversation.history);
    const earlier = conversation.history.slice(0, conversation.history.length - unanswered.length);
    const budget = Math.ceil(
      Math.min(KEPT_MESSAGE_TOKENS, this.tokenLimit / 4, settings.model.context_window * KEPT_SHARE),
    );
    // With nothing of the model's in the history and no message to cut, a summary could not be shorter.
    const wouldStay = (item: HistoryItem) =>
      item.type === "message" && item.role !== "assistant" && (!isFromPerson(item) || itemTokens(item) < 2 * budget);
    if (earlier.every(wouldStay)) return false;

    await hooks.runCompactHooks("PreCompact", trigger);
    const item = { type: "contextCompaction", id: Bun.randomUUIDv7() } as const;
    turn.report({ type: "item/started", item });
    const summary = await this.summarise(author, earlier).catch((error: unknown) => {
      turn.report({ type: "item/abandoned", itemId: item.id });
      throw error;
    });
    log.append(
      compactedRecord(summary.type === "message" ? textOf(summary.content) : "", [
        ...contextUpdates([], settings, log.secrets),
        ...messagesToKeep(earlier, conversation, budget),
        ...earlier.filter(isTask).slice(-1),
        summary,
        ...unanswered,
      ]),
    );
    turn.report({ type: "item/completed", item });
    await hooks.runCompactHooks("PostCompact", trigger);
    return true;
  }

  private async summarise(
    author: ModelInfo,
    history: HistoryItem[],
    whole: number = history.length,
  ): Promise<HistoryItem> {
    const { model, settings } = this;
    try {
      const prompt = { ...model.prompt(this.offeredTools()), model: author, history, outputSchema: undefined };
      const summary = await summaryOf(model, settings, prompt);
      const message = `The thread is too long for ${author.slug} to read, so the summary leaves out the oldest ${whole - history.length} of its ${whole} items. They are still stored.`;
      if (history.length < whole) this.turn.warn(message);
      return summary;
    } catch (error) {
      if (!(error instanceof ModelFailure)) throw error;
      if (error.kind === "overflow" && history.length > 1) return this.summarise(author, shorten(history), whole);
      // The earlier model may no longer be served.
      if (author !== settings.model) return this.summarise(settings.model, history, whole);
      throw error;
    }
  }
}
