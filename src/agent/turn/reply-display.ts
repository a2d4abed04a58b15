// Shows the person a reply's items as they stream. One item streams at a time, and each completes or is abandoned.
import * as v from "valibot";
import { textOf } from "../../model/history.ts";
import type { ModelEvent } from "../../model/wires/wire.ts";
import type { HistoryItem } from "../../protocol/history.ts";
import type { ItemOf, ThreadItem } from "../../protocol/items.ts";
import { CitationFilter, withoutCitations } from "../memories/citations.ts";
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

export class ReplyDisplay {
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
