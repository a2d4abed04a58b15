// Decides which of the changes between a turn's two snapshots were the turn's own.
import { lstatSync, type Stats } from "node:fs";
import { join, relative } from "node:path";
import { isInside } from "../../host/paths.ts";
import { absolutePath, foldersAbove, shownPath, systemPath, toBytePath } from "../names.ts";
import { type Change, type FileNode, isLeaf, isSameNode, type Node } from "../store/nodes.ts";
import { withFile } from "../store/objects.ts";
import type { Steps, Trees } from "../store/trees.ts";
import type { Workspace } from "../workspace.ts";
import type { Activity, FileCopy, Original, Patch } from "./activity.ts";
import { CurrentState, isOffLimits } from "./current-state.ts";
import { movedInTest } from "./moved-in.ts";

export interface Attribution {
  /** The paths where the turn's work is not simply the difference between the snapshots. */
  exceptions: Steps;
  /** How many files the turn changed. */
  changed: number;
  unprotected: string[];
}

export interface ClosedTurn {
  workspace: Workspace;
  /** When the turn began. */
  time: number;
  before: string;
  after: string;
  activity: Activity;
  /** The folder that holds the activity log's file copies. */
  copies: string;
  /** What other conversations patched meanwhile. */
  foreign: Patch[];
}

function pathIn(root: string, absolute: string): string {
  return toBytePath(isInside(absolute, root) ? relative(root, absolute) : absolute);
}

function byPath(root: string, patches: Patch[]): Map<string, Patch[]> {
  return Map.groupBy(patches, ({ path }) => pathIn(root, path));
}

function matchesPatchResult({ left }: Patch, now: Node | undefined): boolean {
  return left ? now?.kind === "file" && now.mtime === left.mtime && now.mode === left.mode : !now;
}

function statsOf(root: string, path: string): Stats | undefined {
  return lstatSync(systemPath(absolutePath(root, path)), { throwIfNoEntry: false });
}

/** The old and new paths of the folders that a person renamed. That stamps the folder's ctime, and nothing inside it. */
function renamedFolders({ workspace: { root }, activity }: ClosedTurn, changes: Map<string, Change>): Set<string> {
  const gone = new Map<string, string>();
  for (const [path, { from, to }] of changes) if (from?.kind === "folder" && !to) gone.set(from.object, path);
  const renamed = new Set<string>();
  for (const [path, { from, to }] of changes) {
    const source = !from && to?.kind === "folder" && gone.get(to.object);
    const stats = source && statsOf(root, path);
    if (stats && stats.ctimeMs > stats.mtimeMs && activity.isOutside(stats.ctimeMs)) renamed.add(source).add(path);
  }
  return renamed;
}

export function attribute(trees: Trees, turn: ClosedTurn): Attribution {
  const { workspace, before, after, activity, copies } = turn;
  const { root } = workspace;
  const changes = trees.diff(before, after);
  const renamed = renamedFolders(turn, changes);
  const patches = byPath(root, activity.patches);
  const foreign = byPath(root, turn.foreign);
  const originals = new Map<string, Original>();
  for (const [absolute, original] of activity.originals) {
    const path = pathIn(root, absolute);
    if (!isOffLimits(workspace, path)) originals.set(path, original);
  }
  const present = new CurrentState(trees, workspace, after, originals.keys());
  const isMovedIn = movedInTest(trees, before, turn.time);

  function store(copy: FileCopy): FileNode {
    const { id, size } = withFile(join(copies, copy.name), "r", (fd) => trees.objects.putStreaming(fd));
    return { kind: "file", object: id, size, mode: copy.mode, mtime: copy.mtime, inode: 0, born: Date.now() };
  }

  function keep(copy: FileCopy | null): Node | undefined {
    return copy ? store(copy) : undefined;
  }

  /** What the first snapshot saw, or else the copy that was made before the path was first patched. */
  function startOf(path: string): Node | undefined {
    const seen = trees.at(before, path);
    const original = originals.get(path);
    if (original === undefined || (seen && seen.kind !== "unseen")) return seen;
    if (original === null) return undefined;
    if ("target" in original) return seen && { kind: "link", target: original.target };
    const identity = { inode: original.inode, born: original.born || original.mtime };
    // A file that was not there at first is the turn's own, unless it was moved in or a person made it.
    const isWanted = seen || isMovedIn(identity) || activity.isOutside(identity.born);
    return isWanted ? { ...store(original), ...identity } : undefined;
  }

  function isFromOutside(path: string, now: Node | undefined): boolean {
    if (!activity.ranCommands && !patches.has(path)) return true;
    if ([...foldersAbove(path), path].some((each) => renamed.has(each))) return true;
    if (foreign.get(path)?.some((patch) => matchesPatchResult(patch, now))) return true;
    // A file that a person made is theirs, though a formatter has run over it since.
    if (now?.kind === "file" && activity.isOutside(now.born)) return true;
    const stats = now && statsOf(root, path);
    return stats !== undefined && activity.isOutside(stats.ctimeMs);
  }

  /** Splits the turn's work on a file into steps, at each time that a person saved it. */
  function ownSteps(path: string, { from, to }: Change): Change[] {
    const steps: Change[] = [];
    let left: FileCopy | null | undefined;
    for (const patch of patches.get(path) ?? []) {
      if (patch.found && left !== undefined) steps.push({ from, to: keep(left) });
      if (patch.found) from = keep(patch.found);
      left = patch.left;
    }
    if (!isFromOutside(path, to)) steps.push({ from, to });
    else if (left !== undefined) steps.push({ from, to: to?.kind === "folder" ? to : keep(left) });
    return steps.filter((step) => !isSameNode(step.from, step.to));
  }

  const exceptions: Steps = new Map();
  const unprotected: string[] = [];
  let changed = 0;
  for (const path of new Set([...changes.keys(), ...patches.keys(), ...originals.keys()])) {
    const seen = changes.get(path) ?? { from: trees.at(before, path), to: trees.at(after, path) };
    const change = originals.has(path) ? { from: startOf(path), to: present.at(path) } : seen;
    const isUnseen = change.from?.kind === "unseen" || change.to?.kind === "unseen";
    const isLost = patches.has(path) || (change.from?.kind === "unseen" && !change.to && activity.ranCommands);
    if (isUnseen && isLost) unprotected.push(shownPath(path));
    if (isUnseen) continue;
    const steps = ownSteps(path, change);
    if (steps.some(({ from, to }) => isLeaf(from) || isLeaf(to))) changed++;
    if (!Bun.deepEquals(steps, [seen])) exceptions.set(path, steps);
  }
  return { exceptions, changed, unprotected };
}
