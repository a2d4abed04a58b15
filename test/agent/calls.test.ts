import { expect, test } from "bun:test";
import { cpSync } from "node:fs";
import { Box, PACKAGE } from "../support/box.ts";
import { call, outputsIn, patch, patchText, sh } from "../support/model.ts";

test("calls run side by side and are answered in order", async () => {
  const box = new Box();
  await box.turn([[sh("until [ -e flag ]; do sleep 0.02; done; echo waiter"), sh("touch flag; echo setter")]]);
  expect(box.outputs.map((output) => output.split("Output:\n")[1])).toEqual(["waiter\n", "setter\n"]);
});

test("a patch keeps its place among the commands of a reply", async () => {
  const box = new Box();
  await box.turn([[sh("sleep 0.2; echo old > a"), patch("*** Update File: a", "@@", "-old", "+new"), sh("cat a")]]);
  expect(box.outputs[2]).toEndWith("Output:\nnew\n");
});

test("a patch sent through the shell obeys the sandbox", async () => {
  const box = new Box();
  const inShell = (path) => sh(`apply_patch <<'EOF'\n${patchText(`*** Add File: ${path}`, "+$HOME")}EOF`);
  await box.turn([[inShell("a")], [inShell(".git/hooks/pre-push")]]);
  expect([box.read("a"), box.has(".git/hooks/pre-push")]).toEqual(["$HOME\n", false]);
});

test("a patch in the middle of a script obeys the sandbox too", async () => {
  const box = new Box();
  const inShell = (path) => `apply_patch <<'EOF'\n${patchText(`*** Add File: ${path}`, "+x")}EOF\n`;
  await box.turn([[sh(`${inShell("a")}${inShell("../b")}cat a`)]]);
  expect(box.outputs[0]).toMatch(/A a\nerror: .*read-only.*\nx\n$/);
  expect(box.has("../b")).toBe(false);
});

test("a terminal session takes input", async () => {
  const box = new Box();
  const type = (body) => {
    const session_id = Number(outputsIn(body)[0].match(/session ID (\d+)/)[1]);
    return [call("write_stdin", { session_id, chars: "ada\n", yield_time_ms: 20_000 })];
  };
  await box.turn([[sh('read name; echo "hello $name"', { tty: true, yield_time_ms: 1 })], type]);
  expect(box.outputs[1]).toMatch(/Process exited with code 0.*hello ada/s);
});

test("long output keeps its head and tail within the limit", async () => {
  const box = new Box({ config: "tool_output_token_limit = 10" });
  await box.turn([[sh("echo FIRST; seq 100000; echo LAST", { max_output_tokens: 9999 })]]);
  expect(box.outputs[0]).toMatch(
    /Output:\nFIRST\n(\d\n){7}…lines 9-99999 of 100002 truncated.*\n99999\n100000\nLAST\n$/,
  );
});

test("sleep is called directly in Code Mode", async () => {
  const box = new Box({ model: null });
  await box.turn([[call("sleep", { duration_ms: 5 }, { namespace: "clock" })]]);
  expect(box.outputs[0]).toEndWith("Sleep completed.");
});

test("every bad call gets an answer that names its fault", async () => {
  const box = new Box();
  const faults = [
    [call("nope"), "no tool named nope"],
    [{ ...call("exec_command"), arguments: "{oops" }, "not valid JSON"],
    [call("exec_command", { cmd: 5 }), "cmd: Invalid type"],
    [call("exec_command", []), "cmd:"],
    [call("exec_command", { command: "ls" }), "cmd: It is required; it has no argument named command"],
    [sh("ls", { workdir: "absent", shell: null }), "absent is not a folder"],
    [call("write_stdin", { session_id: 7 }), "no session 7"],
    [call("apply_patch", {}), "takes one string"],
  ];
  await box.turn([faults.map(([bad]) => bad)]);
  expect(box.outputs).toEqual(faults.map(([, fault]) => expect.stringContaining(fault)));
});

test("when the sandbox cannot start, exec says so and runs nothing", async () => {
  const box = new Box();
  const copy = `${box.root}/package`;
  cpSync(PACKAGE, copy, { recursive: true });
  box.write(`${copy}/codex-resources/bwrap`, '#!/bin/sh\ntouch "$HOME/ran"\n');
  box.model.replies = [[sh("touch ran")]];
  const options = { cwd: box.workspace, env: box.env, stderr: "pipe" };
  const child = Bun.spawn([`${copy}/bin/codex`, "exec", "-s", "workspace-write", "go"], options);
  expect(await child.stderr.text()).toMatch(/warning: .*bwrap/);
  expect([box.has("ran"), box.has(`${box.home}/ran`)]).toEqual([false, false]);
});
