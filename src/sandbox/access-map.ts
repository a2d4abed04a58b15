// A policy laid over the disk as it is now: links followed, globs matched, repositories found.
// The sandbox's mounts and the file tools' checks both come from this map, which is why they agree.
import { existsSync, lstatSync, readlinkSync, type Stats } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isFolder, readText } from "../host/files.ts";
import { ancestors, linkResolver, pathKey, resolveFolder, resolveLinks } from "../host/paths.ts";
import { type Access, EVERYWHERE, type Grant } from "./profile.ts";

export interface PathPolicy {
  /** The deepest grant over a path decides, and the strictest of equals. What none covers is denied. */
  grants: Grant[];
  /** Limits only ever take access away. */
  limits: Grant[];
}

/** The contents of these folders run, or steer an agent, outside the sandbox. */
export const PROTECTED_NAMES = [".git", ".codex", ".agents", ".aws"];
const RANK: Record<Access, number> = { deny: 0, read: 1, write: 2 };

/** The entry itself, even if it is a link. One that cannot be reached counts as missing. */
export function entryAt(path: string | Buffer): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Returns what finds the real path of a grant, following links with `follow`. */
function grantResolver(follow: typeof resolveLinks): (granted: string) => string {
  return (granted) => (granted === EVERYWHERE ? granted : follow(granted));
}

export const realPathOf: (granted: string) => string = grantResolver(resolveLinks);

/** Each link that is followed to reach `path`, which has no loop. */
export function linksOnTheWayTo(path: string): string[] {
  return ancestors(path)
    .filter((step) => entryAt(step)?.isSymbolicLink())
    .map(resolveFolder)
    .flatMap((link) => [link, ...linksOnTheWayTo(resolve(dirname(link), readlinkSync(link)))]);
}

/** Where git's files are when `.git` only names them, as in a linked worktree or a submodule. */
function gitDirsNamedIn(root: string): string[] {
  const named = (folder: string, file: string, pattern: RegExp) => {
    const path = join(folder, file);
    const target = existsSync(path) && entryAt(resolveLinks(path))?.isFile() && readText(path).match(pattern)?.[1];
    return target ? [resolve(folder, target.trim())] : [];
  };
  return named(root, ".git", /^gitdir: *(.+)/).flatMap((gitDir) => [gitDir, ...named(gitDir, "commondir", /(.+)/)]);
}

export function protectedIn({ path: root, temporary }: Grant): string[] {
  const paths = PROTECTED_NAMES.map((name) => join(root, name));
  // Reserving /tmp/.git would make every temporary folder on the machine look like part of a repository.
  if (temporary) return paths.filter((path) => entryAt(path)?.isDirectory());
  return isFolder(root) ? [...paths, ...gitDirsNamedIn(root)] : [];
}

export class AccessMap {
  /** The access to each real path, by its path key. */
  readonly rules = new Map<string, Access>();
  /** The links that lead to those paths. Replacing one would evade its rule. */
  readonly links = new Set<string>();
  /** What searches have found, which may be thousands of paths. All of them exist, and each only takes access away. */
  readonly found = new Map<string, Access>();
  private readonly projectRoots: string[];
  private readonly realPathOf = grantResolver(linkResolver());

  constructor({ grants, limits }: PathPolicy) {
    // A root that is gone, or has become a link, grants nothing.
    const roots = grants.filter(
      ({ path, access }) => access === "write" && entryAt(path) && this.realPathOf(path) === path,
    );
    for (const { path } of roots) this.rules.set(pathKey(path), "write");
    for (const { path, access, glob } of grants) {
      if (access === "write" || glob) continue;
      const real = this.follow(path);
      if (this.rules.get(real) !== "deny") this.rules.set(real, access);
    }
    for (const path of roots.flatMap(protectedIn)) {
      if (!roots.some((root) => root.path === path)) this.limit(path, "read");
    }
    for (const { path, access } of limits) this.limit(path, access);
    this.projectRoots = roots.filter(({ temporary }) => !temporary).map(({ path }) => path);
  }

  /** Hides the matches of deny globs, with all that is below them. */
  hide(paths: string[]): this {
    for (const real of paths.map((path) => this.follow(path))) {
      if (entryAt(real) && this.at(real) !== "deny") this.found.set(real, "deny");
    }
    for (const path of this.rules.keys()) {
      if (ancestors(path).some((above) => this.found.get(above) === "deny")) this.rules.set(path, "deny");
    }
    return this;
  }

  /** Makes the Git folders of these repositories read-only, unless the profile has opened that of their root. */
  protectRepositories(folders: string[]): this {
    for (const folder of folders) {
      const root = ancestors(folder).find((above) => this.projectRoots.includes(above));
      if (!root || this.projectRoots.includes(join(root, ".git"))) continue;
      try {
        this.protect(join(folder, ".git"));
        for (const path of gitDirsNamedIn(folder)) this.protect(path);
      } catch {
        // Git cannot use a `.git` that is unreadable or a loop of links, and one must not stop every command.
      }
    }
    return this;
  }

  at(realPath: string): Access {
    for (const path of ancestors(pathKey(realPath))) {
      const access = this.found.get(path) ?? this.rules.get(path);
      if (access) return access;
    }
    return this.rules.get(pathKey(EVERYWHERE)) ?? "deny";
  }

  private follow(path: string): string {
    const real = this.realPathOf(path);
    if (real !== path) for (const link of linksOnTheWayTo(path)) this.links.add(link);
    return pathKey(real);
  }

  private protect(path: string): void {
    const real = entryAt(path) && this.follow(path);
    if (real && entryAt(real) && this.at(real) === "write" && !this.rules.has(real)) this.found.set(real, "read");
  }

  private limit(path: string, most: Access): void {
    const real = this.follow(path);
    if (RANK[most] < RANK[this.at(real)]) this.rules.set(real, most);
  }
}
