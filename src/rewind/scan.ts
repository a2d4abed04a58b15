// Walks the workspace and finds what differs from the last capture, without reading any file but the ignore files.
// In a folder where nothing has changed, the cost is one `lstat` for each entry.
import * as fs from "node:fs";
import { isMissing, UserError } from "../host/errors.ts";
import { isPlaceholder } from "../sandbox/placeholders.ts";
import { IGNORE_FILE, type IgnoreRules, outerRules, readIgnoreFile } from "./ignore.ts";
import { type FolderMemo, IGNORED, type Memo, matchesStamp, STAMP_LENGTH, stamp, UNKNOWN } from "./memo.ts";
import { childOf, shownPath, systemPath, toBytePath } from "./names.ts";
import type { Node, UnseenNode } from "./nodes.ts";
import type { Listing, Trees } from "./trees.ts";
import type { Workspace } from "./workspace.ts";

export const MAX_FILES = 500_000;
const STICKY = 0o1000;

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
const UNCHANGED = Symbol("unchanged");
const UNSTORED = Symbol("unstored");
type Finding = Node | Draft | typeof UNCHANGED | typeof UNSTORED | undefined;

export class Scan {
  /** Holds the unchanged folders. The drafts join them once they are written. */
  readonly memo: Memo = new Map();
  readonly unstored: UnstoredFile[] = [];
  readonly startedAt: number = Date.now();
  /** The size of all the files that belong in the snapshot. */
  bytes = 0;
  private files = 0;
  private readonly root: string;
  private readonly codexHome: string;

  /** `forced` paths are captured even if they are ignored. */
  constructor(
    private readonly workspace: Workspace,
    private readonly trees: Trees,
    private readonly known: Memo,
    private readonly forced?: Set<string>,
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
    const dir = path ? `${this.root}/${path}` : this.root;
    const memo = this.known.get(path);
    const knownNames = memo?.names ? memo.names.split("/") : [];
    const sameNames = memo !== undefined && matchesStamp(memo.stamps, knownNames.length, own);
    const names = sameNames ? knownNames : fs.readdirSync(systemPath(dir), "latin1").sort();
    const rules = names.includes(IGNORE_FILE)
      ? outer?.and(path, readIgnoreFile(systemPath(`${dir}/${IGNORE_FILE}`)))
      : outer;
    const rulesKey = rules?.key ?? "";
    const sameVerdicts = sameNames && memo.rules === rulesKey && !this.forced;
    const knownIndex = sameNames ? undefined : new Map(knownNames.map((name, index) => [name, index]));

    const stats: (fs.Stats | undefined)[] = [];
    let changed = !sameVerdicts;
    const findings = names.map((name, index): Finding => {
      if (sameVerdicts && memo.stamps[index * STAMP_LENGTH] === IGNORED) return unseen("ignored");
      const child = childOf(path, name);
      let finding: Finding;
      try {
        const entry = fs.lstatSync(systemPath(`${dir}/${name}`));
        const isIgnored = !sameVerdicts && rules?.ignores(child, entry.isDirectory()) && !this.forced?.has(child);
        if (isIgnored) return unseen("ignored");
        stats[index] = entry;
        const at = knownIndex ? knownIndex.get(name) : index;
        const isSame = memo !== undefined && at !== undefined && matchesStamp(memo.stamps, at, entry);
        finding = this.entry(child, name, entry, isSame, rules);
      } catch (error) {
        if (error instanceof UserError) throw error;
        finding = isMissing(error) ? undefined : unseen("unreadable");
      }
      changed ||= finding !== UNCHANGED;
      return finding;
    });

    if (memo && !changed) {
      this.memo.set(path, memo);
      return memo.listing;
    }
    const stamps = new Float64Array((names.length + 1) * STAMP_LENGTH).fill(UNKNOWN);
    const draft: Draft = { kind: "draft", path, mode: own.mode & 0o7777, names, nodes: [], stamps, rules: rulesKey };
    stamp(stamps, names.length, own, this.startedAt);
    const previous = this.previousListing(memo);
    findings.forEach((finding, index) => {
      this.fill(draft, index, finding, stats[index], previous);
    });
    return draft;
  }

  private entry(path: string, name: string, stats: fs.Stats, isSame: boolean, rules: IgnoreRules | undefined): Finding {
    if (++this.files > MAX_FILES) throw new TooLarge(`${this.workspace.root} holds over ${MAX_FILES} files`);
    if (stats.isFile() && name !== ".git") {
      if (stats.size > this.workspace.maxFileBytes) return unseen("large");
      this.bytes += stats.size;
      return isSame ? UNCHANGED : UNSTORED;
    }
    const absolute = `${this.root}/${path}`;
    if (stats.mode & STICKY && isPlaceholder(shownPath(absolute))) return undefined;
    if (name === ".git" || absolute === this.codexHome || !(stats.isDirectory() || stats.isSymbolicLink())) {
      return isSame ? UNCHANGED : unseen("special");
    }
    if (stats.isSymbolicLink()) {
      return isSame ? UNCHANGED : { kind: "link", target: fs.readlinkSync(systemPath(absolute), "latin1") };
    }
    const inside = this.folder(path, stats, rules);
    if (typeof inside !== "string") return inside;
    return isSame ? UNCHANGED : { kind: "folder", object: inside, mode: stats.mode & 0o7777 };
  }

  private fill(draft: Draft, index: number, finding: Finding, stats: fs.Stats | undefined, previous: Listing): void {
    const name = draft.names[index] ?? "";
    const node = finding === UNCHANGED ? previous.get(name) : finding;
    if (node === UNSTORED) {
      this.unstored.push({ folder: draft, index, path: childOf(draft.path, name) });
      return;
    }
    draft.nodes[index] = node;
    const why = node?.kind === "unseen" ? node.why : undefined;
    if (why === "ignored") draft.stamps[index * STAMP_LENGTH] = IGNORED;
    // What was skipped keeps no stamp, so that it is tried, and reported, by every capture.
    else if (node && stats && (!why || why === "special")) stamp(draft.stamps, index, stats, this.startedAt);
  }

  private previousListing(memo: FolderMemo | undefined): Listing {
    return memo ? this.trees.listing(memo.listing) : new Map();
  }
}
