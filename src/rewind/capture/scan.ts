// Walks the workspace and finds what differs from the last capture, without reading any file but the ignore files.
// In a folder where nothing has changed, the cost is one system call for each entry.
import * as fs from "node:fs";
import { isMissing, UserError } from "../../host/errors.ts";
import { isPlaceholder } from "../../sandbox/placeholders.ts";
import { childOf, shownPath, systemPath, toBytePath } from "../names.ts";
import { MAX_DEPTH, type Node, type UnseenNode } from "../store/nodes.ts";
import type { Listing, Trees } from "../store/trees.ts";
import type { Workspace } from "../workspace.ts";
import { IGNORE_FILE, type IgnoreRules, outerRules, readIgnoreFile } from "./ignore.ts";
import { OpenFolder } from "./open-folder.ts";
import { IGNORED, type Memo, matchesStamp, STAMP_LENGTH, stamp, UNKNOWN } from "./stat-cache.ts";
import type { Scout } from "./stat-worker.ts";

const MAX_FILES = 500_000;
const STICKY = 0o1000;
/** On Windows, making a link takes a privilege, and a junction cannot be told from one. */
const RESTORES_LINKS = process.platform !== "win32";

/** The workspace is more than rewind will take on. Trying again would only cost time. */
export class TooLarge extends UserError {}

/** A folder that needs a new listing. */
export interface Draft {
  kind: "draft";
  path: string;
  mode: number;
  names: string[];
  /** By the index of the name. A file's is absent until the file has been stored. */
  nodes: (Node | Draft | undefined)[];
  stamps: Float64Array;
  rules: string;
}

export interface UnstoredFile {
  folder: Draft;
  index: number;
  path: string;
}

const unseen = (why: UnseenNode["why"]): UnseenNode => ({ kind: "unseen", why });

/** What is at a name that has changed. `stats` is given if it may be remembered. */
type Finding = { node?: Node | Draft; stats?: fs.Stats } | "unstored";

/** What the last capture knew of a folder's entries, in the order of its present names. */
interface Knowledge {
  names: string[];
  stamps: Float64Array;
  /** The folder has the very names that it had. */
  isCurrent: boolean;
}

export class Scan {
  /** Holds the unchanged folders. The drafts join them once they are written. */
  readonly memo: Memo = new Map();
  readonly unstored: UnstoredFile[] = [];
  readonly startedAt: number = Date.now();
  /** The size of all the files that belong in the snapshot. */
  bytes = 0;
  /** The distinct sizes of the files that have changed. */
  readonly changedSizes = new Set<number>();
  private files = 0;
  private readonly root: string;
  private readonly codexHome: string;

  /** `forced` paths are captured even if they are ignored. */
  constructor(
    private readonly workspace: Workspace,
    private readonly trees: Trees,
    private readonly known: Memo,
    private readonly forced?: Set<string>,
    private readonly scout?: Scout,
  ) {
    this.root = toBytePath(workspace.root);
    this.codexHome = toBytePath(workspace.codexHome);
  }

  /** The root's draft, or its listing if nothing has changed. */
  run(): Draft | string {
    const { root, respectGitignore } = this.workspace;
    return this.folder("", fs.statSync(root), respectGitignore ? outerRules(this.workspace) : undefined);
  }

  private folder(path: string, own: fs.Stats, outer: IgnoreRules | undefined): Draft | string {
    const dir = path ? `${this.root}/${path}/` : `${this.root}/`;
    const memo = this.known.get(path);
    const known = this.recall(path, dir, own);
    const { names } = known;
    const rules = names.includes(IGNORE_FILE) ? outer?.and(path, readIgnoreFile(systemPath(dir + IGNORE_FILE))) : outer;
    const rulesKey = rules?.key ?? "";
    const sameVerdicts = known.isCurrent && memo?.rules === rulesKey && !this.forced;
    const findings = this.compare(path, dir, known, rules, sameVerdicts);
    if (sameVerdicts && findings.size === 0) {
      this.memo.set(path, memo);
      return memo.listing;
    }
    const stamps = known.stamps.slice();
    const draft: Draft = { kind: "draft", path, mode: own.mode & 0o7777, names, nodes: [], stamps, rules: rulesKey };
    stamp(stamps, names.length, own, this.startedAt);
    this.fill(draft, findings, memo ? this.trees.unvalidated(memo.listing) : new Map());
    return draft;
  }

  private recall(path: string, dir: string, own: fs.Stats): Knowledge {
    const memo = this.known.get(path);
    const before = memo?.names ? memo.names.split("/") : [];
    if (memo && matchesStamp(memo.stamps, before.length, own))
      return { names: before, stamps: memo.stamps, isCurrent: true };
    const names = fs.readdirSync(systemPath(dir), "latin1").sort();
    const stamps = new Float64Array((names.length + 1) * STAMP_LENGTH).fill(UNKNOWN);
    const places = new Map(names.map((name, index) => [name, index * STAMP_LENGTH]));
    before.forEach((name, index) => {
      const place = places.get(name);
      if (memo && place !== undefined)
        stamps.set(memo.stamps.subarray(index * STAMP_LENGTH, (index + 1) * STAMP_LENGTH), place);
    });
    return { names, stamps, isCurrent: false };
  }

  /** The entries that have changed, by index. This loop runs for every file of the workspace. */
  private compare(
    path: string,
    dir: string,
    { names, stamps }: Knowledge,
    rules: IgnoreRules | undefined,
    sameVerdicts: boolean,
  ): Map<number, Finding> {
    const findings = new Map<number, Finding>();
    const { maxFileBytes } = this.workspace;
    using folder = sameVerdicts ? new OpenFolder(systemPath(dir)) : undefined;
    const marks = sameVerdicts ? this.scout?.marksIn(path) : undefined;
    for (let index = 0; index < names.length; index++) {
      const size = stamps[index * STAMP_LENGTH] ?? UNKNOWN;
      if (sameVerdicts && size === IGNORED) continue;
      const name = names[index] ?? "";
      if (name !== ".git" && size <= maxFileBytes && (marks?.[index] || folder?.isUnchanged(name, stamps, index))) {
        this.count();
        this.bytes += size;
        continue;
      }
      try {
        const stats = fs.lstatSync(systemPath(dir + name));
        if (
          !sameVerdicts &&
          rules?.ignores(childOf(path, name), stats.isDirectory()) &&
          !this.forced?.has(childOf(path, name))
        ) {
          findings.set(index, { node: unseen("ignored") });
          continue;
        }
        this.count();
        const isSame = matchesStamp(stamps, index, stats);
        if (!stats.isFile() || name === ".git") {
          const node = this.other(childOf(path, name), name, stats, isSame, rules);
          if (node !== "unchanged") findings.set(index, { node, stats: node && stats });
        } else if (stats.size > maxFileBytes) findings.set(index, { node: unseen("large") });
        else {
          this.bytes += stats.size;
          if (isSame) continue;
          findings.set(index, "unstored");
          this.changedSizes.add(stats.size);
        }
      } catch (error) {
        if (error instanceof UserError) throw error;
        findings.set(index, { node: isMissing(error) ? undefined : unseen("unreadable") });
      }
    }
    return findings;
  }

  private count(): void {
    if (++this.files > MAX_FILES) throw new TooLarge(`${this.workspace.root} holds over ${MAX_FILES} files`);
  }

  /** Anything but a plain file. */
  private other(
    path: string,
    name: string,
    stats: fs.Stats,
    isSame: boolean,
    rules: IgnoreRules | undefined,
  ): Node | Draft | "unchanged" | undefined {
    const absolute = `${this.root}/${path}`;
    if (stats.mode & STICKY && isPlaceholder(shownPath(absolute))) return undefined;
    const isOffLimits = name === ".git" || absolute === this.codexHome;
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

  /** What was skipped keeps no stamp, so that every capture tries it, and reports it, again. */
  private fill(draft: Draft, findings: Map<number, Finding>, previous: Listing): void {
    draft.names.forEach((name, index) => {
      const finding = findings.get(index);
      if (!finding) {
        draft.nodes[index] = previous.get(name);
        return;
      }
      draft.stamps[index * STAMP_LENGTH] = UNKNOWN;
      if (finding === "unstored") {
        this.unstored.push({ folder: draft, index, path: childOf(draft.path, name) });
        return;
      }
      const { node, stats } = finding;
      draft.nodes[index] = node;
      if (stats) stamp(draft.stamps, index, stats, this.startedAt);
      else if (node?.kind === "unseen" && node.why === "ignored") draft.stamps[index * STAMP_LENGTH] = IGNORED;
    });
  }
}
