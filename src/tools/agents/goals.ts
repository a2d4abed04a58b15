// The model's side of a thread's goal.
import * as v from "valibot";
import { UserError } from "../../host/errors.ts";
import type { Goal } from "../../protocol/threads.ts";
import { jsonResult, jsonTool, type Tool, type ToolResult } from "../tool.ts";

function present(goal: Goal | null): ToolResult {
  const remainingTokens = goal?.tokenBudget ? Math.max(0, goal.tokenBudget - goal.tokensUsed) : null;
  return jsonResult({ goal: goal && { ...goal }, remainingTokens });
}

export const createGoalTool: Tool = jsonTool({
  name: "create_goal",
  description: "Sets a goal that you are woken to pursue, turn after turn. Use it only when the user asks for a goal.",
  parameters: { objective: v.string(), token_budget: v.optional(v.pipe(v.number(), v.integer())) },
  async run({ objective, token_budget: tokenBudget }, context) {
    const goals = await context.goals();
    if ((goals.get()?.status ?? "complete") !== "complete") throw new UserError("The thread has an unfinished goal.");
    return present(goals.set({ objective, tokenBudget }));
  },
});

export const getGoalTool: Tool = jsonTool({
  name: "get_goal",
  description: "Tells the thread's goal and what it has cost.",
  parameters: {},
  run: async (_, context) => present((await context.goals()).get()),
});

export const updateGoalTool: Tool = jsonTool({
  name: "update_goal",
  description: "Ends work on the thread's goal: it is verifiably met, it needs the user, or the user wants a pause.",
  parameters: { status: v.picklist(["complete", "blocked", "paused"]) },
  run: async ({ status }, context) => present((await context.goals()).set({ status })),
});
