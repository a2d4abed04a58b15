// Finds the repositories inside a workspace. Git runs what their configuration and hooks name, as it does for the top one.
import { dirname, join } from "node:path";
import { setImmediate as letOthersRun } from "node:timers/promises";
import { readText } from "../host/files.ts";
import { entryAt } from "./access-map.ts";
import { FolderSearch } from "./folder-search.ts";

/** A home folder may hold millions of folders. The nearest are searched first, and submodules need no search. */
const MAX_FOLDERS = 20_000;
const SLICE_MS = 4;
/** Package managers replace what is in node_modules as they please. */
const RULES = { wants: (name: string) => name === ".git", enters: (name: string) => name !== "node_modules" };

function submodulesOf(repository: string): string[] {
  const file = join(repository, ".gitmodules");
  try {
    const listed = entryAt(file)?.isFile() ? readText(file) : "";
    return [...listed.matchAll(/^\s*path\s*=\s*"?(.+?)"?\s*$/gm)].map(([, path = ""]) => join(repository, path));
  } catch {
    // Git cannot read the file either.
    return [];
  }
}

export class NestedRepositories {
  private readonly searches = new Map<string, FolderSearch>();
  private readonly foundInTurn = new Map<string, Promise<string[]>>();

  /** A search stops early once `signal` fires. */
  constructor(private readonly signal: AbortSignal) {}

  /** A turn searches each root once, so a repository that it makes stays writable only in that turn. */
  beginTurn(): void {
    this.foundInTurn.clear();
  }

  /**
   * Resolves to the folders that may hold a `.git`, in `roots` and in the turn's earlier roots. A turn keeps its
   * sandbox even if the thread moves to another folder meanwhile.
   */
  async find(roots: string[]): Promise<string[]> {
    for (const root of roots) this.foundInTurn.getOrInsertComputed(root, () => this.search(root));
    return (await Promise.all(this.foundInTurn.values())).flat();
  }

  private async search(root: string): Promise<string[]> {
    const repositories = new Set([root]);
    const search = this.searches.getOrInsertComputed(root, () => new FolderSearch(root, () => RULES));
    let pausedAt = performance.now();
    for (const { found } of search.folders().take(MAX_FOLDERS)) {
      for (const path of found) repositories.add(dirname(path));
      if (performance.now() - pausedAt < SLICE_MS) continue;
      await letOthersRun();
      if (this.signal.aborted) break;
      pausedAt = performance.now();
    }
    return [...new Set([...repositories, ...[...repositories].flatMap(submodulesOf)])];
  }
}
