// Chooses between the systems, for all that has to do with shells.

import { tmpdir } from "node:os";
import type { Config } from "../config/config.ts";
import type { Host } from "../host/host.ts";
import { nativePath } from "../host/windows/paths.ts";
import { isFile } from "../host/windows/programs.ts";
import { findDefaultShell, type Shell } from "./invocation.ts";
import { LinuxRunner } from "./linux-runner.ts";
import type { Runner, ShellContext } from "./runner.ts";
import { findGitBash } from "./windows/discovery.ts";
import { defaultWindowsShell, WindowsRunner } from "./windows/runner.ts";

export function runnerFor(context: ShellContext): Runner {
  return context.host.platform === "win32" ? new WindowsRunner(context) : new LinuxRunner(context);
}

/** Throws if the shell that the configuration names is not there. */
export function defaultShellOf(host: Host, config: Config): Shell {
  return host.platform === "win32" ? defaultWindowsShell(host, config) : findDefaultShell(host);
}

/** The shell that started this process, as far as paths are concerned. */
export function callingShell({ platform, env }: Host): Pick<Shell, "flavour" | "root"> {
  if (platform !== "win32") return { flavour: "posix" };
  return (env.MSYSTEM && findGitBash({ env, isFile, writableRoots: [] })) || { flavour: "powershell" };
}

/** Converts a path that the model gave, so that file tools find what `shell` would. `roots` start with the cwd. */
export function pathAsSeenBy(shell: Pick<Shell, "flavour" | "root">, path: string, roots: string[]): string {
  if (shell.flavour === "posix") return path;
  const [cwd = "", ...known] = roots;
  return nativePath(path, { cwd, known, msys: shell.root ? { root: shell.root, temp: tmpdir() } : undefined });
}
