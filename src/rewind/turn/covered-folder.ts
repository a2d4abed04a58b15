// One of the folders that a turn covers: the workspace, or one that was added to it.
import { findRepository } from "../../host/git.ts";
import { Capturer, type Snapshot } from "../capture/capture.ts";
import { type IgnoredChange, IgnoredFiles } from "../capture/ignored-files.ts";
import { movedInTest } from "../capture/moved-in.ts";
import { statCacheFileOf } from "../capture/stat-cache.ts";
import { childOf, toBytePath } from "../names.ts";
import type { Change, Node } from "../store/nodes.ts";
import type { Job, Store } from "../store/store.ts";
import type { Trees } from "../store/trees.ts";
import type { Workspace } from "../workspace.ts";
import type { Baseline } from "./log.ts";

export class CoveredFolder {
  /** What its paths start with: nothing for the workspace, and otherwise the folder's absolute path. */
  readonly prefix: string;
  readonly capturer: Capturer;
  readonly ignored: IgnoredFiles;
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

  /** A file stays ignored until the turn ends, so that rewriting `.gitignore` does not put `.env` in the store. */
  async capture(store: Store, job: Job, earlier?: string): Promise<Snapshot> {
    const snapshot = await this.capturer.capture(store, job, earlier, () => earlier !== undefined);
    const changes = this.ignored.refresh(this.capturer.statCache ?? new Map(), snapshot.touched);
    this.ignoredChanges = this.ignoredChanges.concat(changes);
    return snapshot;
  }

  /** Returns what has happened to ignored files since the last call. */
  takeIgnoredChanges(): IgnoredChange[] {
    return this.ignoredChanges.splice(0).map((change) => ({ ...change, path: childOf(this.prefix, change.path) }));
  }
}

/**
 * Returns what differs between two snapshots of each folder. A file that was moved in from where no snapshot looks is
 * left out, so that no restore deletes it.
 */
export function changesBetween(
  trees: Trees,
  before: Baseline["snapshots"],
  after: Baseline["snapshots"],
  turnStart: number,
): Map<string, Change> {
  const folders = Object.entries(after).map(([prefix, root]) => {
    const old = before[prefix] ?? root;
    return { prefix, diff: [...trees.diff(old, root)], isMovedIn: movedInTest(trees, old, turnStart) };
  });
  const identityOf = (node: Node | undefined) => node?.kind === "file" && `${node.inode} ${node.born}`;
  const replaced = new Set(folders.flatMap(({ diff }) => diff.map(([, { from }]) => identityOf(from))));
  return new Map(
    folders.flatMap(({ prefix, diff, isMovedIn }) =>
      diff
        .filter(([, { from, to }]) => from || to?.kind !== "file" || replaced.has(identityOf(to)) || !isMovedIn(to))
        .map(([path, change]) => [childOf(prefix, path), change]),
    ),
  );
}
