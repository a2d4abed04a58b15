// The model's side of a thread's goal.
import * as v from "valibot";
import { UserError } from "../../host/errors.ts";
import type { Goal } from "../../protocol/threads.ts";
import { jsonResult, type ToolResult } from "../outcome.ts";
import { jsonTool, type Tool } from "../tool.ts";
import type { Goals } from "./contracts.ts";

function present(goal: Goal | null): ToolResult {
  const remainingTokens = goal?.tokenBudget ? Math.max(0, goal.tokenBudget - goal.tokensUsed) : null;
  return jsonResult({ goal: goal && { ...goal }, remainingTokens });
}

export const createGoalTool = (goals: () => Promise<Goals>): Tool =>
  jsonTool({
    name: "create_goal",
    description:
      "Sets a goal that you are woken to pursue, turn after turn. Use it only when the user asks for a goal.",
    parameters: { objective: v.string(), token_budget: v.optional(v.pipe(v.number(), v.integer())) },
    async run({ objective, token_budget: tokenBudget }) {
      const store = await goals();
      if ((store.get()?.status ?? "complete") !== "complete") throw new UserError("The thread has an unfinished goal.");
      return present(store.set({ objective, tokenBudget }));
    },
  });

export const getGoalTool = (goals: () => Promise<Goals>): Tool =>
  jsonTool({
    name: "get_goal",
    description: "Tells the thread's goal and what it has cost.",
    parameters: {},
    run: async () => present((await goals()).get()),
  });

export const updateGoalTool = (goals: () => Promise<Goals>): Tool =>
  jsonTool({
    name: "update_goal",
    description: "Ends work on the thread's goal: it is verifiably met, it needs the user, or the user wants a pause.",
    parameters: { status: v.picklist(["complete", "blocked", "paused"]) },
    run: async ({ status }) => present((await goals()).set({ status })),
  });
