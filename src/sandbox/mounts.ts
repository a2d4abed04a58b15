// The bwrap arguments that build the file system which an access map describes.
import { readlinkSync } from "node:fs";
import { dirname } from "node:path";
import { ancestors } from "../host/paths.ts";
import { type AccessMap, entryAt } from "./access-map.ts";
import { needsPlaceholder } from "./placeholders.ts";
import type { Access } from "./profile.ts";

export interface Mounts {
  args: string[];
  /** Links that a command could replace. bwrap cannot mount on a link, so enter.ts does. */
  replaceableLinks: string[];
}

/** Each path that needs a mount of its own, parents first. `reserve` keeps a folder at a missing path, if it can. */
function mountPoints(
  map: AccessMap,
  replaceableLinks: string[],
  reserve: (path: string) => boolean,
): Map<string, Access> {
  const inWritable = (path: string) => path !== "/" && map.at(dirname(path)) === "write";
  const ruled = [...map.rules]
    .filter(([path, access]) => access !== map.at(dirname(path)) || access === "write")
    .map(([path]) => path);
  // A mount point cannot be renamed. Without this, moving a parent aside would free the path for something else.
  const parents = [...ruled, ...replaceableLinks].flatMap((path) => ancestors(dirname(path)).filter(inWritable));
  const points = new Map<string, Access>();
  for (const path of [...new Set(["/", "/dev", "/proc", ...ruled, ...parents])].sort()) {
    if (inWritable(path) && needsPlaceholder(path) && !reserve(path)) {
      // A command might succeed where we failed, for instance after a chmod.
      if (points.has(dirname(path))) points.set(dirname(path), "read");
    } else if (entryAt(path)) {
      points.set(path, map.at(path));
    }
  }
  return points;
}

/** `passAsDescriptor` opens a path, and gives the descriptor that bwrap will find it on. */
export function planMounts(
  map: AccessMap,
  reserve: (path: string) => boolean,
  passAsDescriptor: (path: string) => string,
): Mounts {
  const linksIn = (access: Access) => [...map.links].filter((link) => map.at(dirname(link)) === access);
  const replaceableLinks = linksIn("write");
  const args: string[] = [];
  const hiddenFolders: string[] = [];
  for (const [path, access] of mountPoints(map, replaceableLinks, reserve)) {
    if (path === "/dev" || path === "/proc") args.push(`--${path.slice(1)}`, path);
    else if (access !== "deny")
      args.push(access === "write" ? "--bind-fd" : "--ro-bind-fd", passAsDescriptor(path), path);
    // Devices do not open on a plain bind, so reading this fails rather than giving nothing.
    else if (!entryAt(path)?.isDirectory()) args.push("--ro-bind", "/dev/null", path);
    else {
      args.push("--perms", "0111", "--tmpfs", path);
      hiddenFolders.push(path);
    }
  }
  for (const link of linksIn("deny")) {
    if (!/^\/(dev|proc)\//.test(link)) args.push("--symlink", readlinkSync(link), link);
  }
  return { args: [...args, ...hiddenFolders.flatMap((path) => ["--remount-ro", path])], replaceableLinks };
}
