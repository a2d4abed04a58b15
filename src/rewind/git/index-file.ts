// Reads Git's index without running Git: versions 2 to 4, with either hash, whole, split or sparse.
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { readTextIfPresent } from "../../host/files.ts";

/** An entry opens with stat data, which holds its mode. Then come its object's id, its flags and its name. */
const MODE_AT = 24;
const ID_AT = 40;
const HAS_MORE_FLAGS = 0x4000;
const NAME_LENGTH = 0xfff;
const ASSUME_UNCHANGED = 0x8000;
const SKIP_WORKTREE = 0x4000;
const INTENT_TO_ADD = 0x2000;

/** What `indexEntries` gives for a path that `git add -N` has announced. */
export const INTENDED = "intended";

interface Entry {
  path: string;
  file: Buffer;
  at: number;
}

/** The folder that a repository's worktrees share. */
export function commonDirOf(gitDir: string): string {
  return resolve(gitDir, readTextIfPresent(join(gitDir, "commondir"))?.trim() ?? "");
}

/** The length in bytes of an object's id, given the text of the repository's config. */
export function idBytesOf(config = ""): number {
  return /^\s*objectformat\s*=\s*"?sha256/im.test(config) ? 32 : 20;
}

/** Returns a file's entries, and the body of the extension that links it to a shared index. */
function parse(file: Buffer, idBytes: number): { entries: Entry[]; link?: Buffer } {
  const version = file.readUInt32BE(4);
  if (file.toString("latin1", 0, 4) !== "DIRC" || version < 2 || version > 4) throw new Error("Unknown index format.");
  const text = file.toString("latin1");
  const entries: Entry[] = [];
  let at = 12;
  let path = "";
  for (let left = file.readUInt32BE(8); left > 0; left--) {
    const flags = file.readUInt16BE(at + ID_AT + idBytes);
    let start = at + ID_AT + idBytes + (flags & HAS_MORE_FLAGS ? 4 : 2);
    let prefix = "";
    if (version === 4) {
      // A variable-length number says how much of the previous name to drop.
      let dropped = -1;
      do dropped = (dropped + 1) * 128 + (file.readUInt8(start) & 127);
      while (file.readUInt8(start++) & 128);
      prefix = path.slice(0, path.length - dropped);
    }
    const length = flags & NAME_LENGTH;
    const end = length < NAME_LENGTH ? start + length - prefix.length : text.indexOf("\0", start);
    if (end < start || file[end] !== 0) throw new Error("The index is damaged.");
    path = prefix + text.slice(start, end);
    entries.push({ path, file, at });
    at = version === 4 ? end + 1 : at + ((end - at + 8) & ~7);
  }
  for (; at + 8 + idBytes <= file.length; at += 8 + file.readUInt32BE(at + 4)) {
    if (text.startsWith("link", at))
      return { entries, link: file.subarray(at + 8, at + 8 + file.readUInt32BE(at + 4)) };
  }
  return { entries };
}

/** Decodes the EWAH bitmap at the start of `bytes`. A word that describes a run is followed by literal words. */
function readBitmap(bytes: Buffer, limit: number): { positions: number[]; rest: Buffer } {
  const positions: number[] = [];
  const end = bytes.length && 8 + 8 * bytes.readUInt32BE(4);
  for (let at = 8, position = 0, literals = 0; at < end; at += 8) {
    const word = bytes.readBigUInt64BE(at);
    const isLiteral = literals-- > 0;
    const length = isLiteral ? 64 : 64 * Number((word >> 1n) & 0xffffffffn);
    if (!isLiteral) literals = Number(word >> 33n);
    for (let bit = 0; bit < length && position < limit; bit++, position++) {
      if ((isLiteral ? word >> BigInt(bit) : word) & 1n) positions.push(position);
    }
  }
  return { positions, rest: bytes.subarray(end + 4) };
}

/** The entries in the order of their paths. `fileAt` gives the index, and then any shared index that it names. */
function entriesOf(fileAt: (name: string) => Buffer, idBytes: number): Entry[] {
  const { entries, link } = parse(fileAt("index"), idBytes);
  if (!link?.subarray(0, idBytes).some(Boolean)) return entries;
  const shared = parse(fileAt(`sharedindex.${link.toString("hex", 0, idBytes)}`), idBytes).entries;
  const deleted = readBitmap(link.subarray(idBytes), shared.length);
  const replaced = readBitmap(deleted.rest, shared.length).positions;
  for (const [index, position] of replaced.entries()) {
    Object.assign(shared[position] ?? {}, entries[index], { path: shared[position]?.path });
  }
  const gone = new Set(deleted.positions);
  return [...shared.filter((_, position) => !gone.has(position)), ...entries.slice(replaced.length)].sort((a, b) =>
    a.path < b.path ? -1 : Number(a.path > b.path),
  );
}

/** The sorted paths in the index, without the folders that a sparse index folds away. An unreadable index has none. */
export function trackedPaths(gitDir: string): string[] {
  try {
    const idBytes = idBytesOf(readTextIfPresent(join(commonDirOf(gitDir), "config")));
    const paths: string[] = [];
    let previous = "";
    for (const { path, file, at } of entriesOf((name) => readFileSync(join(gitDir, name)), idBytes)) {
      const isFolder = file.readUInt32BE(at + MODE_AT) === 0o40000;
      // Only the stages of a conflict can repeat a path.
      const isRepeat = (file.readUInt8(at + ID_AT + idBytes) & 0x30) !== 0 && path === previous;
      if (!isFolder && !isRepeat) paths.push(path);
      previous = path;
    }
    return paths;
  } catch {
    return [];
  }
}

/**
 * Each path with its stages, without stat data. A stage reads "MODE ID NUMBER", followed by the option of
 * `git update-index` for each flag that it has, and commas join the stages. Throws if the index is unreadable.
 */
export function indexEntries(fileAt: (name: string) => Buffer, idBytes: number): [string, string][] {
  const result: [string, string][] = [];
  for (const { path, file, at } of entriesOf(fileAt, idBytes)) {
    const flagsAt = at + ID_AT + idBytes;
    const flags = file.readUInt16BE(flagsAt);
    const moreFlags = flags & HAS_MORE_FLAGS ? file.readUInt16BE(flagsAt + 2) : 0;
    const mode = file.readUInt32BE(at + MODE_AT).toString(8);
    let stage = `${mode} ${file.toString("hex", at + ID_AT, flagsAt)} ${(flags >> 12) & 3}`;
    if (flags & ASSUME_UNCHANGED) stage += " --assume-unchanged";
    if (moreFlags & SKIP_WORKTREE) stage += " --skip-worktree";
    const last = result.at(-1);
    if (last?.[0] === path) last[1] += `,${stage}`;
    else result.push([path, moreFlags & INTENT_TO_ADD ? INTENDED : stage]);
  }
  return result;
}

/** The mode, id and number of each stage in a value of `indexEntries`. */
export function stagesOf(value: string | null): string[] {
  return value?.match(/\d+ [0-9a-f]+ [0-3]/g) ?? [];
}
