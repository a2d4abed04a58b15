import { expect, test } from "bun:test";
import { Box } from "../support/box.ts";
import { PNG } from "../support/images.ts";
import { call, say, sh, think } from "../support/model.ts";

const thoughtsIn = (box) =>
  box.request.body.input.filter((item) => item.type === "reasoning").map((item) => item.summary[0].text);

test("reasoning that a cut stream parted from its message is never sent", async () => {
  const box = new Box();
  await box.turn([{ items: [think("cut"), say("lost")], cutAfter: 3 }, [think("a"), think("b"), sh("true")]]);
  expect(box.model.requests[1].raw).toBe(box.model.requests[0].raw);
  expect(thoughtsIn(box)).toEqual(["a", "b"]);
});

test("stored reasoning that led to nothing is left out, unless the model is to go on from it", async () => {
  const box = new Box();
  await box.turn([[think("stranded")]]);
  await box.nextTurn([{ items: [think("unfinished")], completed: { end_turn: false } }]);
  expect(thoughtsIn(box)).toEqual(["unfinished"]);
});

test("calls with missing or repeated ids each run, and are paired with their own outputs", async () => {
  const box = new Box();
  const echo = (word, call_id) => ({ ...sh(`echo ${word}`), id: "fc_0", call_id });
  await box.turn([[echo("one", "call_0"), echo("two", "")], [echo("three", "call_0")]]);
  const { input } = box.request.body;
  const calls = input.filter((item) => item.type === "function_call");
  const outputOf = ({ call_id }) => input.find((item) => item.output && item.call_id === call_id).output;
  expect(calls.map((item) => outputOf(item).split("\n").at(-2))).toEqual(["one", "two", "three"]);
  expect(calls.map(({ id, call_id }) => [id, call_id.slice(0, 5)])).toEqual([
    ["fc_0", "call_"],
    [undefined, "call_"],
    [undefined, "call_"],
  ]);
});

test("original detail is asked only of a model that has it", async () => {
  const box = new Box();
  box.write("a.png", PNG);
  await box.turn([[call("view_image", { path: "a.png", detail: "original" })]]);
  expect(box.request.raw).toContain('"detail":"original"');
  await box.nextTurn([], { args: ["-m", "local"] });
  expect(box.request.raw).toContain('"detail":"high"');
});
