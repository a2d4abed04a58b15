// Rewinding a conversation, its files or both. Files go first, since only they can fail, and then nothing has changed.
import { resolve } from "node:path";
import { UserError } from "../../host/errors.ts";
import { newMessage, textPart } from "../../model/history.ts";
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
import { MANUAL } from "../../rewind/store/journal.ts";
import { excludeTurns } from "../../rewind/store/locks.ts";
import type { ThreadLog } from "../../rollout/log.ts";
import { rollBack, undoRollBack } from "../../rollout/rewinds.ts";
import { type UserTurn, userTurns } from "../../rollout/transcript.ts";
import filesRewoundNote from "../prompts/files-rewound.md" with { type: "text" };
import type { Threads } from "../thread/threads.ts";
import { pointNumbered, Subject, snapshotAt } from "./rewind-target.ts";

/** A restore or an undo, worked out as far as can be without looking at the workspace. */
interface Intent {
  thread: string;
  goal?: Goal;
  facts: Order["facts"];
  conversation?: { turns: UserTurn[]; apply(): void };
}

type Access = "read" | "write";

async function intendRestore(subject: Subject, { number, scope, all }: RestoreChoice, access: Access): Promise<Intent> {
  const thread = await subject.thread();
  if (thread === MANUAL && scope === "conversation") throw new UserError("A manual snapshot has no conversation.");
  const log = thread === MANUAL ? undefined : subject.log(thread, scope === "files" ? "read" : access);
  const points = subject.points(await subject.snapshots("entries", thread), log);
  const point = pointNumbered(points, number);
  const goal = scope === "conversation" ? undefined : { thread, to: snapshotAt(point).sequence, exact: all ?? false };
  if (!log || scope === "files") return { thread, goal, facts: { kind: "restore" } };
  const rewindId = Bun.randomUUIDv7();
  const turns = points.slice(number - 1).flatMap(({ turn }) => turn ?? []);
  const conversation = { turns, apply: () => rollBack(log, turns.length, rewindId) };
  return { thread, goal, facts: { kind: "restore", rewindId }, conversation };
}

/** Undefined if there is nothing to undo. */
async function intendUndo(subject: Subject, place: RewindPlace, access: Access): Promise<Intent | undefined> {
  const all = await subject.snapshots("entries", place.thread && (await subject.thread()));
  const restores = [...Map.groupBy(all, ({ thread }) => thread).values()].flatMap(restoresInForce);
  const [latest] = (restores.length > 0 ? restores : all.filter(({ kind }) => kind === "restore")).sort(
    (a, b) => b.time - a.time,
  );
  if (!latest) return undefined;
  const { thread } = latest;
  const rewinds = subject.hasLog(thread) ? subject.log(thread, "read").live.rewinds : undefined;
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
  const log = subject.log(thread, access);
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
          ?.shells.running()
          .map(({ request }) => request.script)) ||
      [],
  };
}

async function show(threads: Threads, subject: Subject, intent: Intent, diff = false): Promise<RewindPreview> {
  return {
    ...outline(threads, intent),
    files: intent.goal ? await subject.snapshots("preview", intent.goal, diff) : null,
  };
}

/** The model's history still tells of changes that are no longer there. */
function tellModel(subject: Subject, thread: string): void {
  let log: ThreadLog;
  try {
    log = subject.log(thread, "write");
  } catch {
    // A manual snapshot has no model to tell, and a thread that is open elsewhere is not ours to write to.
    return;
  }
  log.remember(newMessage("developer", [textPart(filesRewoundNote.trim())]));
}

async function carryOut(
  threads: Threads,
  subject: Subject,
  intent: Intent,
  { agreed }: Consent,
): Promise<RewindResult> {
  const { thread, goal, facts, conversation } = intent;
  const loaded = threads.find(thread);
  using _idle = loaded?.holdIdle();
  using _quiet = goal && excludeTurns(subject.workspace);
  const shown = outline(threads, intent);
  if (agreed && !Bun.deepEquals([agreed.thread, agreed.conversation?.turnIds], [thread, shown.conversation?.turnIds])) {
    return { ...(await show(threads, subject, intent)), applied: false };
  }
  if (goal) await Promise.all(loaded?.shells.running().map((session) => session.kill()) ?? []);
  const { applied, files } = await subject.snapshots("restore", { thread, goal, facts, digest: agreed?.files?.digest });
  if (applied) conversation?.apply();
  if (applied && !conversation && files && files.restored.length + files.deleted.length > 0) tellModel(subject, thread);
  return { ...shown, files, applied };
}

export async function previewRestore(
  threads: Threads,
  params: RewindPlace & RestoreChoice & { diff?: boolean },
): Promise<RewindPreview> {
  using subject = new Subject(threads, params, params.scope !== "conversation");
  return await show(threads, subject, await intendRestore(subject, params, "read"), params.diff);
}

export async function restore(threads: Threads, params: RewindPlace & RestoreChoice & Consent): Promise<RewindResult> {
  using subject = new Subject(threads, params, params.scope !== "conversation");
  return await carryOut(threads, subject, await intendRestore(subject, params, "write"), params);
}

export async function previewUndo(
  threads: Threads,
  params: RewindPlace & { diff?: boolean },
): Promise<RewindPreview | null> {
  using subject = new Subject(threads, params, false);
  const intent = await intendUndo(subject, params, "read");
  return intent ? await show(threads, subject, intent, params.diff) : null;
}

export async function undo(threads: Threads, params: RewindPlace & Consent): Promise<RewindResult> {
  using subject = new Subject(threads, params, false);
  const intent = await intendUndo(subject, params, "write");
  if (!intent) throw new UserError("There is no rewind to undo.");
  return await carryOut(threads, subject, intent, params);
}

export async function listPoints(
  threads: Threads,
  params: RewindPlace & { everyThread?: boolean },
): Promise<RewindPoint[]> {
  using subject = new Subject(threads, params, true);
  const entries = await subject.snapshots("entries", params.everyThread ? undefined : await subject.thread());
  const stored = subject.storedThreads();
  const points = [...Map.groupBy(entries, ({ thread }) => thread)].flatMap(([thread, own]) => {
    if (thread === MANUAL) return subject.points(own, undefined);
    return stored.has(thread) ? subject.points(own, subject.log(thread, "read")) : [];
  });
  return points
    .flatMap(({ number, entry }) => (entry ? { number, ...entry } : []))
    .sort((a, b) => (a.thread === b.thread ? a.number - b.number : a.time - b.time))
    .map(({ thread, number, prompt = "", time, changed = 0, skipped = [] }) => {
      const createdAt = new Date(time).toISOString();
      return { thread, number, prompt, createdAt, changed, skipped: skipped.map(({ path }) => path) };
    });
}

export async function exportPoint(
  threads: Threads,
  params: RewindPlace & { number: number; folder: string },
): Promise<null> {
  using subject = new Subject(threads, params, true);
  const { thread, goal } = await intendRestore(subject, { number: params.number, scope: "files" }, "read");
  if (goal && "to" in goal)
    await subject.snapshots("export", thread, goal.to, resolve(threads.host.cwd, params.folder));
  return null;
}
