// Walks the workspace and finds what differs from the last capture, without reading any file but the ignore files.
// In a folder where nothing has changed, the cost is one system call for each entry.
import * as fs from "node:fs";
import { isMissing, UserError } from "../../host/errors.ts";
import { isPlaceholder } from "../../sandbox/placeholders.ts";
import { childOf, shownPath, systemPath, toBytePath } from "../names.ts";
import type { Node, UnseenNode } from "../store/nodes.ts";
import type { Listing, Trees } from "../store/trees.ts";
import { MAX_DEPTH, type Workspace } from "../workspace.ts";
import { IGNORE_FILE, type IgnoreRules, nestedRules, readIgnoreFile } from "./ignore.ts";
import { OpenFolder } from "./open-folder.ts";
import { IGNORED, matchesStamp, STAMP_LENGTH, type StatCache, stamp, UNKNOWN } from "./stat-cache.ts";
import type { StatWorker } from "./stat-worker.ts";
import type { TrackedPaths } from "./tracked.ts";
import type { Watch } from "./watch.ts";

const MAX_FILES = 500_000;
const UNHEARD_OF_NAME = "zq7x";
const STICKY = 0o1000;
/** On Windows, making a link takes a privilege, and a junction cannot be told from one. */
const RESTORES_LINKS = process.platform !== "win32";

/** The workspace exceeds rewind's limits, so a retry would fail too. */
export class TooLarge extends UserError {}

/** A folder that needs a new listing. */
export interface FolderDraft {
  kind: "draft";
  path: string;
  mode: number;
  names: string[];
  /** The node of each name. A file's node is absent until the file has been stored. */
  nodes: (Node | FolderDraft | undefined)[];
  stamps: Float64Array;
  rules: string;
  hasException: boolean;
}

/** Whether a file that the last capture found ignored is left out although the rules no longer match it. */
export type StaysIgnored = (path: string) => boolean;

export interface ScanOptions {
  tracked: TrackedPaths;
  /** These paths are captured even if they are ignored. */
  forced: Set<string>;
  staysIgnored?: StaysIgnored;
  /** Each folder is added to the watch before it is read. */
  watch?: Watch;
  /**
   * If this is given, no other path has changed since the last capture, whose cache is then updated in place. The scan
   * adds the folders that it reads for the first time.
   */
  touched?: Set<string>;
  statWorker?: StatWorker;
}

export interface UnstoredFile {
  folder: FolderDraft;
  index: number;
  path: string;
}

const unseen = (why: UnseenNode["why"]): UnseenNode => ({ kind: "unseen", why });

/** The new state of a changed entry. `stats` is given if it may be cached. */
type EntryChange = { node?: Node | FolderDraft; stats?: fs.Stats } | "unstored";

/** What the last capture knew of a folder's entries, in the order of its present names. */
interface KnownEntries {
  names: string[];
  stamps: Float64Array;
  /** Whether the folder's names are the same as in the cache. */
  isCurrent: boolean;
}

export class Scan {
  /** The next stat cache. It starts with the unchanged folders, and each draft joins it once written. */
  readonly statCache: StatCache;
  readonly unstored: UnstoredFile[] = [];
  readonly startedAt: number = Date.now();
  /** The size of all the files that were looked at and belong in the snapshot. */
  bytes = 0;
  /** The size of the files that have changed. */
  changedBytes = 0;
  private files = 0;
  private rulesAtTop: IgnoreRules | undefined;
  private readonly root: string;
  private readonly excluded: string[];
  private readonly foldersWithExceptions = new Set<string>();

  constructor(
    private readonly workspace: Workspace,
    private readonly trees: Trees,
    private readonly known: StatCache,
    private readonly options: ScanOptions,
  ) {
    this.root = toBytePath(workspace.root);
    this.excluded = [workspace.codexHome, ...workspace.addedFolders].map(toBytePath);
    this.statCache = options.touched ? known : new Map();
  }

  /** The root's draft, or its listing if nothing has changed. */
  run(outer: IgnoreRules | undefined): FolderDraft | string {
    return this.folder("", fs.statSync(this.workspace.root), outer);
  }

  /** Whether the rules would ignore any new name at the top, and do ignore most of those there. The cache must be whole. */
  ignoresNearlyAll(): boolean {
    const top = this.statCache.get("");
    const names = top?.names.split("/") ?? [];
    const ignored = names.filter((name, index) => name !== ".git" && top?.stamps[index * STAMP_LENGTH] === IGNORED);
    return ignored.length * 2 >= names.length && this.rulesAtTop?.matches(UNHEARD_OF_NAME, false) === true;
  }

  private folder(path: string, own: fs.Stats, outer: IgnoreRules | undefined): FolderDraft | string {
    const dir = path ? `${this.root}/${path}/` : `${this.root}/`;
    const cached = this.known.get(path);
    const touched = cached && this.options.touched;
    if (cached && touched && !touched.has(path)) return cached.listing;
    if (!touched) {
      this.options.watch?.add(path, own);
      this.options.touched?.add(path);
    }
    const known = this.knownEntries(path, dir, own);
    const { names } = known;
    const rules = outer && this.rulesIn(path, dir, names, outer);
    if (!path) this.rulesAtTop = rules;
    const rulesKey = rules?.key ?? "";
    const sameIgnoreResults = known.isCurrent && cached?.rules === rulesKey && !cached.hasException;
    const changes = this.compare(path, dir, known, rules, sameIgnoreResults, touched);
    if (sameIgnoreResults && changes.size === 0) {
      this.statCache.set(path, cached);
      return cached.listing;
    }
    const stamps = known.stamps.slice();
    const draft: FolderDraft = {
      kind: "draft",
      path,
      mode: own.mode & 0o7777,
      names,
      nodes: [],
      stamps,
      rules: rulesKey,
      hasException: this.foldersWithExceptions.has(path) || (!!touched && cached.hasException),
    };
    stamp(stamps, names.length, own, this.startedAt);
    this.fill(draft, changes, cached ? this.trees.unvalidated(cached.listing) : new Map());
    return draft;
  }

  private rulesIn(path: string, dir: string, names: string[], outer: IgnoreRules): IgnoreRules {
    const rules = (path && names.includes(".git") && nestedRules(this.workspace, this.options.tracked, path)) || outer;
    return names.includes(IGNORE_FILE) ? rules.and(path, readIgnoreFile(systemPath(dir + IGNORE_FILE))) : rules;
  }

  /** Whether a path that the rules match is captured all the same. */
  private isException(folder: string, name: string, rules: IgnoreRules | undefined): boolean {
    const path = childOf(folder, name);
    const isException = this.options.forced.has(path) || rules?.isTracked(path) === true;
    if (isException) this.foldersWithExceptions.add(folder);
    return isException;
  }

  private staysIgnored(folder: string, name: string): boolean {
    const stays = this.options.staysIgnored?.(childOf(folder, name)) === true;
    if (stays) this.foldersWithExceptions.add(folder);
    return stays;
  }

  private knownEntries(path: string, dir: string, own: fs.Stats): KnownEntries {
    const cached = this.known.get(path);
    const before = cached?.names ? cached.names.split("/") : [];
    if (cached && matchesStamp(cached.stamps, before.length, own))
      return { names: before, stamps: cached.stamps, isCurrent: true };
    const names = fs.readdirSync(systemPath(dir), "latin1").sort();
    const stamps = new Float64Array((names.length + 1) * STAMP_LENGTH).fill(UNKNOWN);
    const places = new Map(names.map((name, index) => [name, index * STAMP_LENGTH]));
    before.forEach((name, index) => {
      const place = places.get(name);
      if (cached && place !== undefined)
        stamps.set(cached.stamps.subarray(index * STAMP_LENGTH, (index + 1) * STAMP_LENGTH), place);
    });
    return { names, stamps, isCurrent: false };
  }

  /** The entries that have changed, by index. This loop runs for every file of the workspace. */
  private compare(
    path: string,
    dir: string,
    { names, stamps }: KnownEntries,
    rules: IgnoreRules | undefined,
    sameIgnoreResults: boolean,
    touched: Set<string> | undefined,
  ): Map<number, EntryChange> {
    const changes = new Map<number, EntryChange>();
    const { maxFileBytes } = this.workspace;
    const matchesRule = sameIgnoreResults ? undefined : rules?.matcherIn(path);
    using folder = sameIgnoreResults ? new OpenFolder(systemPath(dir)) : undefined;
    const unchanged = sameIgnoreResults ? this.options.statWorker?.unchangedIn(path) : undefined;
    for (let index = 0; index < names.length; index++) {
      const size = stamps[index * STAMP_LENGTH] ?? UNKNOWN;
      const name = names[index] ?? "";
      if (touched && !touched.has(childOf(path, name))) continue;
      if (sameIgnoreResults && size === IGNORED && !this.isException(path, name, rules)) continue;
      if (name !== ".git" && size <= maxFileBytes && (unchanged?.[index] || folder?.isUnchanged(name, stamps, index))) {
        this.count();
        this.bytes += size;
        continue;
      }
      try {
        const stats = fs.lstatSync(systemPath(dir + name));
        const isIgnored =
          matchesRule?.(name, stats.isDirectory()) ||
          (size === IGNORED && stats.isFile() && this.staysIgnored(path, name));
        if (isIgnored && !this.isException(path, name, rules)) {
          changes.set(index, { node: unseen("ignored") });
          continue;
        }
        this.count();
        const isSame = matchesStamp(stamps, index, stats);
        if (!stats.isFile() || name === ".git") {
          const node = this.nonFile(childOf(path, name), name, stats, isSame, rules);
          if (node !== "unchanged") changes.set(index, { node, stats: node && stats });
        } else if (stats.size > maxFileBytes) changes.set(index, { node: unseen("large") });
        else {
          this.bytes += stats.size;
          if (isSame) continue;
          changes.set(index, "unstored");
          this.changedBytes += stats.size;
        }
      } catch (error) {
        if (error instanceof UserError) throw error;
        changes.set(index, { node: isMissing(error) ? undefined : unseen("unreadable") });
      }
    }
    return changes;
  }

  private count(): void {
    if (++this.files > MAX_FILES) throw new TooLarge(`${this.workspace.root} holds over ${MAX_FILES} files`);
  }

  private nonFile(
    path: string,
    name: string,
    stats: fs.Stats,
    isSame: boolean,
    rules: IgnoreRules | undefined,
  ): Node | FolderDraft | "unchanged" | undefined {
    const absolute = `${this.root}/${path}`;
    if ((stats.mode & STICKY || name === ".git") && isPlaceholder(shownPath(absolute))) return undefined;
    const isOffLimits = name === ".git" || this.excluded.includes(absolute);
    if (stats.isDirectory() && !isOffLimits) {
      if (path.split("/").length > MAX_DEPTH) return unseen("deep");
      const inside = this.folder(path, stats, rules);
      if (typeof inside !== "string") return inside;
      return isSame ? "unchanged" : { kind: "folder", object: inside, mode: stats.mode & 0o7777 };
    }
    if (isSame) return "unchanged";
    if (!stats.isSymbolicLink() || isOffLimits || !RESTORES_LINKS) return unseen("special");
    return { kind: "link", target: fs.readlinkSync(systemPath(absolute), "latin1") };
  }

  /** A skipped entry keeps no stamp, so that every capture tries it and reports it again. */
  private fill(draft: FolderDraft, changes: Map<number, EntryChange>, previous: Listing): void {
    draft.names.forEach((name, index) => {
      const change = changes.get(index);
      if (!change) {
        draft.nodes[index] = previous.get(name);
        return;
      }
      draft.stamps[index * STAMP_LENGTH] = UNKNOWN;
      if (change === "unstored") {
        this.unstored.push({ folder: draft, index, path: childOf(draft.path, name) });
        return;
      }
      const { node, stats } = change;
      draft.nodes[index] = node;
      if (stats) stamp(draft.stamps, index, stats, this.startedAt);
      else if (node?.kind === "unseen" && node.why === "ignored") draft.stamps[index * STAMP_LENGTH] = IGNORED;
    });
  }
}
