// Random Git commands, with restores among them.
import { expect, test } from "bun:test";
import fc from "fast-check";
import { cleanUp } from "../support/cleanup.ts";
import { Conversation } from "../support/git.ts";
import { holds } from "../support/property.ts";

const file = fc.constantFrom("a", "b", "new", "folder/c");
const branch = fc.constantFrom("main", "side", "topic", "topic/one");
const each = (values, ...spellings) =>
  fc.tuple(values, fc.constantFrom(...spellings)).map(([value, text]) => text.replaceAll("%", value));
const command = fc.oneof(
  fc
    .tuple(each(file, "% ; git add %", "% ; git add %; git commit -m work", "% ; git add -N %", "%"), fc.nat(9))
    .map(([rest, text]) => `echo ${text} > ${rest}`),
  each(branch, "git switch %", "git switch -c %", "git switch --detach %", "git branch -D %", "git branch -M %"),
  each(branch, "git merge %", "git rebase %", "git cherry-pick %", "git reset --hard %", "git reset --soft %"),
  fc.constantFrom("git commit -a --amend -m again", "git stash", "git stash pop", "git rm -f b", "git pack-refs --all"),
  each(fc.constantFrom("merge", "rebase", "cherry-pick"), "git add -A; git % --continue", "git % --abort"),
);
const action = fc.oneof({ arbitrary: command, weight: 4 }, fc.nat());

const reachable = (repo) =>
  repo.sh("git rev-list --all $(cat .git/MERGE_HEAD .git/rebase-merge/orig-head 2>/dev/null)").split("\n");

function restoreTo(repo, point) {
  const commits = reachable(repo);
  repo.restore(point, repo.changes.slice(point.since));
  expect(repo.facts()).toBe(point.facts);
  expect(reachable(repo)).toEqual(expect.arrayContaining(commits));
}

test("every point comes back exactly, and no restore makes a commit unreachable", async () => {
  const property = fc.asyncProperty(fc.array(action, { minLength: 4, maxLength: 12 }), async (actions) => {
    const repo = new Conversation();
    const points = [];
    const mark = () => points.push({ ...repo.snapshot(), since: repo.changes.length });
    for (const next of actions) {
      mark();
      if (typeof next === "number") restoreTo(repo, points[next % points.length]);
      else repo.step(`set +e; ${next}; true`);
    }
    mark();
    restoreTo(repo, points[0]);
    restoreTo(repo, points.at(-1));
    await cleanUp();
  });
  await holds(property, 25);
}, 180_000);

test("whatever the person does between steps, a restore keeps every commit and can be undone", async () => {
  const property = fc.asyncProperty(
    fc.array(fc.tuple(command, fc.nat(3)), { minLength: 3, maxLength: 8 }),
    async (commands) => {
      const repo = new Conversation();
      for (const [script, who] of commands) repo[who === 0 ? "sh" : "step"](`set +e; ${script}; true`);
      const present = { ...repo.snapshot(), since: repo.changes.length };
      const commits = reachable(repo);
      if (!repo.plan()?.declined) repo.restore();
      expect(reachable(repo)).toEqual(expect.arrayContaining(commits));
      restoreTo(repo, present);
      await cleanUp();
    },
  );
  await holds(property, 25);
}, 180_000);
