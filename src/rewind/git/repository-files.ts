// Reads HEAD, the refs and an open merge or rebase from a repository's files. Git is never run here. Names and content
// have one character for each byte.
import * as fs from "node:fs";
import { isMissing, UserError } from "../../host/errors.ts";
import type { Repository } from "../../host/git.ts";
import { matchesStamp, STAMP_LENGTH, stamp } from "../capture/stat-cache.ts";
import { systemPath, toBytePath } from "../names.ts";
import { commonDirOf, idBytesOf, indexEntries } from "./index-file.ts";

export const GIT_ID = /^([0-9a-f]{40}|[0-9a-f]{64})$/;
export const BRANCH_NAME = /^(?!.*\.lock$)[!-~\x80-\xff]+$/;
export const ON_BRANCH = "ref: refs/heads/";
/** A branch's section of the repository's config, which names its upstream. */
export const BRANCH_SECTION = /^\[branch "(.*)"\][^\n]*(?:\n(?![ \t]*\[)[^\n]+)*\n?/gm;

/** Each operation that can be left open, by the file or folder that shows it. The first match names it. */
export const OPERATIONS = [
  ["rebase-apply/applying", "git am"],
  ["rebase-apply/", "rebase"],
  ["rebase-merge/", "rebase"],
  ["MERGE_HEAD", "merge"],
  ["CHERRY_PICK_HEAD", "cherry-pick"],
  ["REVERT_HEAD", "revert"],
  ["sequencer/", "cherry-pick or revert"],
] as const;
const OPERATION_NAMES = [
  ...["rebase-apply", "rebase-merge", "sequencer", "CHERRY_PICK_HEAD", "REVERT_HEAD"],
  ...["MERGE_HEAD", "MERGE_MODE", "MERGE_MSG", "MERGE_AUTOSTASH", "SQUASH_MSG"],
];
/** Git leaves these files behind, and they mean something only while an operation is open. */
const LEFTOVER_NAMES = ["REBASE_HEAD", "MERGE_RR"];

export const isOperationFile = (path: string): boolean =>
  [...OPERATION_NAMES, ...LEFTOVER_NAMES, "ORIG_HEAD"].includes(path.split("/")[0] ?? "");

export type Table = Map<string, string>;

export interface Head {
  /** The content of HEAD, which is a commit's id or names a branch. */
  target: string;
  /** The commit, which is null on a branch that has none yet. */
  commit: string | null;
  /** A hash of the open operation's files. */
  operation: string;
}

export interface Refs {
  head: Head;
  branches: Table;
  /** Each branch's section of the config. */
  upstreams: Table;
  /** The files of the open operation. A folder's name ends with a slash. */
  files: Table;
  /** The branches that other worktrees have checked out or are rebasing. */
  elsewhere: string[];
}

export function branchOf(target = ""): string | undefined {
  return target.startsWith(ON_BRANCH) ? target.slice(ON_BRANCH.length) : undefined;
}

export function hashOperation(files: Table): string {
  return files.size > 0 ? Bun.hash(JSON.stringify([...files].sort())).toString(36) : "";
}

/** Remembers what it has read, so that it can tell cheaply whether reading again would give the same. */
export class RepositoryFiles {
  readonly gitDir: string;
  readonly commonDir: string;
  private readonly startedAt = Date.now();
  private readonly stamps = new Map<string, Float64Array | undefined>();

  constructor({ gitDir }: Repository) {
    this.gitDir = toBytePath(gitDir);
    this.commonDir = toBytePath(commonDirOf(gitDir));
  }

  isUnchanged(): boolean {
    return this.stamps.entries().every(([path, stamps]) => {
      const stats = statIfPresent(path);
      return stats && stamps ? matchesStamp(stamps, 0, stats) : !stats && !stamps;
    });
  }

  index(): [string, string][] {
    if (!this.stat(`${this.gitDir}/index`)?.isFile()) return [];
    // A change of hash needs a new index, so the config is not watched for it.
    const idBytes = idBytesOf(readIfPresent(`${this.commonDir}/config`));
    return indexEntries((name) => fs.readFileSync(systemPath(`${this.gitDir}/${name}`)), idBytes);
  }

  refs(): Refs {
    const config = this.text(`${this.commonDir}/config`) ?? "";
    const target = this.line(`${this.gitDir}/HEAD`) ?? "";
    const branch = branchOf(target);
    if (this.stat(`${this.commonDir}/reftable`)) throw new UserError("it keeps its refs in a reftable");
    if (!(branch ? BRANCH_NAME.test(branch) : GIT_ID.test(target)))
      throw new UserError("its HEAD is of an unknown kind");
    const branches = this.refsUnder("refs/heads/");
    if (branch && this.line(`${this.commonDir}/refs/heads/${branch}`)?.startsWith("ref:")) {
      throw new UserError("its branch is a symbolic ref");
    }
    const upstreams: Table = new Map();
    for (const [section, name = ""] of config.matchAll(BRANCH_SECTION)) {
      upstreams.set(name, (upstreams.get(name) ?? "") + section.replace(/\n?$/, "\n"));
    }
    const files = this.operationFiles();
    const commit = branch ? (branches.get(branch) ?? null) : target;
    const elsewhere = this.branchesElsewhere(/^\s*bare\s*=\s*true/im.test(config));
    return { head: { target, commit, operation: hashOperation(files) }, branches, upstreams, files, elsewhere };
  }

  /** Changes whenever HEAD or a ref does, in a layout that `refs` cannot read. */
  fingerprint(): string {
    const names = ["HEAD", "reftable/tables.list"];
    const paths = [this.gitDir, this.commonDir].flatMap((folder) => names.map((name) => `${folder}/${name}`));
    return Bun.hash(paths.map((path) => this.text(path)).join()).toString(36);
  }

  /**
   * The commits that have been pushed, by remote-tracking branch. Its reflog tells a push from a fetch. Where no reflogs
   * are kept, every remote tip counts.
   */
  pushes(): [name: string, id: string][] {
    const folder = `${this.commonDir}/logs/refs/remotes/`;
    if (!this.stat(`${this.commonDir}/logs`)) return [...this.refsUnder("refs/remotes/")];
    return this.filesUnder(folder).flatMap((name) =>
      (readIfPresent(folder + name) ?? "")
        .split("\n")
        .filter((line) => !/\t(fetch|pull|clone|remote)\b/.test(line))
        .map((line): [string, string] => [name, line.split(" ")[1] ?? ""])
        .filter(([, id]) => GIT_ID.test(id)),
    );
  }

  private refsUnder(prefix: string): Table {
    const folder = `${this.commonDir}/${prefix}`;
    // Packing writes the packed file before it deletes a loose one, so this order misses no ref.
    const loose = this.filesUnder(folder).map((name) => [name, readIfPresent(folder + name)?.trim()] as const);
    const packed = this.text(`${this.commonDir}/packed-refs`)?.matchAll(new RegExp(`^(\\w+) ${prefix}(.+)`, "gm"));
    const refs: Table = new Map(packed?.map(([, id = "", name = ""]) => [name, id]));
    for (const [name, id] of loose) if (id !== undefined) refs.set(name, id);
    return new Map([...refs].filter(([name, id]) => BRANCH_NAME.test(name) && GIT_ID.test(id)).sort());
  }

  /** Git replaces a ref by renaming, so only the folders need stamps. */
  private filesUnder(folder: string): string[] {
    return this.list(folder).flatMap((name) =>
      statIfPresent(folder + name)?.isDirectory()
        ? this.filesUnder(`${folder}${name}/`).map((inner) => `${name}/${inner}`)
        : [name],
    );
  }

  private operationFiles(): Table {
    const files: Table = new Map();
    const add = (name: string): void => {
      const path = `${this.gitDir}/${name}`;
      const stats = this.stat(path);
      if (!stats) return;
      if (fs.lstatSync(systemPath(path)).isSymbolicLink()) throw new UserError(`its ${name} is a link`);
      files.set(stats.isDirectory() ? `${name}/` : name, this.text(path) ?? "");
      for (const inner of this.list(path)) add(`${name}/${inner}`);
    };
    OPERATION_NAMES.forEach(add);
    if (OPERATIONS.some(([name]) => files.has(name))) LEFTOVER_NAMES.forEach(add);
    // `git am --abort` returns to ORIG_HEAD.
    if (files.has("rebase-apply/")) add("ORIG_HEAD");
    return files;
  }

  private branchesElsewhere(isBare: boolean): string[] {
    const linked = this.list(`${this.commonDir}/worktrees`).map((name) => `${this.commonDir}/worktrees/${name}`);
    return [...(isBare ? [] : [this.commonDir]), ...linked]
      .filter((folder) => folder !== this.gitDir)
      .flatMap((folder) =>
        ["HEAD", "rebase-merge/head-name", "rebase-apply/head-name"].map((name) => `${folder}/${name}`),
      )
      .flatMap((path) => this.line(path)?.match(/refs\/heads\/(.+)/)?.[1] ?? []);
  }

  private stat(path: string): fs.Stats | undefined {
    const stats = statIfPresent(path);
    const stamps = stats && new Float64Array(STAMP_LENGTH);
    if (stats && stamps) stamp(stamps, 0, stats, this.startedAt);
    if (!this.stamps.has(path)) this.stamps.set(path, stamps);
    return stats;
  }

  private list(folder: string): string[] {
    return this.stat(folder)?.isDirectory() ? fs.readdirSync(systemPath(folder), "latin1").sort() : [];
  }

  private text(path: string): string | undefined {
    return this.stat(path) && readIfPresent(path);
  }

  private line(path: string): string | undefined {
    return this.text(path)?.replace(/[\r\n]+$/, "");
  }
}

export function statIfPresent(path: string): fs.Stats | undefined {
  try {
    return fs.statSync(systemPath(path), { throwIfNoEntry: false });
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

/** Only a regular file is read, since a pipe could block for ever. */
export function readIfPresent(path: string): string | undefined {
  try {
    return statIfPresent(path)?.isFile() ? fs.readFileSync(systemPath(path), "latin1") : undefined;
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}
