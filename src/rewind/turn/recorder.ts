// Records an open turn, on the snapshot thread. At each mark it captures the covered folders, and logs the turn's own
// part of what has changed since the mark before.
import { CurrentState, StoredFiles } from "../capture/current-state.ts";
import type { IgnoredChange } from "../capture/ignored-files.ts";
import { fileNode } from "../capture/store-files.ts";
import { GitReader, gitChangeBetween } from "../git/state.ts";
import { isWithin, pathIn } from "../names.ts";
import type { JournalEntry } from "../store/journal.ts";
import { type Change, IGNORED_NODE, isSameNode } from "../store/nodes.ts";
import type { Segment } from "../store/segments.ts";
import type { Job, Store } from "../store/store.ts";
import { RecentListings, type Trees } from "../store/trees.ts";
import type { Workspace } from "../workspace.ts";
import { Attribution, type Author, type MissedWork } from "./attribution.ts";
import { type CoveredFolder, changesBetween } from "./covered-folder.ts";
import { announcePatch, type Baseline, type LogRecord, type Span, TurnLog, takePatchesBeside } from "./log.ts";
import { type BusyPeriod, busySince, type Sample } from "./process-activity.ts";
import { TurnChanges } from "./turn-changes.ts";

/** The boundary between two spans. */
export interface Mark {
  past: Span;
  next: Span;
  /** When the turn's processes were busy in the span that has ended. */
  busy: BusyPeriod[];
  /** The commands that go on running, and may write while the capture is being taken. */
  samples: Sample[];
  /** The item under which that span's changes are shown. */
  owner?: string;
}

export const IDLE: Span = {
  step: Number.MAX_SAFE_INTEGER,
  startedAt: 0,
  patch: [],
  calls: [],
  commands: [],
  unmeasured: [],
  isTraced: false,
  mayUseGit: false,
  callsMayUseGit: false,
};

export const hasWork = ({ patch, calls }: Span): boolean => patch.length + calls.length > 0;

export class Recorder implements Disposable {
  readonly changes = new TurnChanges();
  readonly log: TurnLog;
  /** Whether a patch that changed nothing has left a copy of an ignored file in the store. */
  hasStrayCopy = false;
  /** The disk space that its captures have taken, and that the store's count still lacks. */
  uncountedBytes = 0;
  private readonly git: GitReader;
  private readonly recentListings = new RecentListings();
  private readonly storedFiles = new StoredFiles();
  private readonly writtenByCommands = new Set<string>();
  private heartbeat: Disposable | undefined;

  constructor(
    store: Store,
    private readonly workspace: Workspace,
    readonly entry: JournalEntry,
    readonly folders: CoveredFolder[],
    public baseline: Baseline,
    public missed?: MissedWork,
  ) {
    this.log = new TurnLog(store, entry);
    this.git = new GitReader(workspace.root);
  }

  /** Returns the segments that it has logged. */
  async mark(store: Store, job: Job, mark: Mark): Promise<Segment[]> {
    const { past, next, owner } = mark;
    store.trees.recent = this.recentListings;
    this.heartbeat?.[Symbol.dispose]();
    this.heartbeat = hasWork(next) ? this.log.heartbeat() : undefined;
    try {
      const { records, baseline } = this.compare(store, mark, await this.capture(store, job));
      for (const { prefix, ignored } of next.calls.length > 0 ? this.folders : [])
        this.log.saveHeld(prefix, ignored, store.objects.space);
      this.log.append([...records, { type: "start", span: next, baseline }]);
      this.baseline = baseline;
      this.missed = undefined;
      const segments = records.flatMap(({ segment, ifAnyEnds }) => (ifAnyEnds ? [] : segment));
      for (const segment of segments) this.note(store, segment, owner);
      return segments;
    } catch (error) {
      this.noteMissed([past, next].filter(hasWork));
      throw error;
    } finally {
      store.trees.recent = undefined;
    }
  }

  [Symbol.dispose](): void {
    this.heartbeat?.[Symbol.dispose]();
    for (const { capturer } of this.folders) capturer[Symbol.dispose]();
  }

  private note(store: Store, segment: Segment, owner: string | undefined): void {
    this.changes.add(segment, segment.followsPaths ? undefined : owner);
    if (segment.followsPaths) announcePatch(store, this.entry.thread, segment.changes);
    else for (const [path] of segment.changes) this.writtenByCommands.add(path);
  }

  /** The next capture that succeeds, in this process or another, claims what these spans have changed. */
  private noteMissed(spans: Span[]): void {
    const all = this.missed ? [this.missed.span, ...spans] : spans;
    const [first] = all;
    if (!first) return;
    const span = {
      ...first,
      patch: [...new Set(all.flatMap(({ patch }) => patch))],
      calls: [...new Set(all.flatMap(({ calls }) => calls))],
    };
    this.missed = { span, until: spans.length > 0 ? Date.now() : (this.missed?.until ?? 0) };
    if (spans.length > 0) this.log.append([{ type: "start", span, baseline: this.baseline }]);
  }

  private async capture(store: Store, job: Job): Promise<Baseline["snapshots"]> {
    const snapshots: Baseline["snapshots"] = {};
    for (const folder of this.folders) {
      snapshots[folder.prefix] = (await folder.capture(store, job, this.baseline.snapshots[folder.prefix])).root;
    }
    return snapshots;
  }

  /** Returns the records of the turn's part in what has changed since the baseline, and the next baseline. */
  private compare(store: Store, mark: Mark, snapshots: Baseline["snapshots"]) {
    const { trees, objects } = store;
    const { workspace, baseline: old, missed } = this;
    const { past, next } = mark;
    const nextPatched = next.patch.map((path) => pathIn(workspace.root, path));
    const toRead = [...old.followed.map(([path]) => path), ...nextPatched];
    const present = new CurrentState(trees, workspace, snapshots[""] ?? "", toRead, this.storedFiles);
    const attribution = this.attributionAt(store, mark);
    const changes = changesBetween(trees, old.snapshots, attribution.hasCandidates ? snapshots : {}, this.entry.time);
    const followed = this.follow(changes, present, past);
    for (const path of followed) if (isInAddedSnapshot(trees, snapshots, path)) followed.delete(path);
    this.leaveOutPatchesBeside(store, changes);

    const segments = new Map<Author, Segment>();
    const segmentOf = (author: Author) =>
      segments.getOrInsertComputed(author, () => attribution.emptySegment(author, old.snapshots[""] ?? ""));
    for (const change of this.folders.flatMap((folder) => folder.takeIgnoredChanges())) {
      if (followed.has(change.path)) continue;
      const author = attribution.authorOfIgnored(change);
      if (author) segmentOf(author).unseen.push([change.path, keepOldContent(store, change)]);
      if (changes.get(change.path)?.from?.kind === "unseen") changes.delete(change.path);
    }
    for (const [path, change] of changes) {
      const isUnseen = change.from?.kind === "unseen";
      // What a snapshot merely sees for the first time has not changed.
      if (isUnseen ? change.to && !followed.has(path) : isSameNode(change.from, change.to)) continue;
      const author = attribution.authorOf(path, change);
      if (author) segmentOf(author)[isUnseen ? "unseen" : "changes"].push([path, change]);
    }
    const git = past.mayUseGit || next.mayUseGit || missed?.span.callsMayUseGit ? this.git.read(objects) : undefined;
    const gitAuthor = attribution.authorOfGit();
    const gitChange = gitAuthor && gitChangeBetween(objects, old.git, git);
    if (gitAuthor && gitChange) segmentOf(gitAuthor).git = gitChange;

    const records = [...segments]
      .sort(([, a], [, b]) => a.step - b.step)
      .map(([author, segment]) => {
        const ifAnyEnds = author === "unmeasured background" ? past.unmeasured : undefined;
        return { type: "segment", segment, ifAnyEnds } satisfies LogRecord;
      });
    const toFollow = [...new Set([...followed, ...nextPatched])];
    const baseline: Baseline = { snapshots, followed: toFollow.map((path) => [path, present.at(path) ?? null]), git };
    return { records, baseline };
  }

  private attributionAt({ objects }: Store, { past, busy, samples }: Mark): Attribution {
    const sampledAt = Date.now();
    return new Attribution(this.workspace.root, objects, {
      span: past,
      busy: [...busy, ...busySince(samples)],
      sampledAt,
      missed: this.missed,
      wasWrittenByCommand: (path) => this.writtenByCommands.has(path),
    });
  }

  /** Makes each change start from what another conversation's patch has left at its path. */
  private leaveOutPatchesBeside(store: Store, changes: Map<string, Change>): void {
    for (const [path, patch] of takePatchesBeside(store, this.entry.thread)) {
      const change = changes.get(path);
      if (change && isSameNode(change.from, patch.from)) changes.set(path, { ...change, from: patch.to });
    }
  }

  /** Adds the changes to patched paths that snapshots pass over, and returns the paths to go on following. */
  private follow(changes: Map<string, Change>, present: CurrentState, past: Span): Set<string> {
    const patched = new Set((this.missed?.span ?? past).patch.map((path) => pathIn(this.workspace.root, path)));
    const followed = new Set<string>();
    for (const [path, from] of this.baseline.followed) {
      const change = { from: from ?? undefined, to: present.at(path) };
      const wasUnseen = !patched.has(path) || changes.get(path)?.from?.kind === "unseen";
      if (!wasUnseen && !present.isBeyondSnapshot(path) && change.to?.kind !== "unseen") continue;
      const isSame = isSameNode(change.from, change.to);
      // What cannot be read even now, such as a file of Git's, is only named as patched.
      const isChanged = change.from?.kind === "unseen" ? patched.has(path) : !isSame;
      if (isChanged) changes.set(path, change);
      else changes.delete(path);
      if (isChanged || !patched.has(path)) followed.add(path);
      else this.hasStrayCopy = true;
    }
    return followed;
  }
}

function keepOldContent({ objects }: Store, { was: { content, stats }, isDeleted }: IgnoredChange): Change {
  const from = content ? fileNode(objects.put(content), content.length, stats) : IGNORED_NODE;
  return { from, to: isDeleted ? undefined : IGNORED_NODE };
}

function isInAddedSnapshot(trees: Trees, snapshots: Baseline["snapshots"], path: string): boolean {
  return Object.entries(snapshots).some(([folder, root]) => {
    const node = folder && isWithin(path, folder) && trees.at(root, path.slice(folder.length + 1));
    return !!node && node.kind !== "unseen";
  });
}
