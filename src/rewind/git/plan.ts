// Plans what a restore does to Git, or says why Git is left as it is. Planning changes nothing.
import { codeOf, messageOf, UserError } from "../../host/errors.ts";
import { findRepository } from "../../host/git.ts";
import { foldersAbove, shownPath } from "../names.ts";
import type { Workspace } from "../workspace.ts";
import { Git } from "./command.ts";
import { describe } from "./describe.ts";
import { stagesOf } from "./index-file.ts";
import { branchOf, type Refs, RepositoryFiles, statIfPresent, type Table } from "./repository-files.ts";
import { reverse } from "./reverse.ts";
import { depthOf, type GitChange, isEmpty, type Move, tipsOf } from "./state.ts";

export interface GitPlan {
  /** A sentence for each thing that the restore will do. */
  lines: string[];
  /** Why Git is left as it is. */
  declined?: string;
  /** The change from the present to the result, unless the plan is declined. */
  change?: GitChange;
}

const GITLINK_MODE = "160000";

const cannotRewind = (problem: string) => new UserError(`This repository cannot be rewound: ${problem}.`);

function readPresent(files: RepositoryFiles): { refs: Refs; index: Table } {
  try {
    return { refs: files.refs(), index: new Map(files.index()) };
  } catch (error) {
    throw cannotRewind(messageOf(error).replace(/\.$/, ""));
  }
}

function requireUnlocked({ gitDir, commonDir }: RepositoryFiles, change: GitChange): void {
  const shared = ["packed-refs", "config", ...change.branches.map(([name]) => `refs/heads/${name}`)];
  for (const path of [`${gitDir}/index`, `${gitDir}/HEAD`, ...shared.map((name) => `${commonDir}/${name}`)]) {
    if (statIfPresent(`${path}.lock`)) {
      throw new UserError(`Git is busy or has crashed, since ${shownPath(path)}.lock is there.`);
    }
  }
}

function requireUnfolded({ index: moves }: GitChange, index: Table): void {
  if (moves.some(([path]) => path.endsWith("/") || foldersAbove(path).some((folder) => index.has(`${folder}/`)))) {
    throw cannotRewind("a folder outside its sparse checkout has changed");
  }
}

function requireObjects(git: Git, change: GitChange): void {
  const stages = change.index.flatMap(([, , after]) => stagesOf(after));
  const blobs = stages.filter((stage) => !stage.startsWith(GITLINK_MODE)).map((stage) => stage.split(" ")[1]);
  const input = [...tipsOf(change, "before"), ...tipsOf(change, "after"), ...blobs].map((id) => `${id}\n`).join("");
  git.run(["rev-parse", "--git-dir"]);
  try {
    git.run(["rev-list", "--objects", "--quiet", "--stdin", "--not", "--all"], input);
  } catch {
    throw new UserError("Git no longer has some of the commits or staged files that are needed.");
  }
}

/** The branches that move, with HEAD if it moves and stays detached. */
function tipMoves({ head: [from, to], branches }: GitChange): Move[] {
  const movesAlone = from.commit !== to.commit && !branchOf(from.target) && !branchOf(to.target);
  return movesAlone ? [...branches, ["HEAD", from.commit, to.commit]] : branches;
}

/** The tips of the part of these commits' history that the pushed commits share. */
function pushedPart(git: Git, tips: string[], pushed: string[]): string[] {
  if (pushed.length === 0) return [];
  const lines = git.revList(["--ignore-missing", "--boundary"], tips, pushed);
  const listed = new Set(lines);
  const boundary = lines.filter((line) => line.startsWith("-")).map((line) => line.slice(1));
  return [...tips.filter((tip) => !listed.has(tip)), ...boundary];
}

/**
 * A pushed commit may neither leave the branch that it was pushed as, nor be left on no branch. `known` holds what had
 * been pushed before a restore brought it back, which an undo may therefore take away again.
 */
function requireUnpushed(git: Git, change: GitChange, refs: Refs, pushes: [string, string][], known: string[]): void {
  const check = (tips: string[], kept: string[], among: [string, string][]): void => {
    const shared = pushedPart(
      git,
      tips,
      among.map(([, id]) => id),
    );
    const [id] = git.revList(["--ignore-missing", "--max-count=1"], shared, [...kept, ...known]);
    if (id) throw new UserError(`The commit ${id.slice(0, 7)} has been pushed.`);
  };
  const staying = new Map(refs.branches);
  for (const [name, from, to] of change.branches) {
    staying.delete(name);
    if (from && to)
      check(
        [from],
        [to],
        pushes.filter(([remote]) => remote.slice(remote.indexOf("/") + 1) === name),
      );
  }
  const abandoned = tipMoves(change).flatMap(([, from]) => from ?? []);
  check(abandoned, [...staying.values(), ...tipsOf(change, "after")], pushes);
}

function plan(workspace: Workspace, changes: GitChange[]): GitPlan | undefined {
  for (const { problem } of changes) if (problem) throw cannotRewind(problem);
  const repository = findRepository(workspace.root);
  const depth = repository ? depthOf(workspace.root, repository) : -1;
  if (!repository || changes.some((change) => change.depth !== depth)) throw cannotRewind("it was removed or replaced");
  const files = new RepositoryFiles(repository);
  const { refs, index } = readPresent(files);
  const change = reverse(changes, refs, index, depth);
  if (isEmpty(change)) return undefined;

  requireUnlocked(files, change);
  requireUnfolded(change, index);
  const git = new Git(workspace, repository);
  requireObjects(git, change);
  const pushes = tipMoves(change).length > 0 ? files.pushes() : [];
  requireUnpushed(
    git,
    change,
    refs,
    pushes,
    changes.flatMap((each) => each.pushed ?? []),
  );
  const pushed = pushedPart(
    git,
    tipMoves(change).flatMap(([, , to]) => to ?? []),
    pushes.map(([, id]) => id),
  );
  const lines = describe(git, change, refs.files);
  if (changes.some((each) => each.isNew)) lines.push("Keep the new repository's .git folder");
  return { lines, change: { ...change, pushed } };
}

/**
 * `changes` holds, oldest first, all that the conversation has done to Git since the point, with its restores and undos.
 * Returns undefined, without running Git, if there is nothing to do.
 */
export function planGit(workspace: Workspace, changes: GitChange[]): GitPlan | undefined {
  try {
    return changes.length > 0 ? plan(workspace, changes) : undefined;
  } catch (error) {
    if (error instanceof UserError || codeOf(error)) return { lines: [], declined: messageOf(error) };
    throw error;
  }
}
