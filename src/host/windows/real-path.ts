import { realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";

/** An absolute path with the part that exists spelled as the disk spells it: in its own case, and with no short names. */
export function spelledAsOnDisk(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return dirname(path) === path ? path : join(spelledAsOnDisk(dirname(path)), basename(path));
  }
}
