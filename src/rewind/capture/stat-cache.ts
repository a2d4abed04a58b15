// The stat cache lets a capture skip files that have not changed. If it is lost or damaged, every file is read.

import { existsSync, readFileSync, rmSync, type Stats } from "node:fs";
import { isSettled } from "../../host/file-times.ts";
import { listFolder } from "../../host/files.ts";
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
  /** Whether the folder holds something that the rules ignore, but that is captured all the same. */
  hasException: boolean;
  /** The folder's names, joined by slashes. */
  names: string;
  /** A stamp for each name, and then the folder's own. */
  stamps: Float64Array;
}

export type StatCache = Map<string, CachedFolder>;

export function entryCountOf(statCache: StatCache): number {
  return statCache.values().reduce((sum, { stamps }) => sum + stamps.length / STAMP_LENGTH, 0);
}

export const STAT_CACHE_FILE = "memo";

/** Each added folder has a cache of its own, beside the workspace's. */
export function statCacheFileOf(addedFolder: string): string {
  return `${STAT_CACHE_FILE}-${Bun.SHA256.hash(addedFolder, "hex").slice(0, 16)}`;
}

export function statCacheFilesIn(store: Store): string[] {
  return listFolder(store.dir).filter((name) => name.startsWith(STAT_CACHE_FILE));
}

export function stamp(stamps: Float64Array, index: number, stats: Stats, startedAt: number): void {
  const size = isSettled(stats, startedAt) ? stats.size : UNKNOWN;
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

type StoredFolder = [
  path: string,
  listing: string,
  rules: string,
  names: string,
  stampCount: number,
  hasException?: boolean,
];

/** The file holds a checksum, the length of the stamps, the stamps, and then the rest as JSON. */
const HEADER_BYTES = 8;

export function loadStatCache(store: Store, name: string = STAT_CACHE_FILE): StatCache {
  const statCache: StatCache = new Map();
  if (!existsSync(store.path(name))) return statCache;
  const file = readFileSync(store.path(name));
  if (file.length < HEADER_BYTES || file.readUInt32LE(0) !== Bun.hash.crc32(file.subarray(4))) return statCache;
  const jsonStart = HEADER_BYTES + file.readUInt32LE(4);
  const stamps = new Float64Array(file.buffer.slice(file.byteOffset + HEADER_BYTES, file.byteOffset + jsonStart));
  const folders: StoredFolder[] = JSON.parse(file.toString("latin1", jsonStart));
  let at = 0;
  for (const [path, listing, rules, names, stampCount, hasException = false] of folders) {
    statCache.set(path, { listing, rules, hasException, names, stamps: stamps.subarray(at, at + stampCount) });
    at += stampCount;
  }
  return store.objects.has(statCache.get("")?.listing ?? "none") ? statCache : new Map();
}

export function saveStatCache(store: Store, name: string, statCache: StatCache): void {
  const folders = [...statCache].map(
    ([path, { listing, rules, hasException, names, stamps }]): StoredFolder => [
      path,
      listing,
      rules,
      names,
      stamps.length,
      hasException,
    ],
  );
  const json = Buffer.from(JSON.stringify(folders), "latin1");
  const parts = [new Uint8Array(HEADER_BYTES), ...statCache.values().map(({ stamps }) => stamps), json];
  const file = Buffer.from(Bun.concatArrayBuffers(parts));
  file.writeUInt32LE(file.length - HEADER_BYTES - json.length, 4);
  file.writeUInt32LE(Bun.hash.crc32(file.subarray(4)), 0);
  // Renaming over a file makes ext4 start writing to the disk, which a cache is not worth.
  rmSync(store.path(name), { force: true });
  if (store.objects.space.fits(file.length)) store.write(store.path(name), file);
}

export function deleteStatCache(store: Store): void {
  for (const name of statCacheFilesIn(store)) rmSync(store.path(name), { force: true });
}
