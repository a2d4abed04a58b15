// Taking Git back, and forward again, after what a turn can do to it.
import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { loadConfig } from "../../src/config/load.ts";
import { applyGit } from "../../src/rewind/git/apply.ts";
import { objectsOf } from "../../src/rewind/git/state.ts";
import { Objects } from "../../src/rewind/store/objects.ts";
import { workspaceOf } from "../../src/rewind/workspace.ts";
import { Box } from "../support/box.ts";
import { Conversation } from "../support/git.ts";

const COMMIT = "echo new >> b; git commit -qam new";
const REMOTE = "git init -q --bare ../remote; git remote add origin ../remote; git push -qu origin main side";
const withoutIds = (lines) => lines.map((line) => line.replace(/\b[0-9a-f]{7}\b/g, "ID"));

/** Runs each script as a step, then restores, undoes and restores again. Returns the first plan's lines. */
function backAndForth(repo, ...scripts) {
  const before = repo.snapshot();
  for (const script of scripts) repo.step(script);
  const after = repo.snapshot();
  const stashes = repo.sh("git stash list");
  const { lines } = repo.restore(before);
  // This command trusts the stat data, so it names an unchanged file whose data is stale.
  const stale = repo.sh("git diff-files --name-only --ignore-submodules");
  expect(stale).toBe(repo.sh("git diff --name-only --ignore-submodules"));
  expect(repo.facts()).toBe(before.facts);
  expect(repo.plan()).toBeUndefined();
  repo.restore(after, repo.changes.slice(-1));
  expect(repo.facts()).toBe(after.facts);
  expect(repo.plan(repo.changes.slice(-2))).toBeUndefined();
  expect(withoutIds(repo.plan().lines)).toEqual(withoutIds(lines));
  expect(repo.sh("git stash list")).toBe(stashes);
  return withoutIds(lines);
}

const BACK_ONE = "Move main back 1 commit, to ID";
const CASES = {
  add: { steps: ["echo x | tee a new; git add .; git rm -q b"], lines: ["Unstage 3 files"] },
  "two commits": { steps: [COMMIT, COMMIT], lines: ["Move main back 2 commits, to ID"] },
  "a commit of what the person had staged": {
    setup: "echo mine > b; git add b",
    steps: ["git commit -qam all"],
    lines: [BACK_ONE],
  },
  amend: { steps: ["echo x > b; git commit -qa --amend -m other"], lines: ["Move main from ID to ID"] },
  "a new branch": {
    steps: ["git switch -qc topic/one", COMMIT],
    lines: ["Switch from topic/one back to main", "Delete the branch topic/one, at ID"],
  },
  switch: { steps: ["git switch -q side"], lines: ["Switch from side back to main"] },
  reset: { steps: ["git reset -q --hard HEAD~"], lines: ["Move main forward 1 commit, to ID"] },
  unstaging: {
    setup: "echo x > b; git add b",
    steps: ["git reset -q"],
    lines: ["Put back what was staged for 1 file"],
  },
  "detaching HEAD": { steps: ["git switch -q --detach side", COMMIT], lines: ["Switch from ID back to main"] },
  "a commit on a detached HEAD": {
    setup: "git switch -q --detach",
    steps: [COMMIT],
    lines: ["Move HEAD back 1 commit, to ID"],
  },
  "a deleted branch with an upstream": {
    setup: REMOTE,
    steps: ["git branch -qD side"],
    lines: ["Bring back the branch side, at ID"],
  },
  "a new branch that is given an upstream": {
    setup: REMOTE,
    steps: ["git branch new", "git branch -qu origin/main new"],
  },
  "a branch renamed into its own folder": { steps: ["git branch -m main main/old"] },
  "a merge clash": { steps: ["! git merge side"], lines: ["Quit the open merge", "Unstage 2 files"], finish: "commit" },
  "a squashed merge": { steps: ["git merge --squash -Xours side"] },
  "a rebase clash": {
    steps: ["git switch -q side", "! git rebase main"],
    lines: ["Quit the open rebase", "Switch from ID back to main", "Unstage 1 file"],
    finish: "rebase",
  },
  "a clash in the older kind of rebase": { steps: ["! git rebase --apply side"], finish: "rebase" },
  "a rebase with an autostash": { setup: "echo dirty > b", steps: ["! git rebase --autostash side"], finish: "rebase" },
  "a clash among cherry-picks": { steps: ["! git cherry-pick side~ side"], finish: "cherry-pick" },
  "a revert clash": { steps: ["! git revert side~"], finish: "revert" },
  "a clash in git am": { steps: ["! git format-patch --stdout main..side | git am -3"], finish: "am" },
  "finishing the person's rebase": {
    setup: "! git rebase side",
    steps: ["echo both > a; git add a; git rebase --continue"],
  },
  stash: { setup: "echo x > a; git add a; echo y > b", steps: ["git stash -q"] },
  "the first commit": {
    history: "git config branch.main.remote origin",
    steps: ["echo x > a; git add a; git commit -qm first"],
    lines: ["Delete the branch main, at ID"],
  },
  "an orphan branch": { steps: ["git switch -q --orphan pages"] },
  "intent to add": {
    setup: "echo x | tee old 'g*ne'; git add -N .; rm g*ne",
    steps: ["echo x > new; git add -N new; git add -u"],
  },
  "the index's flags": {
    setup: "git update-index --skip-worktree a; git update-index --assume-unchanged b",
    steps: ["git update-index --no-skip-worktree a; git update-index --no-assume-unchanged b"],
  },
  "a file that becomes a folder": { steps: ["rm b; mkdir b; ln -s ../a b/link; chmod +x a; git add -A"] },
  "packed refs": { setup: "git pack-refs --all", steps: [COMMIT, "git branch -qD side; git pack-refs --all"] },
  "a split index of version 4": {
    setup: "git update-index --index-version 4 --split-index; git config splitIndex.maxPercentChange 100",
    steps: [COMMIT, "git rm -q a"],
  },
  "a commit in a sparse checkout": {
    setup: "git sparse-checkout set --sparse-index",
    steps: [COMMIT],
    lines: [BACK_ONE],
  },
  "a submodule's new commit": {
    setup: `git init -q ../sub; git -C ../sub commit -qm one --allow-empty
      git -c protocol.file.allow=always submodule -q add ../sub; git commit -qm sub`,
    steps: [`git update-index --cacheinfo 160000,${"1".repeat(40)},sub`],
    lines: ["Unstage 1 file"],
  },
  "SHA-256": { flags: "--object-format=sha256", steps: [COMMIT, "! git merge side"], finish: "commit" },
  "names that are not UTF-8": {
    setup: "git switch -qc $'caf\\xe9'; git config branch.$'caf\\xe9'.remote .",
    steps: [
      "git switch -qc voilà; git branch -qD $'caf\\xe9'; touch $'\\xff\\n\\t' $'\\xfe'; git add $'\\xff'*; git add -N .",
    ],
  },
  "a commit from a subfolder": { subfolder: "folder", steps: [COMMIT], lines: [BACK_ONE] },
  "a pull": {
    setup: `${REMOTE}; git clone -qb main ../remote ../theirs; cd ../theirs; ${COMMIT}; git push -q`,
    steps: ["git pull -q"],
    lines: [BACK_ONE],
  },
  "amending what the person had pushed": { setup: REMOTE, steps: ["git commit -q --amend -m other"] },
};

for (const [name, { setup = "", steps, lines, finish, ...options }] of Object.entries(CASES)) {
  test(`Git goes back and forward again after ${name}`, () => {
    const repo = new Conversation(options);
    repo.sh(`${setup}\ntrue`);
    const shown = backAndForth(repo, ...steps);
    expect(shown.length).toBeGreaterThan(0);
    if (lines) expect(shown).toEqual(lines);
    if (!finish) return;
    repo.sh(`echo both > a; git add a; git ${finish === "commit" ? "commit --no-edit" : `${finish} --continue`}`);
    expect(repo.sh("git show HEAD:a; git symbolic-ref HEAD; git status")).toMatch(
      /^both\nrefs\/heads\/\w+\nOn branch \w+\n(nothing|Changes not)/,
    );
  });
}

test("the repository that a turn made is emptied and kept", () => {
  const repo = new Conversation({ flags: null, history: "echo x > a" });
  expect(repo.read()).toBeUndefined();
  repo.step("git init -qb main; git add a; git commit -qm first");
  const { lines } = repo.restore();
  expect(withoutIds(lines)).toEqual(["Delete the branch main, at ID", "Keep the new repository's .git folder"]);
  expect(repo.sh("git status -sb")).toBe("## No commits yet on main\n?? a\n");
  repo.restore(undefined, repo.changes.slice(-1));
  expect(repo.sh("git status -sb; git log --format=%s")).toBe("## main\nfirst\n");
});

test("a repository made inside another leaves the outer one alone", () => {
  const repo = new Conversation({ subfolder: "folder" });
  const tips = repo.sh("git for-each-ref");
  repo.step("cd folder; git init -qb main; git add c; git commit -qm inner");
  repo.restore();
  expect(repo.sh("git -C folder status -sb")).toBe("## No commits yet on main\n?? c\n");
  expect(repo.sh("git for-each-ref")).toBe(tips);
});

test("a refresh, a fetch, a tag, packing and a stash of unstaged work are no change", () => {
  const repo = new Conversation();
  repo.sh(`${REMOTE}; git -C ../remote branch theirs main`);
  for (const script of [
    "touch -d yesterday a; git status",
    "git fetch -q",
    "git tag v1",
    "git gc -q",
    "echo x > a; git stash -q",
  ]) {
    expect(repo.step(script)).toBeUndefined();
  }
});

test("a change holds only what changed", () => {
  const repo = new Conversation();
  repo.sh("touch $(seq 500); git add .; for n in $(seq 50); do git branch b$n; done");
  expect(JSON.stringify(repo.read()).length).toBeLessThan(400);
  expect(JSON.stringify(repo.step("echo x > 7; git add 7")).length).toBeLessThan(600);
});

test("the reader sees changes after its cache has settled, and stores again what was pruned", async () => {
  const repo = new Conversation();
  repo.sh("git branch deep/er/one");
  for (const script of ["git branch -f deep/er/one side", "git rm -q b", "git rev-parse side > .git/MERGE_HEAD"]) {
    await Bun.sleep(50);
    expect(repo.step(script)).toBeDefined();
  }
  await Bun.sleep(50);
  const state = repo.read();
  for (const id of objectsOf(state)) fs.rmSync(repo.objects.loose.pathOf(id));
  repo.objects = new Objects(`${repo.home}/objects`);
  expect(repo.read()).toEqual(state);
  for (const id of objectsOf(state)) repo.objects.check(id);
});

test("what the person has staged since stays, even where a restored entry would displace it", () => {
  const repo = new Conversation();
  repo.step("echo turn | tee a new; git add .; git rm -q b");
  repo.sh("mkdir b; echo mine | tee a b/mine; git add a b");
  const { change } = repo.plan();
  repo.sh("echo late > new; git add new");
  applyGit(repo.workspace, change);
  expect(repo.sh("git show :a :b/mine :new")).toBe("mine\nmine\nlate\n");
});

test("a restore to a later point goes forward, and the person may commit after a restore", () => {
  const repo = new Conversation();
  const first = repo.snapshot();
  repo.step(COMMIT);
  const second = repo.snapshot();
  repo.step("! git merge side");
  repo.restore(first);
  expect(withoutIds(repo.restore(second, repo.changes.slice(1)).lines)).toEqual(["Move main forward 1 commit, to ID"]);
  expect(repo.facts()).toBe(second.facts);
  repo.restore(first);
  repo.sh("echo mine > a; git commit -qam mine");
  expect(repo.plan()).toBeUndefined();
  const mine = repo.snapshot();
  repo.step(COMMIT);
  repo.restore(mine);
  expect(repo.facts()).toBe(mine.facts);
});

test("nothing is left to do if the person has taken the work back, and then Git is not needed", () => {
  const repo = new Conversation();
  repo.step(`${COMMIT}; ! git merge side`);
  repo.sh("git merge --abort; git reset -q --hard HEAD~");
  repo.workspace.gitEnv = {};
  expect(repo.plan()).toBeUndefined();
});

test("abandoned commits outlast pruning, so an undo still works", () => {
  const repo = new Conversation();
  repo.sh("echo dirty > folder/c");
  const before = repo.snapshot();
  repo.step("git switch -q --detach; echo x > b; git commit -qm detached b; ! git rebase --autostash side");
  const ids = repo.sh("cat .git/rebase-merge/{orig-head,autostash}").trim().split("\n");
  repo.restore(before);
  repo.sh("git reflog expire --expire=now --all; git gc -q --prune=now");
  for (const id of ids) expect(repo.sh(`git rev-parse refs/codex/rewound/${id}^{commit}`)).toBe(`${id}\n`);
  expect(repo.plan(repo.changes.slice(-1)).lines).toContain("Reopen the rebase");
});

test("in a linked worktree, the commits of other worktrees are not the turn's", () => {
  const main = new Conversation();
  main.sh("git worktree add -q ../linked side");
  const repo = new Conversation({ flags: null, history: "", home: main.home, name: "linked" });
  expect(repo.step(`cd '${main.root}'; ${COMMIT}`)).toBeUndefined();
  expect(backAndForth(repo, COMMIT, "! git rebase main")).toContain("Move side back 1 commit, to ID");
  expect(main.step("cd ../linked; echo both > a; git add a; git rebase --continue")).toBeUndefined();
});

const DECLINED = [
  ["the turn pushed", REMOTE, `${COMMIT}; git push -q; ${COMMIT}`, "", "has been pushed"],
  ["the person pushed", REMOTE, COMMIT, "git push -q; git branch keep", "has been pushed"],
  [
    "a new branch was pushed by another name",
    REMOTE,
    `git switch -qc x; ${COMMIT}`,
    "git push -q origin x:y",
    "pushed",
  ],
  [
    "a push left no reflog",
    `git config core.logAllRefUpdates false; rm -r .git/logs; ${REMOTE}`,
    COMMIT,
    "git push -q",
    "pushed",
  ],
  ["a detached HEAD was pushed", `${REMOTE}; git switch -q --detach`, COMMIT, "git push -q origin HEAD:main", "pushed"],
  ["the person committed on top", "", COMMIT, COMMIT, "You have committed on main"],
  ["the person committed what was staged", "", "echo x > a; git add a", "git commit -qm mine", "committed on main"],
  ["the person moved a new branch", "", "git branch new", "git branch -f new side", "committed on new"],
  ["the person moved the old branch", "", "git switch -q side", "git branch -f main main~", "committed on main"],
  ["the person switched", "", COMMIT, "git switch -qc other", "You have switched to other"],
  ["the person began a merge", "", COMMIT, "! git merge side", "a merge or rebase since"],
  ["the person took a branch's name", "", "git branch -qD side", "git branch side/mine", "clashes"],
  ["a branch is checked out elsewhere", "", "git branch new", "git worktree add -q ../w new", "another worktree"],
  [
    "the old branch is checked out elsewhere",
    "",
    "git switch -q side",
    "git worktree add -q ../w main",
    "another worktree",
  ],
  [
    "a commit is gone",
    "",
    "git branch -qD side",
    "git reflog expire --expire=now --all; git gc -q --prune=now",
    "no longer has",
  ],
  ["a staged file is gone", "echo x > a; git add a", "git reset -q", "git gc -q --prune=now", "no longer has"],
  ["the index is locked", "", COMMIT, "touch .git/index.lock", "index.lock is there"],
  ["a branch is locked", "", COMMIT, "touch .git/refs/heads/main.lock", "main.lock is there"],
  ["refs are in a reftable", "mkdir .git/reftable", "echo table > .git/reftable/tables.list", "", "reftable"],
  ["the index is damaged", "", "echo junk > .git/index", "", "index cannot be read"],
  ["a file of a merge is a link", "", "ln -s ../a .git/MERGE_MSG", "", "MERGE_MSG is a link"],
  ["the repository was removed", "", "mv .git ../moved", "", "it was removed"],
  [
    "a folded folder changed",
    "git switch -q side; echo x > folder/c; git commit -qam c; git sparse-checkout set --sparse-index",
    "git switch -q main",
    "",
    "sparse",
  ],
  ["a filter cannot be turned off", "git config filter.$'\\xff'.clean cat", COMMIT, "", "cannot be turned off"],
];

for (const [name, setup, step, since, reason] of DECLINED) {
  test(`Git is left alone if ${name}`, () => {
    const repo = new Conversation();
    repo.sh(setup);
    repo.step(step);
    repo.sh(since);
    expect(repo.plan()).toEqual({ lines: [], declined: expect.stringContaining(reason) });
  });
}

test("an undo is declined if the person has pushed what the restore brought back", () => {
  const repo = new Conversation();
  repo.sh(`${REMOTE}; ${COMMIT}`);
  repo.step("git commit -q --amend -m other");
  repo.restore();
  repo.sh("git push -q");
  expect(repo.plan(repo.changes.slice(-1)).declined).toContain("has been pushed");
});

test("a `git` inside the workspace does not count as installed", () => {
  const repo = new Conversation();
  repo.step(`${COMMIT}; printf '#!/bin/sh\\n' > git; chmod +x git`);
  repo.workspace.gitEnv = { PATH: `.::${repo.root}` };
  expect(repo.plan()).toEqual({ lines: [], declined: "Git is not installed." });
});

test("nothing moves if a branch has moved since the plan", () => {
  for (const since of [COMMIT, "git branch -f new side"]) {
    const repo = new Conversation();
    repo.step(`${COMMIT}; git branch new`);
    const { change } = repo.plan();
    repo.sh(since);
    const facts = repo.facts();
    expect(() => applyGit(repo.workspace, change)).toThrow(/HEAD moved|cannot lock ref/);
    expect(repo.facts()).toBe(facts);
  }
});

test("a restore waits for an editor that locks the index for a moment", async () => {
  for (const script of ["echo x > b; git add b", "git branch new"]) {
    const repo = new Conversation();
    repo.step(script);
    const { change } = repo.plan();
    repo.sh("touch -d yesterday a; touch .git/index.lock");
    const editor = Bun.spawn(["sh", "-c", "sleep 0.3; rm .git/index.lock"], { cwd: repo.root });
    applyGit(repo.workspace, change);
    await editor.exited;
    expect(repo.plan()).toBeUndefined();
    expect(repo.sh("git diff-files --name-only a")).toBe("");
  }
});

test("Git's variables in the environment do not misdirect a restore", () => {
  const box = new Box();
  const other = new Conversation();
  const repo = new Conversation();
  const places = { GIT_DIR: other.gitDir, GIT_COMMON_DIR: other.gitDir, GIT_INDEX_FILE: join(other.gitDir, "index") };
  Object.assign(box.env, places, { GIT_NAMESPACE: "other", GIT_OBJECT_DIRECTORY: other.home });
  repo.workspace = { ...workspaceOf(box.host, loadConfig(box.host, {})), root: repo.root };
  const facts = other.facts();
  expect(backAndForth(repo, COMMIT)).toEqual([BACK_ONE]);
  expect(other.facts()).toBe(facts);
});

test("planning writes nothing, and applying runs none of the repository's programs and leaves the files alone", () => {
  const repo = new Conversation();
  repo.sh("touch new; git add -N new");
  repo.step("git switch -qc topic; echo two > b; git add .; git commit -qm new; echo one > b");
  const ran = join(repo.home, "ran");
  repo.sh(`printf '#!/bin/sh\\ntouch ${ran}; cat\\n' > ../program; chmod +x ../program
    for hook in reference-transaction post-index-change; do cp ../program .git/hooks/$hook; done
    for key in core.fsmonitor filter.own.clean; do git config $key ${repo.home}/program; done
    git config filter.own.required true; echo '* filter=own' > .git/info/attributes; touch a`);
  const listing = (filter) => repo.sh(`find . ${filter} -printf '%p %C@ %s\\n'`);
  const everything = listing("");
  const files = listing("-name .git -prune -o");
  const { change } = repo.plan();
  expect(listing("")).toBe(everything);
  applyGit(repo.workspace, change);
  expect(listing("-name .git -prune -o")).toBe(files);
  expect(fs.existsSync(ran)).toBe(false);
  repo.sh("touch -d yesterday a; git -c core.fsmonitor=false status </dev/null");
  expect(fs.existsSync(ran)).toBe(true);
});
