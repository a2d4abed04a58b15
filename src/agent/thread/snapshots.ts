// What a thread's snapshots have in common from turn to turn.
import { join } from "node:path";
import type { Config } from "../../config/config.ts";
import { messageOf } from "../../host/errors.ts";
import { isFolder } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";
import { SnapshotWorker } from "../../rewind/snapshot-worker.ts";
import type { StepTracker } from "../../rewind/turn/tracker.ts";
import { refusalFor, type Workspace, workspaceOf } from "../../rewind/workspace.ts";
import type { ThreadLog } from "../../rollout/log.ts";
import type { SandboxPolicy } from "../../sandbox/policy.ts";
import { canWriteTo } from "../turn/writers.ts";

export class ThreadSnapshots {
  /** The folders that rewind has said it will not take on. */
  readonly uncapturable = new Set<string>();
  private preparation: { worker: SnapshotWorker; done: Promise<unknown> } | undefined;

  constructor(
    private readonly host: Host,
    private readonly log: ThreadLog,
    /** A sub-agent takes no snapshots, and writes under those of the turn that it works for. */
    readonly borrowed: StepTracker | undefined,
  ) {}

  /** Returns undefined if no snapshots are to be taken, as for a thread that is not stored. */
  workspaceFor(config: Config, sandbox: SandboxPolicy): Workspace | undefined {
    if (!this.log.path || !config.settings.rewind_enabled || this.uncapturable.has(config.cwd)) return undefined;
    const configured = sandbox.grants.flatMap(({ path, access, temporary }) =>
      access === "write" && !temporary ? path : [],
    );
    const writable = [
      ...config.workspaceRoots,
      ...config.settings.sandbox_workspace_write.writable_roots,
      ...configured,
    ];
    const workspace = workspaceOf(this.host, config, writable);
    return { ...workspace, addedFolders: workspace.addedFolders.filter((folder) => !this.uncapturable.has(folder)) };
  }

  async findMovedStore(workspace: Workspace, thread: string): Promise<void> {
    if (isFolder(join(workspace.storeDir, "threads"))) return;
    (await import("../../rewind/store/moved.ts")).adoptMovedStore(workspace, thread);
  }

  /** Starts the folder's first snapshot ahead of a turn. If it fails, the turn tries again and says why. */
  async prepare(config: Config, sandbox: SandboxPolicy): Promise<void> {
    const workspace = this.workspaceFor(config, sandbox);
    if (!workspace || refusalFor(workspace) || !canWriteTo([workspace.root], sandbox)) return;
    await this.findMovedStore(workspace, this.log.meta.id);
    if (this.preparation) return;
    const worker = new SnapshotWorker(this.host, workspace);
    const done = worker.run("prepare").catch(() => {});
    this.preparation = { worker, done };
    void done.then(() => {
      this.preparation = undefined;
      worker[Symbol.dispose]();
    });
  }

  callOffPreparation(): void {
    this.preparation?.worker.cancel();
  }

  async close(): Promise<void> {
    this.callOffPreparation();
    await this.preparation?.done;
  }
}

/** Gives a new fork its parent's points. */
export async function inheritPoints(host: Host, config: Config, fork: ThreadLog): Promise<void> {
  const workspace = workspaceOf(host, config);
  const { id, forked_from_id: parent } = fork.meta;
  if (!parent || !fork.path || !isFolder(join(workspace.storeDir, "threads", parent))) return;
  // Points belong to stored threads, so the fork is stored now rather than with its first message.
  fork.append();
  using worker = new SnapshotWorker(host, workspace);
  await worker.run("inherit", parent, id).catch((error: unknown) => {
    fork.warnings.push(`The fork cannot rewind files to its parent's points: ${messageOf(error)}`);
  });
}
