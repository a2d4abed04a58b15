// The folder that rewind looks after, and how. It is plain data, so that it can be sent to another thread.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Config } from "../config/config.ts";
import { UserError } from "../host/errors.ts";
import { isFolder, listFolder } from "../host/files.ts";
import type { Host } from "../host/host.ts";
import { isInside, resolveLinks } from "../host/paths.ts";

export interface Workspace {
  root: string;
  projectRoot: string;
  /** The other folders that commands may write to, and that a turn covers too. */
  addedFolders: string[];
  home: string;
  /** The user's folder of settings, where Git keeps its global ignore file. */
  configHome: string;
  /** The variables by which Git is found and finds its settings. No other variable reaches it. */
  gitEnv: Host["env"];
  codexHome: string;
  storeDir: string;
  respectGitignore: boolean;
  maxPoints: number;
  maxFileBytes: number;
  maxStoreBytes: number;
}

export const MB = 2 ** 20;
export const MAX_DEPTH = 100;
export const NEARLY_ALL_IGNORED =
  "Rewind does not cover most of this folder, because a rule such as /* ignores it. Remove the rule, or set rewind_respect_gitignore = false.";
/** Stores named by a bare hash belong to the Rust codEx, and are left alone. */
const STORE_PREFIX = "ws-";
const GIT_VARIABLES = [
  ...["PATH", "HOME", "XDG_CONFIG_HOME", "USERPROFILE", "HOMEDRIVE", "HOMEPATH", "SystemRoot"],
  ...["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"],
];

/** These are the names under which package managers and build tools keep their caches. */
const CACHE_FOLDER =
  /[\\/](\.?cache|caches|\.(npm|pnpm-store|yarn|bun|cargo|rustup|gradle|m2|nuget|ccache)|go[\\/]pkg)([\\/]|$)/i;

/** Temporary folders and caches are left out, and so is a folder that lies inside another. */
function foldersToAdd({ env, home }: Host, root: string, writableRoots: string[]): string[] {
  const folders = [...new Set(writableRoots.filter(isFolder).map(resolveLinks))].filter(
    (each) => !isInside(each, root),
  );
  if (folders.length === 0) return [];
  const temporary = ["/tmp", "/var/tmp", env.TMPDIR, env.TEMP, env.TMP].flatMap((each) =>
    each ? resolveLinks(each) : [],
  );
  const isCache = (folder: string) =>
    CACHE_FOLDER.test(folder.replace(resolveLinks(home), "")) ||
    (!!env.XDG_CACHE_HOME && isInside(folder, env.XDG_CACHE_HOME)) ||
    existsSync(join(folder, "CACHEDIR.TAG"));
  const wanted = folders.filter((folder) => !temporary.includes(folder) && !isCache(folder));
  return wanted.filter((folder) => !wanted.some((other) => other !== folder && isInside(folder, other)));
}

export function workspaceOf(
  host: Host,
  { cwd, projectRoot, settings }: Config,
  writableRoots: string[] = [],
): Workspace {
  const codexHome = resolveLinks(host.codexHome);
  return {
    root: cwd,
    projectRoot,
    addedFolders: foldersToAdd(host, cwd, writableRoots),
    home: resolveLinks(host.home),
    configHome: host.env.XDG_CONFIG_HOME || join(host.home, ".config"),
    gitEnv: Object.fromEntries(GIT_VARIABLES.map((name) => [name, host.env[name]])),
    codexHome,
    storeDir: join(codexHome, "snapshots", STORE_PREFIX + Bun.SHA256.hash(cwd, "hex").slice(0, 16)),
    respectGitignore: settings.rewind_respect_gitignore,
    maxPoints: settings.rewind_max_snapshots,
    maxFileBytes: settings.rewind_max_file_mb * MB,
    maxStoreBytes: settings.rewind_max_store_mb * MB,
  };
}

export function storesBeside({ storeDir }: Workspace): string[] {
  const names = listFolder(dirname(storeDir)).filter((name) => name.startsWith(STORE_PREFIX));
  return names.map((name) => join(dirname(storeDir), name));
}

/** Why this folder is never captured, if it is not. */
export function refusalFor({ root, home, codexHome }: Workspace): string | undefined {
  if (dirname(root) === root) return `${root} is the root of a drive`;
  if (root === home) return `${root} is your home folder`;
  const isCodexOwn = isInside(root, codexHome) && !isInside(dirname(root), join(codexHome, "worktrees"));
  return isCodexOwn ? `${root} belongs to codEx itself` : undefined;
}

export function requireEnabled({ settings }: Config): void {
  if (!settings.rewind_enabled) throw new UserError("Snapshots are off. Set rewind_enabled = true in config.toml.");
}
