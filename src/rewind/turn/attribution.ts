import { CLOCK_TICK_MS } from "../../host/file-times.ts";
import { pathKey } from "../../host/paths.ts";
import { fileSystemOf } from "../capture/file-systems.ts";
import type { IgnoredChange } from "../capture/ignored-files.ts";
import { statsAt } from "../capture/stats-at.ts";
import { fileNode } from "../capture/store-files.ts";
import { parentOf, pathIn, shownPath } from "../names.ts";
import { type Change, type FileNode, IGNORED_NODE } from "../store/nodes.ts";
import type { Objects } from "../store/objects.ts";
import type { Segment } from "../store/segments.ts";
import type { Span } from "./log.ts";
import type { BusyPeriod } from "./process-activity.ts";

/** A change without an author came from outside the conversation. */
export type Author = "patch" | "call" | "background" | "unmeasured background" | "missed";

/** Work that no capture followed, because the capture failed or codEx was killed. */
export interface MissedWork {
  span: Span;
  until: number;
}

export interface Evidence {
  span: Span;
  busy: BusyPeriod[];
  /** The moment up to which `busy` is known. */
  sampledAt: number;
  missed: MissedWork | undefined;
  /** Whether one of the turn's commands has changed this path before. */
  wasWrittenByCommand(path: string): boolean;
}

const MAX_LABEL_LENGTH = 60;
/** A patch that is killed leaves the files that it was about to rename into place. */
const STAGED_FILE = /(^|\/)\.codex-[0-9a-f-]+\.tmp$/;

function describeRunning(labels: string[]): string {
  const [first = "", ...others] = new Set(labels);
  const characters = [
    ...first
      .trim()
      .slice(0, 4 * MAX_LABEL_LENGTH)
      .replace(/\s+/g, " "),
  ];
  const label = characters.slice(0, MAX_LABEL_LENGTH).join("") + (characters.length > MAX_LABEL_LENGTH ? "…" : "");
  return `changed while \`${label}\`${others.length > 0 ? ` and ${others.length} more` : ""} ran`;
}

function causeOf(author: Author, { calls, commands }: Span): string {
  if (author === "call" || (author === "missed" && calls.length > 0)) return describeRunning(calls);
  if (author === "missed" || author === "patch") return "patched";
  return `${describeRunning(commands)} in the background`;
}

const secondOf = (time: number): number => Math.floor(time / 1000);

export class Attribution {
  /** A long build has thousands of periods, and as many files to look up in them. */
  private readonly busyBySecond = new Map<number, BusyPeriod[]>();
  private readonly patched: Set<string>;
  private readonly patchedWhenMissed: Set<string>;

  constructor(
    private readonly root: string,
    private readonly objects: Objects,
    private readonly evidence: Evidence,
  ) {
    const keysOf = (span?: Span) => new Set(span?.patch.map((path) => keyOf(pathIn(root, path))));
    this.patched = keysOf(evidence.span);
    this.patchedWhenMissed = keysOf(evidence.missed?.span);
    for (const period of evidence.busy) {
      for (let second = secondOf(period.start - CLOCK_TICK_MS); second <= secondOf(period.end + 1); second++) {
        this.busyBySecond.getOrInsert(second, []).push(period);
      }
    }
  }

  /** Whether anything of the turn's ran at all. */
  get hasCandidates(): boolean {
    const { span, busy, missed } = this.evidence;
    return !!missed || span.patch.length + span.calls.length + span.unmeasured.length + busy.length > 0;
  }

  authorOf(path: string, change: Change): Author | undefined {
    const { span, busy, missed } = this.evidence;
    if (this.patched.has(keyOf(path))) return "patch";
    const isOfMissedPatch =
      this.patchedWhenMissed.has(keyOf(path)) || (this.patchedWhenMissed.size > 0 && STAGED_FILE.test(path));
    const mayBeMissed = missed && (missed.span.calls.length > 0 || isOfMissedPatch);
    // A deletion leaves no time of its own.
    if (mayBeMissed && (statsAt(this.root, path)?.ctimeMs ?? 0) <= missed.until) return "missed";
    if (span.calls.length > 0) return this.wasSavedWhileQuiet(path, change) ? undefined : "call";
    if (span.unmeasured.length > 0) return "unmeasured background";
    return busy.length > 0 && this.isBackgroundWork(path, change) ? "background" : undefined;
  }

  /** An ignored file is judged without being stored, since it must not be if the person saved it. */
  authorOfIgnored({ path, now, isDeleted }: IgnoredChange): Author | undefined {
    const to = now?.content && fileNode(Bun.SHA256.hash(now.content, "hex"), now.content.length, now.stats);
    if (!this.evidence.missed && this.wasSavedWhileQuiet(path, { to })) return undefined;
    return this.authorOf(path, { from: IGNORED_NODE, to: isDeleted ? undefined : IGNORED_NODE });
  }

  /** Git's state has no time that could be compared. A command in the background claims it only in its last span. */
  authorOfGit(): Author | undefined {
    const { span, busy, missed } = this.evidence;
    if (span.callsMayUseGit) return "call";
    if (missed?.span.callsMayUseGit) return "missed";
    return span.mayUseGit && busy.some(({ bytes }) => bytes === Number.POSITIVE_INFINITY) ? "background" : undefined;
  }

  /** Returns a segment of `author` that starts at the snapshot `before`, and has no changes yet. */
  emptySegment(author: Author, before: string): Segment {
    const span = (author === "missed" && this.evidence.missed?.span) || this.evidence.span;
    const followsPaths = author === "patch" || (author === "missed" && span.patch.length > 0);
    return { step: span.step, cause: causeOf(author, span), before, followsPaths, changes: [], unseen: [] };
  }

  /**
   * Whether new content was written at a moment when none of the turn's processes wrote. Content that the store already
   * had proves nothing, since a rename or a clone brings it without a write.
   */
  private wasSavedWhileQuiet(path: string, { to }: Change): boolean {
    if (!this.evidence.span.isTraced || to?.kind !== "file" || !this.isFreshlyWritten(to)) return false;
    if (this.objects.has(to.object) && !this.objects.isNew(to.object)) return false;
    const times = [to.mtime, statsAt(this.root, path)?.ctimeMs ?? to.mtime];
    return !times.flatMap((time) => this.busyAt(time)).some(({ bytes, wroteToDisk }) => bytes > 0 || wroteToDisk);
  }

  /** A server answers a person's save at once, so merely being busy at that moment is not enough. */
  private isBackgroundWork(path: string, { from, to }: Change): boolean {
    const busy = this.busyAt(this.timeOfChange(path));
    const isNewContent =
      to?.kind === "file" && this.isFreshlyWritten(to) && (from?.kind !== "file" || from.object !== to.object);
    // A deletion is dated by its folder, which a later write there dates anew.
    const mayBeOwn = to !== undefined || this.evidence.wasWrittenByCommand(path);
    if (!isNewContent) return busy.some(({ wroteToDisk, ranPrograms }) => ranPrograms || (wroteToDisk && mayBeOwn));
    const bytes = busy.reduce((sum, period) => sum + period.bytes, 0);
    // A log grows by less than its size, and mostly within a page that already waits for the disk.
    const isLog = from?.kind === "file" && from.inode === to.inode && this.evidence.wasWrittenByCommand(path);
    if (isLog && to.size > from.size && bytes >= to.size - from.size) return true;
    return (
      bytes >= to.size && (busy.some(({ wroteToDisk }) => wroteToDisk) || !fileSystemOf(this.root)?.countsDiskWrites)
    );
  }

  private isFreshlyWritten({ size, mtime }: FileNode): boolean {
    return size > 0 && mtime + CLOCK_TICK_MS >= this.evidence.span.startedAt;
  }

  /** The clock that stamps files runs behind, and a write is counted only once it has ended. */
  private busyAt(stamped: number): BusyPeriod[] {
    // A file that is still being written has been stamped again since the last sample.
    const time = Math.min(stamped, this.evidence.sampledAt);
    return (this.busyBySecond.get(secondOf(time)) ?? []).filter(
      ({ start, end }) => start <= time + CLOCK_TICK_MS && time <= end + 1,
    );
  }

  /** What has been deleted, or has moved with its folder, is dated by the nearest folder above it that has changed. */
  private timeOfChange(path: string): number {
    const time = statsAt(this.root, path)?.ctimeMs ?? 0;
    return time + CLOCK_TICK_MS >= this.evidence.span.startedAt || !path ? time : this.timeOfChange(parentOf(path));
  }
}

/** On Windows, a patch may spell a name in another case than the folder does. */
function keyOf(path: string): string {
  return pathKey(shownPath(path));
}
