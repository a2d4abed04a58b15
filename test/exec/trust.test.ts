import { expect, test } from "bun:test";
import { Box } from "../support/box.ts";

const PROJECT_CONFIG = 'model_reasoning_effort = "high"';

test("exec --trust reads the project's config, in this run and in later ones", async () => {
  const box = new Box();
  box.write(".codex/config.toml", PROJECT_CONFIG);
  for (const args of [[], ["--trust"], []]) await box.turn([], { args });
  expect(box.model.requests.map(({ body }) => body.reasoning.effort)).toEqual(["medium", "high", "high"]);
});

test.each([[[]], [["--ignore-user-config"]]])("exec --trust %j leaves an untrusted project so", async (args) => {
  const box = new Box();
  box.configure({ config: `projects.${JSON.stringify(box.workspace)}.trust_level = "untrusted"` });
  const before = box.read(`${box.codexHome}/config.toml`);
  const { stderr } = await box.turn([], { args: ["--trust", ...args], status: 1 });
  expect(stderr).toContain("is marked as untrusted");
  expect([box.read(`${box.codexHome}/config.toml`), box.model.requests]).toEqual([before, []]);
});
