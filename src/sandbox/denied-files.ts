// What a policy's deny globs match on the disk right now. All the globs below one folder share one search.
import { UserError } from "../host/errors.ts";
import { resolveLinks } from "../host/paths.ts";
import { FolderSearch } from "./folder-search.ts";
import type { Grant } from "./profile.ts";

function searchFor(folder: string, globs: string[]): FolderSearch {
  const patterns = globs.map((glob) => new Bun.Glob(glob));
  // Most names fail on a glob's last part, which is far quicker to try than each whole glob.
  const hasLastPart = globs.every((glob) => !/[{},!\\]/.test(glob));
  const lastParts = new Bun.Glob(hasLastPart ? `{${globs.map((glob) => glob.split("/").at(-1)).join(",")}}` : "*");
  const depth = Math.max(...globs.map((glob) => (glob.includes("**") ? Infinity : glob.split("/").length)));
  return new FolderSearch(folder, {
    wants: (path, name) => lastParts.match(name) && patterns.some((pattern) => pattern.match(path)),
    enters: (path) => depth === Infinity || path.split("/").length < depth,
  });
}

/** It remembers its searches, and so one serves all threads. */
export class DeniedFiles {
  private readonly searches = new Map<string, FolderSearch>();

  /** A folder that cannot be searched is denied whole, since a command could open it with `chmod`. */
  find(grants: Grant[]): string[] {
    const denied: string[] = [];
    const withGlobs = grants.filter(({ glob }) => glob);
    for (const [folder, below] of Map.groupBy(withGlobs, ({ path }) => resolveLinks(path))) {
      const globs = below.flatMap(({ glob }) => glob ?? []);
      const search = this.searches.getOrInsertComputed(JSON.stringify([folder, globs]), () => searchFor(folder, globs));
      for (const { found, closed } of search.folders()) for (const path of closed ? [closed] : found) denied.push(path);
    }
    const unnamable = denied.find((path) => path.includes("\ufffd"));
    if (unnamable) throw new UserError(`Cannot hide ${unnamable}, because its path is not valid UTF-8. Rename it.`);
    return denied;
  }
}
