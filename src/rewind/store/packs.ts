// A store's packs, and how they are pruned and merged. A pack is removed only once the pack that takes over its objects
// is on the disk, so a kill can leave two copies of an object but never none.
import * as fs from "node:fs";
import { join } from "node:path";
import { listFolder } from "../../host/files.ts";
import { MB } from "../workspace.ts";
import { hashChunks } from "./chunks.ts";
import { type DiskSpace, isOutOfSpace } from "./disk-space.ts";
import { indexPathOf, PACK_SUFFIX, Pack } from "./pack.ts";
import { LABEL_BYTES, type PackEntry } from "./pack-format.ts";
import { PackWriter } from "./pack-writer.ts";

/** A lookup asks every pack, so small packs are merged once there are more than this. */
const MOST_SMALL_PACKS = 6;
/** A larger pack is not worth copying to save a lookup. The limit on a store's size bounds their number. */
const LARGEST_SMALL_PACK = 256 * MB;

/** Each pack's entries that are to stay. */
type Survivors = Map<Pack, PackEntry[]>;

const bytesOf = (entries: PackEntry[]): number => entries.reduce((sum, { length }) => sum + length + LABEL_BYTES, 0);

export const isWhole = (pack: Pack, entry: PackEntry): boolean => hashChunks(pack.chunks(entry)).id === entry.id;

/** Of several copies of an object, the first that is whole survives. */
function survivorsOf(packs: Pack[], isLive: (id: string) => boolean): Survivors {
  const chosen = new Map<string, [Pack, PackEntry]>();
  for (const pack of packs) {
    for (const entry of pack.entries()) {
      const earlier = chosen.get(entry.id);
      if (isLive(entry.id) && !(earlier && isWhole(...earlier))) chosen.set(entry.id, [pack, entry]);
    }
  }
  const survivors: Survivors = new Map(packs.map((pack) => [pack, []]));
  for (const [pack, entry] of chosen.values()) survivors.get(pack)?.push(entry);
  return survivors;
}

export class Packs implements Disposable {
  private listed: Pack[] | undefined;

  constructor(
    readonly dir: string,
    private readonly space: DiskSpace,
  ) {}

  /** The packs, newest first. */
  get all(): Pack[] {
    this.listed ??= listFolder(this.dir)
      .filter((name) => name.endsWith(PACK_SUFFIX))
      .reverse()
      .map((name) => new Pack(join(this.dir, name)));
    return this.listed;
  }

  get diskBytes(): number {
    return this.all.reduce((sum, pack) => sum + pack.diskBytes, 0);
  }

  add(writer: PackWriter, flush = false): Pack {
    const older = this.all;
    const pack = writer.finish(flush);
    this.listed = [pack, ...older];
    return pack;
  }

  remove(pack: Pack): void {
    this.listed = this.all.filter((other) => other !== pack);
    pack.remove();
  }

  /** Rewrites each pack of which more than `toleratedWaste`, a share, is dead. */
  prune(isLive: (id: string) => boolean, toleratedWaste: number): void {
    const wanted = new Set(this.all.flatMap(({ path }) => [path, indexPathOf(path)]));
    for (const path of listFolder(this.dir).map((name) => join(this.dir, name))) {
      if (!wanted.has(path)) fs.rmSync(path, { recursive: true, force: true });
    }
    // The packs that need the least room go first, and make room for the others.
    const survivors = [...survivorsOf(this.all, isLive)].sort(([, a], [, b]) => bytesOf(a) - bytesOf(b));
    for (const [pack, entries] of survivors) {
      const waste = pack.bytes - bytesOf(entries);
      if (entries.length === 0) this.remove(pack);
      else if (waste > pack.bytes * toleratedWaste) this.replace(new Map([[pack, entries]]));
    }
  }

  /** Returns the change in disk space. A pack joins a merge that is near its own size, so it is seldom copied. */
  mergeSmall(): number {
    const small = this.all.filter(({ bytes }) => bytes <= LARGEST_SMALL_PACK).sort((a, b) => a.bytes - b.bytes);
    if (small.length <= MOST_SMALL_PACKS) return 0;
    const merged: Pack[] = [];
    let bytes = 0;
    for (const pack of small) {
      if (small.length - merged.length < MOST_SMALL_PACKS && pack.bytes > 2 * bytes) break;
      merged.push(pack);
      bytes += pack.bytes;
    }
    const before = this.diskBytes;
    this.replace(survivorsOf(merged, () => true));
    return this.diskBytes - before;
  }

  [Symbol.dispose](): void {
    for (const pack of this.listed ?? []) pack[Symbol.dispose]();
  }

  /** Where the disk has no room for the new pack, the old ones stay as they are. */
  private replace(survivors: Survivors): void {
    if (!this.space.fitsBriefly(bytesOf([...survivors.values()].flat()))) return;
    try {
      using writer = new PackWriter(this.dir);
      for (const [pack, entries] of survivors) writer.copy(pack, entries);
      this.add(writer, true);
    } catch (error) {
      if (isOutOfSpace(error)) return;
      throw error;
    }
    for (const pack of survivors.keys()) this.remove(pack);
  }
}
