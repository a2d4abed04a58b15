// The folders in which build tools and package managers keep their caches. In the sandbox, each is an overlay: it
// reads as the real one does, and what a command writes goes to a layer of the thread's own.
import { isAbsolute, join } from "node:path";
import { isInside, linkResolver } from "../host/paths.ts";
import { entryAt } from "./access-map.ts";
import { withSavedSettings } from "./tool-settings.ts";

interface CachePlace {
  /** The variable that moves the cache. */
  variable?: string;
  /** Where it is otherwise, from the home folder. */
  usual?: string;
  /** Tools fail unless they can make this folder. If it is missing, `variable` leads them to one of the thread's. */
  isNeeded?: boolean;
  /** What the folder holds besides a cache. A write there must fail, and not seem to succeed. */
  kept?: string[];
}

const PLACES: CachePlace[] = [
  { variable: "XDG_CACHE_HOME", usual: ".cache", isNeeded: true },
  { variable: "npm_config_cache", usual: ".npm", isNeeded: true },
  { variable: "CARGO_HOME", usual: ".cargo", isNeeded: true, kept: ["bin", "config.toml", "credentials.toml"] },
  { variable: "GOPATH", usual: "go", isNeeded: true, kept: ["bin", "src"] },
  { variable: "GRADLE_USER_HOME", usual: ".gradle", kept: ["gradle.properties", "init.d"] },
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
  kept: string[];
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
    const cache = { path, kept: kept.map((name) => join(path, name)) };
    if (entryAt(path)?.isDirectory()) return [cache];
    return isNeeded || named ? [{ ...cache, redirect: variable }] : [];
  });
  const isCovered = (cache: Cache) =>
    caches.some((other) => !other.redirect && other.path !== cache.path && isInside(cache.path, other.path));
  return caches.filter((cache) => !isCovered(cache));
}
