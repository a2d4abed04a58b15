// The mounts that build the file system which an access map describes.
import { readlinkSync } from "node:fs";
import { dirname } from "node:path";
import { UserError } from "../host/errors.ts";
import { ancestors } from "../host/paths.ts";
import { type AccessMap, entryAt } from "./access-map.ts";
import type { LateMount } from "./entry/late-mounts.ts";
import { needsPlaceholder } from "./placeholders.ts";
import type { Access, Grant } from "./profile.ts";

/** Each needs a mount, and the kernel allows 100,000 in all. */
const MAX_DENIED_MATCHES = 10_000;

interface MountSources {
  /** Keeps a folder at a missing path, if it can. */
  reserve(path: string): boolean;
  /** Opens a path, and gives the descriptor that bwrap will find it on. */
  passAsDescriptor(path: string): string;
  /** The bwrap options that put something else than the machine's own entry at a path. */
  substitutes: Map<string, string[]>;
}

/** A mount point cannot be renamed. Without mounts on these, moving a parent aside would free the path for another use. */
function movableParentsOf(path: string, map: AccessMap): string[] {
  return ancestors(dirname(path)).filter((parent) => isInWritable(parent, map));
}

const isInWritable = (path: string, map: AccessMap): boolean => path !== "/" && map.at(dirname(path)) === "write";

/** Each path that bwrap mounts, parents first. */
function mountPoints(map: AccessMap, { reserve, substitutes }: MountSources): Map<string, Access | undefined> {
  // Inside a cache's overlay, a path without a mount of its own would be writable.
  const isSubstituted = (path: string) => ancestors(path).some((above) => substitutes.has(above));
  const ruled = [...map.rules]
    .filter(([path, access]) => access !== map.at(dirname(path)) || access === "write" || isSubstituted(path))
    .map(([path]) => path);
  const parents = ruled.flatMap((path) => movableParentsOf(path, map));
  const points = new Map<string, Access | undefined>();
  for (const path of [...new Set(["/", "/dev", "/proc", ...ruled, ...parents, ...substitutes.keys()])].sort()) {
    if (substitutes.has(path)) points.set(path, undefined);
    else if (isInWritable(path, map) && needsPlaceholder(path) && !reserve(path)) {
      // A command might succeed where we failed, for instance after a chmod.
      if (points.has(dirname(path))) points.set(dirname(path), "read");
    } else if (entryAt(path)) {
      points.set(path, map.at(path));
    }
  }
  return points;
}

/** The options that have bwrap mount the map's rules. */
export function mountOptions(map: AccessMap, sources: MountSources): string[] {
  const args: string[] = [];
  const hiddenFolders: string[] = [];
  for (const [path, access] of mountPoints(map, sources)) {
    if (!access) args.push(...(sources.substitutes.get(path) ?? []));
    else if (path === "/dev" || path === "/proc") args.push(`--${path.slice(1)}`, path);
    else if (access !== "deny")
      args.push(access === "write" ? "--bind-fd" : "--ro-bind-fd", sources.passAsDescriptor(path), path);
    // Devices do not open on a plain bind, so reading this fails rather than giving nothing.
    else if (!entryAt(path)?.isDirectory()) args.push("--ro-bind", "/dev/null", path);
    else {
      args.push("--perms", "0111", "--tmpfs", path);
      hiddenFolders.push(path);
    }
  }
  for (const link of map.links) {
    if (map.at(dirname(link)) === "deny" && !/^\/(dev|proc)\//.test(link))
      args.push("--symlink", readlinkSync(link), link);
  }
  return [...args, ...hiddenFolders.flatMap((path) => ["--remount-ro", path])];
}

/** The mounts for the map's links and for what its searches have found, parents first. */
export function lateMounts(map: AccessMap, grants: Grant[]): LateMount[] {
  const denied = [...map.found.values()].filter((access) => access === "deny").length;
  if (denied > MAX_DENIED_MATCHES) {
    const globs = [...new Set(grants.flatMap(({ glob }) => glob ?? []))].join(", ");
    throw new UserError(
      `The deny globs (${globs}) match ${denied} paths, and the sandbox can hide ${MAX_DENIED_MATCHES}. ` +
        "Narrow them, or deny whole folders.",
    );
  }
  const kinds = new Map<string, LateMount["kind"]>();
  const links = [...map.links].filter((link) => isInWritable(link, map));
  const found = [...map.found].filter(([path]) => map.at(dirname(path)) !== "deny");
  for (const path of [...links, ...found.map(([path]) => path)]) {
    for (const parent of movableParentsOf(path, map)) if (!map.rules.has(parent)) kinds.set(parent, "pin");
  }
  for (const link of links) kinds.set(link, "pin link");
  for (const [path, access] of found) {
    kinds.set(path, access === "read" ? "read" : entryAt(path)?.isDirectory() ? "hide folder" : "hide file");
  }
  return [...kinds].map(([path, kind]) => ({ path, kind })).sort((a, b) => (a.path < b.path ? -1 : 1));
}
