// Random trees, and random interleavings of turns, outside edits, restores and undos.
import { expect, test } from "bun:test";
import * as fs from "node:fs";
import fc from "fast-check";
import { lastRestore } from "../../src/rewind/restore/undo.ts";
import { Box } from "../support/box.ts";
import { cleanUp } from "../support/cleanup.ts";
import { holds } from "../support/property.ts";
import { Engine, treeOf } from "../support/rewind.ts";

const path = fc.array(fc.constantFrom("a", "b", "c"), { minLength: 1, maxLength: 3 });
const edit = fc.record({
  path,
  to: path,
  kind: fc.constantFrom("write", "write", "line", "line", "line", "remove", "link", "folder", "mode", "move"),
  line: fc.nat(4),
});
const edits = fc.array(edit, { minLength: 1, maxLength: 4 });
const action = fc.oneof(
  { weight: 3, arbitrary: fc.record({ type: fc.constant("turn"), edits }) },
  { weight: 2, arbitrary: fc.record({ type: fc.constantFrom("outside", "other conversation"), edits }) },
  { weight: 3, arbitrary: fc.record({ type: fc.constant("restore"), pick: fc.nat(), exact: fc.boolean() }) },
  { weight: 1, arbitrary: fc.record({ type: fc.constant("undo") }) },
);

let serial = 0;

function applyEdit(box, { path, to, kind, line }) {
  const clear = (names) => {
    for (let depth = 1; depth < names.length; depth++) {
      const folder = box.path(names.slice(0, depth).join("/"));
      if (fs.lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) continue;
      fs.rmSync(folder, { force: true });
      fs.mkdirSync(folder);
    }
    return box.path(names.join("/"));
  };
  const place = clear(path);
  const standing = fs.lstatSync(place, { throwIfNoEntry: false });
  if (kind === "line" && standing?.isFile()) {
    const lines = fs.readFileSync(place, "utf8").split("\n");
    fs.writeFileSync(place, lines.with(line * 3, `edit ${++serial}`).join("\n"));
  } else if (kind === "mode") {
    if (standing && !standing.isSymbolicLink()) fs.chmodSync(place, standing.mode ^ 0o044);
  } else if (kind === "move") {
    if (!standing || path[0] === to[0]) return;
    fs.rmSync(clear(to), { recursive: true, force: true });
    fs.renameSync(place, clear(to));
  } else {
    fs.rmSync(place, { recursive: true, force: true });
    if (kind === "link") fs.symlinkSync(to.join("/"), place);
    else if (kind === "folder") fs.mkdirSync(place);
    else if (kind !== "remove")
      fs.writeFileSync(place, Array.from({ length: 13 }, () => `line ${++serial}`).join("\n"));
  }
}

const isLeaf = (entry) => entry !== undefined && !entry.startsWith("folder");
const differing = (a, b) =>
  [...new Set([...Object.keys(a), ...Object.keys(b)])].filter((key) => a[key] !== b[key]).sort();
const related = (a, b) => `${a}/`.startsWith(`${b}/`) || `${b}/`.startsWith(`${a}/`);

async function play(start, actions) {
  const box = new Box();
  const engine = new Engine(box);
  const tree = () => treeOf(box.workspace);
  const thread = "thread";
  for (const each of start) applyEdit(box, each);
  // The model: each point's tree, and the paths that the conversation and that others have changed since.
  const points = [];
  const note = (who, before) => {
    for (const point of points) point[who].push(...differing(before, tree()));
  };

  /** The preview equals the result, and what was there before can be had back. */
  async function carryOut(goal, facts) {
    const before = tree();
    const preview = await engine.run("preview", goal, false);
    expect(tree()).toEqual(before);
    const { applied, files } = await engine.run("restore", { thread, goal, facts, digest: preview.digest });
    expect([applied, files]).toEqual([true, preview]);
    const after = tree();
    const changed = differing(before, after);
    expect(files.restored).toEqual(changed.filter((key) => isLeaf(after[key])));
    expect(files.deleted).toEqual(changed.filter((key) => isLeaf(before[key]) && !isLeaf(after[key])));
    const copy = box.path(`../copy-${++serial}`);
    await engine.run("export", thread, (await engine.run("entries", thread)).at(-1).sequence, copy);
    expect(treeOf(copy)).toEqual(before);
    return { before, after, files };
  }

  let justRestoredFrom = null;
  for (const step of actions) {
    const before = tree();
    const work = () => {
      for (const each of step.edits) applyEdit(box, each);
    };
    if (step.type === "turn") {
      points.push({ sequence: await engine.turn(work), tree: before, own: [], others: [] });
      note("own", before);
    } else if (step.edits) {
      await (step.type === "outside" ? work() : engine.turn(work, "other"));
      note("others", before);
    } else if (step.type === "restore" && points.length > 0) {
      const point = points[step.pick % points.length];
      const { after, files } = await carryOut({ thread, to: point.sequence, exact: step.exact }, { kind: "restore" });
      if (step.exact || point.others.length === 0) expect(after).toEqual(point.tree);
      const off = differing(point.tree, after);
      for (const key of off)
        expect(
          point.others.some((other) => related(other, key)),
          `${key} is not restored`,
        ).toBe(true);
      for (const key of off.filter((each) => isLeaf(after[each]) || isLeaf(point.tree[each]))) {
        expect([...files.kept, ...files.conflicts]).toContain(key);
      }
      const untouched = point.others.filter((key) => isLeaf(before[key]) && !point.own.includes(key));
      for (const key of step.exact ? [] : untouched) expect(after[key]).toBe(before[key]);
      note("own", before);
      // One that changes nothing may count as a repeat of the restore before it.
      justRestoredFrom = differing(before, after).length > 0 ? before : null;
      continue;
    } else if (step.type === "undo") {
      const undoes = lastRestore(await engine.run("entries", thread), []).map((entry) => entry.sequence);
      if (undoes.length > 0) await carryOut({ thread, without: undoes }, { kind: "undo", undoes });
      if (justRestoredFrom) expect(tree()).toEqual(justRestoredFrom);
      note("own", before);
    }
    justRestoredFrom = null;
  }
  await engine.run("gc");
  expect((await engine.run("verify")).damaged).toEqual([]);
}

test("restores match the model and their preview, and lose nothing", async () => {
  const scenario = fc.asyncProperty(
    fc.array(edit, { maxLength: 8 }),
    fc.array(action, { minLength: 4, maxLength: 14, size: "max" }),
    play,
  );
  await holds(scenario.afterEach(cleanUp), 60);
}, 600_000);
