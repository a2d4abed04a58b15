// Works out the change that takes back a conversation's changes from the present, and keeps what the person has done
// between and since. This is arithmetic on plain data.
import { UserError } from "../../host/errors.ts";
import { foldersAbove, shownPath } from "../names.ts";
import { branchOf, type Head, hashOperation, type Refs, type Table } from "./repository-files.ts";
import { type GitChange, isSameHead, type Move, movesBetween } from "./state.ts";

type Value = string | null;

/** The values that a key took in a row, with nobody else's change between. */
type Run = Value[];

function runsOf(moves: Move[]): Map<string, Run[]> {
  const runs = new Map<string, Run[]>();
  for (const [key, before, after] of moves) {
    const own = runs.get(key) ?? [];
    if (own.at(-1)?.at(-1) === before) own.at(-1)?.push(after);
    else own.push([before, after]);
    runs.set(key, own);
  }
  return runs;
}

/**
 * Follows the runs back from the present value. A run that ends where it began has been taken back already. The walk
 * is blocked at any other run if somebody has since given the key a value that the run never had.
 */
function walkBack(runs: Run[], present: Value): { value: Value; passed: Value[]; isBlocked: boolean } {
  let value = present;
  const passed = [present];
  for (const run of runs.toReversed()) {
    const first = run[0] ?? null;
    if (run.includes(value)) passed.push(...run);
    if (first === run.at(-1)) continue;
    if (!run.includes(value)) return { value, passed, isBlocked: true };
    value = first;
  }
  return { value, passed, isBlocked: false };
}

function tableBefore(present: Table, moves: Move[], onBlocked?: (key: string) => never): Table {
  const table = new Map(present);
  for (const [key, runs] of runsOf(moves)) {
    const { value, isBlocked } = walkBack(runs, present.get(key) ?? null);
    if (isBlocked) onBlocked?.(key);
    if (value === null) table.delete(key);
    else table.set(key, value);
  }
  return table;
}

/** The test of whether a name would be a file where one of `names` needs a folder, or the reverse. */
export function collidesWith(names: string[]): (name: string) => boolean {
  const files = new Set(names);
  const folders = new Set(names.flatMap(foldersAbove));
  return (name) => folders.has(name) || foldersAbove(name).some((folder) => files.has(folder));
}

/** The keys that `result` adds and that collide with one that stays. */
function collisions(present: Table, result: Table): string[] {
  const added = [...result.keys()].filter((key) => !present.has(key));
  return added.length > 0 ? added.filter(collidesWith([...present.keys()].filter((key) => result.has(key)))) : [];
}

function decline(reason: string): never {
  throw new UserError(reason);
}

const headKey = ({ target, commit, operation }: Head): string => JSON.stringify({ target, commit, operation });

function headMoved(from: Head, to: Head): never {
  const branch = branchOf(to.target);
  if (branchOf(from.target) !== branch)
    decline(`You have switched to ${shownPath(branch ?? "a detached HEAD")} since.`);
  if (from.commit !== to.commit) decline(`You have committed on ${shownPath(branch ?? "HEAD")}, or moved it, since.`);
  decline("You have begun, continued or ended a merge or rebase since.");
}

/** HEAD as it was, and the test of whether a change was made on a HEAD that lies on the way back there. */
function headBefore(changes: GitChange[], present: Head): { head: Head; requireOnTheWay(change: GitChange): void } {
  const moves = changes.map(({ head: [before, after] }): Move => ["HEAD", headKey(before), headKey(after)]);
  const { value, passed, isBlocked } = walkBack(runsOf(moves).get("HEAD") ?? [], headKey(present));
  const head: Head = JSON.parse(value ?? "");
  const requireOnTheWay = ({ head: [, after] }: GitChange): void => {
    if (!passed.includes(headKey(after))) headMoved(after, head);
  };
  if (isBlocked) changes.toReversed().forEach(requireOnTheWay);
  return { head, requireOnTheWay };
}

/** Throws a UserError that gives the reason if the changes cannot be taken back. */
export function reverse(changes: GitChange[], present: Refs, presentIndex: Table, depth: number): GitChange {
  const { head, requireOnTheWay } = headBefore(changes, present.head);
  const branchMoved = (name: string) => decline(`You have committed on ${shownPath(name)}, or moved it, since.`);
  const branchMoves = changes.flatMap((change) => change.branches);
  const branches = tableBefore(present.branches, branchMoves, branchMoved);
  for (const name of collisions(present.branches, branches)) {
    decline(`The name ${shownPath(name)} clashes with a branch that you have made since.`);
  }
  const branch = branchOf(head.target);
  if (branch && (branches.get(branch) ?? null) !== head.commit) branchMoved(branch);

  const upstreams = tableBefore(
    present.upstreams,
    changes.flatMap((change) => change.upstreams),
  );
  // Settings that outlived their branch would pass to the next branch of that name. An unborn branch keeps its own.
  for (const [name] of branchMoves) if (!branches.has(name) && name !== branch) upstreams.delete(name);
  const files = tableBefore(
    present.files,
    changes.flatMap((change) => change.files),
  );
  const index = tableBefore(
    presentIndex,
    changes.flatMap((change) => change.index),
  );
  for (const path of collisions(presentIndex, index)) index.delete(path);

  const result: GitChange = {
    depth,
    head: [present.head, { ...head, operation: hashOperation(files) }],
    branches: movesBetween(present.branches, branches),
    upstreams: movesBetween(present.upstreams, upstreams),
    index: movesBetween(presentIndex, index),
    files: movesBetween(present.files, files),
  };
  // An entry that was staged on another HEAD would, if put back, stage the reverse of what the person has committed.
  const paths = new Set(result.index.map(([path]) => path));
  for (const change of changes.toReversed()) {
    if (change.index.filter(([path]) => paths.delete(path)).length > 0) requireOnTheWay(change);
  }
  if (!isSameHead(head, result.head[1])) headMoved(head, result.head[1]);
  const switchedTo = head.target === present.head.target ? undefined : branch;
  for (const name of present.elsewhere) {
    if (name === switchedTo || branches.get(name) !== present.branches.get(name)) {
      decline(`The branch ${shownPath(name)} is checked out in another worktree.`);
    }
  }
  return result;
}
