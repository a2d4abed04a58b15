// The variables that a command sees: `shell_environment_policy`, less codEx's own credentials.

import type { Settings } from "../config/schema.ts";
import type { Host } from "../host/host.ts";
import { VERSION } from "../host/identity.ts";
import { caseless } from "../host/windows/environment.ts";
import { bundledPathDir } from "../install/layout.ts";

export type Variables = Record<string, string>;

const CORE = "PATH SHELL HOME USER USERNAME LOGNAME TMPDIR TEMP TMP LANG LC_ALL LC_CTYPE".split(" ");
const LIKELY_SECRETS = ["*KEY*", "*SECRET*", "*TOKEN*"];
/** These steer codEx's own runtime, and would steer a project's Bun too. */
const RUNTIME_SWITCHES = ["BUN_BE_BUN", "BUN_FEATURE_FLAG_NO_ORPHANS"];

interface Conventions {
  core: string[];
  /** Equal for names that mean one variable. */
  key(name: string): string;
  /** Adds what no command can do without. */
  complete(env: Variables, host: Host): Variables;
}

const LINUX: Conventions = {
  core: CORE,
  key: (name) => name,
  complete: (env, host) => ({ ...env, PATH: `${bundledPathDir(host)}:${env.PATH || "/usr/local/bin:/usr/bin:/bin"}` }),
};

const WINDOWS: Conventions = {
  core: [
    ...CORE,
    ..."COMSPEC SYSTEMDRIVE WINDIR USERPROFILE HOMEDRIVE HOMEPATH PROGRAM* APPDATA LOCALAPPDATA".split(" "),
  ],
  key: (name) => name.toUpperCase(),
  complete(given, host) {
    const { SystemRoot = "C:\\Windows", PATHEXT = ".COM;.EXE;.BAT;.CMD" } = host.env;
    const env = caseless<string>({ SystemRoot, PATHEXT, ...given });
    return { ...env, PATH: `${bundledPathDir(host)};${env.PATH || `${SystemRoot}\\System32`}` };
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

export function applyPolicy(env: Variables, settings: Settings, withheld: string[], host: Host): Variables {
  const policy = settings.shell_environment_policy;
  const { core, complete } = conventionsOf(host);
  const filters = (kind: string) => Object.keys(policy.filters).filter((pattern) => policy.filters[pattern] === kind);
  const isInherited = matcher({ all: ["*"], core, none: [] }[policy.inherit]);
  const secrets = policy.ignore_default_excludes ? [] : LIKELY_SECRETS;
  const isExcluded = matcher([...secrets, ...policy.exclude, ...filters("exclude")]);
  const inherited = keep(env, (name) => isInherited(name) && !isExcluded(name) && !isAmong(withheld, name, host));
  const only = [...policy.include_only, ...filters("include")];
  const result = keep({ ...inherited, ...policy.set }, matcher(only.length > 0 ? only : ["*"]));
  return complete(result, host);
}

/** These tell programs that a model is reading: no colours, no pagers. */
export function agentVariables(threadId: string): Variables {
  return {
    ...{ CODEX_THREAD_ID: threadId, CODEX_SESSION_ID: threadId, CODEX_VERSION: VERSION, CODEX_CI: "1" },
    ...{ NO_COLOR: "1", TERM: "dumb", COLORTERM: "", PAGER: "cat", GIT_PAGER: "cat", GH_PAGER: "cat" },
    ...{ LANG: "C.UTF-8", LC_CTYPE: "C.UTF-8", LC_ALL: "C.UTF-8" },
  };
}
