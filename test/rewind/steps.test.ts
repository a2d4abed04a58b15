// Steps, their causes, and taking back a part of a turn.
import { expect, test } from "bun:test";
import { TestFrontEnd } from "../support/agent.ts";
import { Box } from "../support/box.ts";
import { patch, say, sh } from "../support/model.ts";
import { meanwhile, treeOf } from "../support/rewind.ts";

const LINES = Array.from({ length: 30 }, (_, n) => `line ${n}\n`).join("");

async function session(box) {
  const ui = await new TestFrontEnd(box).open();
  const place = { config: {}, thread: ui.thread.id };
  const ask = async (method, choice) =>
    (await ui.request(method, { ...place, number: 1, scope: "both", ...choice })).files;
  return {
    ui,
    points: () => ui.request("rewind/list", { ...place, steps: true }),
    preview: (choice) => ask("rewind/preview", choice),
    restore: (choice) => ask("rewind/restore", choice),
    lastDiff: async () => (await ui.request("diff/lastTurn", { threadId: ui.thread.id })).diff,
    turns: async () =>
      (await ui.request("thread/read", { thread: { idOrName: ui.thread.id }, includeTurns: true })).turns,
    completed: () => ui.events.filter(({ type }) => type === "item/completed").map(({ item }) => item),
  };
}

test("only steps that changed something are numbered, and calls that overlap are one", async () => {
  const box = new Box();
  const { ui, points, restore, turns } = await session(box);
  const together = [
    sh("touch x; until [ -e y ]; do sleep 0.02; done"),
    sh("until [ -e x ]; do sleep 0.02; done; touch y"),
  ];
  await ui.turn([
    [sh("echo 1 > a")],
    [sh("test -e a")],
    [patch("*** Add File: b", "+b")],
    together,
    [sh("echo 4 > a")],
  ]);
  expect((await points())[0].steps).toEqual([
    { number: 1, cause: "changed while `echo 1 > a` ran", paths: ["a"] },
    { number: 2, cause: "patched", paths: ["b"] },
    { number: 3, cause: expect.stringMatching(/^changed while `.*` and 1 more ran$/), paths: ["x", "y"] },
    { number: 4, cause: "changed while `echo 4 > a` ran", paths: ["a"] },
  ]);
  expect(await restore({ step: 3 })).toMatchObject({ restored: ["a"], deleted: ["x", "y"] });
  expect([box.read("a"), box.has("b")]).toEqual(["1\n", true]);
  await expect(restore({ step: 5 })).rejects.toThrow("no step 5: it has 4");
  await expect(restore({ step: 1, scope: "conversation" })).rejects.toThrow("Only files");
  expect(await turns()).toHaveLength(1);
});

test("a preview groups paths by cause, and any of them can be left out or chosen alone", async () => {
  const box = new Box();
  box.write("dir/old", "old\n");
  const { ui, preview, restore } = await session(box);
  await ui.turn([[patch("*** Add File: new/deep/p", "+p")], [sh("echo new | tee dir/old dir/made c")]]);
  expect((await preview()).causes).toEqual([
    { cause: "patched", paths: ["new/deep/p"] },
    { cause: "changed while `echo new | tee dir/old dir/made c` ran", paths: ["c", "dir/made", "dir/old"] },
  ]);
  expect(await preview({ except: ["dir"] })).toMatchObject({
    deleted: ["c", "new/deep/p"],
    kept: ["dir/made", "dir/old"],
  });
  await expect(restore({ paths: ["dri"] })).rejects.toThrow("no change to take back at dri");
  await expect(restore({ except: ["dri"] })).rejects.toThrow("no change to take back at dri");
  await expect(restore({ paths: [] })).rejects.toThrow("`paths` is empty");
  expect(await restore({ paths: ["new/deep/p", "./dir/old"] })).toMatchObject({ restored: ["dir/old"], kept: [] });
  expect(Object.keys(treeOf(box.workspace)).sort()).toEqual(["c", "dir", "dir/made", "dir/old"]);
});

test("one hunk is taken back, in any encoding and from under a later edit, and leaves the turn's diff", async () => {
  const box = new Box();
  const encoded = (text) => Buffer.from(`caf\xe9\n${text}`, "latin1");
  box.write("file", encoded(LINES));
  const { ui, restore, lastDiff } = await session(box);
  await ui.turn([[sh("LC_ALL=C sed -i -e 's/^line 1$/first\\nmore/' -e '/^line 15$/d' -e 's/^line 28$/last/' file")]]);
  box.write("file", Buffer.from(`mine\n${box.read("file", "latin1")}`, "latin1"));
  const headers = async () => (await lastDiff()).match(/^@@.*/gm);
  const [, second] = await headers();
  await restore({ hunk: { path: "file", header: second } });
  await expect(restore({ hunk: { path: "file", header: second } })).rejects.toThrow("no longer in the turn's diff");
  expect(await lastDiff()).not.toContain("+mine");
  expect(await headers()).toHaveLength(2);
  await restore({ hunk: { path: "file", header: (await headers())[0] } });
  expect(box.read("file", "latin1")).toBe(`mine\ncaf\xe9\n${LINES.replace("line 28", "last")}`);
});

test("a command's item has its changes, and the turn's net diff leaves out the person's", async () => {
  const box = new Box();
  box.write(".gitignore", "*.o\n");
  box.write("edited", LINES);
  box.write("gone", "bye\n");
  const { ui, completed } = await session(box);
  const mine = () => box.write("edited", `${box.read("edited")}mine\n`);
  await ui.turn([
    [sh("sed -i 's/^line 1$/one/' edited; rm gone; echo hi > made; touch a.o temporary")],
    meanwhile(mine, [sh("sed -i 's/^line 2$/two/' edited; rm temporary")]),
    [say("done")],
  ]);
  expect(completed().find(({ type }) => type === "commandExecution").changes).toEqual([
    {
      path: box.path("edited"),
      kind: { type: "update", move_path: null },
      diff: expect.stringContaining("-line 1\n+one\n"),
    },
    { path: box.path("gone"), kind: { type: "delete" }, diff: "bye\n" },
    { path: box.path("made"), kind: { type: "add" }, diff: "hi\n" },
    { path: box.path("temporary"), kind: { type: "add" }, diff: "" },
  ]);
  expect(ui.events.findLast(({ type }) => type === "turn/completed").changed).toEqual({
    files: 3,
    added: 3,
    removed: 3,
  });
  const { diff } = ui.events.findLast(({ type }) => type === "turn/diff/updated");
  expect(Bun.spawnSync(["git", "apply", "-R"], { cwd: box.workspace, stdin: Buffer.from(diff) }).exitCode).toBe(0);
  expect([box.read("edited"), box.read("gone"), box.has("made")]).toEqual([`${LINES}mine\n`, "bye\n", false]);
});

test("a turn that has left the conversation without its files is still a point", async () => {
  const box = new Box();
  const { ui, points, restore, turns } = await session(box);
  for (const name of ["a", "b", "c"]) await ui.turn([[sh(`touch ${name}`)]], name);
  await restore({ number: 3 });
  await restore({ number: 2, scope: "conversation" });
  await ui.turn([], "again");
  expect((await points()).map(({ number, prompt, isFilesOnly }) => [number, prompt, isFilesOnly])).toEqual([
    [1, "a", undefined],
    [2, "again", undefined],
    [3, "b", true],
  ]);
  expect(await restore({ number: 3 })).toMatchObject({ deleted: ["b"] });
  expect(await turns()).toHaveLength(2);
});

test("a dev server goes on running while one file is taken back and brought back, but not through a whole restore", async () => {
  const box = new Box();
  const { ui, restore } = await session(box);
  await ui.turn([[sh("touch a")], [sh("sleep 600", { yield_time_ms: 1 })]]);
  const place = { config: {}, thread: ui.thread.id };
  const running = async () => (await ui.request("rewind/preview", { ...place, number: 1, scope: "files" })).commands;
  await restore({ paths: ["a"] });
  expect((await ui.request("rewind/undo", place)).files).toMatchObject({ restored: ["a"], causes: [] });
  expect(await running()).toEqual(["sleep 600"]);
  await restore({ scope: "files" });
  expect(await running()).toEqual([]);
});
