import { expect, test } from "bun:test";
import fc from "fast-check";
import { PlanSplitter, splitPlan } from "../../src/server/plan-splitter.ts";
import { holds } from "../support/property.ts";

test.each([
  ["a\n<proposed_plan>\nb\n</proposed_plan>\nc", "a\nc", "b\n"],
  ["<proposed_plan> \r\nb\r\n</proposed_plan>", "", "b\r\n"],
  ["<proposed_plan>\nunclosed", "", "unclosed"],
  ["a <proposed_plan>\nb\n<prop", "a <proposed_plan>\nb\n<prop", ""],
])("only a tag on a line of its own marks a plan: %j", (message, text, plan) => {
  expect(splitPlan(message)).toEqual({ text, plan });
});

test("a message splits alike however it is streamed", async () => {
  const deltas = fc.array(fc.constantFrom("<proposed", "</proposed", "_plan>", "\n<proposed_plan>", "\n", " ", "a"));
  const property = fc.property(deltas, (deltas) => {
    const splitter = new PlanSplitter();
    const streamed = { text: "", plan: "" };
    const pieces = [...deltas.flatMap((delta) => splitter.take(delta)), ...splitter.take("", true)];
    for (const { isPlan, text } of pieces) streamed[isPlan ? "plan" : "text"] += text;
    expect(streamed).toEqual(splitPlan(deltas.join("")));
  });
  await holds(property, 500);
});
