// One step of a turn: a request to the model, and the tool calls in its reply. If the stream breaks, the items that
// were finished stay and their calls run, so a retry never repeats a command.
import { ModelFailure } from "../../model/failures.ts";
import { newMessage, withOwnIds } from "../../model/history.ts";
import type { HistoryItem } from "../../protocol/history.ts";
import type { ThreadLog } from "../../rollout/log.ts";
import outputLimitNote from "../prompts/output-limit.md" with { type: "text" };
import type { Inbox } from "../thread/inbox.ts";
import { Calls, type ToolRunner } from "./calls.ts";
import type { TurnModel } from "./model.ts";
import { ReplyDisplay } from "./reply-display.ts";
import type { Turn } from "./turn.ts";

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
