// Carries out a planned change to Git, and never touches the working tree. The first step pins every commit that the
// others abandon. Each step is atomic, so that `gitChangeMade` can tell how far a crash let the work get.

import { isUtf8 } from "node:buffer";
import * as fs from "node:fs";
import { join } from "node:path";
import { UserError } from "../../host/errors.ts";
import { writeAtomically } from "../../host/files.ts";
import { findRepository } from "../../host/git.ts";
import { byPath, isSafePath, parentOf, shownPath, systemPath, toBytePath } from "../names.ts";
import type { Workspace } from "../workspace.ts";
import { Git } from "./command.ts";
import { INTENDED, stagesOf } from "./index-file.ts";
import { BRANCH_SECTION, branchOf, RepositoryFiles, readIfPresent, type Table } from "./repository-files.ts";
import { collidesWith } from "./reverse.ts";
import { type GitChange, isEmpty, isSameHead, type Move, tipsOf } from "./state.ts";

const PINS = "refs/codex/rewound";
const REASON = "codex rewind";
const INDEX_FLAGS = ["--assume-unchanged", "--skip-worktree"];

function writeBytes(path: string, content: string): void {
  writeAtomically(shownPath(path), Buffer.from(content, "latin1"));
}

function moveBranches(git: Git, change: GitChange): void {
  const [from, to] = change.head;
  const isHeadLeft = !branchOf(from.target) && from.target !== to.target;
  const left = { ...from, commit: isHeadLeft ? from.commit : null };
  const pins = tipsOf({ ...change, head: [left, to] }, "before").map((id) => `update ${PINS}/${id} ${id}\n`);
  const command = ([name, before, after]: Move): string => {
    const ref = `refs/heads/${name}`;
    return !before
      ? `create ${ref} ${after}\n`
      : !after
        ? `delete ${ref} ${before}\n`
        : `update ${ref} ${after} ${before}\n`;
  };
  // One transaction cannot both delete `a` and create `a/b`, nor `A` where the file system ignores case.
  const deleted = change.branches.filter(([, , after]) => !after).map(([name]) => name.toLowerCase());
  const collides = collidesWith(deleted);
  const mustWait = ([name, before]: Move) =>
    !before && (collides(name.toLowerCase()) || deleted.includes(name.toLowerCase()));
  const first = [...pins, ...change.branches.filter((move) => !mustWait(move)).map(command)];
  for (const commands of [first, change.branches.filter(mustWait).map(command)]) {
    if (commands.length > 0) git.run(["update-ref", "-m", REASON, "--no-deref", "--stdin"], commands.join(""));
  }
}

function moveHead(git: Git, gitDir: string, { head: [from, to] }: GitChange): void {
  if (from.target === to.target) return;
  const name = (target: string) => shownPath(branchOf(target) ?? target);
  // `git status` and `git switch -` look for these words in the reflog.
  const reason = ["-m", `checkout: moving from ${name(from.target)} to ${name(to.target)}`];
  if (!branchOf(to.target)) git.run(["update-ref", ...reason, "--no-deref", "HEAD", to.target]);
  else if (isUtf8(Buffer.from(to.target, "latin1")))
    git.run(["symbolic-ref", ...reason, "HEAD", `refs/heads/${name(to.target)}`]);
  // A program's arguments cannot hold a name that is not UTF-8.
  else writeBytes(`${gitDir}/HEAD`, `${to.target}\n`);
}

/** `git add -N` wants the files to exist, and they may not, so it is shown empty ones in a scratch folder. */
function addIntended(git: Git, paths: string[]): void {
  const scratch = join(git.repository.gitDir, "codex-rewind");
  fs.rmSync(scratch, { recursive: true, force: true });
  try {
    for (const path of paths.filter(isSafePath).map((each) => `${toBytePath(scratch)}/${each}`)) {
      fs.mkdirSync(systemPath(parentOf(path)), { recursive: true });
      fs.writeFileSync(systemPath(path), "");
    }
    const add = ["add", "--intent-to-add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul"];
    git.run(["-c", "core.sparseCheckout=false", ...add], paths.join("\0"), scratch);
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}

/** What the first step of `moveIndex` leaves of an entry. */
const withoutFlags = (value: string | null): string | null => stagesOf(value).join() || null;

function moveIndex(git: Git, moves: Move[]): void {
  if (moves.length === 0) return;
  const noId = "0".repeat(git.run(["rev-parse", "--show-object-format"]).startsWith("sha256") ? 64 : 40);
  const removals = moves.map(([path]) => `0 ${noId}\t${path}\0`);
  const additions = moves.flatMap(([path, , after]) => stagesOf(after).map((stage) => `${stage}\t${path}\0`));
  git.run(["update-index", "-z", "--index-info"], [...removals, ...additions].join(""));
  const pathsWith = (word: string) => moves.filter(([, , after]) => after?.includes(word)).map(([path]) => path);
  if (pathsWith(INTENDED).length > 0) addIntended(git, pathsWith(INTENDED));
  for (const flag of INDEX_FLAGS) {
    if (pathsWith(flag).length > 0) git.run(["update-index", flag, "-z", "--stdin"], `${pathsWith(flag).join("\0")}\0`);
  }
}

function moveOperationFiles(gitDir: string, moves: Move[]): void {
  const sorted = moves.toSorted(byPath);
  for (const [name, , after] of sorted.toReversed()) {
    if (after === null) fs.rmSync(systemPath(`${gitDir}/${name}`), { recursive: true, force: true });
  }
  for (const [name, , after] of sorted) {
    if (after === null) continue;
    if (name.endsWith("/")) fs.mkdirSync(systemPath(`${gitDir}/${name}`), { recursive: true });
    else {
      // The temporary file lies outside the operation's folder, where a crash would make it part of the operation.
      const temporary = systemPath(`${gitDir}/codex-rewind.tmp`);
      fs.rmSync(temporary, { force: true });
      fs.writeFileSync(temporary, after, { encoding: "latin1", flag: "wx" });
      fs.renameSync(temporary, systemPath(`${gitDir}/${name}`));
    }
  }
}

function moveUpstreams(commonDir: string, moves: Move[]): void {
  if (moves.length === 0) return;
  const names = new Set(moves.map(([name]) => name));
  const config = readIfPresent(`${commonDir}/config`) ?? "";
  const rest = config.replace(BRANCH_SECTION, (section, name: string) => (names.has(name) ? "" : section));
  writeBytes(`${commonDir}/config`, rest.replace(/\n?$/, "\n") + moves.map(([, , after]) => after ?? "").join(""));
}

/** Throws a UserError, having changed nothing, if HEAD or a branch has moved since the change was planned. */
export function applyGit(workspace: Workspace, change: GitChange): void {
  const repository = findRepository(workspace.root);
  if (!repository) throw new UserError(`${workspace.root} is no longer in a Git repository.`);
  const git = new Git(workspace, repository);
  const files = new RepositoryFiles(repository);
  if (!isSameHead(files.refs().head, change.head[0])) throw new UserError("Git's HEAD moved during the restore.");
  const index = new Map(files.index());
  moveBranches(git, change);
  moveHead(git, files.gitDir, change);
  moveIndex(
    git,
    change.index.filter(([path, before]) => (index.get(path) ?? null) === before),
  );
  moveOperationFiles(files.gitDir, change.files);
  moveUpstreams(files.commonDir, change.upstreams);
  git.run(["update-index", "-q", "--unmerged", "--ignore-missing", "--ignore-submodules", "--refresh"]);
}

/** The part of `planned` that an interrupted `applyGit` carried out. */
export function gitChangeMade(workspace: Workspace, planned: GitChange): GitChange | undefined {
  try {
    const repository = findRepository(workspace.root);
    return repository && partMade(new RepositoryFiles(repository), planned);
  } catch {
    // The repository is unreadable for now. A later plan passes over whatever still has its old value.
    return planned;
  }
}

function partMade(files: RepositoryFiles, planned: GitChange): GitChange | undefined {
  const present = files.refs();
  const made = (moves: Move[], table: Table) => moves.filter(([key, , after]) => (table.get(key) ?? null) === after);
  const branches = made(planned.branches, present.branches);
  const operationFiles = made(planned.files, present.files);
  const entries = new Map(files.index());
  const index = planned.index.flatMap(([path, before, after]): Move[] => {
    const now = entries.get(path) ?? null;
    return now !== before && withoutFlags(now) === withoutFlags(after) ? [[path, before, now]] : [];
  });
  // HEAD is worked out from the plan, so that what the person has done since the crash stays theirs.
  const [from, to] = planned.head;
  const ownMove = branches.find(([name]) => name === branchOf(from.target));
  const hasSwitched = from.target !== to.target && present.head.target === to.target;
  const { target, commit } = hasSwitched ? to : { ...from, commit: ownMove ? ownMove[2] : from.commit };
  const operation = operationFiles.length > 0 ? present.head.operation : from.operation;
  const upstreams = made(planned.upstreams, present.upstreams);
  const head: GitChange["head"] = [from, { target, commit, operation }];
  const change = { ...planned, head, branches, upstreams, index, files: operationFiles };
  return isEmpty(change) ? undefined : change;
}
