// Finds PowerShell and Git Bash. Neither is ever taken from a folder that commands can write to.
import { win32 } from "node:path";
import { UserError } from "../../host/errors.ts";
import type { Env } from "../../host/host.ts";
import { windowsPathKey } from "../../host/windows/paths.ts";
import { findOnPath, foldersOf, type IsFile, programName } from "../../host/windows/programs.ts";
import type { Shell } from "../invocation.ts";

export interface Machine {
  env: Env;
  isFile: IsFile;
  writableRoots: string[];
}

const { join, dirname } = win32;

function trustedPath({ env, writableRoots }: Machine): string[] {
  const asPrefix = (folder: string) => windowsPathKey(folder).replace(/\\?$/, "\\");
  const isWritable = (folder: string) => writableRoots.some((root) => asPrefix(folder).startsWith(asPrefix(root)));
  return foldersOf(env.PATH).filter((folder) => !isWritable(folder));
}

function foldersAbove(path: string): string[] {
  return dirname(path) === path ? [] : [dirname(path), ...foldersAbove(dirname(path))];
}

/** Requiring both git.exe and bash.exe keeps out WSL's bash, Store aliases and the inner mingw64 folder. */
export function findGitBash(machine: Machine): Shell | undefined {
  const { env, isFile } = machine;
  const git = findOnPath(["git.exe"], trustedPath(machine), isFile);
  const programFolders = [
    env.LocalAppData && join(env.LocalAppData, "Programs"),
    ...[env.ProgramW6432, env.ProgramFiles, env["ProgramFiles(x86)"]],
    ...["C:\\Program Files", "C:\\Program Files (x86)"],
  ];
  const roots = [
    ...(git ? foldersAbove(git) : []),
    ...programFolders.flatMap((each) => (each ? join(each, "Git") : [])),
  ];
  for (const root of roots) {
    const hasGit = findOnPath(["cmd\\git.exe", "bin\\git.exe"], [root], isFile);
    const path = hasGit && findOnPath(["bin\\bash.exe", "usr\\bin\\bash.exe"], [root], isFile);
    if (path) return { name: "bash", path, flavour: "git-bash", root };
  }
  return undefined;
}

function systemFolder({ env }: Machine): string {
  return join(env.SystemRoot ?? "C:\\Windows", "System32");
}

function findPowerShell7(machine: Machine): Shell | undefined {
  const installed = join(machine.env.ProgramFiles ?? "C:\\Program Files", "PowerShell\\7");
  const path = findOnPath(["pwsh.exe"], [...trustedPath(machine), installed], machine.isFile);
  return path ? { name: "pwsh", path, flavour: "powershell" } : undefined;
}

function windowsPowerShell(machine: Machine): Shell {
  const path = join(systemFolder(machine), "WindowsPowerShell\\v1.0\\powershell.exe");
  return { name: "powershell", path, flavour: "powershell" };
}

export function findWindowsShell(choice: "power-shell" | "git-bash", machine: Machine): Shell {
  if (choice === "power-shell") return findPowerShell7(machine) ?? windowsPowerShell(machine);
  const shell = findGitBash(machine);
  if (shell) return shell;
  throw new UserError(
    "windows.agent_shell is set to git-bash, but Git Bash could not be found. " +
      "Install Git for Windows, or put its git.exe on PATH.",
  );
}

const SHELLS = new Map<string, { flavour: Shell["flavour"]; find(machine: Machine): Shell | undefined }>([
  ["pwsh", { flavour: "powershell", find: findPowerShell7 }],
  ["powershell", { flavour: "powershell", find: windowsPowerShell }],
  ["bash", { flavour: "git-bash", find: findGitBash }],
  ["sh", { flavour: "git-bash", find: findGitBash }],
  ["cmd", { flavour: "cmd", find: (it) => ({ name: "cmd", path: join(systemFolder(it), "cmd.exe"), flavour: "cmd" }) }],
]);

/** The shell that the model asked for. `/bin/bash` means Git Bash, and a path with a drive means just that program. */
export function shellNamed(given: string, machine: Machine): Shell {
  const name = programName(given);
  const known = SHELLS.get(name);
  const isProgram = /^[a-z]:[\\/].*\.exe$/i.test(given);
  const shell = known && (isProgram ? { name, path: given, flavour: known.flavour } : known.find(machine));
  if (shell && machine.isFile(shell.path)) return shell;
  throw new UserError(`There is no shell ${given}. On Windows, codEx runs pwsh, powershell, cmd and Git's bash.`);
}
