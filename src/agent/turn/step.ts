// One step of a turn: a request to the model, and the tool calls in its reply. If the stream breaks, the items that
// were finished stay and their calls run, so a retry never repeats a command.
import * as v from "valibot";
import { ModelFailure } from "../../model/failures.ts";
import { newMessage, textOf, withOwnIds } from "../../model/history.ts";
import type { HistoryItem } from "../../protocol/history.ts";
import type { ThreadItem } from "../../protocol/items.ts";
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
  // Reasoning is held until what it led to has arrived, so that a broken stream does not strand it in the history.
  const held: HistoryItem[] = [];
  let streamingId: string | undefined;
  let unfinishedText = "";
  let citations: CitationFilter | undefined;
  let endTurn = true;
  log.remember(...inbox.notices.splice(0));
  try {
    for await (const event of model.stream(model.prompt(tools.toolset.offered), onSent)) {
      switch (event.type) {
        case "itemAdded": {
          const item = shown(event.item, Bun.randomUUIDv7());
          if (!item || streamingId) break;
          streamingId = item.id;
          citations = hidesCitations && item.type === "agentMessage" ? new CitationFilter() : undefined;
          turn.report({ type: "item/started", item });
          break;
        }
        case "delta": {
          const delta = citations?.pass(event.delta) ?? event.delta;
          if (!streamingId || !delta) break;
          if (event.of === "message") unfinishedText += delta;
          turn.report({ type: "item/delta", itemId: streamingId, of: event.of, delta });
          break;
        }
        case "itemDone": {
          const done = withOwnIds(event.item, log.conversation.history);
          if (done.type === "reasoning") held.push(done);
          else log.remember(...held.splice(0), done);
          calls.start(done);
          const item = shown(done, streamingId ?? Bun.randomUUIDv7());
          if (!item) break;
          streamingId = undefined;
          unfinishedText = "";
          turn.report({ type: "item/completed", item: hidesCitations ? withoutCitations(item) : item });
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
    if (streamingId) turn.report({ type: "item/abandoned", itemId: streamingId });
    for (const output of calls.outputs) log.remember(await output);
    // What the person read before interrupting stays in the transcript, though not in the model's history.
    if (streamingId && unfinishedText && turn.signal.aborted) {
      log.recordEvent(turn.id, {
        type: "item/completed",
        item: { type: "agentMessage", id: streamingId, text: unfinishedText },
      });
    }
  }
  return calls.outputs.length > 0 || !endTurn;
}
