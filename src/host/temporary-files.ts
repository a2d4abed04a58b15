// The temporary files of atomic writes. One that a killed process left may hold a secret, so none is left for long.
import { readdirSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { codeOf } from "./errors.ts";
import { resolveLinks } from "./paths.ts";

const SUFFIX = /\.[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\.tmp$/;
/** No write takes this long. */
const ABANDONED_AFTER_MS = 60_000;

export function temporaryPathFor(target: string): string {
  return `${target}.${crypto.randomUUID()}.tmp`;
}

function temporaryFilesIn(folder: string, of?: string): string[] {
  const names = statSync(folder, { throwIfNoEntry: false }) ? readdirSync(folder) : [];
  return names
    .filter((name) => SUFFIX.test(name) && (!of || name.replace(SUFFIX, "") === of))
    .map((name) => join(folder, name));
}

/** Removes every temporary file of `path`. The caller holds the lock that all its writers take. */
export function removeTemporaryFilesOf(path: string): void {
  const target = resolveLinks(path);
  for (const file of temporaryFilesIn(dirname(target), basename(target))) rmSync(file, { force: true });
}

/** Removes the temporary files that no write can still be using: those of the file `name`, or else all in the folder. */
export function sweepTemporaryFiles(folder: string, name?: string): void {
  try {
    for (const path of temporaryFilesIn(folder, name)) {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (stats && Date.now() - stats.mtimeMs > ABANDONED_AFTER_MS) rmSync(path, { force: true });
    }
  } catch (error) {
    // A folder that is read-only must not stop the work that the sweep goes with.
    if (!codeOf(error)) throw error;
  }
}
