// The two snapshots around a turn. The first is taken beside the model's request, and tools wait for it. A snapshot
// that fails is reported, and the turn goes on.

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Config } from "../../config/config.ts";
import { messageOf } from "../../host/errors.ts";
import { isFolder } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";
import { ActivityLog } from "../../rewind/capture/activity.ts";
import type { Skipped } from "../../rewind/capture/capture.ts";
import { SnapshotFailure, SnapshotWorker } from "../../rewind/snapshot-worker.ts";
import { admitTurn, markRunning, unmark } from "../../rewind/store/locks.ts";
import { MAX_DEPTH } from "../../rewind/store/nodes.ts";
import { refusalFor, type Workspace, workspaceOf } from "../../rewind/workspace.ts";
import type { ThreadLog } from "../../rollout/log.ts";
import type { Turn } from "./turn.ts";

const NAMES_SHOWN = 5;
const REASONS = { large: "over rewind_max_file_mb", unreadable: "unreadable", deep: `over ${MAX_DEPTH} folders deep` };

function describeSkipped(skipped: Skipped[]): string {
  const names = skipped.slice(0, NAMES_SHOWN).map(({ path, why }) => `${path} (${REASONS[why]})`);
  const more = skipped.length > NAMES_SHOWN ? ` and ${skipped.length - NAMES_SHOWN} more` : "";
  return `Rewind does not cover ${names.join(", ")}${more}.`;
}

/** What a thread's snapshots have in common from turn to turn. */
export interface ThreadSnapshots {
  /** The folders that rewind has said it will not take on. */
  uncapturable: Set<string>;
  /** A sub-agent takes no snapshots, and writes under those of the turn that it works for. */
  borrowed?: Promise<ActivityLog | undefined>;
}

export class TurnSnapshots {
  /** Resolves once tools may write, to the log of when they do, if there is a snapshot to go back to. */
  ready: Promise<ActivityLog | undefined>;
  private readonly held = new DisposableStack();
  private opened: { worker: SnapshotWorker; workspace: Workspace } | undefined;

  /** A thread that is not stored gives no `config`, and gets no snapshots. */
  constructor(
    private readonly turn: Turn,
    private readonly host: Host,
    private readonly config: Config | undefined,
    private readonly thread: ThreadSnapshots,
  ) {
    this.ready = thread.borrowed ?? Promise.resolve(undefined);
  }

  open(prompt: string): void {
    if (!this.config?.settings.rewind_enabled) return;
    const workspace = workspaceOf(this.host, this.config);
    if (this.thread.uncapturable.has(workspace.root)) return;
    this.ready = this.capture(workspace, prompt).catch((error: unknown) => {
      if (this.turn.signal.aborted) return undefined;
      const isLasting = error instanceof SnapshotFailure && error.isLasting;
      if (isLasting) this.thread.uncapturable.add(workspace.root);
      this.turn.warn(`Rewind cannot restore files ${isLasting ? "here" : "to before this turn"}: ${messageOf(error)}`);
      return undefined;
    });
  }

  async close(): Promise<void> {
    using _ = this.held;
    const activity = await this.ready;
    const { turn, opened } = this;
    if (!activity || !opened) return;
    try {
      activity.close();
      const warning = await opened.worker.run("closeTurn", turn.threadId);
      unmark(opened.workspace, turn.threadId);
      if (warning) turn.warn(warning);
    } catch (error) {
      turn.warn(`The snapshot after this turn failed, and will be tried again with the next: ${messageOf(error)}`);
    }
  }

  private async capture(workspace: Workspace, prompt: string): Promise<ActivityLog | undefined> {
    const { turn, held } = this;
    const { id, threadId, signal } = turn;
    // The request to the model leaves first.
    await sleep(1);
    const refusal = refusalFor(workspace);
    if (refusal) throw new SnapshotFailure(refusal, true);
    held.use(await admitTurn(workspace, signal));
    held.use(await markRunning(workspace, threadId, signal));
    signal.throwIfAborted();

    const worker = held.use(
      new SnapshotWorker(workspace, (done, total) => turn.emit({ type: "snapshot/progress", done, total })),
    );
    this.opened = { worker, workspace };
    signal.addEventListener("abort", () => worker.cancel());
    const { activityFolder, time, newlySkipped } = await worker.run("openTurn", threadId, id, prompt);
    if (newlySkipped.length > 0) turn.warn(describeSkipped(newlySkipped));
    return new ActivityLog(activityFolder, time, (error) =>
      turn.warn(`Rewind may miss this turn's further changes: ${messageOf(error)}`),
    );
  }
}

/** Gives a new fork its parent's points. */
export async function inheritPoints(host: Host, config: Config, fork: ThreadLog): Promise<void> {
  const workspace = workspaceOf(host, config);
  const { id, forked_from_id: parent } = fork.meta;
  if (!parent || !fork.path || !isFolder(join(workspace.storeDir, "threads", parent))) return;
  // Points belong to stored threads, so the fork is stored now rather than with its first message.
  fork.append();
  using worker = new SnapshotWorker(workspace, () => {});
  await worker.run("inherit", parent, id).catch((error: unknown) => {
    fork.warnings.push(`The fork cannot rewind files to its parent's points: ${messageOf(error)}`);
  });
}
