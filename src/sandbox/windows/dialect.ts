// Judges scripts on Windows, where `GIT.EXE` is `git` and each of three shells can start the other two.
import { join } from "node:path";
import { foldersOf, isFile, programName } from "../../host/windows/programs.ts";
import { isUnwritable, setsVariables } from "../rules/allow.ts";
import { type Dialect, type Flavour, POSIX } from "../rules/dialect.ts";
import { checkWordCount } from "../rules/limits.ts";
import { startsWith } from "../rules/match.ts";
import { unwrap } from "../rules/wrappers.ts";
import { looseCmd, loosePowerShell, plainPowerShell } from "./powershell.ts";

type WindowsFlavour = Exclude<Flavour, "posix">;
type Script = [WindowsFlavour, string];

const REMOVERS = ["remove-item", "rm", "ri", "del", "erase", "rd", "rmdir"];
const OTHER_SHELLS = ["cmd", "powershell", "pwsh", "wsl"];
const STARTERS = ["start-process", "saps", "start"];

/** The script may begin at any argument, since only the shell knows which of its options take a value. */
function tailsOf(args: string[]): string[] {
  return args.slice(0, 16).map((_, index) => args.slice(index).join(" "));
}

/** The scripts that a command hands to a shell. */
function scriptsIn([program = "", ...args]: string[]): Script[] {
  const as = (flavour: WindowsFlavour, scripts: string[]) => scripts.map((script): Script => [flavour, script]);
  if (program === "cmd") return as("cmd", tailsOf(args));
  if (program === "wsl") return as("git-bash", tailsOf(args));
  if (program === "iex" || program === "invoke-expression") return as("powershell", args);
  if (STARTERS.includes(program)) {
    return as("powershell", tailsOf(args.filter((arg) => !/^-(FilePath|Arg\w*|Wait|NoNewWindow)$/i.test(arg))));
  }
  if (program !== "powershell" && program !== "pwsh") return as("git-bash", unwrap([program, ...args]).scripts ?? []);
  const encoded = args.filter((_, index) => /^[-/]e(c|n\w*)?$/i.test(args[index - 1] ?? ""));
  return as("powershell", [
    ...tailsOf(args),
    ...encoded.map((text) => Buffer.from(text, "base64").toString("utf16le")),
  ]);
}

async function visibleCommands(start: Script, programs: string[]): Promise<string[][]> {
  const sought = [...programs.map(programName), ...OTHER_SHELLS];
  const found: string[][] = [];
  let wordCount = 0;
  // Both loops also visit what is added while they run.
  const pending = new Map([[start.join(" "), start]]);
  for (const [flavour, script] of pending.values()) {
    const read = { powershell: loosePowerShell, cmd: looseCmd, "git-bash": POSIX.visibleCommands }[flavour];
    const commands = await read(script, sought);
    for (const [program = "", ...args] of commands) {
      const words = [programName(program), ...args];
      wordCount += words.length;
      checkWordCount(wordCount);
      found.push(words);
      if (flavour !== "git-bash" || words[0] !== program) commands.push(...(unwrap(words).commands ?? []));
      for (const inner of scriptsIn(words)) pending.getOrInsert(inner.join(" "), inner);
    }
  }
  return found;
}

function removesByForce([program = "", ...args]: string[], flavour: WindowsFlavour): boolean {
  const isForced = args.some((arg) => /^-fo(r|rc|rce)?(:|$)|^(\/\w)*\/\/?[fs](\/\w)*$/i.test(arg));
  // To PowerShell, `rm -Filter` is not `rm -f`.
  const posixArgs = flavour === "powershell" ? args.filter((arg) => arg.length <= 4) : args;
  return (REMOVERS.includes(program) && isForced) || POSIX.removesByForce([program, ...posixArgs]);
}

/**
 * Only a bare name qualifies, and only if PATH has it before any folder that a command could write to. Bash runs no
 * batch file by that name, and PowerShell also runs a .ps1.
 */
function runsTrustedPrograms(flavour: WindowsFlavour): Dialect["runsTrustedPrograms"] {
  const extensions = flavour === "git-bash" ? ["", ".exe"] : [".ps1", ".com", ".exe", ".bat", ".cmd"];
  return (commands, _cwd, searchPath, sandbox) =>
    sandbox.unrestricted ||
    commands.every(([program = "", ...args]) => {
      if (program === "cd") return true;
      if (!/^\w[\w.+-]*$/.test(program) || /\.(cmd|bat)$/i.test(program)) return false;
      if (setsVariables(program, args)) return false;
      const names = /\.exe$/i.test(program) ? [program] : extensions.map((extension) => program + extension);
      for (const folder of foldersOf(searchPath)) {
        const paths = names.map((name) => join(folder, name));
        if (!paths.every((path) => isUnwritable(path, sandbox))) return false;
        if (paths.some(isFile)) return true;
      }
      return false;
    });
}

export function windowsDialect(flavour: WindowsFlavour): Dialect {
  return {
    visibleCommands: (script, programs) => visibleCommands([flavour, script], programs),
    plainCommands: { "git-bash": POSIX.plainCommands, powershell: plainPowerShell, cmd: () => undefined }[flavour],
    runsTrustedPrograms: runsTrustedPrograms(flavour),
    restricts({ pattern: [programs = [], ...rest] }, [program, ...args]) {
      const lower = (words: string[]) => words.map((word) => word.toLowerCase());
      return programs.some((each) => programName(each) === program) && startsWith(lower(args), rest.map(lower));
    },
    removesByForce: (words) => removesByForce(words, flavour),
  };
}
