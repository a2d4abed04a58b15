// A turn's snapshots. The first is taken beside the model's request, and only what can write waits for it. A snapshot
// that fails is reported, and the turn goes on.

import type { Config } from "../../config/config.ts";
import { messageOf } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { lazy } from "../../host/lazy.ts";
import { listPaths } from "../../host/rewind-wording.ts";
import { settlesWithin } from "../../host/waiting.ts";
import type { ChangeCounts } from "../../protocol/items.ts";
import { isCancellation, SnapshotFailure, SnapshotWorker } from "../../rewind/snapshot-worker.ts";
import { admitTurn, markRunning, unmark } from "../../rewind/store/locks.ts";
import type { Uncovered } from "../../rewind/turn/open-turn.ts";
import { type Recording, StepTracker } from "../../rewind/turn/tracker.ts";
import { MAX_DEPTH, NEARLY_ALL_IGNORED, refusalFor, type Workspace } from "../../rewind/workspace.ts";
import type { SandboxPolicy } from "../../sandbox/policy.ts";
import type { Session } from "../../shell/terminals.ts";
import type { ThreadSnapshots } from "../thread/snapshots.ts";
import type { Turn } from "./turn.ts";
import { canWriteTo, commandWriter } from "./writers.ts";

/** The request to the model leaves first, unless something else delays it by this much. */
const LONGEST_DELAY_MS = 10;
const REASONS = { large: "over rewind_max_file_mb", unreadable: "unreadable", deep: `over ${MAX_DEPTH} folders deep` };

function describeSkipped(skipped: Uncovered["skipped"]): string {
  return `Rewind does not cover ${listPaths(skipped.map(({ path, why }) => `${path} (${REASONS[why]})`))}.`;
}

export class TurnSnapshots {
  /** Whatever may write asks this first. It is absent if the turn takes no snapshots. */
  tracker: StepTracker | undefined;
  private own: OwnSnapshots | undefined;

  constructor(
    private readonly turn: Turn,
    private readonly host: Host,
    private readonly thread: ThreadSnapshots,
  ) {
    this.tracker = thread.borrowed;
  }

  /** `running` are the commands that earlier turns have left. */
  open(prompt: string, config: Config, sandbox: SandboxPolicy, running: Session[]): void {
    const workspace = this.thread.workspaceFor(config, sandbox);
    if (!workspace) return;
    this.own = new OwnSnapshots(this.turn, this.host, this.thread, workspace, prompt);
    const { tracker } = this.own;
    this.tracker = tracker;
    const writing = running.filter(({ request }) => canWriteTo(tracker.folders, request.sandbox));
    for (const session of writing) tracker.follow(session, commandWriter(`session-${session.id}`, session.request));
    if (writing.length > 0 || canWriteTo(tracker.folders, sandbox)) void this.own.recording();
  }

  onRequestSent(): void {
    this.own?.mayStart.resolve();
  }

  /** Resolves to what the turn has changed. */
  async close(): Promise<ChangeCounts | undefined> {
    return this.own?.close();
  }
}

/** The snapshots of a turn that does not work for another. */
class OwnSnapshots {
  readonly tracker: StepTracker;
  readonly mayStart = Promise.withResolvers<void>();
  readonly recording = lazy(() => this.takeFirstSnapshot());
  private readonly held = new DisposableStack();
  private readonly worker: Promise<SnapshotWorker | undefined>;
  private state: "unstarted" | "capturing" | "recording" | "failed" | "called off" = "unstarted";
  private changed: ChangeCounts | undefined;
  private unreportedDiff: string | undefined;
  private hasWarnedOfStep = false;

  constructor(
    private readonly turn: Turn,
    private readonly host: Host,
    private readonly thread: ThreadSnapshots,
    private readonly workspace: Workspace,
    private readonly prompt: string,
  ) {
    const folders = [workspace.root, ...workspace.addedFolders];
    const recordingAtOnce = () => {
      this.mayStart.resolve();
      return this.recording();
    };
    this.tracker = new StepTracker(folders, recordingAtOnce, () => this.state === "capturing");
    this.worker = this.startWorker().catch((error: unknown) => this.fail(error));
  }

  async close(): Promise<ChangeCounts | undefined> {
    using _ = this.held;
    const { turn, workspace } = this;
    this.mayStart.resolve();
    const worker = await this.worker;
    if (this.state !== "unstarted") await this.recording();
    const stillRunning = await this.tracker.close();
    if (!worker) return undefined;
    this.tracker.reportDiff();
    try {
      let warning: string | undefined;
      if (this.state === "recording") warning = await worker.run("closeTurn", turn.threadId, stillRunning);
      else if (this.state !== "failed")
        warning = await worker.run("addTurnWithoutSnapshot", turn.threadId, turn.id, this.prompt);
      if (this.state !== "failed") unmark(workspace, turn.threadId);
      if (warning) turn.warn(warning);
    } catch (error) {
      turn.warn(`The snapshot after this turn failed, and will be tried again with the next: ${messageOf(error)}`);
    }
    return this.changed?.files ? this.changed : undefined;
  }

  private async startWorker(): Promise<SnapshotWorker> {
    const { turn, held, workspace } = this;
    await settlesWithin(this.mayStart.promise, LONGEST_DELAY_MS);
    const refusal = refusalFor(workspace);
    if (refusal) throw new SnapshotFailure(refusal, true);
    await this.thread.findMovedStore(workspace, turn.threadId);
    held.use(await admitTurn(workspace, turn.signal));
    held.use(await markRunning(workspace, turn.threadId, turn.signal));
    const onProgress = (done: number, total: number) => turn.emit({ type: "snapshot/progress", done, total });
    return held.use(new SnapshotWorker(this.host, workspace, onProgress));
  }

  /** A long capture is called off when the turn stops, since nothing will then write. */
  private async takeFirstSnapshot(): Promise<Recording | undefined> {
    const { turn } = this;
    if (this.state === "unstarted") this.state = "capturing";
    const worker = await this.worker;
    if (!worker) return undefined;
    const opening = worker.run("openTurn", turn.threadId, turn.id, this.prompt);
    const callOff = () => {
      this.thread.callOffPreparation();
      worker.cancel();
    };
    turn.signal.addEventListener("abort", callOff);
    // The operation reaches the thread before its cancellation does.
    if (turn.signal.aborted) setImmediate(callOff);
    try {
      this.warnOf(await opening);
      this.state = "recording";
      return this.recordingOn(worker);
    } catch (error) {
      return this.fail(error);
    } finally {
      turn.signal.removeEventListener("abort", callOff);
    }
  }

  private fail(error: unknown): undefined {
    const isLasting = error instanceof SnapshotFailure && error.isLasting;
    this.state = isCancellation(error) ? "called off" : "failed";
    if (isLasting) this.thread.uncapturable.add(this.workspace.root);
    if (this.state !== "failed") return;
    this.turn.warn(`Rewind cannot restore files ${isLasting ? "here" : "to before this turn"}: ${messageOf(error)}`);
  }

  private warnOf({ skipped, ignoresNearlyAll, folders }: Uncovered): void {
    if (skipped.length > 0) this.turn.warn(describeSkipped(skipped));
    if (ignoresNearlyAll) this.turn.warn(NEARLY_ALL_IGNORED);
    for (const { folder, reason } of folders) {
      this.thread.uncapturable.add(folder);
      this.turn.warn(`Rewind does not cover what commands do in ${folder}: ${reason}`);
    }
  }

  private recordingOn(worker: SnapshotWorker): Recording {
    const { turn } = this;
    const warn = (error: unknown): undefined => {
      if (!this.hasWarnedOfStep) turn.warn(`The snapshot of a step failed, so rewind may miss it: ${messageOf(error)}`);
      this.hasWarnedOfStep = true;
    };
    return {
      mark: async (mark) => {
        const net = await worker.run("mark", turn.threadId, mark).catch(warn);
        if (!net) return false;
        this.changed = net.counts;
        this.unreportedDiff = net.diff;
        return true;
      },
      changesOf: async (owner) => (await worker.run("changesOf", turn.threadId, owner).catch(warn)) ?? [],
      reportDiff: () => {
        if (this.unreportedDiff !== undefined) turn.diff.takeSnapshotDiff(this.unreportedDiff);
        this.unreportedDiff = undefined;
      },
    };
  }
}
