// Takes a snapshot of the workspace. When it returns, the store holds every object that the snapshot names.
import { childOf, foldersAbove, shownPath, toBytePath } from "../names.ts";
import { isIgnoredNode, type SkipReason } from "../store/nodes.ts";
import { DamagedStore } from "../store/objects.ts";
import type { Job, Store } from "../store/store.ts";
import type { Listing } from "../store/trees.ts";
import { MB, refusalFor, type Workspace } from "../workspace.ts";
import { type IgnoreRules, outerRules } from "./ignore.ts";
import { type FolderDraft, Scan, type StaysIgnored, TooLarge } from "./scan.ts";
import { entryCountOf, loadStatCache, STAT_CACHE_FILE, type StatCache, saveStatCache } from "./stat-cache.ts";
import { StatWorker } from "./stat-worker.ts";
import { storeFiles } from "./store-files.ts";
import { TrackedPaths } from "./tracked.ts";
import { Watch } from "./watch.ts";

/** With fewer entries, a scan costs less than opening and closing a watch. */
const ENTRIES_WORTH_WATCHING = 2000;
/** A capture of fewer files and bytes than this ends so soon that it is never called off. */
const SMALL_CAPTURE = { files: 100, bytes: MB };

export interface Skipped {
  path: string;
  why: SkipReason;
}

export interface Snapshot {
  root: string;
  skipped: Skipped[];
  /** This is set if a rule such as `/*` leaves out most of what is at the top of the folder. */
  ignoresNearlyAll?: true;
  /** If a watch told what had changed, these are the only paths that were looked at. */
  touched?: Set<string>;
}

function writeListings(store: Store, draft: FolderDraft, statCache: StatCache, skipped: Skipped[]): string {
  const listing: Listing = new Map();
  draft.names.forEach((name, index) => {
    const node = draft.nodes[index];
    if (node?.kind === "draft") {
      listing.set(name, { kind: "folder", object: writeListings(store, node, statCache, skipped), mode: node.mode });
    } else if (node) listing.set(name, node);
    if (node?.kind === "unseen" && node.why !== "ignored" && node.why !== "special") {
      skipped.push({ path: shownPath(childOf(draft.path, name)), why: node.why });
    }
  });
  const id = store.trees.write(listing);
  const { rules, hasException, stamps } = draft;
  statCache.set(draft.path, { listing: id, rules, hasException, names: draft.names.join("/"), stamps });
  return id;
}

/** Captures one folder again and again, and keeps in memory what makes the next capture cheap. */
export class Capturer implements Disposable {
  /** What the last capture found. A capture that fails leaves none. */
  statCache: StatCache | undefined;
  private isCacheSaved = true;
  private readonly tracked = new TrackedPaths();
  private readonly forced = new Set<string>();
  private watch: Watch | undefined;
  /** The key of the outer rules at the last full scan under the watch. */
  private watchedRules: string | undefined;

  constructor(
    readonly workspace: Workspace,
    private readonly cacheFile: string = STAT_CACHE_FILE,
    private mayWatch: boolean = true,
  ) {}

  /** What the `earlier` snapshot holds is captured even if it has become ignored, as Git goes on tracking it. */
  async capture(store: Store, job: Job, earlier?: string, staysIgnored?: StaysIgnored): Promise<Snapshot> {
    const refusal = refusalFor(this.workspace);
    if (refusal) throw new TooLarge(refusal);
    const attempt = (known: StatCache) =>
      store.objects.discardingIfFull(() => this.captureWith(store, job, known, staysIgnored));
    const snapshot = await attempt(this.statCache ?? loadStatCache(store, this.cacheFile)).catch((error: unknown) => {
      if (!(error instanceof DamagedStore)) throw error;
      return attempt(new Map());
    });
    // A change to the rules always brings a full scan.
    if (!earlier || earlier === snapshot.root || snapshot.touched) return snapshot;
    const newlyIgnored = [...store.trees.diff(earlier, snapshot.root)]
      .filter(([, { from, to }]) => from && isIgnoredNode(to))
      .flatMap(([path]) => [...foldersAbove(path), path]);
    if (newlyIgnored.length === 0) return snapshot;
    for (const path of newlyIgnored) this.forced.add(path);
    this.watchedRules = undefined;
    return attempt(this.statCache ?? new Map());
  }

  saveCache(store: Store): void {
    if (this.statCache && !this.isCacheSaved) saveStatCache(store, this.cacheFile, this.statCache);
    this.isCacheSaved = true;
  }

  [Symbol.dispose](): void {
    this.watch?.[Symbol.dispose]();
  }

  private async captureWith(store: Store, job: Job, known: StatCache, staysIgnored?: StaysIgnored): Promise<Snapshot> {
    const { workspace, tracked, forced } = this;
    const rules = workspace.respectGitignore ? outerRules(workspace, tracked) : undefined;
    const touched = this.takeTouched(known, rules);
    const { watch } = this;
    this.statCache = undefined;
    this.watchedRules = undefined;
    // The stat worker would look at folders before they are watched.
    await using statWorker = watch ? undefined : StatWorker.startIfUseful(toBytePath(workspace.root), known);
    const scan = new Scan(workspace, store.trees, known, { tracked, forced, staysIgnored, watch, touched, statWorker });
    const top = scan.run(rules);
    statWorker?.stop();
    // After a power cut, the stat cache may name objects that never reached the disk.
    if (typeof top === "string") store.objects.check(top);
    if (scan.bytes > workspace.maxStoreBytes) {
      throw new TooLarge(`${workspace.root} holds ${Math.ceil(scan.bytes / MB)} MB, more than rewind_max_store_mb`);
    }
    const isSmall = scan.unstored.length < SMALL_CAPTURE.files && scan.changedBytes < SMALL_CAPTURE.bytes;
    await storeFiles(store, workspace, scan, isSmall ? {} : job);
    const skipped: Skipped[] = [];
    const root = typeof top === "string" ? top : writeListings(store, top, scan.statCache, skipped);
    this.statCache = scan.statCache;
    this.isCacheSaved &&= typeof top === "string";
    this.watchedRules = watch && (rules?.key ?? "");
    return { root, skipped, touched, ignoresNearlyAll: scan.ignoresNearlyAll() || undefined };
  }

  /** Returns the paths that have changed since the last capture, if a watch can tell. It opens one if that will pay. */
  private takeTouched(known: StatCache, rules: IgnoreRules | undefined): Set<string> | undefined {
    const hasIndexChanged = this.tracked.forgetChanged();
    if (this.mayWatch && entryCountOf(known) >= ENTRIES_WORTH_WATCHING) {
      this.mayWatch = false;
      this.watch = Watch.open(toBytePath(this.workspace.root));
    }
    const changes = this.watch?.takeChanges();
    if (!changes || hasIndexChanged || this.watchedRules !== (rules?.key ?? "")) return undefined;
    const { touched, replacedFolders } = changes;
    if (replacedFolders.size === 0) return touched;
    for (const folder of known.keys()) {
      if ([...foldersAbove(folder), folder].some((each) => replacedFolders.has(each))) known.delete(folder);
    }
    return touched;
  }
}

/** Takes one snapshot, where no other follows soon. */
export async function capture(
  store: Store,
  workspace: Workspace,
  job: Job,
  earlier?: string,
  staysIgnored?: StaysIgnored,
): Promise<Snapshot> {
  using capturer = new Capturer(workspace, STAT_CACHE_FILE, false);
  const snapshot = await capturer.capture(store, job, earlier, staysIgnored);
  capturer.saveCache(store);
  return snapshot;
}
