// Holds small ignored files in memory while a turn runs, so that one which a command overwrites or deletes can be
// stored as it was. Those that the turn leaves alone never become objects. Ignored folders are not entered.
import * as fs from "node:fs";
import { extname } from "node:path";
import { isSettled } from "../../host/file-times.ts";
import { absolutePath, childOf, parentOf, systemPath } from "../names.ts";
import { withFile } from "../store/chunks.ts";
import { MB } from "../workspace.ts";
import { IGNORED, STAMP_LENGTH, type StatCache } from "./stat-cache.ts";
import { statsAt } from "./stats-at.ts";
import { type FileStats, OPEN_PLAIN_FILE } from "./store-files.ts";

export const MAX_IGNORED_FILE_MB = 1;
const MAX_HELD_BYTES = 32 * MB;

export interface IgnoredFile {
  stats: FileStats;
  /** This is absent if the file was too large, or came after the memory for it was used up. */
  content?: Buffer;
  readAt: number;
}

export interface IgnoredChange {
  path: string;
  was: IgnoredFile;
  /** This is absent unless the path still holds an ignored file. */
  now?: IgnoredFile;
  isDeleted: boolean;
}

export class IgnoredFiles {
  /** The paths that have been taken hold of, or let go, since the turn's log last copied them. */
  readonly unsaved = new Set<string>();
  readonly files = new Map<string, IgnoredFile>();
  private heldBytes = 0;

  constructor(private readonly root: string) {}

  /** Returns what has changed since the last call, and takes hold of the files as they are now. */
  refresh(statCache: StatCache, touched: Set<string> | undefined): IgnoredChange[] {
    const changes: IgnoredChange[] = [];
    for (const [path, was] of this.files) {
      if (touched && !touched.has(parentOf(path)) && statCache.has(parentOf(path))) continue;
      const stats = statsAt(this.root, path);
      if (stats?.ctimeMs === was.stats.ctimeMs && stats.ino === was.stats.ino && this.isAsRead(path, was)) continue;
      this.files.delete(path);
      this.unsaved.add(path);
      this.heldBytes -= was.content?.length ?? 0;
      const isSame = stats?.mode === was.stats.mode && stats.size === was.stats.size && this.holdsSame(path, was);
      if (!isSame) changes.push({ path, was, isDeleted: !stats });
    }
    this.hold(ignoredPathsIn(statCache, touched).filter((path) => !this.files.has(path)));
    return changes.map((change) => ({ ...change, now: this.files.get(change.path) }));
  }

  /** Files of a rare kind come first, so that thousands of object files cannot crowd out `.env` or `dev.db`. */
  private hold(paths: string[]): void {
    const byKind = [...Map.groupBy(paths, (path) => extname(path)).values()].sort((a, b) => a.length - b.length);
    for (const path of byKind.flat()) {
      const readAt = Date.now();
      const stats = statsAt(this.root, path);
      if (!stats?.isFile()) continue;
      const fits = stats.size <= MAX_IGNORED_FILE_MB * MB && this.heldBytes + stats.size <= MAX_HELD_BYTES;
      const content = fits ? this.read(path) : undefined;
      this.heldBytes += content?.length ?? 0;
      this.files.set(path, { stats, content, readAt });
      this.unsaved.add(path);
    }
  }

  /** A file that was read just after it was written may have been written again with the same stamp. */
  private isAsRead(path: string, was: IgnoredFile): boolean {
    if (!was.content || isSettled(was.stats, was.readAt)) return true;
    was.readAt = Date.now();
    return this.holdsSame(path, was);
  }

  private holdsSame(path: string, { content }: IgnoredFile): boolean {
    return content !== undefined && this.read(path)?.equals(content) === true;
  }

  private read(path: string): Buffer | undefined {
    try {
      return withFile(systemPath(absolutePath(this.root, path)), OPEN_PLAIN_FILE, (fd) => fs.readFileSync(fd));
    } catch {
      return undefined;
    }
  }
}

function ignoredPathsIn(statCache: StatCache, touched: Set<string> | undefined): string[] {
  const paths: string[] = [];
  for (const folder of touched ?? statCache.keys()) {
    const cached = statCache.get(folder);
    if (!cached?.stamps.includes(IGNORED)) continue;
    cached.names.split("/").forEach((name, index) => {
      if (cached.stamps[index * STAMP_LENGTH] === IGNORED && name !== ".git") paths.push(childOf(folder, name));
    });
  }
  return paths;
}
