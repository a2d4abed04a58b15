// Snapshots a scratch folder as a turn would, and reads it back. It touches no real store, and leaves nothing behind.
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Config } from "../../config/config.ts";
import { messageOf, UserError } from "../../host/errors.ts";
import { readText } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";
import { ancestors } from "../../host/paths.ts";
import { SnapshotWorker } from "../../rewind/snapshot-worker.ts";
import { MANUAL } from "../../rewind/store/journal.ts";
import { workspaceOf } from "../../rewind/workspace.ts";

const SAMPLE = "A file for a trial snapshot.\n";

async function snapshotAndReadBack(host: Host, config: Config, scratch: string): Promise<void> {
  const cwd = join(scratch, "workspace");
  const copy = join(scratch, "copy");
  mkdirSync(cwd);
  writeFileSync(join(cwd, "sample"), SAMPLE);
  const workspace = workspaceOf({ ...host, codexHome: join(scratch, "home") }, { ...config, cwd, projectRoot: cwd });
  using worker = new SnapshotWorker(host, { ...workspace, respectGitignore: false });
  const { entry } = await worker.run("snapshot", "trial");
  await worker.run("export", MANUAL, entry.sequence, copy);
  if (readText(join(copy, "sample")) !== SAMPLE) throw new Error("A file did not come back as it was.");
}

export async function takeTrialSnapshot(host: Host, config: Config): Promise<void> {
  const stores = dirname(workspaceOf(host, config).storeDir);
  try {
    // The scratch folder goes where the real stores do, so as to meet their disk and their permissions.
    const scratch = mkdtempSync(join(ancestors(stores).find(existsSync) ?? stores, "doctor-"));
    await snapshotAndReadBack(host, config, scratch).finally(() => rmSync(scratch, { recursive: true }));
  } catch (error) {
    const advice = `Check that ${stores} can be written and has room. If so, install codEx again.`;
    throw new UserError(`A trial snapshot failed, so turns cannot be rewound: ${messageOf(error)}\n${advice}`);
  }
}
