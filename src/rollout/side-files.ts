// Removes the files beside the rollouts that hold parts of a deleted thread.
import { existsSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { UserError } from "../host/errors.ts";
import { listFolder } from "../host/files.ts";
import { type RolloutFile, rolloutFileAt, rolloutFiles } from "./files.ts";
import { lockThread } from "./lock.ts";
import { linesOf } from "./read.ts";
import { savedOutputsIn } from "./tool-outputs.ts";

/** The files in these folders are named after their thread. A shell snapshot holds the environment's secrets. */
const FOLDERS_BY_THREAD = ["shell_snapshots", "tui-thread-reference-capabilities"];
const HOOK_OUTPUT = /hook_outputs[\\/]+([0-9a-f]{64}\.txt)/g;

export function deleteFilesNamedAfter(codexHome: string, threadId: string): void {
  const folders = FOLDERS_BY_THREAD.map((name) => join(codexHome, name));
  const files = folders.flatMap((folder) => listFolder(folder).map((name) => join(folder, name)));
  for (const path of [...files, ...savedOutputsIn(join(codexHome, "tool_outputs"))]) {
    if (basename(path).startsWith(threadId)) rmSync(path, { force: true });
  }
}

function* hookOutputsIn(files: RolloutFile[]): Generator<string> {
  for (const { path } of files) {
    for (const line of linesOf(path)) for (const [, name = ""] of line.matchAll(HOOK_OUTPUT)) yield name;
  }
}

/** Removes the long outputs of hooks that these rollouts point to, unless a fork or another thread does too. */
export function deleteHookOutputs(codexHome: string, toDelete: RolloutFile[]): void {
  const folder = join(codexHome, "hook_outputs");
  const names = new Set(existsSync(folder) ? hookOutputsIn(toDelete) : []);
  if (names.size === 0) return;
  const paths = new Set(toDelete.map(({ path }) => path));
  for (const name of hookOutputsIn(rolloutFiles(codexHome).filter(({ path }) => !paths.has(path)))) {
    names.delete(name);
    if (names.size === 0) return;
  }
  for (const name of names) rmSync(join(folder, name), { force: true });
}

/** A fork that was killed while it was being stored leaves a copy of its parent that belongs to no thread. */
export function deleteUnfinishedRollouts(codexHome: string): void {
  for (const path of new Bun.Glob("sessions/*/*/*/rollout-*.jsonl.tmp").scanSync({ cwd: codexHome, absolute: true })) {
    const file = rolloutFileAt(path.slice(0, -".tmp".length), false);
    if (!file) continue;
    try {
      using _ = lockThread(codexHome, file.threadId);
      rmSync(path, { force: true });
    } catch (error) {
      // Another process is writing this rollout now.
      if (!(error instanceof UserError)) throw error;
    }
  }
}
