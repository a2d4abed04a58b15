// The turn loop. However a turn ends, its end is recorded and reported exactly once.
import { messageOf } from "../../host/errors.ts";
import { usableContext } from "../../model/catalog/catalog.ts";
import { ModelFailure } from "../../model/failures.ts";
import { newMessage, textPart } from "../../model/history.ts";
import { reasoningEffort } from "../../model/wires/request-parts.ts";
import type { TurnEvent } from "../../protocol/agent.ts";
import { event } from "../../rollout/records.ts";
import { turnEndRecord } from "../../rollout/transcript.ts";
import answeredNote from "../prompts/answered.md" with { type: "text" };
import interruptedNote from "../prompts/interrupted.md" with { type: "text" };
import type { Submission } from "../thread/input.ts";
import { compact, incompatiblePredecessor, isFull } from "./compaction.ts";
import { contextUpdates, situationOf } from "./context.ts";
import { takePrompt, takeSteers } from "./intake.ts";
import { retrying } from "./model.ts";
import { moveToProvider } from "./provider-switch.ts";
import { step } from "./step.ts";
import type { Turn } from "./turn.ts";

export type Ending = Omit<Extract<TurnEvent, { type: "turn/completed" }>, "type">;

/** What a turn is for: mostly to converse, but also to compact, or to run the person's own command. */
export type Work = (turn: Turn) => Promise<void>;

export async function converse(turn: Turn, submission: Submission): Promise<void> {
  const predecessor = moveToProvider(turn) ? undefined : incompatiblePredecessor(turn);
  recordSituation(turn);
  turn.snapshots.open(submission.text);
  await takePrompt(turn, submission);
  await Promise.all([knowModel(turn), turn.bench.mcp.ready(turn)]);
  if (predecessor) await compact(turn, predecessor);
  await carryOn(turn);
}

/** Opens a turn that has no message from the person. Its task is in the inbox. */
export async function beginDelegated(turn: Turn): Promise<void> {
  moveToProvider(turn);
  const isFirst = !turn.bench.log.conversation.model;
  recordSituation(turn);
  if (isFirst) await turn.bench.hooks.begin(turn);
  await knowModel(turn);
}

/** Steps until the model has nothing more to do. */
export async function carryOn(turn: Turn): Promise<void> {
  const { inbox, hooks } = turn.bench;
  do {
    await takeSteers(turn);
    if (isFull(turn)) await compact(turn);
  } while ((await stepAndAwaitAnswers(turn)) || inbox.steers.length > 0 || (await hooks.sendBack(turn)));
}

/** A script or a sub-agent can ask the person while the model is replying, and even as it gives its final answer. */
async function stepAndAwaitAnswers(turn: Turn): Promise<boolean> {
  const { questions } = turn;
  const closedBefore = questions.closedCount;
  const hasMoreToDo = await stepWithinContext(turn);
  await questions.allClosed();
  if (hasMoreToDo || questions.closedCount === closedBefore) return hasMoreToDo;
  turn.bench.inbox.add(newMessage("developer", [textPart(answeredNote.trim())]));
  return true;
}

/** False if there was nothing to do. */
export async function compactOnRequest(turn: Turn): Promise<boolean> {
  moveToProvider(turn);
  await knowModel(turn);
  return compact(turn, turn.setup.model, "manual");
}

async function knowModel(turn: Turn): Promise<void> {
  if (!turn.setup.isFitted) await (await import("../thread/local-models.ts")).fitToServer(turn);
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

function recordSituation(turn: Turn): void {
  const { log } = turn.bench;
  const { config, model } = turn.setup;
  const situation = situationOf(turn);
  const { guard } = situation;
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
  log.append({ type: "turn_context", payload: settings });
  log.remember(...contextUpdates(log.conversation.history, situation));
}

function recordEnd({ id, bench: { log, inbox } }: Turn, ending: Ending): void {
  log.remember(...inbox.takeItems());
  if (ending.status === "interrupted") log.remember(newMessage("user", [textPart(interruptedNote.trim())]));
  log.append(turnEndRecord({ id, ...ending }));
  log.sync();
}

const failed = (error: unknown): Ending => ({ status: "failed", error: { message: messageOf(error) } });

export async function runTurn(turn: Turn, work: Work): Promise<Ending> {
  let ending: Ending = { status: "completed", error: null };
  try {
    const window = usableContext(turn.setup.model);
    turn.bench.log.append(event("task_started", { turn_id: turn.id, model_context_window: window }));
    await work(turn);
  } catch (error) {
    ending = turn.signal.aborted ? { status: "interrupted", error: null } : failed(error);
  }
  // Stopping the turn would call off a first snapshot that is still being taken.
  await turn.snapshots.ready;
  turn.stop();
  await Promise.allSettled(turn.delegated);
  await turn.bench.hooks.end(turn, turn.failure ? "failed" : ending.status);
  await turn.snapshots.close();
  if (turn.failure) ending = failed(turn.failure);
  try {
    recordEnd(turn, ending);
  } catch (error) {
    if (!ending.error) ending = failed(error);
  }
  return ending;
}
