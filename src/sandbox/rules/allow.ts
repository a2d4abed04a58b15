// When `allow` rules take a script out of the sandbox, and which new rule may be offered for it. A rule names a program
// that the user trusts, so it must not be lent to one that a command could have written.

import { delimiter, isAbsolute, join, sep } from "node:path";
import { isInside, resolveLinks } from "../../host/paths.ts";
import { programName } from "../../host/windows/programs.ts";
import { linksOnTheWayTo } from "../access-map.ts";
import type { SandboxPolicy } from "../policy.ts";
import { isAllowed, type Rules, startsWith } from "./match.ts";
import { isWrapper } from "./wrappers.ts";

/** Programs that run whatever they are given, unless the rule goes on to say what. */
const RUNNER =
  /^((python|pypy|perl|ruby|php|lua)[\d.]*|py|node(js)?|deno|bunx?|np[mx]|pnp[mx]|yarn|uvx?|pipx|poetry|go|git|docker|ssh|[gm]?awk|sed|pwsh|powershell|cmd|wsl|[cw]script|dotnet|osascript|Rscript|java)$/;
const RUNNING_VERB = /^(-.*|run|exec|eval|x|dlx)$/;

export function isUnwritable(path: string, sandbox: SandboxPolicy): boolean {
  if (!isAbsolute(path) || path.split(sep).includes("..")) return false;
  try {
    const places = [resolveLinks(path), ...linksOnTheWayTo(path)];
    const { ownPackage, writableRoots } = sandbox;
    const isOwn = (place: string) => ownPackage !== undefined && isInside(place, ownPackage);
    const reachable = [...writableRoots, "/proc", "/dev"];
    return places.every((place) => isOwn(place) || !reachable.some((root) => isInside(place, root)));
  } catch {
    return false;
  }
}

/** A writable folder early in PATH is enough to fail: a background command could fill it after this check. */
function resolvesToUnwritable(name: string, searchPath: string, sandbox: SandboxPolicy): boolean {
  for (const folder of searchPath.split(delimiter)) {
    if (!isUnwritable(join(folder, name), sandbox)) return false;
    if (Bun.which(join(folder, name))) return true;
  }
  return false;
}

/** With -v these builtins set variables, such as PATH, and run substitutions in a quoted subscript. */
export const setsVariables = (program: string, args: string[]): boolean =>
  (program === "printf" || program === "test") && args.some((arg) => arg.startsWith("-v"));

/** Whether no sandboxed command could have chosen what these commands run. */
export function runsTrustedPrograms(
  commands: string[][],
  cwd: string,
  searchPath: string,
  sandbox: SandboxPolicy,
): boolean {
  if (sandbox.unrestricted) return true;
  const changesFolder = commands.some(([program]) => program === "cd");
  return commands.every(([program = "", ...args]) => {
    if (program === "cd") return true;
    if (setsVariables(program, args)) return false;
    if (!program.includes("/")) return resolvesToUnwritable(program, searchPath, sandbox);
    if (isAbsolute(program)) return isUnwritable(program, sandbox);
    return !changesFolder && isUnwritable(cwd + sep + program, sandbox);
  });
}

function isNarrow([program, ...args]: string[]): boolean {
  const name = programName(program ?? "");
  if (!name || isWrapper(name) || name === "rm") return false;
  return !RUNNER.test(name) || !args.every((arg) => RUNNING_VERB.test(arg));
}

/** The model's suggestion, or else the whole command, if that one rule would allow the script and not everything else. */
export function prefixToOffer(
  commands: string[][],
  suggested: string[] | undefined,
  rules: Rules,
): string[] | undefined {
  const uncovered = commands.filter((words) => !isAllowed(rules, words));
  if (uncovered.length === 0) return undefined;
  return [suggested, uncovered[0]].find((prefix) => {
    const pattern = prefix?.map((word) => [word]) ?? [];
    return prefix && isNarrow(prefix) && uncovered.every((words) => startsWith(words, pattern));
  });
}
