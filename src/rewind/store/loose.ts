// Objects that lie uncompressed in files of their own, which is the quickest way to store a few.

import * as fs from "node:fs";
import { join } from "node:path";
import { isFolder, listFolder } from "../../host/files.ts";
import { writeStoreFile } from "./chunks.ts";
import { diskSize } from "./disk-space.ts";

const PREFIX_LENGTH = 2;
export const PACKS_FOLDER = "packs";

export class LooseObjects {
  /** Every folder's name, once `expectManyLookups` has listed them. */
  private prefixes: Set<string> | undefined;

  constructor(private readonly dir: string) {}

  pathOf(id: string): string {
    return `${this.dir}/${id.slice(0, PREFIX_LENGTH)}/${id.slice(PREFIX_LENGTH)}`;
  }

  expectManyLookups(): void {
    this.prefixes ??= new Set(listFolder(this.dir));
  }

  /** Returns undefined if the object is not there. */
  sizeOf(id: string): number | undefined {
    if (this.prefixes?.has(id.slice(0, PREFIX_LENGTH)) === false) return undefined;
    return fs.statSync(this.pathOf(id), { throwIfNoEntry: false })?.size;
  }

  write(id: string, content: Uint8Array): void {
    this.prefixes?.add(id.slice(0, PREFIX_LENGTH));
    writeStoreFile(this.pathOf(id), content);
  }

  remove(id: string): void {
    fs.rmSync(this.pathOf(id), { force: true });
  }

  /** Removes dead objects and whatever a kill left. Returns the disk space that the rest take. */
  prune(isLive: (id: string) => boolean): number {
    let bytes = 0;
    for (const prefix of listFolder(this.dir).filter((name) => name !== PACKS_FOLDER)) {
      if (prefix.length !== PREFIX_LENGTH) fs.rmSync(join(this.dir, prefix), { force: true });
      for (const name of listFolder(join(this.dir, prefix))) {
        const path = join(this.dir, prefix, name);
        if (isLive(prefix + name)) bytes += diskSize(fs.statSync(path).size);
        else fs.rmSync(path, { recursive: true, force: true });
      }
    }
    return bytes;
  }

  removeEmptyFolders(): void {
    const folders = listFolder(this.dir).map((name) => join(this.dir, name));
    for (const folder of folders) if (isFolder(folder) && listFolder(folder).length === 0) fs.rmdirSync(folder);
  }
}
