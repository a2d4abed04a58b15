// What a rewind request is about: a workspace, and one conversation in it.
import { join } from "node:path";
import type { Config } from "../../config/config.ts";
import { loadConfig } from "../../config/load.ts";
import { UserError } from "../../host/errors.ts";
import { listFolder } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";
import { ancestors } from "../../host/paths.ts";
import type { AgentEvent } from "../../protocol/events.ts";
import type { RewindPlace } from "../../protocol/rewind.ts";
import type { Snapshots } from "../../rewind/operations.ts";
import { restoresInForce } from "../../rewind/restore/undo.ts";
import { SnapshotWorker } from "../../rewind/snapshot-worker.ts";
import { type JournalEntry, MANUAL } from "../../rewind/store/journal.ts";
import { adoptMovedStore } from "../../rewind/store/moved.ts";
import { requireEnabled, type Workspace, workspaceOf } from "../../rewind/workspace.ts";
import { currentFiles, latestFirst, type RolloutFile, rolloutFiles } from "../../rollout/files.ts";
import { findThread } from "../../rollout/find.ts";
import { ThreadLog } from "../../rollout/log.ts";
import { readOrigin } from "../../rollout/read.ts";
import { type UserTurn, userTurns } from "../../rollout/transcript.ts";
import type { Threads } from "../thread/threads.ts";

export interface Point {
  number: number;
  /** This is absent for a manual snapshot, and for a turn that has left the conversation. */
  turn?: UserTurn;
  /** This is absent if no snapshot was taken, or it has been pruned. */
  entry?: JournalEntry;
}

/** The nearest folder that has points, of the thread if one is named. */
function workspaceAround(host: Host, config: Config, { config: request, thread }: RewindPlace): Workspace {
  const own = workspaceOf(host, config);
  if (!config.settings.rewind_enabled) return own;
  const isKnownByThread = thread !== undefined && /^[0-9a-f-]+$/.test(thread);
  const root = ancestors(config.cwd).find((cwd) => {
    const workspace = workspaceOf(host, { ...config, cwd });
    adoptMovedStore(workspace, isKnownByThread && cwd === config.cwd ? thread : undefined);
    const threads = listFolder(join(workspace.storeDir, "threads"));
    return isKnownByThread ? threads.includes(thread) : threads.length > 0;
  });
  return !root || root === config.cwd ? own : workspaceOf(host, loadConfig(host, { ...request, cwd: root }));
}

export class RewindTarget implements Disposable {
  readonly workspace: Workspace;
  readonly snapshots: Snapshots;
  private readonly held = new DisposableStack();

  constructor(
    host: Host,
    private readonly threads: Threads,
    emit: (event: AgentEvent) => void,
    private readonly place: RewindPlace,
    needsFiles: boolean,
  ) {
    const config = loadConfig(host, place.config);
    if (needsFiles) requireEnabled(config);
    this.workspace = workspaceAround(host, config, place);
    const onProgress = (done: number, total: number) => emit({ type: "snapshot/progress", done, total });
    this.snapshots = this.held.use(new SnapshotWorker(host, this.workspace, onProgress)).run;
  }

  storedThreads(): Map<string, RolloutFile> {
    return currentFiles(rolloutFiles(this.workspace.codexHome));
  }

  /** Snapshots can outlive their thread, since Codex deletes only the rollout. */
  hasLog(thread: string): boolean {
    return this.threads.find(thread) !== undefined || this.storedThreads().has(thread);
  }

  /** The id of the thread that was named, or else of the latest that began here or has snapshots here. */
  async thread(): Promise<string> {
    const { thread } = this.place;
    const { codexHome, root } = this.workspace;
    if (thread && (thread === MANUAL || this.threads.find(thread))) return thread;
    if (thread) return findThread(codexHome, { idOrName: thread }, root).threadId;
    const journaled = await this.snapshots("threads");
    const latest = latestFirst(this.storedThreads().values()).find((file) => {
      const origin = journaled.includes(file.threadId) ? undefined : readOrigin(file);
      return !origin || (origin.cwd === root && !origin.isSubAgent);
    });
    return latest?.threadId ?? MANUAL;
  }

  /** To write to a thread that is not loaded, this takes its lock for as long as the target lives. */
  log(thread: string, access: "read" | "write"): ThreadLog {
    const loaded = this.threads.find(thread);
    if (loaded) return loaded.log;
    const { codexHome, root } = this.workspace;
    const log = ThreadLog.open(codexHome, findThread(codexHome, { idOrName: thread }, root), access === "read");
    return this.held.adopt(log, () => log.close());
  }

  /** Messages are matched to snapshots by turn id, since equal prompts prove nothing. */
  points(entries: JournalEntry[], log: ThreadLog | undefined): Point[] {
    if (!log)
      return entries.filter(({ kind }) => kind === "manual").map((entry) => ({ number: entry.sequence, entry }));
    const byTurn = new Map(entries.map((entry) => [entry.turnId, entry]));
    const turns = userTurns(log.records);
    const live = new Set(turns.map(({ id }) => id));
    const rewinds = restoresInForce(entries).filter(({ rewindId, point }) => rewindId && point);
    const wentWithItsFiles = ({ sequence }: JournalEntry) =>
      rewinds.some((rewind) => (rewind.point ?? 0) <= sequence && sequence < rewind.sequence);
    // A turn that has left the conversation without its files is numbered after the messages.
    const left = entries.filter(
      (entry) =>
        entry.turnId && !live.has(entry.turnId) && (entry.segments || entry.changed) && !wentWithItsFiles(entry),
    );
    const points = [
      ...turns.map((turn) => ({ turn, entry: byTurn.get(turn.id) })),
      ...left.map((entry) => ({ entry })),
    ];
    return points.map((point, index) => ({ number: index + 1, ...point }));
  }

  [Symbol.dispose](): void {
    this.held.dispose();
  }
}

export function pointNumbered(points: Point[], number: number): Point {
  const point = points.find((each) => each.number === number);
  if (point) return point;
  throw new UserError(`There is no point ${number}. \`codex rewind list\` shows those that there are.`);
}

export function snapshotAt({ number, entry }: Point): JournalEntry {
  if (entry) return entry;
  throw new UserError(
    `Point ${number} has no snapshot in this folder, so only the conversation can be rewound to it (--scope conversation).`,
  );
}
