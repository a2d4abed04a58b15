// Wraps one command in bubblewrap. Nothing that the command's author chose (its environment, its folder) touches bwrap
// itself, which runs outside the sandbox.
import { closeSync, fstatSync, openSync, readFileSync } from "node:fs";
import { UserError } from "../host/errors.ts";
import type { Host } from "../host/host.ts";
import { resolveLinks } from "../host/paths.ts";
import { HOMELESS, ownExecutable } from "../install/layout.ts";
import { AccessMap } from "./access-map.ts";
import { bwrapProgram } from "./bwrap.ts";
import type { SandboxEntry } from "./enter.ts";
import { drainPipe, memoryFile, openEntry, openPipe } from "./libc.ts";
import { planMounts } from "./mounts.ts";
import { holdPlaceholder } from "./placeholders.ts";
import type { SandboxPolicy } from "./policy.ts";
import { seccompFilter } from "./seccomp.ts";

export interface Program {
  argv: string[];
  cwd: string;
  env: Record<string, string>;
  /** Whether the program runs on a terminal of its own, which delivers Ctrl+C. */
  tty: boolean;
}

export interface Confined {
  /** What to spawn, with `files` as descriptors 4 and up. */
  argv: string[];
  files: number[];
  /** The id of the sandbox's first process once the command has begun, or undefined if it never did. */
  started: Promise<number | undefined>;
}

/** What lasts until the spawn, and what lasts until the sandbox is empty. */
export interface Lifetimes {
  spawn: DisposableStack;
  run: DisposableStack;
}

// Descriptor 3 is the caller's. Then come 4: the report that the command began, 5: bwrap's options, 6: the filter,
// 7: bwrap's account of the sandbox, 8: the input of enter.ts, 9: its program, and the sources of the mounts.
const FIRST_SOURCE_FD = 10;
const ISOLATION = "--unshare-user --unshare-pid --unshare-ipc --die-with-parent --cap-drop ALL".split(" ");
const SHELL_VARIABLE = /^[A-Za-z_]\w*$/;

/**
 * The first program inside. It reports on descriptor 4 that the sandbox stands, then becomes the command: a failure
 * before that report is never the command's. `sh` is quickest, but it cannot do all that enter.ts does, and it drops
 * variables with unusual names.
 */
function entryCommand(program: Program, links: string[]) {
  const { argv, env, tty } = program;
  if (!tty && links.length === 0 && Object.keys(env).every((name) => SHELL_VARIABLE.test(name))) {
    const options = Object.entries(env).flatMap((variable) => ["--setenv", ...variable]);
    return { options, argv: ["/bin/sh", "-c", 'echo >&4 && exec "$@" 4>&- 8<&- 9<&-', "codex", ...argv], input: "" };
  }
  const capabilities = links.length > 0 ? ["--cap-add", "CAP_SYS_ADMIN", "--cap-add", "CAP_SETPCAP"] : [];
  return {
    options: [...capabilities, ...Object.entries(HOMELESS).flatMap((variable) => ["--setenv", ...variable])],
    argv: ["/proc/self/fd/9", "process-helper", "enter"],
    input: JSON.stringify({ argv, env, links } satisfies SandboxEntry),
  };
}

async function firstProcess(report: number, info: number): Promise<number | undefined> {
  for await (const _ of drainPipe(report))
    return JSON.parse(readFileSync(`/proc/self/fd/${info}`, "utf8"))["child-pid"];
  return undefined;
}

/** `announce` is called with each placeholder before it is made. */
export function confine(
  program: Program,
  policy: SandboxPolicy,
  host: Host,
  lifetimes: Lifetimes,
  announce: (placeholder: string) => void,
): Confined {
  const bwrap = bwrapProgram(host);
  const map = new AccessMap(policy);
  const cwd = resolveLinks(program.cwd);
  if (map.at(cwd) === "deny") throw new UserError(`Cannot run a command in ${cwd}: the sandbox hides that folder.`);
  const reserve = (path: string) => {
    announce(path);
    return holdPlaceholder(path, lifetimes.run);
  };
  const sources: number[] = [];
  const passAsDescriptor = (path: string) => {
    const fd = openEntry(lifetimes.spawn, path);
    if (fstatSync(fd).isSymbolicLink()) throw new UserError(`${path} has just become a link. Try again.`);
    return String(FIRST_SOURCE_FD + sources.push(fd) - 1);
  };
  const mounts = planMounts(map, reserve, passAsDescriptor);
  const inside = entryCommand(program, mounts.replaceableLinks);
  const options = [
    ...ISOLATION,
    ...(policy.network ? [] : ["--unshare-net"]),
    ...(program.tty ? [] : ["--new-session"]),
    ...mounts.args,
    ...inside.options,
    ...["--chdir", cwd, "--seccomp", "6", "--info-fd", "7"],
  ];
  // bwrap splits its options at NUL, so one inside a value would add options.
  if (options.some((option) => option.includes("\0"))) throw new UserError("A path or variable holds a NUL character.");
  const info = memoryFile(lifetimes.run);
  const files = [
    memoryFile(lifetimes.spawn, `${options.join("\0")}\0`),
    memoryFile(lifetimes.spawn, seccompFilter(policy.network)),
    info,
    memoryFile(lifetimes.spawn, inside.input),
    // The executable is passed by its handle, since an update may replace the file.
    lifetimes.spawn.adopt(openSync(inside.input ? ownExecutable(host) : "/dev/null", "r"), closeSync),
  ];
  const report = openPipe();
  // On a terminal, Ctrl+C reaches bwrap too, and its death would end a command that meant to carry on.
  const ignoreInterrupts = program.tty ? ["/bin/sh", "-c", 'trap "" INT QUIT; exec "$@"', "codex"] : [];
  return {
    argv: [...ignoreInterrupts, bwrap, "--args", "5", "--", ...inside.argv],
    files: [lifetimes.spawn.adopt(report.writer, closeSync), ...files, ...sources],
    started: firstProcess(report.reader, info),
  };
}
