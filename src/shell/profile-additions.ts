// Joins the variables that codEx was started with and those that the user's profile leaves. The launch wins, since it
// holds the activated virtual environment and any `NAME=value codex`. The profile only adds.
import type { Variables } from "./environment.ts";

/** These variables describe the login shell, not the user's setup. The prelude exports functions again. */
const INCIDENTAL = /^(PWD|OLDPWD|SHLVL|_|BASH_FUNC_.*)$/;
const SYSTEM_FOLDER = /^(\/usr(\/local)?|\/snap)?\/(s?bin|games)\/?$/;
const LIST_OF_FOLDERS = /(PATH|_DIRS)$/;

const join = (...lists: string[][]): string => [...new Set(lists.flat())].join(":");

/**
 * An editor or a desktop starts codEx with little but the system's folders. What the profile puts ahead of those stays
 * ahead of them, and behind every folder that the person chose.
 */
function mergePath(launch: string, profile: string): string {
  const launched = launch.split(":").filter(Boolean);
  const profiled = profile.split(":").filter(Boolean);
  const chosen = launched.slice(0, launched.findLastIndex((folder) => !SYSTEM_FOLDER.test(folder)) + 1);
  const firstOfSystem = profiled.findIndex((folder) => SYSTEM_FOLDER.test(folder));
  const prepended = profiled.slice(0, Math.max(firstOfSystem, 0)).filter((folder) => !launched.includes(folder));
  return join(chosen, prepended, launched, profiled);
}

function merge(name: string, launch: string, profile: string): string {
  if (name === "PATH") return mergePath(launch, profile);
  const isExtended = LIST_OF_FOLDERS.test(name) && launch !== "" && `:${profile}:`.includes(`:${launch}:`);
  return isExtended ? join(launch.split(":"), profile.split(":")) : launch;
}

export function withProfileAdditions(launch: Variables, profile: Variables): Variables {
  const merged = { ...profile };
  for (const [name, value] of Object.entries(launch)) merged[name] = merge(name, value, profile[name] ?? value);
  return Object.fromEntries(Object.entries(merged).filter(([name]) => !INCIDENTAL.test(name)));
}
