// Puts a thread's versions of the tool caches where one command looks for them.
import { existsSync } from "node:fs";
import { isInside, resolveLinks } from "../host/paths.ts";
import { type AccessMap, entryAt } from "./access-map.ts";
import type { LateMount } from "./entry/late-mounts.ts";
import type { SharedCache } from "./namespaces.ts";

/** A cache that the machine lacks is mounted in here, since /dev is the one folder that is the sandbox's own. */
const MISSING_CACHES = "/dev/caches";

interface CacheMounts {
  /** The options for bwrap, by the path that they mount. */
  mounts: Map<string, string[]>;
  /** The mounts that keep a link among the programs and settings from being replaced. */
  pins: LateMount[];
  variables: Record<string, string>;
  /** Overlays are found only in the thread's mount namespace. */
  hasOverlays: boolean;
}

/** A cache that the policy hides, names, or lets commands really write stays as the policy has it. */
export function cacheMounts(caches: SharedCache[], map: AccessMap): CacheMounts {
  const isPlainlyReadable = (path: string) => map.at(path) === "read" && !map.rules.has(path);
  const mounts = new Map<string, string[]>();
  const pins: LateMount[] = [];
  const variables: Record<string, string> = {};
  for (const { path, view, kept, redirect } of caches.filter(({ path }) => isPlainlyReadable(path))) {
    if (!redirect) {
      // The person may have removed the cache since, and then there is nothing to mount on.
      if (!entryAt(path)?.isDirectory()) continue;
      mounts.set(path, ["--bind", view, path]);
      for (const { path: each } of kept) {
        const entry = isPlainlyReadable(each) && entryAt(each);
        if (!entry) continue;
        if (entry.isSymbolicLink()) pins.push({ path: each, kind: "pin link" });
        const real = entry.isSymbolicLink() ? existsSync(each) && resolveLinks(each) : each;
        if (real && isPlainlyReadable(real) && caches.some((cache) => isInside(real, cache.path))) {
          mounts.set(real, ["--ro-bind", real, real]);
        }
      }
    } else if (!entryAt(path)) {
      mounts.set(MISSING_CACHES, ["--bind", view, MISSING_CACHES]);
      variables[redirect] = `${MISSING_CACHES}/${redirect}`;
    }
  }
  return { mounts, pins, variables, hasOverlays: mounts.keys().some((path) => path !== MISSING_CACHES) };
}
