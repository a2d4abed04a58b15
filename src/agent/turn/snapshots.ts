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

export class TurnSnapshots {
  /** Resolves once tools may write, to the log of when they do, if there is a snapshot to go back to. */
  ready: Promise<ActivityLog | undefined> = Promise.resolve(undefined);
  private readonly held = new DisposableStack();
  private background: SnapshotWorker | undefined;
  private readonly workspace: Workspace;

  constructor(private readonly turn: Turn) {
    this.workspace = workspaceOf(turn.bench.host, turn.setup.config);
  }

  open(prompt: string): void {
    const { bench, setup } = this.turn;
    if (!bench.log.path || !setup.config.settings.rewind_enabled) return;
    this.ready = this.capture(prompt).catch((error: unknown) => {
      if (this.turn.signal.aborted) return undefined;
      const isLasting = error instanceof SnapshotFailure && error.isLasting;
      if (isLasting) bench.uncapturable.add(this.workspace.root);
      this.warn(`Rewind cannot restore files ${isLasting ? "here" : "to before this turn"}: ${messageOf(error)}`);
      return undefined;
    });
  }

  async close(): Promise<void> {
    using _ = this.held;
    const activity = await this.ready;
    const thread = this.turn.bench.log.meta.id;
    try {
      // A sub-agent only borrows the log of the turn that it works for.
      if (!activity || !this.background) return;
      activity.close();
      const warning = await this.background.run("closeTurn", thread);
      unmark(this.workspace, thread);
      if (warning) this.warn(warning);
    } catch (error) {
      this.warn(`The snapshot after this turn failed, and will be tried again with the next: ${messageOf(error)}`);
    }
  }

  private async capture(prompt: string): Promise<ActivityLog | undefined> {
    const { workspace, held } = this;
    const { id, signal, bench } = this.turn;
    const thread = bench.log.meta.id;
    if (bench.uncapturable.has(workspace.root)) return undefined;
    // The request leaves first.
    await sleep(1);
    const refusal = refusalFor(workspace);
    if (refusal) throw new SnapshotFailure(refusal, true);
    held.use(await admitTurn(workspace, signal));
    held.use(await markRunning(workspace, thread, signal));
    signal.throwIfAborted();

    const background = held.use(
      new SnapshotWorker(workspace, (done, total) =>
        bench.frontEnd.onEvent({ type: "snapshot/progress", done, total }),
      ),
    );
    this.background = background;
    signal.addEventListener("abort", () => background.cancel());
    const { activityFolder, time, newlySkipped } = await background.run("openTurn", thread, id, prompt);
    if (newlySkipped.length > 0) this.warn(describeSkipped(newlySkipped));
    return new ActivityLog(activityFolder, time, (error) =>
      this.warn(`Rewind may miss this turn's further changes: ${messageOf(error)}`),
    );
  }

  private warn(message: string): void {
    this.turn.report({ type: "warning", message });
  }
}

/** Gives a new fork its parent's points. */
export async function inheritPoints(host: Host, config: Config, fork: ThreadLog): Promise<void> {
  const workspace = workspaceOf(host, config);
  const { id, forked_from_id: parent } = fork.meta;
  if (!parent || !fork.path || !isFolder(join(workspace.storeDir, "threads", parent))) return;
  // Points belong to stored threads, so the fork is stored now rather than with its first message.
  fork.append();
  using background = new SnapshotWorker(workspace, () => {});
  await background.run("inherit", parent, id).catch((error: unknown) => {
    fork.warnings.push(`The fork cannot rewind files to its parent's points: ${messageOf(error)}`);
  });
}
