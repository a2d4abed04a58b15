import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { TestFrontEnd } from "../support/agent.ts";
import { Box, until } from "../support/box.ts";
import { say, sh } from "../support/model.ts";
import { restore, rewind, storeFiles } from "../support/rewind.ts";
import { dialogueIn } from "../support/rollouts.ts";

const step = (name) => [[sh(`touch ${name}`)], [say(name)]];
const files = (box) => ["a", "b", "c"].filter((name) => box.has(name));

async function twoTurns(options) {
  const box = new Box(options);
  await box.turn(step("a"), { prompt: "same" });
  await box.nextTurn(step("b"), { prompt: "same" });
  return box;
}

test("undo puts the turns back before later ones, and keeps the later work", async () => {
  const box = await twoTurns();
  await restore(box, 2);
  await box.nextTurn(step("c"), { prompt: "later" });
  expect([dialogueIn(box), files(box)]).toEqual([
    ["same", "a", "later"],
    ["a", "c"],
  ]);
  expect((await rewind(box, "list")).map(({ number, prompt }) => [number, prompt])).toEqual([
    [1, "same"],
    [2, "later"],
  ]);
  await rewind(box, "undo", "--yes");
  await box.nextTurn();
  expect([dialogueIn(box), files(box)]).toEqual([
    ["same", "a", "same", "b", "later", "c", "again"],
    ["a", "b", "c"],
  ]);
});

test("rewinds are undone one by one, latest first", async () => {
  const box = await twoTurns();
  await restore(box, 2);
  await restore(box, 1);
  for (const expected of [["a"], ["a", "b"]]) {
    await rewind(box, "undo", "--yes");
    expect([files(box), (await rewind(box, "list")).length]).toEqual([expected, expected.length]);
  }
  await box.run(["rewind", "undo", "--yes"], { status: 1 });
});

test("a rewind crosses a compaction, and needs no snapshot", async () => {
  const box = new Box({ config: "model_auto_compact_token_limit = 50000\nrewind_enabled = false" });
  await box.turn([[say("a")]], { prompt: "A" });
  await box.nextTurn([{ items: [sh("true")], tokens: 60_000 }, [say("SUMMARY")]], { prompt: "B" });
  await restore(box, 2, "--scope", "conversation");
  await box.nextTurn();
  expect(dialogueIn(box)).toEqual(["A", "a", "again"]);
});

test("each conversation in the folder is told once which paths a restore changed, and which it could not", async () => {
  const box = new Box();
  box.write("clash", "old\n");
  const threadOf = async (turn) => (await turn) && box.request.body.prompt_cache_key;
  const other = await threadOf(box.turn());
  const own = await threadOf(box.turn());
  await box.nextTurn([[sh("echo new | tee clash made")]]);
  box.write("clash", "mine\n");
  await restore(box, 2);
  const notesOf = async (thread) => {
    await box.turn([], { args: ["resume", thread] });
    return box.request.body.input
      .map(({ content }) => content?.[0]?.text)
      .filter((text) => text?.startsWith("<files_rewound>"));
  };
  const toldOther = [expect.stringMatching(/Deleted: "made"\n.*: "clash"/)];
  expect([await notesOf(other), await notesOf(other)]).toEqual([toldOther, toldOther]);
  expect(await notesOf(own)).toEqual([expect.stringMatching(/^[^"]*"clash"[^"]*$/)]);
  await box.turn([], { prompt: "new" });
  expect(box.request.raw).not.toContain("files_rewound");
});

test("a fork has its parent's points, and keeps them when the parent's go", async () => {
  const box = await twoTurns();
  const parent = box.request.body.prompt_cache_key;
  await box.turn(step("c"), { args: ["fork", parent] });
  for (const path of storeFiles(box, `threads/${parent}/**`)) rmSync(path);
  await rewind(box, "gc");
  await restore(box, 2);
  expect(files(box)).toEqual(["a"]);
});

test("through the agent: background commands are named and stopped, and a changed plan is asked about again", async () => {
  const box = new Box();
  const ui = await new TestFrontEnd(box).open();
  const server = "touch a; sleep 600";
  await ui.turn(
    [[sh(server, { yield_time_ms: 1 })], () => until(() => box.has("a")).then(() => [sh("touch b")])],
    "first",
  );
  const choice = { config: {}, thread: ui.thread.id, number: 1, scope: "both" };
  const agreed = await ui.request("rewind/preview", choice);
  expect(agreed).toMatchObject({
    commands: [server],
    files: { deleted: ["a", "b"] },
    conversation: { message: [{ type: "text", text: "first" }] },
  });
  box.write("b", "mine now");
  const second = await ui.request("rewind/restore", { ...choice, agreed });
  expect([second.applied, second.files.conflicts, files(box)]).toEqual([false, ["b"], ["a", "b"]]);
  expect(ui.items.filter((item) => item.argv?.[2] === server)).toHaveLength(1);
  expect((await ui.request("rewind/restore", { ...choice, agreed: second })).applied).toBe(true);
  expect([files(box), await ui.request("thread/turns/list")]).toEqual([["b"], []]);
  await ui.turn([], "anew");
  expect(dialogueIn(box)).toEqual(["anew"]);
});

test("plain `codex rewind` asks for the scope, the point and consent", async () => {
  const box = await twoTurns();
  let screen = "";
  const data = (_, bytes) => {
    screen += Buffer.from(bytes);
  };
  const child = box.start(["rewind"], { stdin: undefined, stdout: undefined, stderr: undefined, terminal: { data } });
  for (const question of ["Files and conversation", "2. same", "Go ahead?"]) {
    await until(() => screen.includes(question));
    expect(files(box)).toEqual(["a", "b"]);
    child.terminal.write("\r");
  }
  expect([await child.exited, files(box)]).toEqual([0, ["a"]]);
  expect(screen).toContain("0 restored, 1 deleted");
});

test("a restore can be undone after its conversation's rollout has gone", async () => {
  const box = await twoTurns();
  await restore(box, 2);
  rmSync(`${box.codexHome}/sessions`, { recursive: true });
  await rewind(box, "undo", "--yes");
  expect(files(box)).toEqual(["a", "b"]);
});
