import { expect, test } from "bun:test";
import { TestFrontEnd } from "../support/agent.ts";
import { Box, until } from "../support/box.ts";
import { call, httpError, say, sh } from "../support/model.ts";

async function pursue(replies, change = {}) {
  const box = new Box();
  const front = await new TestFrontEnd(box).open();
  box.model.replies = replies;
  await front.request("thread/goal/set", { objective: "SHIP-IT", ...change });
  const goal = async () => (await front.request("thread/goal/get")).goal;
  const turns = () => front.events.filter(({ type }) => type === "turn/completed").length;
  return { box, front, goal, turns };
}

test("a goal starts turns until it is met, and each can be rewound", async () => {
  const { box, goal, turns } = await pursue([
    [sh("touch a")],
    [say("one")],
    [sh("touch b")],
    [call("update_goal", { status: "complete" })],
  ]);
  await until(() => turns() === 2);
  expect(await goal()).toMatchObject({ status: "complete", tokensUsed: expect.any(Number) });
  expect(box.model.requests[0].raw).toContain("SHIP-IT");
  await box.run(["rewind", "restore", "2", "--scope", "files", "--yes"]);
  expect([box.has("a"), box.has("b")]).toEqual([true, false]);
});

test.each([
  ["blocked", "a turn calls no tool", [[say("Hm.")]], {}],
  ["paused", "a turn fails", [httpError(400)], {}],
  ["budgetLimited", "its tokens are spent", [[sh("true")]], { tokenBudget: 200 }],
])("a goal is %s when %s", async (status, _, replies, change) => {
  const { goal, turns } = await pursue(replies, change);
  await until(() => turns() === 1);
  await until(async () => (await goal()).status !== "active");
  expect((await goal()).status).toBe(status);
});

test("an interrupt pauses the goal", async () => {
  const { box, front, goal } = await pursue([{ stallAfter: 1 }]);
  await until(() => box.request);
  await front.request("turn/interrupt");
  await until(async () => (await goal()).status === "paused");
  expect(box.model.requests).toHaveLength(1);
});

test("exec keeps a goal for the next run, and starts no turn for it", async () => {
  const box = new Box();
  await box.turn([[call("create_goal", { objective: "SHIP-IT", token_budget: 5000 })]]);
  expect(box.model.requests).toHaveLength(2);
  await box.nextTurn([[call("get_goal"), call("create_goal", { objective: "other" })]]);
  const [, got, refused] = box.outputs;
  const { goal, remainingTokens } = JSON.parse(got);
  expect(goal).toMatchObject({ objective: "SHIP-IT", status: "active" });
  expect(remainingTokens).toBe(5000 - goal.tokensUsed);
  expect(goal.tokensUsed).toBeGreaterThanOrEqual(110);
  expect(refused).toContain("unfinished");
});
