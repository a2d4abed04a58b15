// The log of an open turn. It holds the segments so far and what is running now, so that a turn which a crash has cut
// off can still be closed. Its ctime is the last moment at which the turn is known to have been alive.
import * as fs from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { listFolder, makePrivateFolder, PRIVATE_FILE } from "../../host/files.ts";
import { appendJsonLines, readJsonLines } from "../../host/json-lines.ts";
import { texts } from "../../protocol/fields.ts";
import type { IgnoredFiles } from "../capture/ignored-files.ts";
import { GitState } from "../git/state.ts";
import type { DiskSpace } from "../store/disk-space.ts";
import { Journal, type JournalEntry } from "../store/journal.ts";
import { OPEN_FOLDER } from "../store/locks.ts";
import { Change, Node, ObjectId, StoredPath } from "../store/nodes.ts";
import { Segment } from "../store/segments.ts";
import type { Store } from "../store/store.ts";

export const HEARTBEAT_MS = 250;

/** The time between two captures, and what ran in it. */
export type Span = v.InferOutput<typeof Span>;
const Span = v.object({
  step: v.number(),
  startedAt: v.number(),
  /** The absolute paths that a patch writes. */
  patch: texts,
  /** The labels of the calls that the model waited on. */
  calls: texts,
  /** The labels of the commands that ran, in the background too. */
  commands: texts,
  /** The owners of the commands whose writes this system cannot count. */
  unmeasured: texts,
  /** Whether the calls could write only through processes whose writes were counted. */
  isTraced: v.boolean(),
  mayUseGit: v.boolean(),
  callsMayUseGit: v.boolean(),
});

/** What a capture found, which the next is compared with. */
export type Baseline = v.InferOutput<typeof Baseline>;
const Baseline = v.object({
  /** The snapshot of each covered folder, by its absolute path. The workspace's is under the empty path. */
  snapshots: v.record(v.string(), ObjectId),
  /** The patched paths that no snapshot covers. */
  followed: v.array(v.tuple([StoredPath, v.nullable(Node)])),
  git: v.optional(GitState),
});

export type LogRecord = v.InferOutput<typeof LogRecord>;
const LogRecord = v.variant("type", [
  v.object({ type: v.literal("start"), span: Span, baseline: Baseline }),
  /** A segment with `ifAnyEnds` counts only if one of those commands ends within the turn, as a server does not. */
  v.object({ type: v.literal("segment"), segment: Segment, ifAnyEnds: v.optional(texts) }),
]);

const number = v.number();
const FileStats = v.object({
  size: number,
  mode: number,
  ino: number,
  mtimeMs: number,
  ctimeMs: number,
  birthtimeMs: number,
});
/** The last line for a path counts. One without `stats` says that the file has gone. The content is in base 64. */
const HeldFile = v.object({
  folder: v.string(),
  path: StoredPath,
  stats: v.optional(FileStats),
  content: v.optional(v.string()),
});

const PatchedBeside = v.tuple([StoredPath, Change]);

export class TurnLog {
  readonly path: string;
  private readonly heldPath: string;

  constructor(store: Store, { thread, sequence }: JournalEntry) {
    this.path = join(new Journal(store, thread).folderOf(sequence), "log");
    this.heldPath = join(this.path, "../ignored");
  }

  append(records: LogRecord[]): void {
    appendJsonLines(this.path, records);
  }

  read(): LogRecord[] {
    return readJsonLines(this.path, LogRecord);
  }

  /** Copies a folder's held ignored files to the disk until the turn closes, so that a crash does not lose them. */
  saveHeld(folder: string, { files, unsaved }: IgnoredFiles, space: DiskSpace): void {
    if (unsaved.size === 0) return;
    const lines = [...unsaved].map((path) => {
      const { stats, content } = files.get(path) ?? {};
      return { folder, path, stats: stats && v.parse(FileStats, stats), content: content?.toString("base64") };
    });
    if (!space.fits(lines.reduce((sum, { content = "" }) => sum + content.length, 0))) return;
    appendJsonLines(this.heldPath, lines);
    unsaved.clear();
  }

  loadHeld(folder: string, { files }: IgnoredFiles): void {
    for (const { path, stats, content } of readJsonLines(this.heldPath, HeldFile).filter(
      (line) => line.folder === folder,
    )) {
      if (!stats) files.delete(path);
      else
        files.set(path, {
          stats,
          content: content === undefined ? undefined : Buffer.from(content, "base64"),
          readAt: 0,
        });
    }
  }

  /** Keeps the log's ctime fresh until the result is disposed of. */
  heartbeat(): Disposable {
    const timer = setInterval(() => fs.chmod(this.path, PRIVATE_FILE, () => {}), HEARTBEAT_MS).unref();
    return { [Symbol.dispose]: () => clearInterval(timer) };
  }

  remove(): void {
    for (const path of [this.heldPath, this.path]) fs.rmSync(path, { force: true });
  }
}

/** Tells the other turns that are running in the folder of a patch, so that their commands do not claim it. */
export function announcePatch(store: Store, thread: string, changes: [string, Change][]): void {
  for (const other of listFolder(store.path(OPEN_FOLDER)).filter((each) => each !== thread)) {
    makePrivateFolder(store.path("threads", other));
    appendJsonLines(store.path("threads", other, "beside"), changes);
  }
}

/** Returns what other turns have patched since the last call. */
export function takePatchesBeside(store: Store, thread: string): [string, Change][] {
  const file = store.path("threads", thread, "beside");
  if (!fs.existsSync(file)) return [];
  const changes = readJsonLines(file, PatchedBeside);
  fs.rmSync(file);
  return changes;
}
