// Rewinding a conversation, its files or both. Files go first, since only they can fail, and then nothing has changed.
import { resolve } from "node:path";
import { UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { resolveFolder } from "../../host/paths.ts";
import type { AgentEvent } from "../../protocol/events.ts";
import type {
  Consent,
  RestoreChoice,
  RewindPlace,
  RewindPoint,
  RewindPreview,
  RewindResult,
} from "../../protocol/rewind.ts";
import { pathIn } from "../../rewind/names.ts";
import type { Goal, Selection } from "../../rewind/restore/goal.ts";
import type { Order } from "../../rewind/restore/restore.ts";
import { lastRestore, restoresInForce } from "../../rewind/restore/undo.ts";
import { SnapshotWorker } from "../../rewind/snapshot-worker.ts";
import { MANUAL } from "../../rewind/store/journal.ts";
import { excludeTurns } from "../../rewind/store/locks.ts";
import { workspaceOf } from "../../rewind/workspace.ts";
import { rollBack, undoRollBack } from "../../rollout/rewinds.ts";
import { type UserTurn, userTurns } from "../../rollout/transcript.ts";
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

function selectionOf({ workspace }: RewindTarget, { paths, except, also, hunk, git }: RestoreChoice): Selection {
  // The last name is left as it is, since the path may be a link that is to be restored.
  const own = (path: string) => pathIn(workspace.root, resolveFolder(resolve(workspace.root, path)));
  if (paths?.length === 0) throw new UserError("`paths` is empty. Name a path, or leave it out to restore everything.");
  return {
    only: paths?.map(own),
    except: except?.map(own),
    also: also?.map(own),
    hunk: hunk && { ...hunk, path: own(hunk.path) },
    leavesGit: git === false,
  };
}

async function intendRestore(target: RewindTarget, choice: RestoreChoice, access: Access): Promise<Intent> {
  const { number, step, all: exact = false } = choice;
  const isOfChosenPaths = !!choice.paths || !!choice.hunk;
  const isPartial = step !== undefined || isOfChosenPaths;
  if (isPartial && choice.scope === "conversation")
    throw new UserError("Only files can be rewound by step or by path.");
  const scope = isPartial ? "files" : choice.scope;
  const thread = await target.thread();
  if (thread === MANUAL && scope === "conversation") throw new UserError("A manual snapshot has no conversation.");
  const log = thread === MANUAL ? undefined : target.log(thread, scope === "files" ? "read" : access);
  const points = target.points(await target.snapshots("entries", thread), log);
  const point = pointNumbered(points, number);
  if (!point.turn && scope === "conversation")
    throw new UserError(`The message of point ${number} has already left the conversation.`);
  const goal =
    scope === "conversation"
      ? undefined
      : { thread, to: snapshotAt(point).sequence, step, exact, ...selectionOf(target, choice) };
  if (!log || !point.turn || scope === "files") return { thread, goal, facts: { kind: "restore", isOfChosenPaths } };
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
    facts: { kind: "undo", undoes, isOfChosenPaths: undone.every(({ isOfChosenPaths }) => isOfChosenPaths) },
  };
  const rewindId = undone.at(-1)?.rewindId ?? "";
  const removed = rewinds?.get(rewindId)?.removed;
  if (!removed) return intent;
  const log = target.log(thread, access);
  return { ...intent, conversation: { turns: userTurns(removed), apply: () => undoRollBack(log, rewindId) } };
}

/** To a dev server, taking back chosen files is like any other edit, so it can go on running. */
function stopsCommands({ goal, facts }: Intent): boolean {
  return goal !== undefined && !facts.isOfChosenPaths;
}

function outline(threads: Threads, intent: Intent): Omit<RewindPreview, "files"> {
  const { thread, conversation } = intent;
  const turns = conversation?.turns;
  return {
    thread,
    conversation: turns ? { turnIds: turns.map(({ id }) => id), message: turns[0]?.message ?? [] } : null,
    commands:
      (stopsCommands(intent) &&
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
  if (stopsCommands(intent)) await loaded?.stopCommands();
  const { applied, files } = await target.snapshots("restore", {
    thread,
    goal,
    facts,
    digest: agreed?.files?.digest,
    movesConversation: !!conversation,
  });
  if (applied) conversation?.apply();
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

  async listPoints(params: RewindPlace & { everyThread?: boolean; steps?: boolean }): Promise<RewindPoint[]> {
    using target = this.targetOf(params, true);
    const entries = await target.snapshots("entries", params.everyThread ? undefined : await target.thread());
    const stored = target.storedThreads();
    const points = [...Map.groupBy(entries, ({ thread }) => thread)].flatMap(([thread, own]) => {
      if (thread === MANUAL) return target.points(own, undefined);
      return stored.has(thread) ? target.points(own, target.log(thread, "read")) : [];
    });
    const listed = points
      .flatMap(({ number, turn, entry }) => (entry ? { number, turn, entry } : []))
      .sort((a, b) => (a.entry.thread === b.entry.thread ? a.number - b.number : a.entry.time - b.entry.time));
    const steps = params.steps
      ? await target.snapshots(
          "steps",
          listed.map(({ entry }) => entry),
        )
      : [];
    return listed.map(({ number, turn, entry }, index) => {
      const { thread, prompt = "", time, changed = 0, skipped = [] } = entry;
      const point = { thread, number, prompt, createdAt: new Date(time).toISOString(), changed };
      const isFilesOnly = entry.kind === "turn" && !turn;
      return {
        ...point,
        skipped: skipped.map(({ path }) => path),
        ...(isFilesOnly && { isFilesOnly }),
        ...(params.steps && { steps: steps[index] }),
      };
    });
  }

  async exportPoint(params: RewindPlace & { number: number; folder: string }): Promise<void> {
    using target = this.targetOf(params, true);
    const { thread, goal } = await intendRestore(target, { number: params.number, scope: "files" }, "read");
    if (goal && "to" in goal) await target.snapshots("export", thread, goal.to, resolve(this.host.cwd, params.folder));
  }

  /** The diff of the last turn that has ended. */
  async lastTurnDiff(threadId: string): Promise<{ number: number; diff: string } | null> {
    const { log, settings, turn } = this.threads.get(threadId);
    const ended = userTurns(log.records).filter(({ id }) => id !== turn?.id);
    const last = ended.at(-1);
    if (!last || !log.path || !settings.config.settings.rewind_enabled) return null;
    using worker = new SnapshotWorker(this.host, workspaceOf(this.host, settings.config));
    const diff = await worker.run("turnDiff", threadId, last.id);
    return diff === null ? null : { number: ended.length, diff };
  }

  private targetOf(place: RewindPlace, needsFiles: boolean): RewindTarget {
    return new RewindTarget(this.host, this.threads, this.emit, place, needsFiles);
  }
}
