import type { Stats } from "node:fs";
import { entryAt } from "../../sandbox/access-map.ts";
import { absolutePath, systemPath } from "../names.ts";

/** Looks at one of rewind's paths. Returns undefined if nothing is there, or it cannot be reached. */
export function statsAt(root: string, path: string): Stats | undefined {
  return entryAt(systemPath(absolutePath(root, path)));
}
