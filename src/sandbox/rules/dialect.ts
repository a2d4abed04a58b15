// How the judge reads a script. That depends on the shell, and on how the system names programs.
import { basename } from "node:path";
import { runsTrustedPrograms } from "./allow.ts";
import { restricts } from "./match.ts";
import { plainCommands } from "./plain.ts";
import { visibleCommands } from "./visible.ts";

/** Every flavour but `posix` is a shell on Windows. */
export type Flavour = "posix" | "git-bash" | "powershell" | "cmd";

function removesByForce([program = "", ...args]: string[]): boolean {
  const options = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  return basename(program) === "rm" && options.some((arg) => /^-[a-zA-Z]*f|^--f(o|or|orc|orce)?$/.test(arg));
}

export const POSIX = { visibleCommands, plainCommands, runsTrustedPrograms, restricts, removesByForce };

export type Dialect = typeof POSIX;
