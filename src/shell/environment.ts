// The variables that a command sees: `shell_environment_policy`, less codEx's own credentials.

import type { Settings } from "../config/schema.ts";
import type { Host } from "../host/host.ts";
import { VERSION } from "../host/identity.ts";
import { caseless } from "../host/windows/environment.ts";
import { bundledPathDir } from "../install/layout.ts";

export type Variables = Record<string, string>;

const CORE = "PATH SHELL HOME USER USERNAME LOGNAME TMPDIR TEMP TMP LANG LC_ALL LC_CTYPE".split(" ");
const LIKELY_SECRETS = ["*KEY*", "*SECRET*", "*TOKEN*"];
/** These variables steer codEx's own runtime, and would steer a project's Bun too. */
const RUNTIME_SWITCHES = ["BUN_BE_BUN", "BUN_FEATURE_FLAG_NO_ORPHANS"];
/** These variables would carry interactive settings, such as `noclobber`, into a command. */
const INTERACTIVE_SETTINGS = ["SHELLOPTS", "BASHOPTS", "CDPATH"];

interface Conventions {
  core: string[];
  /** Returns the same key for all names that mean one variable. */
  key(name: string): string;
  /** Adds what no command can do without. The bundled programs come first, unless the person has `set` the PATH. */
  complete(env: Variables, host: Host, isPathSet?: boolean): Variables;
}

const LINUX: Conventions = {
  core: CORE,
  key: (name) => name,
  complete(env, host, isPathSet) {
    const folders = [bundledPathDir(host), env.PATH || "/usr/local/bin:/usr/bin:/bin"];
    return { ...env, PATH: (isPathSet ? folders.reverse() : folders).join(":") };
  },
};

const WINDOWS: Conventions = {
  core: [
    ...CORE,
    ..."COMSPEC SYSTEMDRIVE WINDIR USERPROFILE HOMEDRIVE HOMEPATH PROGRAM* APPDATA LOCALAPPDATA".split(" "),
  ],
  key: (name) => name.toUpperCase(),
  complete(given, host, isPathSet) {
    const { SystemRoot = "C:\\Windows", PATHEXT = ".COM;.EXE;.BAT;.CMD" } = host.env;
    const env = caseless<string>({ SystemRoot, PATHEXT, ...given });
    const folders = [bundledPathDir(host), env.PATH || `${SystemRoot}\\System32`];
    return { ...env, PATH: (isPathSet ? folders.reverse() : folders).join(";") };
  },
};

const conventionsOf = (host: Host): Conventions => (host.platform === "win32" ? WINDOWS : LINUX);

function isAmong(names: string[], name: string, host: Host): boolean {
  const { key } = conventionsOf(host);
  return names.some((each) => key(each) === key(name));
}

/** `*` and `?` are wildcards, and case is ignored. */
function matcher(patterns: string[]): (name: string) => boolean {
  const toSource = (pattern: string) => RegExp.escape(pattern).replaceAll("\\*", ".*").replaceAll("\\?", ".");
  const expression = new RegExp(`^(${patterns.map(toSource).join("|")})$`, "i");
  return (name) => expression.test(name);
}

function keep(env: Host["env"], wanted: (name: string) => boolean): Variables {
  return Object.fromEntries(
    Object.entries(env).filter((entry): entry is [string, string] => entry[1] !== undefined && wanted(entry[0])),
  );
}

/** What codEx was started with, less what is for codEx alone. */
export function launchEnvironment(host: Host, withheld: string[]): Variables {
  return keep(host.env, (name) => !isAmong(withheld, name, host) && !RUNTIME_SWITCHES.includes(name));
}

/** The variables that any program needs, with those that are `passed` on by name and those that are `set`. */
export function coreEnvironment(host: Host, passed: string[], set: Variables = {}): Variables {
  const { core, complete } = conventionsOf(host);
  const isCore = matcher([...core, "TERM", "TZ"]);
  return complete({ ...keep(host.env, (name) => isCore(name) || isAmong(passed, name, host)), ...set }, host);
}

/** These variables tell programs that a model is reading: no colours, no pagers. */
function builtInVariables(threadId: string, set: Variables): Variables {
  const hasOwnLocale = Object.keys(set).some((name) => /^(LANG$|LC_)/.test(name));
  return {
    ...{ CODEX_THREAD_ID: threadId, CODEX_SESSION_ID: threadId, CODEX_VERSION: VERSION, CODEX_CI: "1" },
    ...{ NO_COLOR: "1", TERM: "dumb", COLORTERM: "", PAGER: "cat", GIT_PAGER: "cat", GH_PAGER: "cat" },
    // LC_ALL would overrule whatever the person has set.
    ...{ LANG: "C.UTF-8", ...(!hasOwnLocale && { LC_CTYPE: "C.UTF-8", LC_ALL: "C.UTF-8" }) },
  };
}

/** What a command gets of `env`. Only a thread's commands get the built-in variables, and `set` has the last word. */
export function applyPolicy(
  env: Variables,
  { shell_environment_policy: policy }: Settings,
  withheld: string[],
  host: Host,
  threadId?: string,
): Variables {
  const { core, complete } = conventionsOf(host);
  const filters = (kind: string) => Object.keys(policy.filters).filter((pattern) => policy.filters[pattern] === kind);
  const isInherited = matcher({ all: ["*"], core, none: [] }[policy.inherit]);
  const secrets = policy.ignore_default_excludes ? [] : LIKELY_SECRETS;
  const isExcluded = matcher([...INTERACTIVE_SETTINGS, ...secrets, ...policy.exclude, ...filters("exclude")]);
  const only = [...policy.include_only, ...filters("include")];
  const isIncluded = matcher(only.length > 0 ? only : ["*"]);
  const inherited = keep(
    env,
    (name) => isInherited(name) && isIncluded(name) && !isExcluded(name) && !isAmong(withheld, name, host),
  );
  const set = keep(policy.set, isIncluded);
  const isPathSet = isAmong(Object.keys(set), "PATH", host);
  return complete(
    { ...inherited, ...(threadId !== undefined && builtInVariables(threadId, set)), ...set },
    host,
    isPathSet,
  );
}
