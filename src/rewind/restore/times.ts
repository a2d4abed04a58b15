// The modification times of restored files, chosen so that a tool which compares times builds again what it must.
import type { FileTime } from "./apply.ts";

/** Files that are written within one millisecond still get rising times. */
const STEP_MS = 0.002;

/** New content gets the present time. An ignored file keeps its old time, or a stale build output would look fresh. */
export function restoredTimes(isIgnored: (path: string, isFolder: boolean) => boolean): FileTime {
  let latest = 0;
  return (path, file, existing) => {
    if (isIgnored(path, false)) return file.mtime;
    if (existing?.kind === "file" && existing.object === file.object) return existing.mtime;
    latest = Math.max(Date.now(), latest + STEP_MS);
    return latest;
  };
}
