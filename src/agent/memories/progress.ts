// How far the writing of memories has come. It is stored after the work that it records, so a kill only repeats work.
import * as v from "valibot";
import type { MemoryPaths } from "../../config/memories.ts";
import { UserError } from "../../host/errors.ts";
import { readTextIfPresent, writeAtomically } from "../../host/files.ts";
import { parseJsonAs } from "../../host/lenient.ts";

const VERSION = 1;

const Progress = v.object({
  version: v.optional(v.number(), VERSION),
  /** The time of the last reset, in seconds. No thread that began earlier is summed up. */
  resetAt: v.optional(v.number(), 0),
  /** The time of each thread's last change when it was looked at, in seconds. */
  examined: v.optional(v.record(v.string(), v.number()), {}),
  /** A hash of each source as it was folded in, by its path in the memories. */
  folded: v.optional(v.record(v.string(), v.string()), {}),
  /** The latest failure, and the threads that could not be summed up. Its time is in milliseconds. */
  failure: v.optional(v.object({ at: v.number(), message: v.string(), threadIds: v.array(v.string()) })),
});
export type Progress = v.InferOutput<typeof Progress>;

/** A damaged file counts as none, since all that it records can be done again. */
export function readProgress({ progress: path }: MemoryPaths): Progress {
  const stored = parseJsonAs(v.looseObject({}), readTextIfPresent(path));
  if (Number(stored?.version) > VERSION) {
    throw new UserError(`${path} was written by a newer codEx. Update codEx to write memories.`);
  }
  return v.parse(Progress, v.is(Progress, stored) ? stored : {});
}

export function writeProgress({ progress: path }: MemoryPaths, progress: Progress): void {
  writeAtomically(path, JSON.stringify(progress));
}
