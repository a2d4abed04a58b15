import { expect, test } from "bun:test";
import { closeSync, constants, openSync } from "node:fs";
import { $ } from "bun";
import { Box, EXECUTABLE, jsonLines, until } from "../support/box.ts";
import { afterTest } from "../support/cleanup.ts";
import { js, say, sh } from "../support/model.ts";

const LONG = "touch started; sleep 600";

test.each([
  ["SIGINT", 1, "gpt-5.5", sh(LONG, { yield_time_ms: 30_000 })],
  ["SIGTERM", 143, null, js(`await tools.exec_command({ cmd: "${LONG}", yield_time_ms: 30000 })`)],
])("%s during a command is recorded, and the thread resumes", async (signal, status, model, call) => {
  const box = new Box({ model });
  box.model.replies = [[call]];
  const child = box.start(["exec", "-s", "workspace-write", "go"]);
  await until(() => box.has("started"));
  child.kill(signal);
  expect([await child.exited, await child.stdout.text()]).toEqual([status, ""]);
  await box.nextTurn();
  expect(box.outputs).toHaveLength(1);
  expect(box.request.raw).toContain("<turn_aborted>");
});

test("Ctrl+C ends a stalled stream", async () => {
  const box = new Box();
  box.model.replies = [{ items: [say("thinking aloud")], stallAfter: 3 }];
  const child = box.start(["exec", "go"]);
  await until(() => box.request);
  child.kill("SIGINT");
  expect(await child.exited).toBe(1);
  expect(await child.stderr.text()).toEndWith("interrupted\n");
});

test("a closed pipe ends the turn", async () => {
  const box = new Box();
  box.model.replies = [
    async () => until(() => box.has("closed")).then(() => [sh("sleep 600", { yield_time_ms: 30_000 })]),
  ];
  const script = 'set -o pipefail; "$0" exec --json go | { head -n 2; exec <&-; touch closed; }';
  const child = Bun.spawn(["bash", "-c", script, EXECUTABLE], { cwd: box.workspace, env: box.env, stderr: "pipe" });
  expect([await child.exited, await child.stderr.text(), box.model.requests.length]).toEqual([1, "", 1]);
});

test("a stopped turn is not reported as a failed one", async () => {
  const box = new Box();
  box.model.replies = [{ stallAfter: 1 }];
  const child = box.start(["exec", "--json", "go"]);
  await until(() => box.request);
  child.kill("SIGTERM");
  expect(jsonLines(await child.stdout.text()).map(({ type }) => type)).toEqual(["thread.started", "turn.started"]);
});

test("a reader that has stopped reading holds up neither the turn nor a signal", async () => {
  const box = new Box();
  await $`mkfifo ${box.path("pipe")}`;
  const stdout = openSync(box.path("pipe"), constants.O_RDWR);
  afterTest(() => closeSync(stdout));
  box.model.replies = [[say("x".repeat(200_000)), sh(LONG, { yield_time_ms: 30_000 })]];
  const child = box.start(["exec", "--json", "-s", "workspace-write", "go"], { stdout });
  await until(() => box.has("started"));
  child.kill("SIGTERM");
  expect(await child.exited).toBe(143);
});
