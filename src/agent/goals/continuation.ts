// An active goal starts a turn whenever its thread is idle. It stops by itself when a turn is interrupted, fails or
// does nothing, so it never spins.
import { messageOf, UserError } from "../../host/errors.ts";
import { isToolCall, newMessage, textPart } from "../../model/history.ts";
import type { Goal, GoalChange } from "../../protocol/threads.ts";
import goalNote from "../prompts/goal.md" with { type: "text" };
import type { Thread } from "../thread/thread.ts";
import type { Threads } from "../thread/threads.ts";
import { converse, type Ending } from "../turn/loop.ts";
import type { Turn } from "../turn/turn.ts";
import { GoalKeeper } from "./store.ts";

/** Time for a front end to send what the person has queued, which goes first. */
const PAUSE_MS = 200;

function keeperOf(threads: Threads, threadId: string): GoalKeeper {
  const { log, turn, setup } = threads.get(threadId);
  return new GoalKeeper(log, threads.frontEnd, turn, setup.config.settings.goals.max_goal_token_budget);
}

async function advance(turn: Turn, { objective, tokenBudget, tokensUsed }: Goal): Promise<void> {
  const { log, frontEnd } = turn.bench;
  const latestCall = () => log.conversation.history.findLast(isToolCall)?.call_id;
  const before = latestCall();
  const budget = tokenBudget ? `\nTokens left for it: ${tokenBudget - tokensUsed}` : "";
  const note = `<goal_context>\n${goalNote.trim()}\nThe objective: ${JSON.stringify(objective)}${budget}\n</goal_context>`;
  const text = `Goal: ${objective}`;
  await converse(turn, { input: [{ type: "text", text }], text, message: newMessage("user", [textPart(note)]) });
  const keeper = new GoalKeeper(log, frontEnd, turn);
  if (latestCall() === before && keeper.get()?.status === "active") keeper.set({ status: "blocked" });
}

function pursue(thread: Thread, keeper: GoalKeeper): void {
  setTimeout(() => {
    const goal = keeper.get();
    if (goal?.status !== "active" || thread.setup.mode === "plan" || !thread.setup.config.features.goals) return;
    // It is refused only if the thread is closed, or runs another turn, whose end leads back here.
    thread.run((turn) => advance(turn, goal)).catch(() => {});
  }, PAUSE_MS);
}

export function afterTurn(thread: Thread, turn: Turn, status: Ending["status"]): void {
  const { log, frontEnd } = turn.bench;
  const keeper = new GoalKeeper(log, frontEnd, turn);
  if (keeper.get()?.status !== "active") return;
  try {
    keeper.set({ status: status === "completed" ? undefined : "paused" });
    if (frontEnd.source !== "exec") pursue(thread, keeper);
  } catch (error) {
    turn.report({ type: "warning", message: `Work on the goal has stopped: ${messageOf(error)}` });
  }
}

export const getGoal = (threads: Threads, threadId: string): Goal | null => keeperOf(threads, threadId).get();

export const clearGoal = (threads: Threads, threadId: string): void => keeperOf(threads, threadId).clear();

export function setGoal(threads: Threads, threadId: string, change: GoalChange): Goal {
  const thread = threads.get(threadId);
  if (!thread.setup.config.features.goals) throw new UserError("Goals are turned off by features.goals.");
  const keeper = keeperOf(threads, threadId);
  const goal = keeper.set(change);
  pursue(thread, keeper);
  return goal;
}
