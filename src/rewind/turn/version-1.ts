// Takes up a turn that a release with format 1 left open. Such a turn had no steps, so it becomes one step.
import * as fs from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { readJsonLines } from "../../host/json-lines.ts";
import { isOffLimits } from "../capture/current-state.ts";
import { fileNode } from "../capture/store-files.ts";
import { pathIn } from "../names.ts";
import { withFile } from "../store/chunks.ts";
import { Journal, type JournalEntry } from "../store/journal.ts";
import type { Node } from "../store/nodes.ts";
import { STORE_VERSION, type Store } from "../store/store.ts";
import type { Workspace } from "../workspace.ts";
import { CoveredFolder } from "./covered-folder.ts";
import { type Baseline, HEARTBEAT_MS } from "./log.ts";
import { IDLE, Recorder } from "./recorder.ts";

/** What stood at a path before the turn first patched it: a file, of which `name` is a copy, a link, or nothing. */
const Original = v.object({
  type: v.literal("original"),
  path: v.string(),
  original: v.nullable(
    v.union([
      v.object({ name: v.pipe(v.string(), v.digits()), mode: v.number(), mtime: v.number() }),
      v.object({ target: v.string() }),
    ]),
  ),
});

export function activityFolderOf(store: Store, { thread, sequence }: JournalEntry): string {
  return join(new Journal(store, thread).folderOf(sequence), "activity");
}

export function resumeVersion1(store: Store, workspace: Workspace, entry: JournalEntry, before: string): Recorder {
  const folder = activityFolderOf(store, entry);
  const log = fs.statSync(join(folder, "log"), { throwIfNoEntry: false });
  const nodeOf = ({ original }: v.InferOutput<typeof Original>): Node | null => {
    if (!original || "target" in original) return original && { kind: "link", target: original.target };
    return withFile(join(folder, original.name), "r", (fd) => {
      const { id, size } = store.objects.putStreaming(fd);
      return { ...fileNode(id, size, fs.fstatSync(fd)), mode: original.mode, mtime: original.mtime };
    });
  };
  const originals = readJsonLines(join(folder, "log"), Original);
  const followed: Baseline["followed"] = originals
    .filter(({ path }) => !isOffLimits(workspace, pathIn(workspace.root, path)))
    .map((record) => [pathIn(workspace.root, record.path), nodeOf(record)]);
  const span = { ...IDLE, step: 1, calls: ["the turn"], patch: originals.map(({ path }) => path) };
  const missed = log?.size ? { span, until: log.ctimeMs + 2 * HEARTBEAT_MS } : undefined;
  const baseline = { snapshots: { "": before }, followed };
  return new Recorder(
    store,
    workspace,
    { ...entry, version: STORE_VERSION },
    [new CoveredFolder(workspace)],
    baseline,
    missed,
  );
}
