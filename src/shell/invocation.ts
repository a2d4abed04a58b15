// Which shell runs a script, and how the script reaches it.

import { basename } from "node:path";
import { UserError } from "../host/errors.ts";
import type { Host } from "../host/host.ts";
import type { HostGate } from "../sandbox/network/hosts.ts";
import type { SandboxPolicy } from "../sandbox/policy.ts";
import type { Flavour } from "../sandbox/rules/dialect.ts";

export interface CommandRequest {
  script: string;
  cwd: string;
  /** The shell's name or path. The default is the user's shell. */
  shell?: string;
  /** Whether the script sees what the user's profile sets up. The default is `allow_login_shell`. */
  login?: boolean;
  tty: boolean;
  /** How much output one read can return whole, if that is more than usual. */
  wholeOutputMb?: number;
  sandbox: SandboxPolicy | undefined;
  hostGate?: HostGate;
  /** The item of the transcript that shows the command. */
  itemId?: string;
  /** An id from `Shells.newSessionId`, if the session's id must be known before it starts. */
  sessionId?: number;
}

export interface Shell {
  name: string;
  path: string;
  flavour: Flavour;
  /** The folder that Git Bash calls `/`. */
  root?: string;
}

const POSIX_SHELLS = ["bash", "zsh", "sh", "dash", "ash", "ksh"];
/** Linux's limit on one argument. */
const MAX_ARGUMENT_BYTES = 128 * 1024 - 1;

export function shellAt(path: string): Shell {
  return { name: basename(path), path, flavour: "posix" };
}

/** The user's shell if it speaks the language that models write, else bash, else sh. */
export function findDefaultShell(host: Host): Shell {
  const candidates = [host.env.SHELL ?? "", "/bin/bash", "/usr/bin/bash"].map(shellAt);
  const usable = ({ name, path }: Shell) => POSIX_SHELLS.includes(name) && path.startsWith("/") && Bun.which(path);
  return candidates.find(usable) ?? shellAt("/bin/sh");
}

export function quote(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

export function refuseNul(script: string): void {
  if (script.includes("\0")) throw new UserError("The command holds a NUL character, which no shell can read.");
}

export interface Invocation {
  argv: string[];
  /** The text that the shell reads on descriptor 3. */
  attachment?: string;
}

/** A POSIX shell takes `prelude` and `script` from a descriptor, where size is no limit and no other process looks. */
export function invoke(shell: Shell, flags: string, prelude: string, script: string): Invocation {
  refuseNul(script);
  if (POSIX_SHELLS.includes(shell.name)) {
    return {
      argv: [shell.path, flags, `. /dev/fd/3 2>/dev/null; exec 3<&-; eval "\${__codex_script?}"`],
      attachment: `__codex_script=${quote(script)}\n${prelude}`,
    };
  }
  if (Buffer.byteLength(script) > MAX_ARGUMENT_BYTES) {
    throw new UserError(`${shell.name} cannot take a command of 128 KiB or more. Put it in a file, and run that.`);
  }
  return { argv: [shell.path, flags, script] };
}
