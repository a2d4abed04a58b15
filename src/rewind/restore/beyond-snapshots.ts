import type { CurrentState } from "../capture/current-state.ts";
import { IGNORE_FILE, ignoreTest } from "../capture/ignore.ts";
import { statsAt } from "../capture/stats-at.ts";
import { isOutside, isWithin, parentOf } from "../names.ts";
import { type Change, isIgnoredNode, isLeaf, isSameNode, type Node } from "../store/nodes.ts";
import type { Segment } from "../store/segments.ts";
import type { Trees } from "../store/trees.ts";
import type { Workspace } from "../workspace.ts";
import type { Chains } from "./chains.ts";

export interface UnseenWork {
  /** The files that were overwritten and stay so. */
  overwritten: string[];
  /** What was changed or deleted, and cannot be put back. */
  unprotected: string[];
}

/**
 * Adds to `chains` the ignored files that commands deleted, and those that they overwrote if the person `isChosen`
 * them. A database or a build's output is often better left as it is.
 */
export function addUnseenWork(
  chains: Chains,
  segments: Segment[],
  present: CurrentState,
  isChosen: (path: string) => boolean,
): UnseenWork {
  const atFirst = new Map<string, Node | undefined>();
  const atLast = new Map<string, Node | undefined>();
  for (const [path, { from, to }] of segments.flatMap(({ changes, unseen }) => [...unseen, ...changes])) {
    if (!atFirst.has(path)) atFirst.set(path, from);
    atLast.set(path, to);
  }
  const work: UnseenWork = { overwritten: [], unprotected: [] };
  for (const path of new Set(segments.flatMap(({ unseen }) => unseen.map(([each]) => each)))) {
    const from = atFirst.get(path);
    const to = present.at(path);
    if (from?.kind === "unseen") work.unprotected.push(path);
    else if (!isLeaf(from)) continue;
    else if (isSameNode(from, to)) chains.delete(path);
    else if (isChosen(path) || (!to && !atLast.get(path))) chains.set(path, [{ from, to }]);
    else {
      chains.delete(path);
      work.overwritten.push(path);
    }
  }
  return work;
}

/** The folders into which the conversation cloned a repository. No snapshot holds a `.git`, so each stays whole. */
export function clonedRepositories(trees: Trees, workspace: Workspace, point: string, chains: Chains): string[] {
  const isNew = (path: string) => chains.get(path)?.length === 1 && !chains.get(path)?.[0]?.from;
  const wasEmpty = (folder: string) => {
    const was = trees.at(point, folder);
    return was?.kind === "folder" ? trees.listing(was.object).size === 0 : isNew(folder);
  };
  const made = [...chains.keys()].filter(
    (path) => path.endsWith("/.git") && isNew(path) && statsAt(workspace.root, path),
  );
  return made.map(parentOf).filter(wasEmpty);
}

/** The ignored paths, and the special ones such as `.git` or a pipe, that the conversation made. No restore deletes them. */
export function madeUnseen(workspace: Workspace, chains: Chains): string[] {
  const isMade = ([path, chain]: [string, Change[]]) => {
    const now = chain.at(-1)?.to;
    const isUnseen = isIgnoredNode(now) || (now?.kind === "unseen" && now.why === "special");
    return isUnseen && !chain[0]?.from && statsAt(workspace.root, path) !== undefined;
  };
  return [...chains].filter(isMade).map(([path]) => path);
}

/** The ignored files and folders that stay, but that the restored ignore files no longer match. */
export function unignoredBy(
  trees: Trees,
  workspace: Workspace,
  present: CurrentState,
  changes: Map<string, Change>,
): string[] {
  const folders = [...changes.keys()].filter((path) => path.split("/").at(-1) === IGNORE_FILE).map(parentOf);
  if (!folders.some((folder) => !isOutside(folder))) return [];
  const resultAt = (path: string) => (changes.has(path) ? changes.get(path)?.to : present.at(path));
  const ignoresThen = ignoreTest(trees.objects, workspace, resultAt);
  const exposed = new Set<string>();
  for (const [path, node] of trees.walk(present.root)) {
    if (!isIgnoredNode(node) || !resultAt(path) || !folders.some((folder) => isWithin(path, folder))) continue;
    const isFolder = statsAt(workspace.root, path)?.isDirectory() === true;
    if (path !== ".git" && !ignoresThen(path, isFolder)) exposed.add(path);
  }
  return [...exposed];
}
