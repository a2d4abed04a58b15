// What the last capture knew, by which the next one avoids reading files that have not changed. It is only a cache:
// if it is lost or damaged, the next capture reads everything.
import { existsSync, readFileSync, rmSync, type Stats } from "node:fs";
import type { Store } from "../store/store.ts";

/** Size, mtime, ctime and inode. */
export const STAMP_LENGTH = 4;
/** In place of a size: the entry is ignored, or nothing is known of it. */
export const IGNORED = -1;
export const UNKNOWN = -2;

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

export function matchesStamp(
  stamps: Float64Array,
  index: number,
  stats: Pick<Stats, "size" | "mtimeMs" | "ctimeMs" | "ino">,
): boolean {
  const at = index * STAMP_LENGTH;
  return (
    stamps[at] === stats.size &&
    stamps[at + 1] === stats.mtimeMs &&
    stamps[at + 2] === stats.ctimeMs &&
    stamps[at + 3] === stats.ino
  );
}

type StoredFolder = [path: string, listing: string, rules: string, names: string, stampCount: number];

/** The file holds a checksum, the length of the stamps, the stamps, and then the rest as JSON. */
const HEADER_BYTES = 8;

export function loadMemo(store: Store): Memo {
  const memo: Memo = new Map();
  if (!existsSync(store.path(FILE))) return memo;
  const file = readFileSync(store.path(FILE));
  if (file.length < HEADER_BYTES || file.readUInt32LE(0) !== Bun.hash.crc32(file.subarray(4))) return memo;
  const jsonStart = HEADER_BYTES + file.readUInt32LE(4);
  const stamps = new Float64Array(file.buffer.slice(file.byteOffset + HEADER_BYTES, file.byteOffset + jsonStart));
  const folders: StoredFolder[] = JSON.parse(file.toString("latin1", jsonStart));
  let at = 0;
  for (const [path, listing, rules, names, stampCount] of folders) {
    memo.set(path, { listing, rules, names, stamps: stamps.subarray(at, at + stampCount) });
    at += stampCount;
  }
  return existsSync(store.objects.pathOf(memo.get("")?.listing ?? "none")) ? memo : new Map();
}

export function saveMemo(store: Store, memo: Memo): void {
  const folders = [...memo].map(
    ([path, { listing, rules, names, stamps }]): StoredFolder => [path, listing, rules, names, stamps.length],
  );
  const json = Buffer.from(JSON.stringify(folders), "latin1");
  const parts = [new Uint8Array(HEADER_BYTES), ...memo.values().map(({ stamps }) => stamps), json];
  const file = Buffer.from(Bun.concatArrayBuffers(parts));
  file.writeUInt32LE(file.length - HEADER_BYTES - json.length, 4);
  file.writeUInt32LE(Bun.hash.crc32(file.subarray(4)), 0);
  // Renaming over a file makes ext4 start writing to the disk, which a cache is not worth.
  forgetMemo(store);
  if (store.objects.space.fits(file.length)) store.write(store.path(FILE), file);
}

export function forgetMemo(store: Store): void {
  rmSync(store.path(FILE), { force: true });
}
