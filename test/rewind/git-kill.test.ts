// A kill before each step of a restore of Git.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { gitChangeMade } from "../../src/rewind/git/apply.ts";
import { GitChange } from "../../src/rewind/git/state.ts";
import { Conversation, stored } from "../support/git.ts";

const SETUP = `git config branch.side.remote .; git config branch.side.merge refs/heads/main
  touch intended; git add -N intended; git update-index --assume-unchanged b`;
const TURN = `git update-index --no-assume-unchanged b; git add .; git commit -qm one; git switch -qc topic
  git branch -m side side/old; ! git cherry-pick side/old~ side/old`;

for (const isUndo of [false, true]) {
  test(`a killed ${isUndo ? "undo" : "restore"} of Git is taken back, or finished by planning again`, async () => {
    const repo = new Conversation();
    repo.sh(SETUP);
    const before = repo.snapshot();
    repo.step(TURN);
    const after = repo.snapshot();
    if (isUndo) repo.restore(before);
    const [start, goal] = isUndo ? [before, after] : [after, before];
    const changes = repo.changes.slice(-1);
    const { change } = repo.plan(changes);
    repo.sh("cp -a .git ../start");
    const outcomes = new Set();
    for (let step = 1; ; step++) {
      repo.sh("rm -rf .git ../killed; cp -a ../start .git");
      repo.putBack(goal);
      const args = [step, repo.workspace, change].map((value) => JSON.stringify(value));
      const child = Bun.spawn([process.execPath, join(import.meta.dir, "../support/dying-git.ts"), ...args], {
        detached: true,
      });
      if ((await child.exited) === 0) break;
      expect(child.signalCode).toBe("SIGKILL");
      const made = [stored(GitChange, gitChangeMade(repo.workspace, change)) ?? []].flat();
      outcomes.add(JSON.stringify(made));
      repo.sh("cp -a .git ../killed");
      repo.restore(start, made);
      expect(repo.facts()).toBe(start.facts);
      repo.sh("rm -rf .git; cp -a ../killed .git");
      const finish = repo.restore(goal, [...changes, ...made]);
      expect(repo.facts()).toBe(goal.facts);
      repo.restore(start, [...made, ...(finish ? [finish.change] : [])]);
      expect(repo.facts()).toBe(start.facts);
    }
    expect(outcomes.size).toBeGreaterThan(8);
    expect(gitChangeMade(repo.workspace, change)).toEqual(change);
  }, 180_000);
}
