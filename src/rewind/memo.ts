// What the last capture knew, by which the next one avoids reading files that have not changed. It is only a cache:
// if it is lost or damaged, the next capture reads everything.
import { deserialize, serialize } from "bun:jsc";
import { existsSync, readFileSync, rmSync, type Stats } from "node:fs";
import type { Store } from "./store.ts";

/** Size, mtime, ctime and inode. */
export const STAMP_LENGTH = 4;
/** In place of a size: the entry is ignored, or nothing is known of it. */
export const [IGNORED, UNKNOWN] = [-1, -2];

export interface FolderMemo {
  listing: string;
  /** The key of the ignore rules that were in force. */
  rules: string;
  /** Joined by slashes. */
  names: string;
  /** A stamp for each name, and then the folder's own. */
  stamps: Float64Array;
}

export type Memo = Map<string, FolderMemo>;

const FILE = "memo";
const CLOCK_TICK_MS = 20;
const COARSEST_TICK_MS = 2000;

/** A file that was written within the clock's last tick could be written again and keep the same stamp. */
export function stamp(stamps: Float64Array, index: number, stats: Stats, startedAt: number): void {
  const tick = stats.ctimeMs % 1000 === 0 ? COARSEST_TICK_MS : CLOCK_TICK_MS;
  const size = stats.ctimeMs + tick < startedAt ? stats.size : UNKNOWN;
  stamps.set([size, stats.mtimeMs, stats.ctimeMs, stats.ino], index * STAMP_LENGTH);
}

export function matchesStamp(stamps: Float64Array, index: number, stats: Stats): boolean {
  const at = index * STAMP_LENGTH;
  return (
    stamps[at] === stats.size &&
    stamps[at + 1] === stats.mtimeMs &&
    stamps[at + 2] === stats.ctimeMs &&
    stamps[at + 3] === stats.ino
  );
}

export function loadMemo(store: Store): Memo {
  try {
    const memo: Memo = deserialize(readFileSync(store.path(FILE)));
    const root = memo.get("")?.listing;
    return root && existsSync(store.objects.pathOf(root)) ? memo : new Map();
  } catch {
    return new Map();
  }
}

export function saveMemo(store: Store, memo: Memo): void {
  store.write(store.path(FILE), serialize(memo, { binaryType: "nodebuffer" }));
}

export function forgetMemo(store: Store): void {
  rmSync(store.path(FILE), { force: true });
}
