import { expect } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { sh } from "../support/model.ts";
import { nativeTest, WindowsBox, windowsTest, wineTest } from "../support/wine.ts";

const ON = '[sandbox_workspace_write]\nexclude_tmpdir_env_var = true\n[windows]\nsandbox = "unelevated"';
const run = (cmd) => sh(cmd, { yield_time_ms: 30_000 });

// Wine makes a restricted token, and then ignores it.
wineTest("a sandbox that fails its proof runs nothing, and says why", async () => {
  const box = new WindowsBox({ config: ON });
  const { stderr } = await box.turn([[run("ni made")], [run("ni made")]]);
  for (const text of [stderr, ...box.outputs]) expect(text).toContain("a test write outside the workspace succeeded");
  expect(fs.readdirSync(box.workspace)).toEqual([".git"]);
  expect(fs.readdirSync(join(box.codexHome, "tmp/scripts"))).toEqual([]);
  // One for the workspace, and one for each protected name.
  expect(fs.readdirSync(join(box.codexHome, "tmp/sandbox"))).toHaveLength(5);
});

wineTest("nor does one in which the shell cannot start", async () => {
  const box = new WindowsBox({ config: ON });
  // Wine's own powershell.exe runs nothing, and reports success.
  delete box.env.WINEPATH;
  await box.turn([[sh("echo x>made", { shell: "cmd" })]]);
  expect(box.outputs[0]).toContain("powershell.exe cannot start inside the sandbox");
  expect(box.has("made")).toBe(false);
});

windowsTest("nor does one that would have to hide files", async () => {
  const profile = `[permissions.p]\nextends = ":workspace"\nfilesystem.":workspace_roots"."**/*.Env" = "deny"`;
  const box = new WindowsBox({ config: `default_permissions = "p"\n${ON}\n${profile}` });
  box.write("sub/A.ENV", "secret\n");
  box.model.replies = [
    [run("cat sub/A.ENV"), sh("apply_patch '*** Begin Patch\n*** Add File: sub/new.env\n+x\n*** End Patch'")],
  ];
  await box.run(["exec", "go"]);
  expect(box.outputs[0]).toContain("cannot stop reading");
  expect(box.outputs[1]).toContain("the sandbox denies access");
});

windowsTest("`codex sandbox` passes streams and the status through", async () => {
  const args = ["sandbox", "-P", ":danger-full-access", "--", "cmd", "/c", "echo out& echo err>&2& exit 7"];
  expect(await new WindowsBox().run(args, { status: 7 })).toEqual({ stdout: "out\r\n", stderr: "err\r\n" });
});

nativeTest("a sandboxed command writes in the workspace and nowhere else", async () => {
  const box = new WindowsBox({ config: ON });
  const paths = ["inside", "../outside", ".git/config", ".codex/config.toml"];
  await box.turn([[run(paths.map((path) => `Set-Content ${path} x`).join("\n"))]]);
  expect(
    paths.filter((path) => box.has(path)),
    box.outputs[0],
  ).toEqual(["inside"]);
  expect(box.has(".codex")).toBe(false);
});
