// Random trees, and random interleavings of steps, Git's commands, outside edits, restores and undos.
import { expect, test } from "bun:test";
import fc from "fast-check";
import { lastRestore } from "../../src/rewind/restore/undo.ts";
import { Box } from "../support/box.ts";
import { cleanUp } from "../support/cleanup.ts";
import { applyEdit, edit, edits, path } from "../support/edits.ts";
import { holds } from "../support/property.ts";
import { Engine, realRepository, treeOf, UNCONFINED } from "../support/rewind.ts";

const sometimes = (arbitrary) => fc.option(arbitrary, { freq: 2, nil: undefined });
const gitCommand = fc.constantFrom(
  "git add -A",
  "git add -A; git commit -qm work --allow-empty",
  "git commit -q --amend --allow-empty -m again",
  "git switch -qC branch-$(git branch | wc -l)",
  "git switch -q --detach",
  "git reset -q",
);
/** A person's edits while the model thinks, and then what one step does. */
const step = fc.record({ between: sometimes(edits), edits, git: sometimes(gitCommand) });
const action = fc.oneof(
  {
    weight: 3,
    arbitrary: fc.record({ type: fc.constant("turn"), steps: fc.array(step, { minLength: 1, maxLength: 3 }) }),
  },
  { weight: 2, arbitrary: fc.record({ type: fc.constantFrom("outside", "other conversation"), edits }) },
  { weight: 3, arbitrary: fc.record({ type: fc.constant("restore"), pick: fc.nat(), exact: fc.boolean() }) },
  { weight: 1, arbitrary: fc.record({ type: fc.constant("restore path"), pick: fc.nat(), path }) },
  { weight: 1, arbitrary: fc.record({ type: fc.constant("undo") }) },
);

const isLeaf = (entry) => entry !== undefined && !entry.startsWith("folder");
const differing = (a, b) =>
  [...new Set([...Object.keys(a), ...Object.keys(b)])].filter((key) => a[key] !== b[key]).sort();
const isUnder = (path, folder) => `${path}/`.startsWith(`${folder}/`);
const related = (a, b) => isUnder(a, b) || isUnder(b, a);
const thread = "thread";

class Model {
  box = new Box();
  engine = new Engine(this.box);
  /** Each turn's and step's tree, and the paths that the conversation and that others have changed since. */
  points = [];
  copies = 0;

  constructor(start) {
    this.apply(start);
    this.sh = realRepository(this.box);
    this.git = this.readGit();
  }

  get tree() {
    return treeOf(this.box.workspace);
  }

  apply(edits) {
    for (const each of edits) applyEdit(this.box, each);
  }

  readGit() {
    const [facts, all] = this.sh(
      "cat .git/HEAD; git for-each-ref refs/heads; git ls-files --stage; echo ==; git rev-list --all HEAD",
    ).split("==\n");
    this.reachable = new Set(all.split("\n"));
    return facts;
  }

  note(who, before) {
    for (const point of this.points) point[who].push(...differing(before, this.tree));
  }

  pointAt(sequence, step) {
    return { sequence, step, tree: this.tree, git: this.git, own: [], others: [] };
  }

  async turn(steps) {
    const tracker = await this.engine.open();
    const { sequence } = (await this.engine.run("entries", thread)).at(-1);
    this.points.push(this.pointAt(sequence));
    const expected = [];
    for (const { between = [], edits, git } of steps) {
      const thinking = this.tree;
      this.apply(between);
      this.note("others", thinking);
      const point = this.pointAt(sequence, expected.length + 1);
      await tracker.during(UNCONFINED, async () => {
        this.apply(edits);
        if (git) this.sh(git);
      });
      if (git) this.git = this.readGit();
      const changed = differing(point.tree, this.tree);
      if (changed.length === 0 && point.git === this.git) continue;
      this.points.push(point);
      this.note("own", point.tree);
      const files = changed.filter((key) => isLeaf(point.tree[key]) || isLeaf(this.tree[key]));
      expected.push({ number: point.step, paths: files.length > 0 ? files : changed });
    }
    await this.engine.close(tracker);
    const [listed] = await this.engine.run("steps", (await this.engine.run("entries", thread)).slice(-1));
    expect(listed).toMatchObject(expected);
  }

  /** The preview equals the result, and what was there before can be had back. */
  async carryOut(goal, facts) {
    const { engine, box, tree: before, reachable } = this;
    const preview = await engine.run("preview", goal, false);
    expect([this.tree, this.readGit()]).toEqual([before, this.git]);
    const { applied, files } = await engine.run("restore", { thread, goal, facts, digest: preview.digest });
    expect([applied, files]).toEqual([true, preview]);
    const { tree: after, git: gitBefore } = this;
    const changed = differing(before, after);
    expect(files.restored).toEqual(changed.filter((key) => isLeaf(after[key])));
    expect(files.deleted).toEqual(changed.filter((key) => isLeaf(before[key]) && !isLeaf(after[key])));
    this.git = this.readGit();
    // An undo is declined if a later turn has committed on top, and the model checks that a restore never is.
    expect(this.git !== gitBefore).toBe(files.git !== null && !files.git.declined);
    expect([...reachable.difference(this.reachable)]).toEqual([]);
    const copy = box.path(`../copy-${++this.copies}`);
    await engine.run("export", thread, (await engine.run("entries", thread)).at(-1).sequence, copy);
    expect(treeOf(copy)).toEqual(before);
    return { before, after, files };
  }

  async restore(point, exact) {
    const goal = { thread, to: point.sequence, step: point.step, exact };
    const { before, after, files } = await this.carryOut(goal, { kind: "restore" });
    expect(this.git).toBe(point.git);
    if (exact || point.others.length === 0) expect(after).toEqual(point.tree);
    const off = differing(point.tree, after);
    const unexplained = off.filter((key) => !point.others.some((other) => related(other, key)));
    expect(unexplained).toEqual([]);
    for (const key of off.filter((each) => isLeaf(after[each]) || isLeaf(point.tree[each]))) {
      expect([...files.kept, ...files.conflicts]).toContain(key);
    }
    const untouched = point.others.filter((key) => !point.own.some((own) => related(own, key)));
    for (const key of exact ? [] : untouched) expect(after[key]).toBe(before[key]);
  }

  async restorePath(point, only) {
    if (!point.own.some((own) => isUnder(own, only))) return;
    const goal = { thread, to: point.sequence, step: point.step, exact: false, only: [only] };
    const { before, after, files } = await this.carryOut(goal, { kind: "restore" });
    expect([differing(before, after).filter((key) => !related(key, only)), files.git]).toEqual([[], null]);
    if (point.others.some((other) => related(other, only))) return;
    expect(differing(point.tree, after).filter((key) => isUnder(key, only))).toEqual([]);
  }

  async undo() {
    const undoes = lastRestore(await this.engine.run("entries", thread), []).map((entry) => entry.sequence);
    if (undoes.length > 0) await this.carryOut({ thread, without: undoes }, { kind: "undo", undoes });
  }
}

async function play(start, actions) {
  const model = new Model(start);
  let justRestoredFrom = null;
  for (const action of actions) {
    const { tree: before, git } = model;
    const point = model.points[action.pick % model.points.length];
    if (action.type === "turn") await model.turn(action.steps);
    else if (action.edits) {
      const work = () => model.apply(action.edits);
      await (action.type === "outside" ? work() : model.engine.turn(work, "other"));
      model.note("others", before);
    } else {
      if (action.type === "undo") await model.undo();
      else if (point)
        await (action.path ? model.restorePath(point, action.path.join("/")) : model.restore(point, action.exact));
      if (action.type === "undo" && justRestoredFrom) expect([model.tree, model.git]).toEqual(justRestoredFrom);
      model.note("own", before);
    }
    // A restore that changes nothing may count as a repeat of the one before it.
    justRestoredFrom = point && differing(before, model.tree).length > 0 ? [before, git] : null;
  }
  await model.engine.run("gc");
  expect((await model.engine.run("verify")).damaged).toEqual([]);
}

test("restores match the model and their preview, and lose nothing", async () => {
  const scenario = fc.asyncProperty(
    fc.array(edit, { maxLength: 8 }),
    fc.array(action, { minLength: 4, maxLength: 14, size: "max" }),
    play,
  );
  await holds(scenario.afterEach(cleanUp), 50);
}, 600_000);
