// A kill before each change that an operation makes to the disk.
import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { lastRestore } from "../../src/rewind/restore/undo.ts";
import { Box } from "../support/box.ts";
import { afterTest, cleanUp } from "../support/cleanup.ts";
import { Engine, storeFiles, treeOf } from "../support/rewind.ts";

const thread = "thread";
const RESTORE = { thread, goal: { thread, to: 1, exact: false }, facts: { kind: "restore" } };

async function afterOneTurn() {
  const box = new Box();
  const engine = new Engine(box);
  for (const name of ["edited", "gone/file", "swapped"]) box.write(name, `old ${name}`);
  fs.symlinkSync("edited", box.path("link"));
  fs.chmodSync(box.path("gone"), 0o550);
  afterTest(() => box.has("gone") && fs.chmodSync(box.path("gone"), 0o700));
  const before = treeOf(box.workspace);
  await engine.turn(() => {
    fs.chmodSync(box.path("gone"), 0o750);
    for (const name of ["gone", "swapped", "link"]) fs.rmSync(box.path(name), { recursive: true });
    for (const name of ["edited", "swapped/file"]) box.write(name, `new ${name}`);
  });
  box.write("mine", "mine");
  return { box, engine, after: treeOf(box.workspace), restored: { ...before, mine: "file 644 mine" } };
}

async function undoOrder(engine) {
  const undoes = lastRestore(await engine.run("entries", thread), []).map((entry) => entry.sequence);
  return undoes.length > 0 && { thread, goal: { thread, without: undoes }, facts: { kind: "undo", undoes } };
}

async function undo(engine) {
  const order = await undoOrder(engine);
  if (order) await engine.run("restore", order);
}

/** Runs `check` after a kill at each step in turn, and returns how many steps there were. */
async function atEveryStep(prepare, check) {
  for (let step = 1; ; step++) {
    const scene = await afterOneTurn();
    const args = [step, scene.engine.workspace, await prepare(scene)].map((value) => JSON.stringify(value));
    const child = Bun.spawn([process.execPath, join(import.meta.dir, "../support/dying.ts"), ...args], {
      detached: true,
    });
    if ((await child.exited) === 0) return step - 1;
    expect(child.signalCode).toBe("SIGKILL");
    await check(scene, step);
    await scene.engine.run("gc");
    expect((await scene.engine.run("verify")).damaged).toEqual([]);
    await cleanUp();
  }
}

const killTest = (name, prepare, check) =>
  test(name, async () => expect(await atEveryStep(prepare, check)).toBeGreaterThan(5), 180_000);

async function canStillRestore({ box, engine, restored }) {
  await engine.run("restore", RESTORE);
  expect(treeOf(box.workspace)).toEqual(restored);
}

killTest("a killed capture harms no point", () => ["openTurn", thread, "turn", "prompt"], canStillRestore);

killTest(
  "a killed restore is undone, or finished by the same restore and then undone whole",
  () => ["restore", RESTORE],
  async (scene) => {
    const copy = [scene.box.root, `${scene.box.root}-copy`];
    await Bun.$`cp -a ${copy}`;
    await undo(scene.engine);
    expect(treeOf(scene.box.workspace)).toEqual(scene.after);
    await Bun.$`chmod -R u+w ${copy[0]} && rm -r ${copy[0]} && mv ${copy[1]} ${copy[0]}`;
    await canStillRestore(scene);
    await undo(scene.engine);
    expect(treeOf(scene.box.workspace)).toEqual(scene.after);
  },
);

killTest(
  "a killed undo is finished by the next",
  async ({ engine }) => {
    await engine.run("restore", RESTORE);
    return ["restore", await undoOrder(engine)];
  },
  async ({ box, engine, after }) => {
    await undo(engine);
    expect(treeOf(box.workspace)).toEqual(after);
  },
);

killTest(
  "killed pruning harms no point that was to stay",
  async ({ box, engine }) => {
    for (const text of ["second", "third"]) await engine.turn(() => box.write("edited", text));
    engine.workspace.maxPoints = 1;
    return ["gc"];
  },
  async ({ box, engine }) => {
    await engine.run("restore", { ...RESTORE, goal: { ...RESTORE.goal, to: 3 } });
    expect(box.read("edited")).toBe("second");
  },
);

/** Writes enough files for a capture to pack them. */
function writeMany(box, version, count = 60) {
  for (let n = 0; n < count; n++) box.write(`many/f${n}`, `${version} of file ${n}`);
}

async function expectPoint({ box, engine }, sequence, tree) {
  const copy = box.path(`../copy-${sequence}`);
  await engine.run("export", "manual", sequence, copy);
  expect(Bun.deepEquals(treeOf(copy), tree)).toBe(true);
}

killTest(
  "after a kill while a pack is written, the next snapshot is whole",
  async ({ box }) => {
    writeMany(box, "first");
    box.write("large", crypto.getRandomValues(Buffer.alloc(2 ** 20 + 1)));
    // The stat cache vouches only for files whose times have aged.
    await Bun.sleep(30);
    return ["snapshot", ""];
  },
  async (scene) => {
    const { entry } = await scene.engine.run("snapshot", "");
    await expectPoint(scene, entry.sequence, treeOf(scene.box.workspace));
    await scene.engine.run("gc");
    expect(storeFiles(scene.box, "objects/packs/*")).toHaveLength(2);
  },
);

killTest(
  "after a kill while a pack is pruned, the point that stays is whole, and gc leaves one copy of each object",
  async ({ box, engine }) => {
    writeMany(box, "first");
    await engine.run("snapshot", "");
    writeMany(box, "second", 10);
    await engine.run("snapshot", "");
    engine.workspace.maxPoints = 1;
    return ["gc"];
  },
  async (scene) => {
    await expectPoint(scene, 2, treeOf(scene.box.workspace));
    await scene.engine.run("gc");
    const packs = storeFiles(scene.box, "objects/packs/*.pack").map((path) => scene.box.read(path, "latin1"));
    const copies = (text) => packs.join("").split(Bun.SHA256.hash(text, "hex")).length - 1;
    expect([copies("first of file 0"), copies("first of file 59")]).toEqual([0, 1]);
  },
);

killTest(
  "a kill while packs are merged harms no point",
  async (scene) => {
    scene.trees = [];
    for (let version = 1; version <= 7; version++) {
      writeMany(scene.box, version);
      scene.trees.push(treeOf(scene.box.workspace));
      if (version < 7) await scene.engine.run("snapshot", "");
    }
    return ["snapshot", ""];
  },
  async (scene) => {
    for (const sequence of [1, 6]) await expectPoint(scene, sequence, scene.trees[sequence - 1]);
  },
);
