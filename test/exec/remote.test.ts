// `exec --remote` and `queue --resume`, against a real daemon.
import { expect, test } from "bun:test";
import { Box, until } from "../support/box.ts";
import { daemonOf, storedThread } from "../support/daemon.ts";
import { say, sh } from "../support/model.ts";

const REMOTE = ["--remote", "unix://"];

async function withDaemon() {
  const box = new Box();
  const daemon = daemonOf(box);
  await daemon("start");
  return { box, daemon };
}

test("exec --remote runs its turn in the server, which alone has the key, under the flags given", async () => {
  const { box } = await withDaemon();
  const env = { ...box.env, TEST_KEY: "" };
  expect((await box.turn([[sh("touch made")], [say("there")]], { args: REMOTE, env })).stdout).toBe("there\n");
  await box.nextTurn([[sh("touch refused")]], { args: REMOTE, env, sandbox: "read-only" });
  expect([box.has("made"), box.has("refused")]).toEqual([true, false]);
  expect(box.request.raw).toContain("touch made");
});

test("exec --remote fails when the server goes", async () => {
  const box = new Box();
  const server = box.start(["app-server", "--listen", "unix://"]);
  await until(() => box.has(`${box.codexHome}/app-server-control/app-server-control.sock`));
  const vanish = () => {
    server.kill("SIGKILL");
    return { stallAfter: 1 };
  };
  expect((await box.turn([vanish], { args: REMOTE, status: 1 })).stderr).toContain("was lost");
});

test("queue --resume has the daemon run the message; exec waits its turn, and then its flags still count", async () => {
  const { box } = await withDaemon();
  const id = await storedThread(box);
  const { promise: mayAnswer, resolve: answer } = Promise.withResolvers();
  box.model.replies = [() => mayAnswer];
  const queued = await box.run(["queue", "--resume", "--thread", id, "--message", "QUEUED"], { cwd: box.home });
  expect(queued.stderr).toBe("");
  await until(() => box.request.raw.includes("QUEUED"));
  expect(box.request.raw).not.toContain(`<cwd>${box.home}<`);

  const resume = ["exec", ...REMOTE, "-m", "gpt-6-sol", "resume", id, "next"];
  expect((await box.run(resume, { status: 1 })).stderr).toContain("in the middle of a turn");
  answer([say("done")]);
  await until(async () => (await box.start(resume).exited) === 0);
  expect(box.request.body.model).toBe("gpt-6-sol");
});

test("queue --resume without a daemon warns, and keeps the message", async () => {
  const box = new Box();
  const id = await storedThread(box);
  const { stdout, stderr } = await box.run(["queue", "--resume", "--thread", id, "--message", "QUEUED"]);
  expect([stdout, stderr]).toEqual([
    expect.stringContaining("Queued"),
    expect.stringContaining("warning: The message is queued, but the thread was not resumed"),
  ]);
});
