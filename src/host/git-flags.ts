// What keeps Git from running a repository's programs when it runs outside the sandbox: hooks, filters, fsmonitor and
// fetching are all turned off.
import { devNull } from "node:os";
import { UserError } from "./errors.ts";

/** A partial clone would fetch what it lacks, by a command that its config chooses. */
export const NO_FETCHING = { GIT_ALLOW_PROTOCOL: "none" };
export const NO_HOOKS = ["-c", `core.hooksPath=${devNull}`, "-c", "core.fsmonitor=false"];
export const LIST_CONFIG_KEYS = ["config", "--list", "--name-only", "-z"];

/** Flags that turn off each filter and hook that the output of `LIST_CONFIG_KEYS` names. */
export function programsOff(keys: string): string[] {
  const sections = new Set(keys.split("\0").flatMap((key) => key.match(/^(?:filter|hook)\..*\./s) ?? []));
  return [...sections].flatMap((section) => {
    // A flag cannot spell a name that holds an equals sign or is not UTF-8.
    if (/[=\ufffd]/.test(section)) throw new UserError(`${section}* in Git's config cannot be turned off.`);
    const settings = section.startsWith("hook")
      ? ["enabled=false"]
      : ["smudge=", "clean=", "process=", "required=false"];
    return settings.flatMap((setting) => ["-c", section + setting]);
  });
}
