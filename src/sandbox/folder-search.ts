// Finds names in a tree of folders, again and again. A folder is listed anew only if it has changed, so a later search
// costs one `lstat` a folder. Links are not followed.
import { accessSync, constants, lstatSync, readdirSync, type Stats } from "node:fs";
import { codeOf } from "../host/errors.ts";
import { isSettled } from "../host/file-times.ts";

/** Given a folder's path from the root, empty or with a final slash, the rules say which names in it count. */
type SearchRules = (folder: string) => { wants(name: string): boolean; enters(name: string): boolean };

/** What one folder holds. Its paths are absolute, with a character for each byte. */
interface Listing {
  /** The stats are absent if the folder could change without its time changing. */
  stats?: Pick<Stats, "ino" | "ctimeMs">;
  folders: string[];
  found: string[];
  /** The user may not list the folder, or not enter it. */
  isClosed?: boolean;
}

const NOT_ASCII = /[\x80-\xff]/;
const asOnDisk = (raw: string): Buffer | string => (NOT_ASCII.test(raw) ? Buffer.from(raw, "latin1") : raw);
const decoded = (raw: string): string => asOnDisk(raw).toString();

export class FolderSearch {
  private readonly root: string;
  private listings = new Map<string, Listing>();

  constructor(
    root: string,
    private readonly rules: SearchRules,
  ) {
    this.root = Buffer.from(root).toString("latin1").replace(/\/$/, "");
  }

  /** Yields once for each folder, the nearest first. `closed` is the folder itself, if it cannot be searched. */
  *folders(): Generator<{ found: string[]; closed?: string }> {
    const before = this.listings;
    this.listings = new Map();
    const queue = [this.root];
    for (const folder of queue) {
      const listing = this.list(folder, before.get(folder));
      this.listings.set(folder, listing);
      for (const inner of listing.folders) queue.push(inner);
      yield { found: listing.found.map(decoded), closed: listing.isClosed ? decoded(folder) : undefined };
    }
  }

  private list(folder: string, known: Listing | undefined): Listing {
    const path = asOnDisk(`${folder}/`);
    try {
      const { ino, ctimeMs } = lstatSync(path);
      if (known?.stats?.ino === ino && known.stats.ctimeMs === ctimeMs) return known;
      const stats = isSettled({ ctimeMs }, Date.now()) ? { ino, ctimeMs } : undefined;
      const listing: Listing = { stats, folders: [], found: [] };
      accessSync(path, constants.X_OK);
      const { wants, enters } = this.rules(decoded(`${folder}/`.slice(this.root.length + 1)));
      for (const entry of readdirSync(path, { encoding: "latin1", withFileTypes: true })) {
        const name = decoded(entry.name);
        if (wants(name)) listing.found.push(`${folder}/${entry.name}`);
        else if (entry.isDirectory() && enters(name)) listing.folders.push(`${folder}/${entry.name}`);
      }
      return listing;
    } catch (error) {
      return { folders: [], found: [], isClosed: codeOf(error) !== "ENOENT" && codeOf(error) !== "ENOTDIR" };
    }
  }
}
