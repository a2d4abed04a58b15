import { expect, test } from "bun:test";
import { appendFileSync, chmodSync, readdirSync, rmSync, statSync } from "node:fs";
import { basename, dirname } from "node:path";
import { TestFrontEnd } from "../support/agent.ts";
import { Box, jsonLines, until } from "../support/box.ts";
import { afterTest } from "../support/cleanup.ts";
import { httpError, patch, say, sh, think } from "../support/model.ts";
import { dialogueIn, rolloutsIn, storeThread } from "../support/rollouts.ts";

async function start(box, prompt, options) {
  await box.turn([[say(prompt.toLowerCase())]], { prompt, ...options });
  return box.request.body.prompt_cache_key;
}

test("a thread is resumed by id, by name, or as the folder's latest", async () => {
  const box = new Box();
  const first = await start(box, "A");
  await start(box, "B");
  await start(box, "C", { cwd: dirname(box.write("sub/file", "")) });
  await box.turn([], { args: ["resume", "--last", "--all"] });
  expect(dialogueIn(box)).toEqual(["C", "c", "go"]);
  await box.nextTurn();
  expect(dialogueIn(box)).toEqual(["B", "b", "again"]);
  await box.turn([], { args: ["resume", first] });
  box.write(`${box.codexHome}/session_index.jsonl`, `${JSON.stringify({ id: first, thread_name: "my name" })}\r\n`);
  await box.turn([], { args: ["resume", "my name"] });
  expect(dialogueIn(box)).toEqual(["A", "a", "go", "done", "go"]);
  expect(rolloutsIn(box)).toHaveLength(3);
});

test("a fork leaves its parent alone and outlives it", async () => {
  const box = new Box();
  const parent = await start(box, "A");
  const [path] = rolloutsIn(box);
  const before = box.read(path);
  await box.turn([], { args: ["fork", parent], prompt: "B" });
  expect(box.read(path)).toBe(before);
  rmSync(path);
  await box.nextTurn();
  expect(dialogueIn(box)).toEqual(["A", "a", "B", "done", "again"]);
  expect(jsonLines(box.read(rolloutsIn(box)[0]))[0].payload).toMatchObject({
    forked_from_id: parent,
    format_version: 1,
  });
});

test("a fork without a prompt is stored, and asks the model nothing", async () => {
  const box = new Box();
  const { stdout } = await box.run(["exec", "--json", "fork", await start(box, "A")]);
  expect([box.model.requests.length, rolloutsIn(box).length]).toEqual([1, 2]);
  await box.turn([], { args: ["resume", JSON.parse(stdout).thread_id] });
  expect(dialogueIn(box)).toEqual(["A", "a", "go"]);
});

test("resuming on another model is pointed out", async () => {
  const box = new Box();
  await start(box, "A", { args: ["-m", "local"] });
  expect((await box.nextTurn()).stderr).toContain("warning: This thread last ran on local, and now runs on gpt-5.5.");
  expect((await box.nextTurn()).stderr).not.toContain("warning");
});

test("rollouts are private, and --ephemeral adds nothing to them", async () => {
  const box = new Box();
  await start(box, "A");
  const [path] = rolloutsIn(box);
  const before = box.read(path);
  await box.turn([], { args: ["--ephemeral"] });
  await box.nextTurn([], { args: ["--ephemeral"] });
  expect([rolloutsIn(box), box.read(path)]).toEqual([[path], before]);
  expect([statSync(path).mode & 0o777, statSync(dirname(path)).mode & 0o777]).toEqual([0o600, 0o700]);
});

test("a thread has one writer, and a killed writer frees it", async () => {
  const box = new Box();
  box.model.replies = [[sh("touch started; sleep 600", { yield_time_ms: 30_000 })]];
  const writer = box.start(["exec", "-s", "workspace-write", "A"]);
  await until(() => box.has("started"));
  expect((await box.nextTurn([], { status: 1 })).stderr).toContain("open in another process");
  writer.kill("SIGKILL");
  await writer.exited;
  await box.nextTurn();
  expect([dialogueIn(box), box.outputs]).toEqual([["A", "again"], ["aborted"]]);
});

test("a rollout cut at any line, or inside one, resumes with every call answered", async () => {
  const box = new Box();
  await box.turn([[think("t"), sh("echo 1"), patch("*** Add File: a", "+x")]], { prompt: "A" });
  const [path] = rolloutsIn(box);
  const whole = box.read(path);
  const ends = [...whole.matchAll(/\n/g)].map((match) => match.index);
  for (const cut of ends.slice(1).flatMap((end) => [end - 9, end])) {
    box.write(path, whole.slice(0, cut));
    await box.nextTurn();
    const ids = (suffix) =>
      box.request.body.input.filter((item) => item.type.endsWith(suffix)).map((item) => item.call_id);
    expect(ids("_output").sort()).toEqual(ids("_call").sort());
    expect(box.read(path)).toStartWith(`${whole.slice(0, cut)}\n`);
  }
});

test("a BOM, CRLF and blank lines change nothing; damaged lines are skipped and named", async () => {
  const box = new Box();
  await start(box, "A");
  const [path] = rolloutsIn(box);
  box.write(path, `\ufeff${box.read(path).replaceAll("\n", "\r\n\r\n")}`);
  expect((await box.nextTurn([], { prompt: "B" })).stderr).not.toContain("warning");
  box.write(path, `damaged${box.read(path)}`);
  appendFileSync(path, "null\n");
  expect((await box.nextTurn()).stderr).toMatch(/warning: Skipped damaged lines 1, \d+ of/);
  expect(dialogueIn(box)).toEqual(["A", "a", "B", "done", "again"]);
});

test("a rollout of a later format is refused untouched", async () => {
  const box = new Box();
  await start(box, "A");
  const [path] = rolloutsIn(box);
  const later = box.read(path).replace('"format_version":1', '"format_version":2');
  box.write(path, later);
  expect((await box.nextTurn([], { status: 1 })).stderr).toContain("newer codEx");
  expect(box.read(path)).toBe(later);
});

test("a thread that cannot be stored fails before the model is asked", async () => {
  const box = new Box();
  box.write(`${box.codexHome}/sessions`, "in the way");
  expect((await box.turn([], { status: 1 })).stderr).toContain("Cannot store the thread");
  expect(box.model.requests).toEqual([]);
});

test("the stored transcript is the one that was shown live", async () => {
  const box = new Box();
  const live = await new TestFrontEnd(box).open();
  await live.turn([[think("hm"), say("looking"), sh("echo hi; exit 3")], [patch("*** Add File: a", "+x")]]);
  await live.turn([httpError(400, { message: "no" })]);
  await live.agent.close();
  const resumed = await new TestFrontEnd(box).open("thread/resume", { thread: { latest: "here" } });
  const turns = await resumed.request("thread/turns/list");
  const withoutIds = (items) => items.map(({ id, ...item }) => item);
  expect(turns.map((turn) => turn.status)).toEqual(["completed", "failed"]);
  expect(withoutIds(turns.flatMap((turn) => turn.items))).toEqual(withoutIds(live.items));
});

test("an open thread whose rollout was deleted still shows its turns, and a fork stores them again", async () => {
  const box = new Box();
  const live = await new TestFrontEnd(box).open();
  await live.turn([[say("a")]], "A");
  rmSync(rolloutsIn(box)[0]);
  await live.turn([[say("b")]], "B");
  expect(await live.request("thread/turns/list")).toHaveLength(2);
  await live.open("thread/fork", { thread: { idOrName: live.thread.id } });
  await live.agent.close();
  await box.nextTurn();
  expect(dialogueIn(box)).toEqual(["A", "a", "B", "b", "again"]);
});

test("a thread's lock file goes with its process", async () => {
  const box = new Box();
  const locks = () => readdirSync(`${box.codexHome}/thread-writer-locks`).filter((name) => !name.startsWith("."));
  let during = [];
  await box.turn([
    () => {
      during = locks();
      return [say("done")];
    },
  ]);
  expect([during.length, locks()]).toEqual([1, []]);
});

test.skipIf(process.getuid() === 0)(
  "what cannot be read under sessions/ is named, and stops no other thread",
  async () => {
    const box = new Box();
    const mine = storeThread(box, 1, "mine");
    const file = storeThread(box, 2, "a file of root's");
    const folder = dirname(storeThread(box, 2000, "a folder of root's"));
    for (const path of [file, folder]) chmodSync(path, 0);
    afterTest(() => chmodSync(folder, 0o700));
    const { stderr } = await box.nextTurn();
    for (const path of [file, folder]) expect(stderr).toContain(`Cannot look for threads in ${path} (EACCES)`);
    expect(box.read(mine)).toContain("again");
    expect((await box.run(["exec", "resume", "lost", "go"], { status: 1 })).stderr).toContain(folder);
  },
);

test("a fork that runs out of room leaves no part of itself", async () => {
  const box = new Box();
  await box.turn([[say("long ".repeat(40_000))]]);
  const [parent] = rolloutsIn(box);
  const limited = ["-c", 'trap "" XFSZ; ulimit -f 100; exec "$0" "$@"', box.executable];
  const fork = ["exec", "fork", box.request.body.prompt_cache_key];
  box.executable = "/bin/bash";
  expect((await box.run([...limited, ...fork], { status: 1 })).stderr).toContain("Cannot store the thread");
  expect(readdirSync(dirname(parent))).toEqual([basename(parent)]);
});
