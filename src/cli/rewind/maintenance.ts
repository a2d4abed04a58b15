// The rewind commands that concern the store and no conversation.
import { loadConfig } from "../../config/load.ts";
import { plural } from "../../host/plural.ts";
import { type Snapshots, snapshotsOf } from "../../rewind/operations.ts";
import { occasionally } from "../../rewind/progress.ts";
import { adoptMovedStore } from "../../rewind/store/moved.ts";
import { MB, requireEnabled, workspaceOf } from "../../rewind/workspace.ts";
import { defineCommand } from "../command.ts";
import { printWarning } from "../output.ts";
import { configRequest } from "../shared-flags.ts";
import { print, progressLine, type RewindCall, rewindFlags } from "./shared.ts";

async function withSnapshots<T>({ host, flags }: RewindCall, use: (snapshots: Snapshots) => Promise<T>): Promise<T> {
  const config = loadConfig(host, configRequest(flags));
  requireEnabled(config);
  const workspace = workspaceOf(host, config);
  adoptMovedStore(workspace);
  using progress = progressLine();
  return await use(snapshotsOf(workspace, { onProgress: occasionally(progress.update) }));
}

export const snapshot = defineCommand({
  flags: rewindFlags,
  operands: [{ name: "label", description: "What to call it" }],
  async run(call) {
    const { entry, warning } = await withSnapshots(call, (run) => run("snapshot", call.operands[0] ?? ""));
    const { thread, sequence: number } = entry;
    for (const { path, why } of entry.skipped ?? []) printWarning(`Skipped ${path} (${why}).`);
    printWarning(warning);
    print(call, { thread, number }, [`Saved. To come back here: codex rewind restore ${number} --thread ${thread}`]);
    return 0;
  },
});

export const verify = defineCommand({
  flags: rewindFlags,
  async run(call) {
    const result = await withSnapshots(call, (run) => run("verify"));
    const { objects, damaged } = result;
    const verdict =
      damaged.length === 0
        ? "All are whole."
        : "The points that need those above cannot be restored; new points are not affected.";
    print(call, result, [
      ...damaged.map((path) => `damaged: ${path}`),
      `Checked ${plural(objects, "object")}. ${verdict}`,
    ]);
    return damaged.length === 0 ? 0 : 1;
  },
});

export const gc = defineCommand({
  flags: rewindFlags,
  async run(call) {
    const { warning, ...use } = await withSnapshots(call, (run) => run("gc"));
    const size = (bytes: number) => `${(bytes / MB).toFixed(1)} MB`;
    printWarning(warning);
    print(call, use, [
      `Freed ${size(use.freedBytes)}.`,
      `This folder's snapshots take ${size(use.bytes)}, and all folders' ${size(use.totalBytes)} of ${size(use.limitBytes)}.`,
    ]);
    return 0;
  },
});
