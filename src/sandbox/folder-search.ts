// Finds names in a tree of folders, again and again. A folder is listed anew only if it has changed, so a later search
// costs one `lstat` a folder. Links are not followed.
import { accessSync, constants, lstatSync, readdirSync } from "node:fs";
import { codeOf } from "../host/errors.ts";
import { isSettled } from "../host/file-times.ts";

/** Both are given a path from the root of the search, and its last name. */
export interface SearchRules {
  wants(path: string, name: string): boolean;
  enters(path: string, name: string): boolean;
}

/** What one folder holds. Its paths are absolute, with a character for each byte. */
interface Listing {
  /** This is absent if the folder could change without its stamp changing. */
  stamp?: string;
  folders: string[];
  found: string[];
  /** The user may not list the folder, or not enter it. */
  isClosed?: boolean;
}

const bytesOf = (raw: string): Buffer => Buffer.from(raw, "latin1");
const decoded = (raw: string): string => (/[\x80-\xff]/.test(raw) ? bytesOf(raw).toString() : raw);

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
    const path = bytesOf(`${folder}/`);
    try {
      const stats = lstatSync(path);
      const stamp = `${stats.ino} ${stats.ctimeMs}`;
      if (known?.stamp === stamp) return known;
      const listing: Listing = { stamp: isSettled(stats, Date.now()) ? stamp : undefined, folders: [], found: [] };
      accessSync(path, constants.X_OK);
      const above = decoded(`${folder}/`.slice(this.root.length + 1));
      for (const entry of readdirSync(path, { encoding: "latin1", withFileTypes: true })) {
        const name = decoded(entry.name);
        if (this.rules.wants(above + name, name)) listing.found.push(`${folder}/${entry.name}`);
        else if (entry.isDirectory() && this.rules.enters(above + name, name)) {
          listing.folders.push(`${folder}/${entry.name}`);
        }
      }
      return listing;
    } catch (error) {
      return { folders: [], found: [], isClosed: codeOf(error) !== "ENOENT" && codeOf(error) !== "ENOTDIR" };
    }
  }
}
