// An active goal starts a turn whenever its thread is idle. It stops by itself when a turn is interrupted, fails or
// does nothing, so it never spins.
import { messageOf, UserError } from "../../host/errors.ts";
import { isToolCall, newMessage } from "../../model/history.ts";
import type { Goal, GoalChange } from "../../protocol/threads.ts";
import goalNote from "../prompts/goal.md" with { type: "text" };
import type { Thread } from "../thread/thread.ts";
import type { TurnLoop } from "../turn/loop.ts";
import type { Ending, Turn } from "../turn/turn.ts";
import type { GoalStore } from "./store.ts";

/** This is time for a front end to send what the person has queued, which goes first. */
const PAUSE_MS = 200;

async function runGoalTurn(
  thread: Thread,
  loop: TurnLoop,
  { objective, tokenBudget, tokensUsed }: Goal,
): Promise<void> {
  const latestCall = () => thread.log.conversation.history.findLast(isToolCall)?.call_id;
  const before = latestCall();
  const budget = tokenBudget ? `\nTokens left for it: ${tokenBudget - tokensUsed}` : "";
  const note = `<goal_context>\n${goalNote.trim()}\nThe objective: ${JSON.stringify(objective)}${budget}\n</goal_context>`;
  const text = `Goal: ${objective}`;
  await loop.runUserTurn({ input: [{ type: "text", text }], text, message: newMessage("user", note) });
  const store = await thread.goals();
  if (latestCall() === before && store.get()?.status === "active") store.set({ status: "blocked" });
}

function scheduleGoalTurn(thread: Thread, store: GoalStore): void {
  setTimeout(() => {
    const goal = store.get();
    const { mode, config } = thread.settings;
    if (goal?.status !== "active" || mode === "plan" || !config.features.goals) return;
    // The turn is refused only if the thread is closed, or runs another turn, whose end leads back here.
    thread.run((loop) => runGoalTurn(thread, loop, goal)).catch(() => {});
  }, PAUSE_MS);
}

export async function afterTurn(
  thread: Thread,
  turn: Turn,
  status: Ending["status"],
  mayContinue: boolean,
): Promise<void> {
  const store = await thread.goals(turn);
  if (store.get()?.status !== "active") return;
  try {
    store.set({ status: status === "completed" ? undefined : "paused" });
    if (mayContinue) scheduleGoalTurn(thread, store);
  } catch (error) {
    turn.warn(`Work on the goal has stopped: ${messageOf(error)}`);
  }
}

export async function setGoal(thread: Thread, change: GoalChange): Promise<Goal> {
  if (!thread.settings.config.features.goals) throw new UserError("Goals are turned off by features.goals.");
  const store = await thread.goals();
  const goal = store.set(change);
  scheduleGoalTurn(thread, store);
  return goal;
}
