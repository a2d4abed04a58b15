// Records the state of Git around a step, and the change between two states. Git is never run here.
import * as v from "valibot";
import { messageOf } from "../../host/errors.ts";
import { findRepository, type Repository } from "../../host/git.ts";
import { ancestors } from "../../host/paths.ts";
import { isOutside, isSafePath } from "../names.ts";
import { isOutOfSpace } from "../store/disk-space.ts";
import { OBJECT_ID, type Objects } from "../store/objects.ts";
import {
  BRANCH_NAME,
  branchOf,
  GIT_ID,
  type Head,
  isOperationFile,
  RepositoryFiles,
  type Table,
} from "./repository-files.ts";

const matching = (pattern: RegExp) => v.pipe(v.string(), v.regex(pattern));
const satisfying = (test: (text: string) => boolean) => v.pipe(v.string(), v.check(test));
const isInnerPath = (path: string): boolean => !isOutside(path) && isSafePath(path.replace(/\/$/, ""));
const movesOf = (key: v.GenericSchema<string>, value: v.GenericSchema<string> = v.string()) =>
  v.array(v.tuple([key, v.nullable(value), v.nullable(value)]));

const HeadSchema = v.object({
  target: satisfying((target) => GIT_ID.test(target) || BRANCH_NAME.test(branchOf(target) ?? "")),
  commit: v.nullable(matching(GIT_ID)),
  operation: v.string(),
});

const common = {
  /** How many folders above the workspace the top of the repository is. */
  depth: v.number(),
  /** Why the repository cannot be rewound. */
  problem: v.optional(v.string()),
};

export const GitState = v.object({
  ...common,
  head: HeadSchema,
  refs: matching(OBJECT_ID),
  index: matching(OBJECT_ID),
});
export type GitState = v.InferOutput<typeof GitState>;

export const GitChange = v.object({
  ...common,
  /** HEAD before and after, even if it did not move. */
  head: v.tuple([HeadSchema, HeadSchema]),
  branches: movesOf(matching(BRANCH_NAME), matching(GIT_ID)),
  upstreams: movesOf(v.string()),
  index: movesOf(matching(/^[^\0]+$/)),
  files: movesOf(satisfying((path) => isInnerPath(path) && isOperationFile(path))),
  /** Whether the step made the repository. */
  isNew: v.optional(v.boolean()),
  /** The tips of the history that a restore brought back and that had been pushed before it. */
  pushed: v.optional(v.array(matching(GIT_ID))),
});
export type GitChange = v.InferOutput<typeof GitChange>;

/** A null value means that the key is absent. */
export type Move = [key: string, before: string | null, after: string | null];
export const TABLES = ["branches", "upstreams", "index", "files"] as const;

type Pairs = [string, string][];
type StoredRefs = { branches: Pairs; upstreams: Pairs; files: Pairs; elsewhere: string[] };

const NO_REFS: StoredRefs = { branches: [], upstreams: [], files: [], elsewhere: [] };
const UNKNOWN_HEAD: Head = { target: "ref: refs/heads/unknown", commit: null, operation: "" };

const store = (objects: Objects, value: Pairs | StoredRefs): string =>
  objects.put(Bun.zstdCompressSync(JSON.stringify(value), { level: 1 }));
const load = <T>(objects: Objects, id: string): T => JSON.parse(Bun.zstdDecompressSync(objects.read(id)).toString());

export const depthOf = (root: string, repository: Repository): number => ancestors(root).indexOf(repository.root);
export const objectsOf = ({ refs, index }: GitState): string[] => [refs, index];
export const isSameHead = (a: Head, b: Head): boolean =>
  a.target === b.target && a.commit === b.commit && a.operation === b.operation;
export const isEmpty = (change: GitChange): boolean =>
  isSameHead(...change.head) && TABLES.every((table) => change[table].length === 0);

/** One of a state's two objects, with the files that it was read from. */
interface Part {
  files: RepositoryFiles;
  id: string;
  head: Head;
  problem?: string;
}

export class GitReader {
  private gitDir?: string;
  private refs?: Part;
  private index?: Part;

  constructor(private readonly root: string) {}

  /** Returns undefined outside a repository. A repository that cannot be read gives a state that says why. */
  read(objects: Objects): GitState | undefined {
    try {
      const repository = findRepository(this.root);
      if (!repository) return undefined;
      const isCurrent = (part?: Part): part is Part =>
        this.gitDir === repository.gitDir && part?.files.isUnchanged() === true && objects.has(part.id);
      if (!isCurrent(this.refs)) this.refs = readRefs(new RepositoryFiles(repository), objects);
      if (!isCurrent(this.index)) this.index = readIndex(new RepositoryFiles(repository), objects);
      this.gitDir = repository.gitDir;
      const problem = this.refs.problem ?? this.index.problem;
      const state = { depth: depthOf(this.root, repository), head: this.refs.head, refs: this.refs.id };
      return { ...state, index: this.index.id, ...(problem && { problem }) };
    } catch (error) {
      if (isOutOfSpace(error)) throw error;
      // A repository that this user may not read must not stop the snapshots of files.
      const refs = store(objects, NO_REFS);
      return { depth: 0, head: UNKNOWN_HEAD, refs, index: store(objects, []), problem: messageOf(error) };
    }
  }
}

function readRefs(files: RepositoryFiles, objects: Objects): Part {
  let refs = NO_REFS;
  let facts: Pick<Part, "head" | "problem">;
  try {
    const { head, branches, upstreams, files: open, elsewhere } = files.refs();
    refs = { branches: [...branches], upstreams: [...upstreams], files: [...open], elsewhere };
    facts = { head };
  } catch (error) {
    facts = { head: { ...UNKNOWN_HEAD, operation: files.fingerprint() }, problem: messageOf(error) };
  }
  return { files, id: store(objects, refs), ...facts };
}

function readIndex(files: RepositoryFiles, objects: Objects): Part {
  let entries: Pairs = [];
  let problem: string | undefined;
  try {
    entries = files.index();
  } catch {
    problem = "its index cannot be read";
  }
  return { files, id: store(objects, entries), head: UNKNOWN_HEAD, problem };
}

export function movesBetween(before: Table, after: Table): Move[] {
  const moves: Move[] = [];
  for (const [key, value] of before) if (after.get(key) !== value) moves.push([key, value, after.get(key) ?? null]);
  for (const [key, value] of after) if (!before.has(key)) moves.push([key, null, value]);
  return moves;
}

export function gitChangeBetween(
  objects: Objects,
  before: GitState | undefined,
  after: GitState | undefined,
): GitChange | undefined {
  if (Bun.deepEquals(before, after)) return undefined;
  const unknown = (depth: number, problem: string): GitChange => {
    return { depth, problem, head: [UNKNOWN_HEAD, UNKNOWN_HEAD], branches: [], upstreams: [], index: [], files: [] };
  };
  if (!after || (before && before.depth < after.depth)) return unknown(before?.depth ?? 0, "it was removed");
  // A repository that the step made is compared with an empty one.
  const old = before?.depth === after.depth ? before : undefined;
  const problem = old?.problem ?? after.problem;
  if (problem) return unknown(after.depth, problem);

  const oldRefs = old ? load<StoredRefs>(objects, old.refs) : NO_REFS;
  const newRefs = load<StoredRefs>(objects, after.refs);
  const moves = (from: Pairs, to: Pairs) => movesBetween(new Map(from), new Map(to));
  const others = new Set([...oldRefs.elsewhere, ...newRefs.elsewhere]);
  const branches = moves(oldRefs.branches, newRefs.branches).filter(([name]) => !others.has(name));
  const madeOrDeleted = new Set(branches.filter(([, from, to]) => !from || !to).map(([name]) => name));
  const unborn = branchOf(after.head.target) ? after.head.target : "ref: refs/heads/main";
  const change: GitChange = {
    depth: after.depth,
    head: [old?.head ?? { target: unborn, commit: null, operation: "" }, after.head],
    branches,
    upstreams: moves(oldRefs.upstreams, newRefs.upstreams).filter(([name]) => madeOrDeleted.has(name)),
    index: old?.index === after.index ? [] : moves(old ? load(objects, old.index) : [], load(objects, after.index)),
    files: moves(oldRefs.files, newRefs.files),
    ...(!old && { isNew: true }),
  };
  return isEmpty(change) ? undefined : change;
}

/** The commits that one side of a change names: HEAD's, the branches' and those of an open operation. */
export function tipsOf(change: GitChange, side: "before" | "after"): string[] {
  const valueIn = ([, before, after]: Move) => (side === "before" ? before : after);
  const named = change.files.filter(([name]) => /(_HEAD|autostash|\/orig-head|\/onto)$/i.test(name));
  const lines = [...change.branches, ...named].flatMap((move) => valueIn(move)?.split(/\r?\n/) ?? []);
  const head = change.head[side === "before" ? 0 : 1];
  return [...new Set([head.commit ?? "", ...lines])].filter((line) => GIT_ID.test(line));
}
