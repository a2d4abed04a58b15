// A goal, in a sentence.
import type { Goal } from "../../protocol/threads.ts";
import { duration } from "../text.ts";

const STATES: Record<Goal["status"], string> = {
  active: "Goal",
  paused: "Goal paused (/goal resume goes on)",
  blocked: "Goal waiting for you (/goal resume goes on)",
  budgetLimited: "Goal out of tokens",
  complete: "Goal met",
};

export function describeGoal(goal: Goal | null): string {
  if (!goal) return "This thread has no goal.";
  const { status, objective, tokensUsed, tokenBudget, timeUsedSeconds } = goal;
  const tokens = `${tokensUsed}${tokenBudget ? ` of ${tokenBudget}` : ""} tokens`;
  return `${STATES[status]}: ${objective}${tokensUsed > 0 ? ` · ${tokens}, ${duration(timeUsedSeconds * 1000)}` : ""}`;
}
