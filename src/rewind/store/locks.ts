// How turns and restores keep out of each other's way, across processes.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../host/errors.ts";
import { tryLock, waitForLock } from "../../host/lock.ts";
import type { Workspace } from "../workspace.ts";

/** A file here marks a thread whose last entry may be open. A running turn holds a lock on it. */
export const OPEN_FOLDER = "open";

const turnsLock = ({ storeDir }: Workspace): string => join(storeDir, "turns.lock");

/** Waits for any restore to end, and keeps the next from starting. */
export function admitTurn(workspace: Workspace, signal: AbortSignal): Promise<Disposable> {
  return waitForLock(turnsLock(workspace), "shared", signal);
}

export function excludeTurns(workspace: Workspace): Disposable {
  const lock = tryLock(turnsLock(workspace));
  if (!lock) throw new UserError(`A turn or a restore is running in ${workspace.root}. Try again when it has ended.`);
  return lock;
}

/** Tells other processes that the thread's open entry is alive. */
export function markRunning({ storeDir }: Workspace, thread: string, signal: AbortSignal): Promise<Disposable> {
  return waitForLock(join(storeDir, OPEN_FOLDER, thread), "exclusive", signal);
}

export function unmark({ storeDir }: Workspace, thread: string): void {
  rmSync(join(storeDir, OPEN_FOLDER, thread), { force: true });
}
