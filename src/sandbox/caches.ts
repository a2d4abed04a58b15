// The folders in which build tools and package managers keep their caches. In the sandbox, each is an overlay: it
// reads as the real one does, and what a command writes goes to a layer of the thread's own.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { isInside, linkResolver } from "../host/paths.ts";
import { entryAt } from "./access-map.ts";
import { openEntry } from "./libc.ts";
import { withSavedSettings } from "./tool-settings.ts";

interface CachePlace {
  /** The variable that moves the cache. */
  variable?: string;
  /** The path of the cache without that variable, from the home folder. */
  usual?: string;
  /** Tools fail unless they can make the folder. If it is missing, `variable` leads them to one of the thread's. */
  isNeeded?: boolean;
  /** What the folder holds besides a cache. A folder ends in a slash. A write there must fail, and not be lost. */
  kept?: string[];
}

const PLACES: CachePlace[] = [
  { variable: "XDG_CACHE_HOME", usual: ".cache", isNeeded: true },
  { variable: "npm_config_cache", usual: ".npm", isNeeded: true },
  { variable: "CARGO_HOME", usual: ".cargo", isNeeded: true, kept: ["bin/", "config.toml", "credentials.toml"] },
  { variable: "GOPATH", usual: "go", isNeeded: true, kept: ["bin/", "src/"] },
  { variable: "GRADLE_USER_HOME", usual: ".gradle", kept: ["gradle.properties", "init.d/"] },
  { variable: "BUN_INSTALL_CACHE_DIR", usual: ".bun/install/cache" },
  { variable: "NUGET_PACKAGES", usual: ".nuget/packages" },
  ...[".m2/repository", ".local/share/pnpm/store", ".yarn/berry"].map((usual) => ({ usual })),
  ...["UV_CACHE_DIR", "PIP_CACHE_DIR", "GOCACHE", "GOMODCACHE", "YARN_CACHE_FOLDER", "CCACHE_DIR"].map((variable) => ({
    variable,
  })),
];

export interface Cache {
  /** The real folder, with links resolved. */
  path: string;
  /** The programs and settings in it, which stay read-only. They need not exist. */
  kept: { path: string; isFolder: boolean }[];
  /** If the real folder is missing, this variable must name the thread's. */
  redirect?: string;
}

export function findCaches(variables: Record<string, string>, home: string): Cache[] {
  const env = withSavedSettings(variables, home);
  const resolveLinks = linkResolver();
  const caches = PLACES.flatMap(({ variable, usual, isNeeded, kept = [] }): Cache[] => {
    const named = variable && (env[variable] || env[variable.toUpperCase()]);
    const given = named || (usual && join(home, usual));
    if (!given || !isAbsolute(given) || given.includes(":")) return [];
    const path = resolveLinks(given);
    if (isInside(resolveLinks(home), path)) return [];
    const cache = { path, kept: kept.map((name) => ({ path: resolve(path, name), isFolder: name.endsWith("/") })) };
    if (entryAt(path)?.isDirectory()) return [cache];
    return isNeeded || named ? [{ ...cache, redirect: variable }] : [];
  });
  const covers = (outer: Cache, inner: Cache) =>
    !outer.redirect && outer.path !== inner.path && isInside(inner.path, outer.path);
  return caches
    .filter((cache) => !caches.some((other) => covers(other, cache)))
    .map((cache) => {
      const covered = caches.filter((other) => covers(cache, other));
      return { ...cache, kept: [cache, ...covered].flatMap(({ kept }) => kept) };
    });
}

/**
 * Only what exists can be mounted read-only, so `go install` or a new config.toml would seem to work, and go with the
 * thread. An empty entry without write permission stands in for each in `layer`, the thread's part of the cache.
 */
export function reserveMissing(cache: Cache, layer: string): void {
  for (const { path, isFolder } of cache.kept) {
    const placeholder = join(layer, relative(cache.path, path));
    // Cargo warns at every run if it finds a settings file under both of its names.
    if (entryAt(path) || entryAt(path.replace(/\.toml$/, "")) || entryAt(placeholder)) continue;
    mkdirSync(dirname(placeholder), { recursive: true });
    if (isFolder) mkdirSync(placeholder, 0o555);
    else writeFileSync(placeholder, "", { mode: 0o444 });
  }
}

/** A file or folder that the person makes later is mounted over its placeholder. A link cannot be, so that one goes. */
export function revealLinks(cache: Cache, layer: string): void {
  for (const { path } of cache.kept.filter(({ path }) => entryAt(path)?.isSymbolicLink())) {
    using handles = new DisposableStack();
    try {
      // Commands write to the layer, so a link on the way could lead out of it.
      const folder = openEntry(handles, join(layer, relative(cache.path, dirname(path))));
      rmSync(`/proc/self/fd/${folder}/${basename(path)}`, { recursive: true, force: true });
    } catch {
      // A command has removed or replaced the folder, and the placeholder with it.
    }
  }
}
