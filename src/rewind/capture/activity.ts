// Logs on disk when a turn's tools ran and what its patches wrote. People save files while a turn runs, and the log
// tells their changes from the turn's, even after a crash.
import * as fs from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { makePrivateFolder, PRIVATE_FILE, readTextIfPresent } from "../../host/files.ts";
import { DiskSpace } from "../store/disk-space.ts";
import { diskSize } from "../store/objects.ts";
import { fileClock } from "../store/store.ts";
import { coarseTickOf } from "./stat-cache.ts";

const HEARTBEAT_MS = 250;

/** A copy of a file, kept beside the log until the turn closes. */
const FileCopy = v.object({
  name: v.pipe(v.string(), v.digits()),
  mode: v.number(),
  mtime: v.number(),
  inode: v.optional(v.number(), 0),
  born: v.optional(v.number()),
});
export type FileCopy = v.InferOutput<typeof FileCopy>;

/** What stood at a path before the turn first patched it: a file, a link, or nothing. */
const Original = v.nullable(v.union([FileCopy, v.object({ target: v.string() })]));
export type Original = v.InferOutput<typeof Original>;

const ActivityRecord = v.variant("type", [
  v.object({ type: v.literal("start"), at: v.number(), by: v.picklist(["command", "patch"]) }),
  v.object({ type: v.literal("end"), at: v.number() }),
  v.object({ type: v.literal("span"), start: v.number(), end: v.number() }),
  /** This record precedes a patch, since the snapshot may not hold what the patch destroys. */
  v.object({ type: v.literal("original"), path: v.string(), original: Original }),
  /** `found` is what a person had just saved there. `left` is null where the patch left no file. */
  v.object({ type: v.literal("patch"), path: v.string(), found: v.optional(FileCopy), left: v.nullable(FileCopy) }),
]);
type ActivityRecord = v.InferOutput<typeof ActivityRecord>;
export type Patch = Extract<ActivityRecord, { type: "patch" }>;

interface Period {
  start: number;
  end: number;
}

export class Activity {
  readonly patches: Patch[] = [];
  /** The originals of the applied patches, by absolute path. */
  readonly originals = new Map<string, Original>();
  /** The originals of the patch that is under way. They are dropped if it fails. */
  private readonly pending = new Map<string, Original>();
  /** The periods in which tool calls were running. */
  readonly windows: Period[] = [];
  /** The lifetimes of the commands that ended within the turn. */
  private readonly spans: Period[] = [];
  /** Whether something other than the recorded patches may have written files. */
  ranCommands = false;
  running = 0;

  constructor(private readonly turnStart: number) {}

  apply(line: ActivityRecord): void {
    if (line.type === "original") this.pending.set(line.path, line.original);
    else if (line.type === "patch") {
      this.patches.push(line);
      this.confirmPending();
    } else if (line.type === "span") this.spans.push(line);
    else if (line.type === "start") {
      this.ranCommands ||= line.by === "command";
      if (this.running++ === 0) this.windows.push({ start: line.at, end: Number.POSITIVE_INFINITY });
    } else {
      this.pending.clear();
      if (--this.running === 0) this.endAt(line.at);
    }
  }

  confirmPending(): void {
    for (const [path, original] of this.pending) this.originals.set(path, original);
    this.pending.clear();
  }

  endAt(time: number): void {
    const last = this.windows.at(-1);
    if (last) last.end = Math.min(last.end, time);
  }

  /** True if a write at this time came during the turn, but while none of its tools ran. */
  isOutside(ctime: number): boolean {
    const slack = coarseTickOf(ctime);
    const covers = ({ start, end }: Period) => ctime + slack >= start && ctime <= end;
    return ctime + slack >= this.turnStart && !this.windows.some(covers) && !this.spans.some(covers);
  }
}

export function activityFolder(entryFolder: string): string {
  return join(entryFolder, "activity");
}

function linesIn(file: string): ActivityRecord[] {
  return (readTextIfPresent(file)?.split("\n") ?? []).flatMap((line) => {
    const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), ActivityRecord), line);
    return parsed.success ? parsed.output : [];
  });
}

export function readActivity(folder: string, turnStart: number): Activity {
  const activity = new Activity(turnStart);
  for (const line of linesIn(join(folder, "log"))) activity.apply(line);
  if (activity.running > 0) {
    // Tools that never reported their end died with codEx, soon after its last heartbeat.
    activity.endAt(fs.statSync(join(folder, "log")).ctimeMs + 2 * HEARTBEAT_MS);
    // A patch that was cut short has not said what it wrote, so it is judged as a command is.
    activity.ranCommands = true;
    activity.confirmPending();
  }
  return activity;
}

/** Returns the patches of concurrent turns, and copies this turn's log to those that are still open. */
export function exchangePatches(folder: string, stillOpen: string[]): Patch[] {
  for (const other of stillOpen) {
    makePrivateFolder(other);
    fs.appendFileSync(join(other, "beside"), readTextIfPresent(join(folder, "log")) ?? "", { mode: PRIVATE_FILE });
  }
  const logs = [join(folder, "beside"), ...stillOpen.map((other) => join(other, "log"))];
  return logs.flatMap(linesIn).filter((line) => line.type === "patch");
}

export class ActivityLog {
  private readonly activity: Activity;
  private readonly heartbeat: Timer;
  private fd: number | undefined;
  private copies = 0;

  /** A failure to log must not fail the tool. It goes to `onFailure`, and the change then counts as the person's. */
  constructor(
    private readonly folder: string,
    turnStart: number,
    private readonly onFailure: (error: unknown) => void,
  ) {
    this.activity = new Activity(turnStart);
    makePrivateFolder(folder);
    this.fd = fs.openSync(join(folder, "log"), "a", PRIVATE_FILE);
    this.heartbeat = setInterval(() => this.activity.running > 0 && this.attempt(fileClock), HEARTBEAT_MS).unref();
  }

  /** Whatever changes until the result is disposed of is the turn's doing. */
  running(by: "command" | "patch" = "command"): Disposable {
    this.log((fd) => ({ type: "start", at: fileClock(fd), by }));
    return { [Symbol.dispose]: () => this.log((fd) => ({ type: "end", at: fileClock(fd) })) };
  }

  /**
   * Tracks a command that may outlast its tool call. If the result is disposed of within the turn, all changes
   * meanwhile count as the turn's. A server that outlives the turn claims nothing.
   */
  span(): Disposable {
    const start = this.attempt(fileClock) ?? 0;
    return { [Symbol.dispose]: () => this.log((fd) => ({ type: "span", start, end: fileClock(fd) })) };
  }

  patch<T>(paths: string[], apply: () => T): T {
    const found = paths.map((path) => this.attempt(() => this.copy(path, (ctime) => this.activity.isOutside(ctime))));
    using _ = this.running("patch");
    paths.forEach((path, index) => {
      if (this.activity.originals.has(path)) return;
      this.log(() => ({ type: "original", path, original: found[index] ?? this.original(path) }));
    });
    const result = apply();
    paths.forEach((path, index) => {
      this.log(() => ({ type: "patch", path, found: found[index], left: this.copy(path, () => true) ?? null }));
    });
    return result;
  }

  close(): void {
    while (this.fd !== undefined && this.activity.running > 0) this.log((fd) => ({ type: "end", at: fileClock(fd) }));
    clearInterval(this.heartbeat);
    if (this.fd !== undefined) fs.closeSync(this.fd);
    this.fd = undefined;
  }

  private original(path: string): Original {
    const isLink = fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
    return isLink ? { target: fs.readlinkSync(path, "latin1") } : (this.copy(path, () => true) ?? null);
  }

  private copy(path: string, wanted: (ctime: number) => boolean): FileCopy | undefined {
    const stats = fs.lstatSync(path, { throwIfNoEntry: false });
    if (!stats?.isFile() || !wanted(stats.ctimeMs)) return undefined;
    const name = String(++this.copies);
    new DiskSpace(this.folder).require(diskSize(stats.size));
    fs.copyFileSync(path, join(this.folder, name), fs.constants.COPYFILE_FICLONE);
    return { name, mode: stats.mode & 0o7777, mtime: stats.mtimeMs, inode: stats.ino, born: stats.birthtimeMs };
  }

  private log(line: (fd: number) => ActivityRecord): void {
    this.attempt((fd) => {
      const entry = line(fd);
      this.activity.apply(entry);
      fs.writeFileSync(fd, `${JSON.stringify(entry)}\n`);
    });
  }

  private attempt<T>(action: (fd: number) => T): T | undefined {
    const { fd } = this;
    try {
      return fd === undefined ? undefined : action(fd);
    } catch (error) {
      if (fd !== undefined) fs.closeSync(fd);
      this.fd = undefined;
      this.onFailure(error);
      return undefined;
    }
  }
}
