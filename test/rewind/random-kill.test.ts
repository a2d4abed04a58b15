// kill -9 of the executable at random moments while it writes packs, and while it restores files and Git.
import { expect } from "bun:test";
import { dirname } from "node:path";
import fc from "fast-check";
import { Box } from "../support/box.ts";
import { changeIn, killAfter, testKills } from "../support/kills.ts";
import { sh } from "../support/model.ts";
import { Engine, realRepository, restore, rewind, storeFiles, treeOf } from "../support/rewind.ts";
import { dialogueIn } from "../support/rollouts.ts";

const FULL_ACCESS = { sandbox: "danger-full-access" };
const REWRITE_FILES = "for n in {0..59}; do echo turn $n > f$n; done";

function writeFiles(box, version, count = 60) {
  for (let n = 0; n < count; n++) box.write(`f${n}`, `${version} of file ${n}\n`);
}

/** The turn writes a seventh pack and so merges them. `gc` drops the manual points and so rewrites what is left. */
async function survivesPacking({ command, change, delay }) {
  const box = new Box();
  const engine = new Engine(box);
  box.write("large", crypto.getRandomValues(Buffer.alloc(2 ** 18)));
  for (let version = 1; version <= 6; version++) {
    writeFiles(box, version);
    await engine.run("snapshot", "");
  }
  const before = treeOf(box.workspace);
  box.model.replies = [[sh(REWRITE_FILES)]];
  const turn = ["exec", "-s", "danger-full-access", "go"];
  if (command === "gc") await box.run(turn);

  const packs = dirname(storeFiles(box, "objects/packs/*.pack")[0]);
  const args = command === "gc" ? ["rewind", "gc", "-c", "rewind_max_snapshots=1"] : turn;
  const hasLanded = await killAfter(box, args, changeIn(packs, change), delay);
  const count = (pattern) => storeFiles(box, `objects/packs/${pattern}`).length;
  const isHalfDone = count("*.tmp") > 0 || count("*.pack") !== count("*.idx");

  await box.nextTurn([], FULL_ACCESS);
  await restore(box, 1);
  expect(treeOf(box.workspace)).toEqual(before);
  await engine.run("gc");
  expect((await engine.run("verify")).damaged).toEqual([]);
  return hasLanded ? `${command}, ${isHalfDone ? "inside a pack" : "between packs"}` : "too late";
}

testKills(
  "a thread whose store is killed while it is packed or collected resumes and rewinds",
  10,
  { command: fc.constantFrom("turn", "gc"), change: fc.integer({ min: 1, max: 8 }), delay: fc.nat(2) },
  survivesPacking,
);

const GIT_TURN = `git switch -qc topic; ${REWRITE_FILES}; rm f0; git commit -qam one; git branch -D side
  echo staged > new; git add new`;
const GIT_FACTS = "export GIT_OPTIONAL_LOCKS=0; git status --porcelain=v2 --branch; git for-each-ref refs/heads";

/** An undo finds nothing to do if the restore had not begun, or if the killed undo had finished. */
async function undoAnyRestore(box) {
  const child = box.start(["rewind", "undo", "--yes"]);
  if ((await child.exited) !== 0) expect(await child.stderr.text()).toContain("no rewind to undo");
}

async function survivesRestoring({ command, isUndone, folder, delay }) {
  const box = new Box();
  writeFiles(box, "old");
  const shell = realRepository(box);
  shell("git branch side; echo mine > f1; git add f1");
  const state = () => ({ files: treeOf(box.workspace), git: shell(GIT_FACTS) });
  const before = state();
  await box.turn([[sh(GIT_TURN)]], FULL_ACCESS);
  const after = state();
  if (command === "undo") await restore(box, 1);

  const args = ["rewind", ...(command === "undo" ? ["undo"] : ["restore", "1"]), "--yes"];
  const hasLanded = await killAfter(box, args, changeIn(box.path(folder)), delay);
  const left = state();
  const isHalfway = (part) => ![before, after].some((end) => Bun.deepEquals(left[part], end[part]));
  const place = isHalfway("files") ? "among files" : isHalfway("git") ? "in Git" : "around the changes";

  const goesBack = command === "undo" || isUndone;
  if (goesBack) {
    await undoAnyRestore(box);
    expect(state()).toEqual(after);
  }
  await box.nextTurn([], { prompt: "resumed", ...FULL_ACCESS });
  const isRewound = !goesBack && dialogueIn(box).length === 1;
  expect(dialogueIn(box)).toEqual(isRewound ? ["resumed"] : ["go", "done", "resumed"]);
  await restore(box, 1);
  expect(state()).toEqual(before);
  expect(await rewind(box, "list")).toEqual([]);
  return hasLanded ? `${command}, ${place}` : "too late";
}

testKills(
  "a thread whose restore of files and Git is killed resumes and rewinds",
  10,
  {
    command: fc.constantFrom("restore", "restore", "undo"),
    isUndone: fc.boolean(),
    folder: fc.constantFrom(".", ".git/refs/heads"),
    delay: fc.nat(12),
  },
  survivesRestoring,
);
