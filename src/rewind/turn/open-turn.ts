// Opens and closes the journal entry of a turn.
import { statSync } from "node:fs";
import { messageOf } from "../../host/errors.ts";
import { isFolder } from "../../host/files.ts";
import type { Skipped } from "../capture/capture.ts";
import { pointFacts } from "../capture/point-facts.ts";
import { addToChains } from "../restore/chains.ts";
import { Journal, type JournalEntry } from "../store/journal.ts";
import { changesLeaf } from "../store/nodes.ts";
import { numberSteps, storeSegments } from "../store/segments.ts";
import type { Job, Store } from "../store/store.ts";
import type { Workspace } from "../workspace.ts";
import { CoveredFolder } from "./covered-folder.ts";
import { type Baseline, HEARTBEAT_MS, TurnLog, takePatchesBeside } from "./log.ts";
import { hasWork, IDLE, Recorder } from "./recorder.ts";

/** What the conversation's previous turn had not already been told. */
export interface Uncovered {
  skipped: Skipped[];
  ignoresNearlyAll: boolean;
  /** Added folders that cannot be captured, each with the reason. */
  folders: { folder: string; reason: string }[];
}

export async function openTurn(
  store: Store,
  workspace: Workspace,
  job: Job,
  thread: string,
  turnId: string,
  prompt: string,
): Promise<{ recorder: Recorder; uncovered: Uncovered }> {
  using onFailure = new DisposableStack();
  const journal = new Journal(store, thread);
  const previous = journal.lastSnapshot();
  const facts = pointFacts(store, workspace, prompt);
  const main = new CoveredFolder(workspace);
  onFailure.use(main.capturer);
  const { root: before, skipped, ignoresNearlyAll } = await main.capture(store, job);
  main.capturer.saveCache(store);
  const folders = [main];
  const baseline: Baseline = { snapshots: { "": before }, followed: [] };
  const refused: Uncovered["folders"] = [];
  for (const added of workspace.addedFolders) {
    const folder = new CoveredFolder(workspace, added);
    onFailure.use(folder.capturer);
    try {
      baseline.snapshots[folder.prefix] = (await folder.capture(store, job)).root;
      folder.capturer.saveCache(store);
      folders.push(folder);
    } catch (error) {
      if (job.signal?.aborted) throw error;
      folder.capturer[Symbol.dispose]();
      refused.push({ folder: added, reason: messageOf(error) });
    }
  }
  const addedFolders = folders.length > 1 ? folders.flatMap(({ added }) => added ?? []) : undefined;
  const entry = journal.add({
    kind: "turn",
    state: "open",
    turnId,
    ...facts,
    skipped,
    ignoresNearlyAll,
    addedFolders,
    before,
  });
  const recorder = new Recorder(store, workspace, entry, folders, baseline);
  recorder.log.append([{ type: "start", span: IDLE, baseline }]);
  takePatchesBeside(store, thread);
  onFailure.move();
  const reported = new Set(previous?.skipped?.map(({ path }) => path));
  const uncovered = {
    skipped: skipped.filter(({ path }) => !reported.has(path)),
    ignoresNearlyAll: !!ignoresNearlyAll && !previous?.ignoresNearlyAll,
    folders: refused,
  };
  return { recorder, uncovered };
}

/** A turn that wrote nothing needs no snapshot to be rewound to. */
export function addTurnWithoutSnapshot(
  store: Store,
  workspace: Workspace,
  thread: string,
  turnId: string,
  prompt: string,
): void {
  takePatchesBeside(store, thread);
  new Journal(store, thread).add({ kind: "turn", state: "closed", turnId, ...pointFacts(store, workspace, prompt) });
}

/** Takes up a turn whose process has gone, where its log ends. */
export function resumeRecorder(store: Store, workspace: Workspace, entry: JournalEntry, before: string): Recorder {
  const log = new TurnLog(store, entry);
  const last = log.read().findLast((record) => record.type === "start");
  const { span = IDLE, baseline = { snapshots: { "": before }, followed: [] } } = last ?? {};
  const added = (entry.addedFolders ?? []).filter(isFolder).map((folder) => new CoveredFolder(workspace, folder));
  // Commands die with codEx, soon after its last heartbeat.
  const missed = hasWork(span) ? { span, until: statSync(log.path).ctimeMs + 2 * HEARTBEAT_MS } : undefined;
  const folders = [new CoveredFolder(workspace), ...added];
  for (const { prefix, ignored } of folders) log.loadHeld(prefix, ignored);
  return new Recorder(store, workspace, entry, folders, baseline, missed);
}

/** `stillRunning` are the owners of the commands that outlive the turn. Without it, all of them do. */
export async function closeTurn(store: Store, job: Job, recorder: Recorder, stillRunning?: string[]): Promise<void> {
  const { entry, log } = recorder;
  if (recorder.missed) await recorder.mark(store, job, { past: IDLE, next: IDLE, busy: [], samples: [] });
  const hasEnded = (owner: string) => stillRunning?.includes(owner) === false;
  const segments = log
    .read()
    .flatMap((record) =>
      record.type === "segment" && (record.ifAnyEnds?.some(hasEnded) ?? true) ? record.segment : [],
    );
  const chains = addToChains(
    new Map(),
    segments.flatMap(({ changes }) => changes),
  );
  const changed = [...chains.values()].filter((chain) => chain.some(changesLeaf)).length;
  const after = recorder.baseline.snapshots[""];
  const stored = storeSegments(store.trees, numberSteps(segments));
  new Journal(store, entry.thread).save({ ...entry, state: "closed", after, segments: stored, changed });
  log.remove();
  takePatchesBeside(store, entry.thread);
  for (const { capturer } of recorder.folders) capturer.saveCache(store);
}
