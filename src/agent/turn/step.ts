// One step of a turn: a request to the model, and the tool calls in its reply. If the stream breaks, the items that
// were finished stay and their calls run, so a retry never repeats a command.
import * as v from "valibot";
import { ModelFailure } from "../../model/failures.ts";
import { newMessage, textOf, withOwnIds } from "../../model/history.ts";
import type { ModelEvent } from "../../model/wires/wire.ts";
import type { HistoryItem } from "../../protocol/history.ts";
import type { ItemOf, ThreadItem } from "../../protocol/items.ts";
import type { ThreadLog } from "../../rollout/log.ts";
import { CitationFilter, withoutCitations } from "../memories/citations.ts";
import outputLimitNote from "../prompts/output-limit.md" with { type: "text" };
import type { Inbox } from "../thread/inbox.ts";
import { Calls, type ToolRunner } from "./calls.ts";
import type { TurnModel } from "./model.ts";
import type { Turn } from "./turn.ts";

const Search = v.object({ action: v.object({ query: v.optional(v.string()), url: v.optional(v.string()) }) });

/** How the person sees an item of the model's. Tools report their own. */
function shown(item: HistoryItem, id: string): ThreadItem | undefined {
  switch (item.type) {
    case "message":
      return { type: "agentMessage", id, text: textOf(item.content), phase: item.phase };
    case "reasoning": {
      const texts = (parts: typeof item.content) => parts?.map((part) => part.text) ?? [];
      return { type: "reasoning", id, summary: texts(item.summary), content: texts(item.content) };
    }
    case "web_search_call":
      return { type: "webSearch", id, query: (v.is(Search, item) && (item.action.query ?? item.action.url)) || "" };
    default:
      return undefined;
  }
}

/** Shows the person a reply's items. One streams at a time, and each completes or is abandoned. */
class ReplyDisplay {
  private streaming: { id: string; text: string; citations: CitationFilter | undefined } | undefined;

  constructor(
    private readonly turn: Turn,
    private readonly hidesCitations: boolean,
  ) {}

  start(added: HistoryItem): void {
    const item = shown(added, Bun.randomUUIDv7());
    if (!item || this.streaming) return;
    const citations = this.hidesCitations && item.type === "agentMessage" ? new CitationFilter() : undefined;
    this.streaming = { id: item.id, text: "", citations };
    this.turn.report({ type: "item/started", item });
  }

  append({ of, delta: given }: Extract<ModelEvent, { type: "delta" }>): void {
    const { streaming } = this;
    const delta = streaming?.citations?.pass(given) ?? given;
    if (!streaming || !delta) return;
    if (of === "message") streaming.text += delta;
    this.turn.report({ type: "item/delta", itemId: streaming.id, of, delta });
  }

  complete(done: HistoryItem): void {
    const item = shown(done, this.streaming?.id ?? Bun.randomUUIDv7());
    if (!item) return;
    this.streaming = undefined;
    this.turn.report({ type: "item/completed", item: this.hidesCitations ? withoutCitations(item) : item });
  }

  /** Abandons any item that is still streaming, and returns what the person has read of it if it is a message. */
  end(): ItemOf<"agentMessage"> | undefined {
    if (!this.streaming) return undefined;
    const { id, text } = this.streaming;
    this.turn.report({ type: "item/abandoned", itemId: id });
    return text ? { type: "agentMessage", id, text } : undefined;
  }
}

/** Resolves to true when the model has more to do. */
export async function step(
  turn: Turn,
  log: ThreadLog,
  inbox: Inbox,
  model: TurnModel,
  tools: ToolRunner,
  onSent: () => void,
  hidesCitations: boolean,
): Promise<boolean> {
  const calls = new Calls(tools);
  const display = new ReplyDisplay(turn, hidesCitations);
  // Reasoning is held until what it led to has arrived, so that a broken stream does not strand it in the history.
  const held: HistoryItem[] = [];
  let endTurn = true;
  log.remember(...inbox.notices.splice(0));
  try {
    for await (const event of model.stream(model.prompt(tools.toolset.offered), onSent)) {
      switch (event.type) {
        case "itemAdded":
          display.start(event.item);
          break;
        case "delta":
          display.append(event);
          break;
        case "itemDone": {
          const done = withOwnIds(event.item, log.conversation.history);
          if (done.type === "reasoning") held.push(done);
          else log.remember(...held.splice(0), done);
          calls.start(done);
          display.complete(done);
          break;
        }
        case "rateLimits":
          turn.emit({ type: "account/rateLimits/updated", rateLimits: event.rateLimits });
          break;
        case "completed":
          log.remember(...held);
          if (event.usage) model.recordUsage(event.usage);
          endTurn = event.endTurn;
          break;
      }
    }
  } catch (error) {
    if (error instanceof ModelFailure && error.usage) model.recordUsage(error.usage, false);
    if (error instanceof ModelFailure && error.kind === "outputLimit") {
      inbox.notices.push(newMessage("developer", outputLimitNote.trim()));
    }
    throw error;
  } finally {
    const unfinished = display.end();
    for (const output of calls.outputs) log.remember(await output);
    // What the person read before interrupting stays in the transcript, though not in the model's history.
    if (unfinished && turn.signal.aborted) log.recordEvent(turn.id, { type: "item/completed", item: unfinished });
  }
  return calls.outputs.length > 0 || !endTurn;
}
