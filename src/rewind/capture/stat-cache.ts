// The stat cache lets a capture skip files that have not changed. If it is lost or damaged, every file is read.
import { existsSync, readFileSync, rmSync, type Stats } from "node:fs";
import type { Store } from "../store/store.ts";

/** A stamp holds an entry's size, mtime, ctime and inode. */
export const STAMP_LENGTH = 4;
/** These values replace the size of an entry that is ignored or unknown. */
export const IGNORED = -1;
export const UNKNOWN = -2;

export interface CachedFolder {
  listing: string;
  /** The key of the ignore rules that were in force. */
  rules: string;
  /** The folder's names, joined by slashes. */
  names: string;
  /** A stamp for each name, and then the folder's own. */
  stamps: Float64Array;
}

export type StatCache = Map<string, CachedFolder>;

export const STAT_CACHE_FILE = "memo";
const CLOCK_TICK_MS = 20;
const COARSEST_TICK_MS = 2000;

/** A time in whole seconds suggests a file system whose clock ticks as slowly as every two seconds. */
export const coarseTickOf = (ctimeMs: number): number => (ctimeMs % 1000 === 0 ? COARSEST_TICK_MS : 0);

/** A file that was written within the clock's last tick could be written again and keep the same stamp. */
export function stamp(stamps: Float64Array, index: number, stats: Stats, startedAt: number): void {
  const tick = coarseTickOf(stats.ctimeMs) || CLOCK_TICK_MS;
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

export function loadStatCache(store: Store): StatCache {
  const statCache: StatCache = new Map();
  if (!existsSync(store.path(STAT_CACHE_FILE))) return statCache;
  const file = readFileSync(store.path(STAT_CACHE_FILE));
  if (file.length < HEADER_BYTES || file.readUInt32LE(0) !== Bun.hash.crc32(file.subarray(4))) return statCache;
  const jsonStart = HEADER_BYTES + file.readUInt32LE(4);
  const stamps = new Float64Array(file.buffer.slice(file.byteOffset + HEADER_BYTES, file.byteOffset + jsonStart));
  const folders: StoredFolder[] = JSON.parse(file.toString("latin1", jsonStart));
  let at = 0;
  for (const [path, listing, rules, names, stampCount] of folders) {
    statCache.set(path, { listing, rules, names, stamps: stamps.subarray(at, at + stampCount) });
    at += stampCount;
  }
  return existsSync(store.objects.pathOf(statCache.get("")?.listing ?? "none")) ? statCache : new Map();
}

export function saveStatCache(store: Store, statCache: StatCache): void {
  const folders = [...statCache].map(
    ([path, { listing, rules, names, stamps }]): StoredFolder => [path, listing, rules, names, stamps.length],
  );
  const json = Buffer.from(JSON.stringify(folders), "latin1");
  const parts = [new Uint8Array(HEADER_BYTES), ...statCache.values().map(({ stamps }) => stamps), json];
  const file = Buffer.from(Bun.concatArrayBuffers(parts));
  file.writeUInt32LE(file.length - HEADER_BYTES - json.length, 4);
  file.writeUInt32LE(Bun.hash.crc32(file.subarray(4)), 0);
  // Renaming over a file makes ext4 start writing to the disk, which a cache is not worth.
  deleteStatCache(store);
  if (store.objects.space.fits(file.length)) store.write(store.path(STAT_CACHE_FILE), file);
}

export function deleteStatCache(store: Store): void {
  rmSync(store.path(STAT_CACHE_FILE), { force: true });
}
