// What a front end received while the turns ran is what it gets when it reads the thread back.
import { expect, test } from "bun:test";
import fc from "fast-check";
import { TestFrontEnd } from "../support/agent.ts";
import { Box, until } from "../support/box.ts";
import { PNG } from "../support/images.ts";
import { call, httpError, patch, say, sh, think } from "../support/model.ts";
import { holds, textWith } from "../support/property.ts";
import { storeThread } from "../support/rollouts.ts";
import { Screen, trustedBox } from "../support/screen.ts";

const PICTURE = "a 100% #1 picture.png";
const CONFIG = { flags: { sandbox_mode: "danger-full-access", approval_policy: "never" } };

/** The turns as a front end knows them from the events alone. */
function turnsFrom(events) {
  const turns = new Map();
  const streamed = new Map();
  for (const event of events) {
    if (event.type === "turn/started") turns.set(event.turnId, { id: event.turnId, items: [] });
    const turn = turns.get(event.turnId);
    if (event.type === "item/completed") turn.items.push(event.item);
    if (event.type === "item/delta") streamed.set(event.itemId, (streamed.get(event.itemId) ?? "") + event.delta);
    if (event.type === "item/abandoned")
      turn.items.push({ type: "agentMessage", id: event.itemId, text: streamed.get(event.itemId) });
    if (event.type === "turn/completed")
      Object.assign(turn, { status: event.status, error: event.error, changed: event.changed });
    if (event.type === "turn/plan/updated") {
      const update = { explanation: event.explanation, steps: event.plan, itemsBefore: turn.items.length };
      turn.plan = [...(turn.plan ?? []), update];
    }
  }
  return [...turns.values()];
}

const text = textWith(["\n", "\r\n", '"', "\\", "\u2028", "✓", "sk-test-secret"], { maxLength: 8 }).map(
  (it) => `t${it}`,
);
const optional = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const few = (arbitrary, minLength = 1) => fc.array(arbitrary, { minLength, maxLength: 3 });
const input = few(
  fc.oneof(
    text.map((text) => ({ type: "text", text })),
    fc.constant({ type: "image", url: `data:image/png;base64,${PNG.toString("base64")}` }),
    fc.constant({ type: "localImage", path: PICTURE }),
  ),
);
const file = fc.constantFrom("a", "b", "c d");
const planStep = fc.record({ step: text, status: fc.constantFrom("pending", "in_progress", "completed") });
const output = fc.oneof(
  fc.tuple(text, optional(fc.constant("commentary"))).map(([text, phase]) => ({ ...say(text), phase })),
  text.map(think),
  fc.constantFrom(sh("echo ✓ $TEST_KEY"), sh("echo no >&2; exit 3"), call("view_image", { path: PICTURE })),
  fc.constant(sh("echo $TEST_KEY >> a; mv b 7")),
  file.map((name) => patch(`*** Add File: ${name}`, "+one")),
  fc.oneof(
    file.map((name) => patch(`*** Delete File: ${name}`)),
    fc.tuple(file, file).map(([from, to]) => patch(`*** Update File: ${from}`, `*** Move to: ${to}`, "@@", "+two")),
  ),
  fc.record({ explanation: optional(text), plan: few(planStep) }).map((plan) => call("update_plan", plan)),
  few(fc.record({ title: text, options: optional(few(text)) })).map((questions) =>
    call("request_user_input_async", { questions }),
  ),
  text.map((query) => ({ type: "web_search_call", action: { type: "search", query } })),
);
const turn = fc.record({
  input,
  steps: few(fc.record({ outputs: few(output), steer: optional(input) }), 0),
  ending: fc.constantFrom("completed", "interrupted", "failed"),
  compacts: fc.boolean(),
});

const LAST_REPLIES = {
  completed: () => [say("done")],
  interrupted: () => ({ items: [say("cut off here, before its end")], stallAfter: 3 }),
  failed: () => httpError(400, { message: "The request is wrong." }),
};

async function run(ui, { input, steps, ending, compacts }) {
  const { model } = ui.box;
  const started = Promise.withResolvers();
  model.replies = steps.map(({ outputs, steer }) => async () => {
    if (steer) await ui.request("turn/steer", { expectedTurnId: await started.promise, input: steer });
    return { items: outputs, completed: { end_turn: false } };
  });
  model.replies.push(LAST_REPLIES[ending]);
  const { turnId } = await ui.request("turn/start", { input });
  started.resolve(turnId);
  if (ending === "interrupted") {
    await until(() => ui.events.some((event) => event.turnId === turnId && event.delta?.startsWith("cut off")));
    await ui.request("turn/interrupt", { turnId });
  }
  expect((await ui.end(turnId)).status).toBe(ending);
  if (compacts) await ui.end((await ui.request("thread/compact/start")).turnId);
}

const withoutTimes = (turns) =>
  turns.map(({ startedAt: _, completedAt: _end, durationMs: _duration, itemTimes: _items, ...turn }) => turn);

test("turns of any shape are read back as they were reported, from plain and paginated rollouts", async () => {
  const config = "features.send_message_to_user_async = true\ntools.update_plan.enabled = true";
  const box = new Box({ model: "gpt-6.1-sol", config });
  box.write(PICTURE, PNG);
  const seen = new Set();
  let number = 0;
  const property = fc.asyncProperty(few(turn), fc.boolean(), async (script, isPaginated) => {
    for (const name of ["a", "b"]) box.write(name, "one\n");
    const ui = new TestFrontEnd(box);
    if (isPaginated) {
      const id = storeThread(box, ++number, "earlier", { history_mode: "paginated" }).slice(-42, -6);
      await ui.open("thread/resume", { config: CONFIG, thread: { idOrName: id } });
    } else await ui.open("thread/start", { config: CONFIG });
    const earlier = await ui.request("thread/turns/list");
    for (const each of script) await run(ui, each);

    const live = [...earlier, ...turnsFrom(ui.events)];
    const turns = await ui.request("thread/turns/list");
    expect(withoutTimes(turns)).toEqual(withoutTimes(live));
    for (const { type, turnId, item, startedAtMs, completedAtMs } of ui.events) {
      if (type !== "item/completed") continue;
      expect(turns.find(({ id }) => id === turnId).itemTimes[item.id]).toEqual({ startedAtMs, completedAtMs });
    }
    await ui.agent.close();
    const thread = { idOrName: ui.thread.id };
    const read = await new TestFrontEnd(box).agent.request("thread/read", { thread, includeTurns: true });
    expect(read.turns).toEqual(turns);

    for (const item of ui.items) seen.add(item.questions ? "questions" : item.type);
    if (ui.items.some(({ type, changes }) => type === "commandExecution" && changes)) seen.add("changes");
    if (live.some(({ changed }) => changed)) seen.add("changed");
    if (live.some(({ plan }) => plan)) seen.add("plan");
  });
  await holds(property, 25);
  const kinds = "agentMessage changed changes commandExecution contextCompaction fileChange imageView plan questions";
  expect([...seen].sort().join(" ")).toBe(`${kinds} reasoning userMessage webSearch`);
}, 120_000);

test("a resumed chat shows each update of the plan where it was made", async () => {
  const box = trustedBox({ config: "tools.update_plan.enabled = true" });
  const update = (explanation, status) => call("update_plan", { explanation, plan: [{ step: "Paint it", status }] });
  await box.turn([
    [say("Before."), update("At first", "pending")],
    [say("Between."), update("At last", "completed")],
  ]);
  const screen = await Screen.open(box, { args: ["resume", "--last"], rows: 50 });
  await screen.see(/Before\..*At first.*Paint it.*Between\..*At last.*Paint it.*done/s);
});
