// What a policy's deny globs match on the disk right now. All the globs below one folder share one search.
import { UserError } from "../host/errors.ts";
import { resolveLinks } from "../host/paths.ts";
import { FolderSearch } from "./folder-search.ts";
import type { Grant } from "./profile.ts";

function searchFor(folder: string, globs: string[]): FolderSearch {
  // A glob is tried whole only on the names that pass its last part, and only in the folders that pass the rest.
  const parts = globs.map((glob) => {
    const [, above = "", last = "*"] = /[{}\\]/.test(glob) ? [glob, "**/"] : (/^(.*\/)?(.*)$/.exec(glob) ?? []);
    return { whole: new Bun.Glob(glob), above: new Bun.Glob(`${above}*`), last: /[,!]/.test(last) ? "*" : last };
  });
  const depth = Math.max(...globs.map((glob) => (glob.includes("**") ? Infinity : glob.split("/").length)));
  return new FolderSearch(folder, (path) => {
    const possible = parts.filter(({ above }) => above.match(`${path}name`));
    const names = new Bun.Glob(`{${possible.map(({ last }) => last).join(",")}}`);
    return {
      wants: (name) => names.match(name) && possible.some(({ whole }) => whole.match(path + name)),
      enters: () => path.split("/").length < depth,
    };
  });
}

/** Searches are remembered, so one instance serves all threads. */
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
