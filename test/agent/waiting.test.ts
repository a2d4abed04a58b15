// A message ends every wait of the model's, and an open question holds the turn.
import { expect, test } from "bun:test";
import { TestFrontEnd } from "../support/agent.ts";
import { Box, until } from "../support/box.ts";
import { call, js, outputsIn, say, sh } from "../support/model.ts";
import { childRequests, rootRequest, spawn, team, v2 } from "../support/team.ts";

const LONG = 600_000;
const sleep = call("sleep", { duration_ms: LONG }, { namespace: "clock" });
const patient = (script) => js(`// @exec: {"yield_time_ms": ${LONG}}\n${script}`);
const hasty = (script) => js(`// @exec: {"yield_time_ms": 1}\n${script}`);
const forEver = `await new Promise((resolve) => setTimeout(resolve, ${LONG}))`;
const ESCALATED = { cmd: "touch ../made", sandbox_permissions: "require_escalated" };
const asking = `tools.exec_command(${JSON.stringify(ESCALATED)})`;

function poll(body) {
  const session_id = Number(
    outputsIn(body)
      .at(-1)
      .match(/session ID (\d+)/)[1],
  );
  return [call("write_stdin", { session_id, yield_time_ms: LONG })];
}

test.each([
  ["a sleep", [[sleep]], "A message ended the sleep"],
  ["a command", [[sh("sleep 600", { yield_time_ms: 30_000 })]], "Process running"],
  ["a poll", [[sh("sleep 600", { yield_time_ms: 1 })], poll], "Process running"],
  ["a script", [[patient(forEver)]], "Script running"],
  ["a wait for a script", [[hasty(forEver)], [call("wait", { cell_id: "1", yield_time_ms: LONG })]], "Script running"],
])("a message ends %s", async (_, replies, output) => {
  const box = new Box({ model: null });
  const ui = await new TestFrontEnd(box).open();
  const turn = await ui.start(replies);
  await until(() => box.model.requests.length === replies.length);
  await ui.request("turn/steer", { input: [{ type: "text", text: "STEERED" }] });
  await ui.end(turn);
  expect([box.outputs.at(-1), box.request.raw]).toEqual([output, "STEERED"].map(expect.stringContaining));
});

test("a message that is already waiting cuts short neither a quick command nor a script's call", async () => {
  const box = new Box({ model: null });
  const ui = await new TestFrontEnd(box).open();
  const steerThen = (reply) => async () => {
    await ui.request("turn/steer", { input: [{ type: "text", text: "STEERED" }] });
    return [reply];
  };
  const slow = js('text((await tools.exec_command({ cmd: "sleep 4; echo WHOLE" })).output)');
  await ui.turn([steerThen(sh("sleep 0.2; echo QUICK")), steerThen(slow), [call("wait", { cell_id: "1" })]]);
  expect(box.outputs).toEqual(["QUICK", "Script running", "WHOLE"].map(expect.stringContaining));
});

test("mail ends a sub-agent's sleep, and its answer ends the root's", async () => {
  const box = new Box({ model: null });
  const mail = async () => {
    await until(() => childRequests(box).length === 1);
    return [v2("send_message", { target: "w", message: "WAKE" })];
  };
  await box.turn(team(box, [[spawn("w")], mail, [sleep]], [[sleep], [say("AWAKE")]]));
  expect(rootRequest(box).raw).toContain("AWAKE");
});

/** A person who answers only when the test says so. */
async function slowPerson() {
  const box = new Box({ model: null });
  const ui = await new TestFrontEnd(box).open();
  const answer = Promise.withResolvers();
  ui.answers = [answer.promise];
  async function answerAfter(requests, given) {
    await until(() => ui.questions.length === 1 && box.model.requests.length === requests);
    await Bun.sleep(500);
    expect([box.model.requests.length, ui.events.at(-1).type === "turn/completed"]).toEqual([requests, false]);
    answer.resolve(given);
  }
  return { box, ui, answerAfter };
}

test("a script's time does not run out while the person is asked", async () => {
  const { box, ui, answerAfter } = await slowPerson();
  const turn = await ui.start([
    [js(`// @exec: {"yield_time_ms": 400}\nawait ${asking}`)],
    [call("wait", { cell_id: "1" })],
  ]);
  await until(() => ui.questions.length === 1);
  await answerAfter(box.model.requests.length, { decision: "accept" });
  await ui.end(turn);
  expect(box.has("../made")).toBe(true);
});

test("the person's reason reaches the model, even from a script that yields and swallows it", async () => {
  const { box, ui, answerAfter } = await slowPerson();
  const script = `const call = ${asking}.catch(() => {}); await tools.exec_command({ cmd: "sleep 0.3" }); yield_control(); await call`;
  const turn = await ui.start([[js(script)]]);
  await answerAfter(1, { decision: "decline", reason: "USE-TMP" });
  await ui.end(turn);
  expect(box.model.requests[1].raw).toContain("They said: USE-TMP");
});

test("a question that opens during the final answer holds the turn, and the model gets another step", async () => {
  const { box, ui, answerAfter } = await slowPerson();
  const finalAnswer = async () => {
    box.write("go", "");
    await until(() => ui.questions.length === 1);
    return [say("finished")];
  };
  const script = `await tools.exec_command({ cmd: "until [ -e go ]; do sleep 0.01; done" }); await ${asking}`;
  const turn = await ui.start([[hasty(script)], finalAnswer, [call("wait", { cell_id: "1" })]]);
  await answerAfter(2, { decision: "accept" });
  await ui.end(turn);
  expect([box.model.requests[2].raw.includes("just answered a question"), box.has("../made")]).toEqual([true, true]);
});

test("a sub-agent's question holds the root's turn", async () => {
  const { box, ui, answerAfter } = await slowPerson();
  const finalAnswer = () => until(() => ui.questions.length === 1).then(() => [say("finished")]);
  const root = [[spawn("w")], finalAnswer, [v2("wait_agent")]];
  const turn = await ui.start(team(box, root, [[sh(ESCALATED.cmd, ESCALATED)]]));
  await answerAfter(3, { decision: "accept" });
  await ui.end(turn);
  expect(box.has("../made")).toBe(true);
});
