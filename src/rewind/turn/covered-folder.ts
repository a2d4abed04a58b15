// One of the folders that a turn covers: the workspace, or one that was added to it.
import { findRepository } from "../../host/git.ts";
import { Capturer, type Snapshot } from "../capture/capture.ts";
import { type IgnoredChange, IgnoredFiles } from "../capture/ignored-files.ts";
import { movedInTest } from "../capture/moved-in.ts";
import { statCacheFileOf } from "../capture/stat-cache.ts";
import { childOf, toBytePath } from "../names.ts";
import type { Change } from "../store/nodes.ts";
import type { Job, Store } from "../store/store.ts";
import type { Trees } from "../store/trees.ts";
import type { Workspace } from "../workspace.ts";

export class CoveredFolder {
  /** What its paths start with: nothing for the workspace, and otherwise the folder's absolute path. */
  readonly prefix: string;
  readonly capturer: Capturer;
  private readonly ignored: IgnoredFiles;
  private ignoredChanges: IgnoredChange[] = [];

  constructor(
    workspace: Workspace,
    readonly added?: string,
  ) {
    this.prefix = added ? toBytePath(added) : "";
    this.ignored = new IgnoredFiles(added ?? workspace.root);
    if (!added) this.capturer = new Capturer(workspace);
    else {
      // An added folder may hold the workspace, which is not captured twice.
      const own = { root: added, projectRoot: findRepository(added)?.root ?? added, addedFolders: [workspace.root] };
      this.capturer = new Capturer({ ...workspace, ...own }, statCacheFileOf(added));
    }
  }

  async capture(store: Store, job: Job, earlier?: string): Promise<Snapshot> {
    const snapshot = await this.capturer.capture(store, job, earlier);
    const changes = this.ignored.refresh(this.capturer.statCache ?? new Map(), snapshot.touched);
    this.ignoredChanges = this.ignoredChanges.concat(changes);
    return snapshot;
  }

  /** Returns what has happened to ignored files since the last call. */
  takeIgnoredChanges(): IgnoredChange[] {
    return this.ignoredChanges.splice(0).map((change) => ({ ...change, path: childOf(this.prefix, change.path) }));
  }

  /** A file that was moved in from where no snapshot looks is left out, so that no restore deletes it. */
  changesBetween(trees: Trees, before: string, after: string, turnStart: number): [string, Change][] {
    const changes = before === after ? [] : [...trees.diff(before, after)];
    const replaced = new Set(changes.map(([, { from }]) => from?.kind === "file" && from.inode));
    const isMovedIn = movedInTest(trees, before, turnStart);
    return changes
      .filter(([, { from, to }]) => from || to?.kind !== "file" || replaced.has(to.inode) || !isMovedIn(to))
      .map(([path, change]) => [childOf(this.prefix, path), change]);
  }
}
