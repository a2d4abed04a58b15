// The sentences that tell the person what a restore will do to Git.
import { plural } from "../../host/plural.ts";
import { shownPath } from "../names.ts";
import type { Git } from "./command.ts";
import { branchOf, OPERATIONS, type Table } from "./repository-files.ts";
import type { GitChange, Move } from "./state.ts";

const short = (id: string): string => id.slice(0, 7);

function moveLine(git: Git, [key, from, to]: Move): string {
  const name = shownPath(key);
  if (!to) return `Delete the branch ${name}, at ${short(from ?? "")}`;
  if (!from) return `Bring back the branch ${name}, at ${short(to)}`;
  const dropped = git.count([from], [to]);
  const gained = git.count([to], [from]);
  if (dropped > 0 && gained > 0) return `Move ${name} from ${short(from)} to ${short(to)}`;
  return `Move ${name} ${dropped > 0 ? "back" : "forward"} ${plural(dropped + gained, "commit")}, to ${short(to)}`;
}

function headLines(git: Git, { head: [from, to] }: GitChange): string[] {
  if (from.target === to.target) return [];
  if (!branchOf(from.target) && !branchOf(to.target)) return [moveLine(git, ["HEAD", from.commit, to.commit])];
  const name = (target: string) => shownPath(branchOf(target) ?? short(target));
  return [`Switch from ${name(from.target)} back to ${name(to.target)}`];
}

function operationLines({ files: moves }: GitChange, present: Table): string[] {
  if (moves.length === 0) return [];
  const result = new Map<string, string | null>([...present, ...moves.map(([name, , to]) => [name, to] as const)]);
  const from = OPERATIONS.find(([name]) => present.has(name))?.[1];
  const to = OPERATIONS.find(([name]) => typeof result.get(name) === "string")?.[1];
  if (from === to) return [from ? `Put the open ${from} back as it was` : "Put back the draft of the commit message"];
  return [from && `Quit the open ${from}`, to && `Reopen the ${to}`].filter((line) => line !== undefined);
}

/** A commit's files, spelled as entries of the index. */
function entriesAt(git: Git, commit: string | null): Table {
  const listing = commit ? git.run(["ls-tree", "-r", "-z", "--full-tree", commit]) : "";
  return new Map(
    listing.matchAll(/(\d+) \w+ (\w+)\t([^\0]+)/g).map(([, mode, id, path = ""]) => [path, `${mode} ${id} 0`]),
  );
}

/** An entry that only follows HEAD from one commit to another is not mentioned. */
function indexLines(git: Git, { head: [from, to], index }: GitChange): string[] {
  if (index.length === 0) return [];
  const committedNow = entriesAt(git, from.commit);
  const committedThen = to.commit === from.commit ? committedNow : entriesAt(git, to.commit);
  let unstaged = 0;
  let staged = 0;
  for (const [path, before, after] of index) {
    if (after !== (committedThen.get(path) ?? null)) staged++;
    else if (before !== (committedNow.get(path) ?? null)) unstaged++;
  }
  return [
    ...(unstaged > 0 ? [`Unstage ${plural(unstaged, "file")}`] : []),
    ...(staged > 0 ? [`Put back what was staged for ${plural(staged, "file")}`] : []),
  ];
}

/** `files` holds the files of the operation that is open now. */
export function describe(git: Git, change: GitChange, files: Table): string[] {
  const moved = new Set(change.branches.map(([name]) => name));
  const upstreams = change.upstreams.filter(([name]) => !moved.has(name));
  return [
    ...operationLines(change, files),
    ...headLines(git, change),
    ...change.branches.map((move) => moveLine(git, move)),
    ...upstreams.map(([name]) => `Put back the settings of the branch ${shownPath(name)}`),
    ...indexLines(git, change),
  ];
}
