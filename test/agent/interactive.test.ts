// What a person does to a loaded thread, between its turns and during them.
import { expect, test } from "bun:test";
import { TestFrontEnd } from "../support/agent.ts";
import { Box, until } from "../support/box.ts";
import { call, say, sh } from "../support/model.ts";
import { dialogueIn, rolloutsIn } from "../support/rollouts.ts";

const text = (text) => [{ type: "text", text }];
const WAIT = sh("touch waiting; until [ -e ../go ]; do sleep 0.02; done");

async function opened(options) {
  const box = new Box(options);
  return { box, ui: await new TestFrontEnd(box).open() };
}

async function waiting(...later) {
  const { box, ui } = await opened();
  const turnId = await ui.start([[WAIT], ...later]);
  await until(() => box.has("waiting"));
  const finish = () => box.write("../go", "") && ui.end(turnId);
  return { box, ui, turnId, finish };
}

test("steers follow the step's outputs, in order, and make no rewind point", async () => {
  const { box, ui, turnId, finish } = await waiting();
  for (const words of ["one", "two"])
    expect(await ui.request("turn/steer", { input: text(words) })).toEqual({ turnId });
  expect((await finish()).unsentSteers).toBeUndefined();
  expect(box.request.body.input.slice(-3).map((item) => item.role ?? item.type)).toEqual([
    "function_call_output",
    "user",
    "user",
  ]);
  expect(dialogueIn(box)).toEqual(["go", "one", "two"]);
  expect(await ui.request("rewind/list", { config: {} })).toMatchObject([{ number: 1, prompt: "go" }]);
  expect(await ui.request("turn/steer", { input: text("late") })).toEqual({ turnId: null });
});

test("a steer during the last reply gets a reply of its own", async () => {
  const { box, ui } = await opened();
  await ui.turn([() => ui.request("turn/steer", { input: text("also") }).then(() => [say("first")])]);
  expect(dialogueIn(box)).toEqual(["go", "first", "also"]);
});

test("an interrupt gives waiting steers back, unsent", async () => {
  const { box, ui, turnId } = await waiting();
  await ui.request("turn/steer", { input: text("instead") });
  await ui.request("turn/interrupt");
  expect(await ui.end(turnId)).toMatchObject({ status: "interrupted", unsentSteers: [text("instead")] });
  await ui.turn([], "next");
  expect(dialogueIn(box)).toEqual(["go", "next"]);
});

test("new settings hold from the next turn, and bad ones change nothing", async () => {
  const { box, ui, finish } = await waiting();
  box.write("sub/AGENTS.md", "SUB RULES");
  const flags = { model: "gpt-5.5-x", model_reasoning_effort: "high", service_tier: "fast", sandbox_mode: "read-only" };
  await ui.request("thread/settings/update", { config: { cwd: "sub", flags } });
  await finish();
  expect(box.request.body.model).toBe("gpt-5.5");
  await expect(ui.request("thread/settings/update", { config: { cwd: "gone" } })).rejects.toThrow("no such folder");
  await ui.turn([[sh("pwd; touch made")]]);
  expect(box.request.body).toMatchObject({
    model: "gpt-5.5-x",
    reasoning: { effort: "high" },
    service_tier: "priority",
  });
  expect(box.request.raw).toContain("SUB RULES");
  expect(box.outputs.at(-1)).toContain(box.path("sub"));
  expect(box.has("sub/made")).toBe(false);
});

test("in plan mode the model is told so and can ask questions; afterwards neither", async () => {
  const { box, ui } = await opened({ config: 'plan_mode_reasoning_effort = "xhigh"' });
  const questions = [
    { id: "db", header: "DB", question: "Which?", options: [{ label: "pg", description: "Postgres" }] },
  ];
  ui.requestUserInput = async (request) => ({ [request.questions[0].id]: { answers: ["pg"] } });
  await ui.request("thread/settings/update", { mode: "plan" });
  await ui.turn([[call("request_user_input", { questions })]]);
  expect(box.outputs).toEqual(['{"answers":{"db":{"answers":["pg"]}}}']);
  expect([box.request.raw.includes("<proposed_plan>"), box.request.body.reasoning.effort]).toEqual([true, "xhigh"]);

  await ui.request("thread/settings/update", { mode: "default" });
  await ui.turn();
  await ui.turn();
  expect(box.request.raw.match(/You are in Default mode/g)).toHaveLength(1);
  expect(box.request.body.tools.map(({ name }) => name)).not.toContain("request_user_input");
});

test("compaction on demand is a turn without a point", async () => {
  const { box, ui } = await opened();
  const compact = async () => ui.end((await ui.request("thread/compact/start")).turnId);
  await expect(compact()).rejects.toThrow("nothing to compact");
  expect(rolloutsIn(box)).toEqual([]);
  await ui.turn([[say("long answer")]]);
  box.model.replies = [[say("NOTES")]];
  expect(await compact()).toMatchObject({ status: "completed" });
  await ui.turn([], "next");
  expect(dialogueIn(box)).toEqual(["go", expect.stringContaining("NOTES"), "next"]);
  expect(await ui.request("rewind/list", { config: {} })).toHaveLength(2);
});

test("a ! command leaves the sandbox unasked, and the model hears of it later", async () => {
  const { box, ui } = await opened();
  await ui.end((await ui.request("thread/shellCommand", { command: "touch ~/made; echo OUT; exit 3" })).turnId);
  expect([box.has(`${box.home}/made`), box.model.requests.length]).toEqual([true, 0]);
  const [{ items }] = await ui.request("thread/turns/list");
  expect(items).toMatchObject([{ source: "userShell", exitCode: 3, aggregatedOutput: "OUT\n" }]);
  await ui.turn();
  expect(box.request.raw).toMatch(/<user_shell_command>.*exit 3.*Exit code: 3.*OUT/);

  const { turnId } = await ui.request("thread/shellCommand", { command: "sleep 99" });
  await ui.request("turn/interrupt");
  expect(await ui.end(turnId)).toMatchObject({ status: "interrupted" });
});

test("what a ! command writes during a turn is not the turn's work", async () => {
  const { box, ui } = await opened();
  const meanwhile = async () => {
    await Bun.sleep(30);
    await ui.request("thread/shellCommand", { command: "echo mine > mine" });
    await until(() => ui.items.some((item) => item.source));
    return { items: [say("ok")], completed: { end_turn: false } };
  };
  await ui.turn([[sh("echo theirs > theirs")], meanwhile]);
  expect(box.request.body.input.at(-1).content[0].text).toStartWith("<user_shell_command>");
  expect((await ui.request("diff/lastTurn")).diff.match(/^diff.*/gm)).toEqual(["diff --git a/theirs b/theirs"]);
  await ui.request("rewind/restore", { config: {}, number: 1, scope: "both" });
  expect([box.has("mine"), box.has("theirs")]).toEqual([true, false]);
});

test("background commands are listed and stopped", async () => {
  const { ui } = await opened();
  await ui.turn([[sh("echo up; sleep 99", { yield_time_ms: 250 })]]);
  expect(await ui.request("thread/backgroundTerminals/list")).toMatchObject([{ command: "echo up; sleep 99" }]);
  await ui.request("thread/backgroundTerminals/clean");
  expect(await ui.request("thread/backgroundTerminals/list")).toEqual([]);
});

test("a side conversation knows the running turn, shows none of it and leaves no trace", async () => {
  const { box, ui, finish } = await waiting();
  const main = ui.thread;
  await ui.open("thread/fork", { thread: { idOrName: main.id }, side: true });
  expect(await ui.request("thread/turns/list")).toEqual([]);
  await ui.turn([], "aside");
  expect([dialogueIn(box), box.outputs]).toEqual([["go", "aside"], ["aborted"]]);
  await ui.request("thread/unsubscribe");
  await finish();
  expect([dialogueIn(box), rolloutsIn(box)]).toEqual([["go"], [main.path]]);
});

test("a ! command that outlasts its turn is still told to the model", async () => {
  const { box, ui, finish } = await waiting();
  await ui.request("thread/shellCommand", { command: "until [ -e ../later ]; do sleep 0.02; done; echo $((6*7))nd" });
  await finish();
  box.write("../later", "");
  await until(() => box.read(ui.thread.path).includes("<user_shell_command>"));
  await ui.turn();
  expect(box.request.raw).toContain("42nd");
});
