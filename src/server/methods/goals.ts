// A thread's goal.
import * as v from "valibot";
import { type Methods, method } from "../method.ts";
import { maybeText, OfThread, text } from "../shapes.ts";

const Goal = v.object({
  threadId: text,
  objective: text,
  status: text,
  tokenBudget: v.nullable(v.number()),
  tokensUsed: v.number(),
});

export const GOAL_METHODS: Methods = {
  "thread/goal/get": method({
    params: v.object(OfThread),
    result: v.object({ goal: v.nullable(Goal) }),
    run: (params, { hub }) => hub.agent.request("thread/goal/get", params),
  }),
  "thread/goal/set": method({
    params: v.object({
      ...OfThread,
      objective: maybeText,
      status: v.nullish(v.picklist(["active", "paused", "blocked", "budgetLimited", "complete"])),
      tokenBudget: v.nullish(v.number()),
    }),
    result: v.object({ goal: Goal }),
    answersFirst: true,
    run: ({ objective, status, ...rest }, { hub }) =>
      hub.agent.request("thread/goal/set", {
        ...rest,
        ...(objective != null && { objective }),
        ...(status && { status }),
      }),
  }),
  "thread/goal/clear": method({
    params: v.object(OfThread),
    result: v.object({ cleared: v.boolean() }),
    async run(params, { hub }) {
      const { goal } = await hub.agent.request("thread/goal/get", params);
      await hub.agent.request("thread/goal/clear", params);
      return { cleared: goal !== null };
    },
  }),
};
