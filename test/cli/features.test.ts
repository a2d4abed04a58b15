import { expect, test } from "bun:test";
import { Box } from "../support/box.ts";

test("features are listed as they take effect, and saved beside what is there", async () => {
  const box = new Box({ config: "# mine\n[features.multi_agent_v2]\nenabled = false\nusage_hint_enabled = true\n" });
  const path = `${box.codexHome}/config.toml`;
  await box.run(["features", "disable", "goals"]);
  await box.run(["features", "enable", "multi_agent_v2"]);
  expect((await box.run(["features", "enable", "chronicle"])).stderr).toContain("changes nothing in codEx");
  expect(box.read(path)).toContain("# mine");
  expect(Bun.TOML.parse(box.read(path)).features).toEqual({
    goals: false,
    chronicle: true,
    multi_agent_v2: { enabled: true, usage_hint_enabled: true },
  });
  const { stdout } = await box.run(["--disable", "hooks", "features", "list"]);
  for (const row of [/^goals +stable +false$/m, /^hooks +stable +false$/m, /^multi_agent_v2 +stable +true$/m]) {
    expect(stdout).toMatch(row);
  }
});

test("an unknown feature is refused before anything happens", async () => {
  const box = new Box();
  const before = box.read(`${box.codexHome}/config.toml`);
  for (const args of [
    ["features", "enable", "gaols"],
    ["--enable", "gaols", "exec", "hi"],
    ["exec", "--disable=gaols", "hi"],
  ]) {
    expect((await box.run(args, { status: 1 })).stderr).toContain('no feature "gaols"');
  }
  expect([box.read(`${box.codexHome}/config.toml`), box.model.requests]).toEqual([before, []]);
});
