// Reaches files through folders that are held open. No link is followed on the way, so what is read or written is the
// path that was checked, even if a background command swaps a folder for a link meanwhile.
import { closeSync, constants, mkdirSync, openSync, rmdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { codeOf, UserError } from "../host/errors.ts";
import { pinFolder } from "./windows/folders.ts";

const O_PATH = 0o10000000;

export class HeldFolders implements Disposable {
  private readonly held = new Map<string, { path: string; handle: Disposable }>();

  /** `spell` gives a path as system calls take it, for callers that keep names in another form. */
  constructor(private readonly spell: (path: string) => string | Buffer = (path) => path) {}

  /** A path for system calls that stands for `realPath`. Its last name must not be followed either. */
  reach(realPath: string): string {
    const folder = dirname(realPath);
    return folder === realPath ? realPath : join(this.hold(folder), basename(realPath));
  }

  /** Returns false if the folder has come to exist since the plan was made. */
  create(folder: string): boolean {
    try {
      mkdirSync(this.reach(folder));
      return true;
    } catch (error) {
      if (codeOf(error) === "EEXIST") return false;
      throw error;
    }
  }

  remove(folder: string): void {
    this.held.get(folder)?.handle[Symbol.dispose]();
    this.held.delete(folder);
    rmdirSync(this.reach(folder));
  }

  private hold(folder: string): string {
    return this.held.getOrInsertComputed(folder, () => {
      using handle = new DisposableStack();
      return { path: this.open(handle, folder), handle: handle.move() };
    }).path;
  }

  private open(owner: DisposableStack, folder: string): string {
    const place = this.spell(this.reach(folder));
    if (process.platform === "win32") {
      pinFolder(owner, place.toString());
      return folder;
    }
    try {
      const fd = openSync(place, O_PATH | constants.O_DIRECTORY | constants.O_NOFOLLOW);
      return `/proc/self/fd/${owner.adopt(fd, closeSync)}`;
    } catch (error) {
      throw codeOf(error) === "ENOTDIR" ? new UserError(`${folder} is not a folder.`) : error;
    }
  }

  [Symbol.dispose](): void {
    for (const { handle } of this.held.values()) handle[Symbol.dispose]();
  }
}
