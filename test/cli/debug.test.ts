import { expect, test } from "bun:test";
import { Box } from "../support/box.ts";
import { textOf } from "../support/model.ts";
import { rolloutsIn } from "../support/rollouts.ts";

test("prompt-input prints what a turn then sends after the system prompt", async () => {
  const box = new Box();
  box.write("AGENTS.md", "Use tabs.");
  const printed = JSON.parse(
    (await box.run(["debug", "prompt-input", "-s", "workspace-write", "-a", "never", "go"])).stdout,
  );
  expect([box.model.requests, rolloutsIn(box)]).toEqual([[], []]);
  await box.turn();
  const said = (items) => items.map(({ role, content }) => [role, textOf(content)]);
  expect(said(printed)).toEqual(said(box.request.body.input.slice(1)));
});

test("models prints a catalogue that can be edited and loaded", async () => {
  const box = new Box();
  const { models } = JSON.parse((await box.run(["debug", "models", "--bundled"])).stdout);
  const mine = { models: [{ ...models[0], slug: "mine" }] };
  const path = box.write("models.json", JSON.stringify(mine));
  expect(JSON.parse((await box.run(["debug", "models", "-c", `model_catalog_json=${path}`])).stdout)).toEqual(mine);
});
