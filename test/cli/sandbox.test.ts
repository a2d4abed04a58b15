import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { Box, EXECUTABLE, PACKAGE, until } from "../support/box.ts";

test("streams and status pass through, read-only even if the agent has full access", async () => {
  const box = new Box({ config: 'sandbox_mode = "danger-full-access"' });
  const script = "cat; echo oops >&2; touch made 2>/dev/null; exit 7";
  const result = await box.run(["sandbox", "sh", "-c", script], { stdin: "in\n", status: 7 });
  expect(result).toEqual({ stdout: "in\n", stderr: "oops\n" });
  expect(box.has("made")).toBe(false);
});

test.each([
  ["-P", ":workspace"],
  ["-s", "workspace-write"],
  ["-c", "sandbox_mode=workspace-write"],
])("%s %s makes the folder of -C writable", async (...flags) => {
  const box = new Box();
  box.write("sub/old", "");
  const touch = ["touch", "made", "../outside"];
  const { stderr } = await box.run(["sandbox", ...flags, "-C", "sub", "--", ...touch], { status: 1 });
  // A sandbox that fails to start exits with 1 too.
  expect(stderr).toMatch(/^touch: [^\n]*outside[^\n]*\n$/);
  expect([fs.readdirSync(box.path("sub")).sort(), box.has("outside")]).toEqual([["made", "old"], false]);
});

test("an unknown profile or program is named", async () => {
  const box = new Box();
  expect((await box.run(["sandbox", "-P", "nope", "true"], { status: 1 })).stderr).toContain("nope");
  expect((await box.run(["sandbox", "no-such-program"], { status: 127 })).stderr).toContain("no-such-program");
});

test("signals reach the program", async () => {
  const box = new Box();
  const script = "trap 'exit 9' INT; touch ready; while :; do sleep 0.05; done";
  const child = box.start(["sandbox", "-P", ":workspace", "sh", "-c", script]);
  await until(() => box.has("ready"));
  child.kill("SIGINT");
  expect(await child.exited).toBe(9);
});

test("processes that share a folder keep it protected, and leave nothing", async () => {
  const box = new Box();
  const attempt = "for i in 1 2 3 4 5; do mkdir -p .codex; touch .codex/x && exit 1; sleep 0.01; done; exit 0";
  const worker = async () => {
    for (let round = 0; round < 4; round++) await box.run(["sandbox", "-P", ":workspace", "sh", "-c", attempt]);
  };
  await Promise.all([worker(), worker(), worker()]);
  expect(fs.readdirSync(box.workspace)).toEqual([".git"]);
});

test("where user namespaces are refused, it says so and runs nothing", () => {
  const box = new Box();
  const container = ["--dev-bind", "/", "/", "--unshare-user", "--disable-userns"];
  const command = [join(PACKAGE, "codex-resources/bwrap"), ...container, EXECUTABLE, "sandbox", "touch", "ran"];
  const { exitCode, stderr } = Bun.spawnSync(command, { cwd: box.workspace, env: box.env });
  expect(stderr.toString()).toMatch(/The sandbox cannot start.*user namespaces/is);
  expect([exitCode, box.has("ran")]).toEqual([1, false]);
});

test("a bwrap that is not the packaged one is never run", () => {
  const box = new Box();
  const executable = join(box.root, "package/bin/codex");
  fs.cpSync(EXECUTABLE, executable);
  box.write("../package/codex-resources/bwrap", `#!/bin/sh\ntouch '${box.path("ran")}'`, 0o755);
  const { exitCode, stderr } = Bun.spawnSync([executable, "sandbox", "true"], { cwd: box.workspace, env: box.env });
  expect(stderr.toString()).toContain("is not the file that was packaged");
  expect([exitCode, box.has("ran")]).toEqual([1, false]);
});

test("someone who asks for a filtered network gets none, rather than all of it", async () => {
  const box = new Box({ config: "sandbox_workspace_write.network_access = true" });
  const connect = ["-P", ":workspace", "--", "bash", "-c", `: </dev/tcp/127.0.0.1/${box.model.server.port}`];
  await box.run(["sandbox", ...connect]);
  await box.run(["sandbox", "--enable", "network_proxy", ...connect], { status: 1 });
});
