// Reaches files through folders that are held open. No link is followed on the way, so what is read or written is the
// path that was checked, even if a background command swaps a folder for a link meanwhile.
import { closeSync, constants, mkdirSync, openSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { codeOf, UserError } from "../host/errors.ts";

const O_PATH = 0o10000000;

export class HeldFolders implements Disposable {
  readonly #descriptors = new Map<string, number>();

  /** `spell` gives a path as system calls take it, for callers that keep names in another form. */
  constructor(private readonly spell: (path: string) => string | Buffer = (path) => path) {}

  /** A path for system calls that stands for `realPath`. Its last name must not be followed either. */
  reach(realPath: string): string {
    const folder = dirname(realPath);
    return folder === realPath ? realPath : join(`/proc/self/fd/${this.#hold(folder)}`, basename(realPath));
  }

  /** False if the folder has come to exist since the plan was made. */
  create(folder: string): boolean {
    try {
      mkdirSync(this.reach(folder));
      return true;
    } catch (error) {
      if (codeOf(error) === "EEXIST") return false;
      throw error;
    }
  }

  #hold(folder: string): number {
    return this.#descriptors.getOrInsertComputed(folder, () => {
      try {
        return openSync(this.spell(this.reach(folder)), O_PATH | constants.O_DIRECTORY | constants.O_NOFOLLOW);
      } catch (error) {
        throw codeOf(error) === "ENOTDIR" ? new UserError(`${folder} is not a folder.`) : error;
      }
    });
  }

  [Symbol.dispose](): void {
    for (const descriptor of this.#descriptors.values()) closeSync(descriptor);
  }
}
