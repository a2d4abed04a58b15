// Rewinding a conversation, its files or both. Files go first, since only they can fail, and then nothing has changed.
import { resolve } from "node:path";
import { UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { newMessage, textPart } from "../../model/history.ts";
import type { AgentEvent } from "../../protocol/events.ts";
import type {
  Consent,
  RestoreChoice,
  RewindPlace,
  RewindPoint,
  RewindPreview,
  RewindResult,
} from "../../protocol/rewind.ts";
import type { Goal, Order } from "../../rewind/restore/restore.ts";
import { lastRestore, restoresInForce } from "../../rewind/restore/undo.ts";
import { SnapshotWorker } from "../../rewind/snapshot-worker.ts";
import { MANUAL } from "../../rewind/store/journal.ts";
import { excludeTurns } from "../../rewind/store/locks.ts";
import { workspaceOf } from "../../rewind/workspace.ts";
import type { ThreadLog } from "../../rollout/log.ts";
import { rollBack, undoRollBack } from "../../rollout/rewinds.ts";
import { type UserTurn, userTurns } from "../../rollout/transcript.ts";
import filesRewoundNote from "../prompts/files-rewound.md" with { type: "text" };
import type { Threads } from "../thread/threads.ts";
import { pointNumbered, RewindTarget, snapshotAt } from "./rewind-target.ts";

/** A restore or an undo, worked out as far as can be without looking at the workspace. */
interface Intent {
  thread: string;
  goal?: Goal;
  facts: Order["facts"];
  conversation?: { turns: UserTurn[]; apply(): void };
}

type Access = "read" | "write";

async function intendRestore(
  target: RewindTarget,
  { number, scope, all }: RestoreChoice,
  access: Access,
): Promise<Intent> {
  const thread = await target.thread();
  if (thread === MANUAL && scope === "conversation") throw new UserError("A manual snapshot has no conversation.");
  const log = thread === MANUAL ? undefined : target.log(thread, scope === "files" ? "read" : access);
  const points = target.points(await target.snapshots("entries", thread), log);
  const point = pointNumbered(points, number);
  const goal = scope === "conversation" ? undefined : { thread, to: snapshotAt(point).sequence, exact: all ?? false };
  if (!log || scope === "files") return { thread, goal, facts: { kind: "restore" } };
  const rewindId = Bun.randomUUIDv7();
  const turns = points.slice(number - 1).flatMap(({ turn }) => turn ?? []);
  const conversation = { turns, apply: () => rollBack(log, turns.length, rewindId) };
  return { thread, goal, facts: { kind: "restore", rewindId }, conversation };
}

/** Resolves to undefined if there is nothing to undo. */
async function intendUndo(target: RewindTarget, place: RewindPlace, access: Access): Promise<Intent | undefined> {
  const all = await target.snapshots("entries", place.thread && (await target.thread()));
  const restores = [...Map.groupBy(all, ({ thread }) => thread).values()].flatMap(restoresInForce);
  const [latest] = (restores.length > 0 ? restores : all.filter(({ kind }) => kind === "restore")).sort(
    (a, b) => b.time - a.time,
  );
  if (!latest) return undefined;
  const { thread } = latest;
  const rewinds = target.hasLog(thread) ? target.log(thread, "read").live.rewinds : undefined;
  const undone = lastRestore(
    all.filter((entry) => entry.thread === thread),
    [...(rewinds?.keys() ?? [])],
  );
  if (undone.length === 0) return undefined;

  const undoes = undone.map(({ sequence }) => sequence);
  const withFiles = undone.filter(({ before }) => before).map(({ sequence }) => sequence);
  const intent: Intent = {
    thread,
    goal: withFiles.length > 0 ? { thread, without: withFiles } : undefined,
    facts: { kind: "undo", undoes },
  };
  const rewindId = undone.at(-1)?.rewindId ?? "";
  const removed = rewinds?.get(rewindId)?.removed;
  if (!removed) return intent;
  const log = target.log(thread, access);
  return { ...intent, conversation: { turns: userTurns(removed), apply: () => undoRollBack(log, rewindId) } };
}

function outline(threads: Threads, { thread, goal, conversation }: Intent): Omit<RewindPreview, "files"> {
  const turns = conversation?.turns;
  return {
    thread,
    conversation: turns ? { turnIds: turns.map(({ id }) => id), message: turns[0]?.message ?? [] } : null,
    commands:
      (goal &&
        threads
          .find(thread)
          ?.backgroundCommands()
          .map(({ command }) => command)) ||
      [],
  };
}

async function show(threads: Threads, target: RewindTarget, intent: Intent, diff = false): Promise<RewindPreview> {
  return {
    ...outline(threads, intent),
    files: intent.goal ? await target.snapshots("preview", intent.goal, diff) : null,
  };
}

/** The model's history still tells of changes that are no longer there. */
function tellModel(target: RewindTarget, thread: string): void {
  let log: ThreadLog;
  try {
    log = target.log(thread, "write");
  } catch {
    // A manual snapshot has no model to tell, and a thread that is open elsewhere is not ours to write to.
    return;
  }
  log.remember(newMessage("developer", [textPart(filesRewoundNote.trim())]));
}

async function execute(
  threads: Threads,
  target: RewindTarget,
  intent: Intent,
  { agreed }: Consent,
): Promise<RewindResult> {
  const { thread, goal, facts, conversation } = intent;
  const loaded = threads.find(thread);
  using _idle = loaded?.holdIdle();
  using _quiet = goal && excludeTurns(target.workspace);
  const shown = outline(threads, intent);
  if (agreed && !Bun.deepEquals([agreed.thread, agreed.conversation?.turnIds], [thread, shown.conversation?.turnIds])) {
    return { ...(await show(threads, target, intent)), applied: false };
  }
  if (goal) await loaded?.stopCommands();
  const { applied, files } = await target.snapshots("restore", { thread, goal, facts, digest: agreed?.files?.digest });
  if (applied) conversation?.apply();
  if (applied && !conversation && files && files.restored.length + files.deleted.length > 0) tellModel(target, thread);
  return { ...shown, files, applied };
}

export class Rewinder {
  constructor(
    private readonly host: Host,
    private readonly threads: Threads,
    private readonly emit: (event: AgentEvent) => void,
  ) {}

  async previewRestore(params: RewindPlace & RestoreChoice & { diff?: boolean }): Promise<RewindPreview> {
    using target = this.targetOf(params, params.scope !== "conversation");
    return await show(this.threads, target, await intendRestore(target, params, "read"), params.diff);
  }

  async restore(params: RewindPlace & RestoreChoice & Consent): Promise<RewindResult> {
    using target = this.targetOf(params, params.scope !== "conversation");
    return await execute(this.threads, target, await intendRestore(target, params, "write"), params);
  }

  async previewUndo(params: RewindPlace & { diff?: boolean }): Promise<RewindPreview | null> {
    using target = this.targetOf(params, false);
    const intent = await intendUndo(target, params, "read");
    return intent ? await show(this.threads, target, intent, params.diff) : null;
  }

  async undo(params: RewindPlace & Consent): Promise<RewindResult> {
    using target = this.targetOf(params, false);
    const intent = await intendUndo(target, params, "write");
    if (!intent) throw new UserError("There is no rewind to undo.");
    return await execute(this.threads, target, intent, params);
  }

  async listPoints(params: RewindPlace & { everyThread?: boolean }): Promise<RewindPoint[]> {
    using target = this.targetOf(params, true);
    const entries = await target.snapshots("entries", params.everyThread ? undefined : await target.thread());
    const stored = target.storedThreads();
    const points = [...Map.groupBy(entries, ({ thread }) => thread)].flatMap(([thread, own]) => {
      if (thread === MANUAL) return target.points(own, undefined);
      return stored.has(thread) ? target.points(own, target.log(thread, "read")) : [];
    });
    return points
      .flatMap(({ number, entry }) => (entry ? { number, ...entry } : []))
      .sort((a, b) => (a.thread === b.thread ? a.number - b.number : a.time - b.time))
      .map(({ thread, number, prompt = "", time, changed = 0, skipped = [] }) => {
        const createdAt = new Date(time).toISOString();
        return { thread, number, prompt, createdAt, changed, skipped: skipped.map(({ path }) => path) };
      });
  }

  async exportPoint(params: RewindPlace & { number: number; folder: string }): Promise<void> {
    using target = this.targetOf(params, true);
    const { thread, goal } = await intendRestore(target, { number: params.number, scope: "files" }, "read");
    if (goal && "to" in goal) await target.snapshots("export", thread, goal.to, resolve(this.host.cwd, params.folder));
  }

  /** The diff of the last turn that has ended. */
  async lastTurnDiff(threadId: string): Promise<string | null> {
    const { log, settings, turn } = this.threads.get(threadId);
    const last = userTurns(log.records).findLast(({ id }) => id !== turn?.id);
    if (!last || !log.path || !settings.config.settings.rewind_enabled) return null;
    using worker = new SnapshotWorker(workspaceOf(this.host, settings.config), () => {});
    return await worker.run("turnDiff", threadId, last.id);
  }

  private targetOf(place: RewindPlace, needsFiles: boolean): RewindTarget {
    return new RewindTarget(this.host, this.threads, this.emit, place, needsFiles);
  }
}
