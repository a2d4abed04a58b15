// The turn loop. However a turn ends, its end is recorded and reported exactly once.
import { messageOf } from "../host/errors.ts";
import { usableContext } from "../model/catalog.ts";
import { ModelFailure } from "../model/failures.ts";
import { newMessage, textPart } from "../model/history.ts";
import { reasoningEffort } from "../model/responses-request.ts";
import type { TurnEvent } from "../protocol/agent.ts";
import { event } from "../rollout/records.ts";
import { turnEndRecord } from "../rollout/transcript.ts";
import { compact, incompatiblePredecessor, isFull } from "./compaction.ts";
import { contextUpdates } from "./context.ts";
import type { Submission } from "./input.ts";
import interruptedNote from "./prompts/interrupted.md" with { type: "text" };
import { retrying } from "./requests.ts";
import { step } from "./step.ts";
import type { Turn } from "./turn.ts";

export type Ending = Omit<Extract<TurnEvent, { type: "turn/completed" }>, "type">;

async function converse(turn: Turn, submission: Submission): Promise<void> {
  const predecessor = incompatiblePredecessor(turn);
  recordStart(turn, submission);
  turn.snapshots.open(submission.input.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n"));
  if (predecessor) await compact(turn, predecessor);
  do {
    if (isFull(turn)) await compact(turn);
  } while (await stepWithinContext(turn));
}

/** The size of the context is partly an estimate, so the provider has the last word on when it is full. */
async function stepWithinContext(turn: Turn): Promise<boolean> {
  try {
    return await retrying(turn, () => step(turn));
  } catch (error) {
    if (!(error instanceof ModelFailure && error.kind === "overflow")) throw error;
    if (!(await compact(turn))) throw error;
    return retrying(turn, () => step(turn));
  }
}

function recordStart(turn: Turn, { input, message }: Submission): void {
  const { log, shells } = turn.bench;
  const { config, model, guard } = turn.setup;
  const writes = guard.sandbox.writableRoots.length > 0 ? "workspace-write" : "read-only";
  const settings = {
    turn_id: turn.id,
    cwd: config.cwd,
    approval_policy: config.approvalPolicy,
    sandbox_policy: { type: guard.sandbox.unrestricted ? "danger-full-access" : writes },
    model: model.slug,
    effort: reasoningEffort(model, config),
    summary: "auto",
  };
  log.append(event("task_started", { turn_id: turn.id, model_context_window: usableContext(model) }), {
    type: "turn_context",
    payload: settings,
  });
  log.remember(
    ...contextUpdates(log.conversation.history, { setup: turn.setup, shell: shells.defaultShell.name }),
    message,
  );
  turn.report({ type: "item/completed", item: { type: "userMessage", id: Bun.randomUUIDv7(), content: input } });
}

function recordEnd({ id, bench: { log } }: Turn, ending: Ending): void {
  if (ending.status === "interrupted") log.remember(newMessage("user", [textPart(interruptedNote.trim())]));
  log.append(turnEndRecord({ id, ...ending }));
  log.sync();
}

const failed = (error: unknown): Ending => ({ status: "failed", error: { message: messageOf(error) } });

export async function runTurn(turn: Turn, submission: Submission): Promise<Ending> {
  let ending: Ending = { status: "completed", error: null };
  try {
    await converse(turn, submission);
  } catch (error) {
    ending = turn.signal.aborted ? { status: "interrupted", error: null } : failed(error);
  }
  // Stopping the turn would call off a first snapshot that is still being taken.
  await turn.snapshots.ready;
  turn.stop();
  await turn.snapshots.close();
  if (turn.failure) ending = failed(turn.failure);
  try {
    recordEnd(turn, ending);
  } catch (error) {
    if (!ending.error) ending = failed(error);
  }
  return ending;
}
