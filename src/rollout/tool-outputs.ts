// Keeps the whole of an output that was cut for the model, where its commands can read it. The folder is private and
// bounded, and each file is named after its thread, so that it goes when the thread is deleted.
import { rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { listFolder, makePrivateFolder, PRIVATE_FILE } from "../host/files.ts";

const MOST_BYTES_EACH = 32 * 2 ** 20;
const MOST_BYTES = 256 * 2 ** 20;
const MOST_FILES = 500;

/** The files of all projects. `parent` holds a folder for each. */
export function savedOutputsIn(parent: string): string[] {
  return listFolder(parent).flatMap((folder) =>
    listFolder(join(parent, folder)).map((name) => join(parent, folder, name)),
  );
}

/** Removes the oldest files, of whichever thread, until one of `bytes` fits. */
function makeRoom(folder: string, bytes: number): void {
  const files = savedOutputsIn(dirname(folder)).flatMap((path) => {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats?.isFile() ? { path, size: stats.size, time: stats.mtimeMs } : [];
  });
  let total = bytes;
  for (const [index, { path, size }] of files.sort((a, b) => b.time - a.time).entries()) {
    total += size;
    if (total > MOST_BYTES || index + 1 >= MOST_FILES) rmSync(path, { force: true });
  }
}

/** Returns the file's path, or undefined if the text is too large or cannot be written. */
export function saveToolOutput(folder: string, threadId: string, text: string): string | undefined {
  const bytes = Buffer.from(text);
  if (bytes.length > MOST_BYTES_EACH) return undefined;
  const path = join(folder, `${threadId}-${Bun.hash(bytes).toString(36)}.txt`);
  try {
    makePrivateFolder(folder);
    // A command may be reading the file that the same output made before.
    if (statSync(path, { throwIfNoEntry: false })?.size === bytes.length) return path;
    makeRoom(folder, bytes.length);
    try {
      writeFileSync(path, bytes, { mode: PRIVATE_FILE });
    } catch (error) {
      rmSync(path, { force: true });
      throw error;
    }
    return path;
  } catch {
    // A full disk must not cost the model the part of the output that it would get anyway.
    return undefined;
  }
}
