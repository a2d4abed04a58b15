// The paths that Git tracks, which snapshots hold whatever the ignore rules say.
import { statSync } from "node:fs";
import { join } from "node:path";
import { trackedPaths } from "../git/index-file.ts";

/** Git replaces its index at every write, so a changed one has a new inode or a new time. */
function stampOf(gitDir: string): string {
  const stats = statSync(join(gitDir, "index"), { throwIfNoEntry: false });
  return `${stats?.ino} ${stats?.ctimeMs} ${stats?.size}`;
}

function firstFrom(sorted: string[], path: string): string | undefined {
  let low = 0;
  for (let high = sorted.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] ?? "") < path) low = middle + 1;
    else high = middle;
  }
  return sorted[low];
}

/** An index is read only when an ignored path is met in its repository. */
export class TrackedPaths {
  private readonly indexes = new Map<string, { stamp: string; paths: string[] }>();

  /** Whether the repository tracks this path, or something under it. */
  has(gitDir: string, path: string): boolean {
    const { paths } = this.indexes.getOrInsertComputed(gitDir, () => ({
      stamp: stampOf(gitDir),
      paths: trackedPaths(gitDir),
    }));
    return firstFrom(paths, path) === path || firstFrom(paths, `${path}/`)?.startsWith(`${path}/`) === true;
  }

  /** Forgets the indexes that have changed since they were read, and returns whether there were any. */
  forgetChanged(): boolean {
    const changed = [...this.indexes].filter(([gitDir, { stamp }]) => stamp !== stampOf(gitDir));
    for (const [gitDir] of changed) this.indexes.delete(gitDir);
    return changed.length > 0;
  }
}
