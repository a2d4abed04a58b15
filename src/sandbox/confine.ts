// Wraps one command in its sandbox. The package's `enter` program joins the thread's namespaces and becomes bubblewrap,
// and inside, `enter` does what bubblewrap cannot and becomes the command. Nothing that the command's author chose (its
// environment, its folder) touches what runs outside.
import { closeSync, fstatSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { UserError } from "../host/errors.ts";
import type { Host } from "../host/host.ts";
import { resolveLinks } from "../host/paths.ts";
import { AccessMap } from "./access-map.ts";
import { firstProcessIn, sandboxPrograms } from "./bwrap.ts";
import { cacheMounts } from "./cache-mounts.ts";
import { DeniedFiles } from "./denied-files.ts";
import { type Call, STDERR, type Step, words, writeText } from "./entry/call-list.ts";
import { assignments, Descriptors, type EnterCommand } from "./entry/descriptors.ts";
import { canCloseHostSockets, closeHostSockets } from "./entry/landlock.ts";
import { LATE_MOUNT_OPTIONS, lateMountSteps, PATH_CHANGED } from "./entry/late-mounts.ts";
import { drainPipe, memoryFile, openEntry, openPipe } from "./libc.ts";
import { lateMounts, mountOptions } from "./mounts.ts";
import type { ThreadNamespaces } from "./namespaces.ts";
import { holdLinkPlaceholder, holdPlaceholder, needsLinkPlaceholder } from "./placeholders.ts";
import type { SandboxPolicy } from "./policy.ts";
import { seccompFilter } from "./seccomp.ts";
import { sshConfigFiles } from "./ssh-config.ts";
import { withoutVersionStamps } from "./tool-settings.ts";

export interface Program {
  argv: string[];
  cwd: string;
  env: Record<string, string>;
  /** Whether the program runs on a terminal of its own, which delivers Ctrl+C. */
  tty: boolean;
  size?: { cols: number; rows: number };
}

interface ConfineOptions {
  host: Host;
  /** Without the thread's namespaces, a command has a loopback of its own, and caches are read-only. */
  namespaces: ThreadNamespaces | undefined;
  /** The folders in the workspace that may hold a `.git`. */
  repositories: string[];
  /** The variables of bubblewrap itself. */
  outerEnv: Record<string, string>;
  /** `announce` is called with each placeholder before it is made. */
  announce(placeholder: string): void;
  /** The owner of what must last until the spawn. */
  untilSpawned: DisposableStack;
  /** The owner of what must last until the sandbox is empty. */
  untilEmpty: DisposableStack;
}

interface Confined extends EnterCommand {
  /** The id of the sandbox's first process once the command has begun, or undefined if it never did. */
  started: Promise<number | undefined>;
  /** What the sandbox has said if the command never began. */
  startError(): string;
  placeholders: string[];
}

const ISOLATION = "--unshare-user --unshare-pid --unshare-ipc --die-with-parent --cap-drop ALL".split(" ");
const SIGINT = 2;
const SIGQUIT = 3;
const SIGNAL_ACTIONS = { default: 0, ignore: 1 };

/** On a terminal, Ctrl+C reaches bwrap too, and its death would end a command that meant to carry on. */
function onInterrupts(action: keyof typeof SIGNAL_ACTIONS): Step {
  const settings = words(SIGNAL_ACTIONS[action], 0, 0, 0);
  return { calls: [SIGINT, SIGQUIT].map((signal): Call => ["rt_sigaction", signal, settings, 0, 8]) };
}

function becomeCommand({ argv, cwd, env }: Program): Step {
  const [name = ""] = argv;
  const path = name.includes("/") ? resolve(cwd, name) : Bun.which(name, { PATH: env.PATH, cwd });
  const execute: Call = ["execve", path ?? "", argv, assignments({ ...env, PWD: cwd })];
  return { calls: [execute], failure: `${name}: ${path ? "cannot be run" : "not found"}`, status: path ? 126 : 127 };
}

async function firstProcess(report: number, info: number): Promise<number | undefined> {
  for await (const _ of drainPipe(report)) return firstProcessIn(info);
  return undefined;
}

/** Lays the policy over the disk, with a link in place of each `.git` that a subfolder of a repository lacks. */
function mapOf(policy: SandboxPolicy, given: ConfineOptions, announce: (path: string) => void): AccessMap {
  const { host, repositories, untilEmpty } = given;
  for (const { path, access, temporary } of policy.grants) {
    const dotGit = join(path, ".git");
    if (access !== "write" || temporary || policy.writableRoots.includes(dotGit) || !needsLinkPlaceholder(path))
      continue;
    announce(dotGit);
    holdLinkPlaceholder(dotGit, untilEmpty);
  }
  const denied = host.instances.of(DeniedFiles).find(policy.grants);
  return new AccessMap(policy).hide(denied).protectRepositories(repositories);
}

export function confine(program: Program, policy: SandboxPolicy, given: ConfineOptions): Confined {
  const { host, namespaces, untilSpawned, untilEmpty } = given;
  const { bwrap, enter } = sandboxPrograms(host);
  const descriptors = new Descriptors(enter, untilSpawned);
  const placeholders: string[] = [];
  const announce = (path: string) => {
    placeholders.push(path);
    given.announce(path);
  };
  const map = mapOf(policy, given, announce);
  const cwd = resolveLinks(program.cwd);
  if (map.at(cwd) === "deny") throw new UserError(`Cannot run a command in ${cwd}: the sandbox hides that folder.`);

  const caches = cacheMounts(policy.writableRoots.length > 0 ? (namespaces?.caches ?? []) : [], map);
  const late = [...lateMounts(map, policy.grants), ...caches.pins];
  const substitutes = new Map(caches.mounts);
  for (const [path, content] of policy.network ? sshConfigFiles() : []) {
    if (map.at(path) === "read") substitutes.set(path, ["--ro-bind-data", String(descriptors.passText(content)), path]);
  }
  const mounts = mountOptions(map, {
    substitutes,
    reserve(path) {
      announce(path);
      return holdPlaceholder(path, untilEmpty);
    },
    passAsDescriptor(path) {
      const fd = openEntry(untilSpawned, path);
      if (fstatSync(fd).isSymbolicLink()) throw new UserError(`${path} has just become a link. Try again.`);
      return String(descriptors.pass(fd));
    },
  });

  const sockets = policy.network ? "all" : canCloseHostSockets() ? "unix" : "contained";
  const info = memoryFile(untilEmpty);
  const options = [
    ...ISOLATION,
    ...(policy.network || namespaces ? [] : ["--unshare-net"]),
    ...(program.tty ? [] : ["--new-session"]),
    ...mounts,
    ...(late.length > 0 ? LATE_MOUNT_OPTIONS : []),
    ...["--seccomp", String(descriptors.passText(seccompFilter(sockets))), "--info-fd", String(descriptors.pass(info))],
  ];
  // bwrap splits its options at NUL, so one inside a value would add options.
  if (options.some((option) => option.includes("\0"))) throw new UserError("A path holds a NUL character.");
  const joining = namespaces?.join(descriptors, { network: !policy.network, caches: caches.hasOverlays }) ?? [];

  const env = withoutVersionStamps({ ...program.env, ...caches.variables }, placeholders, host);
  // Until the command begins, its stderr is set aside, and what the sandbox says goes to a file.
  const startError = memoryFile(untilEmpty);
  const startErrorFd = descriptors.pass(startError);
  const savedStderr = descriptors.pass(startError);
  const copy = (from: number, to: number): Step => ({ calls: [["dup2", from, to]] });
  const divertStderr = [copy(STDERR, savedStderr), copy(startErrorFd, STDERR)];
  const report = openPipe();
  const reportFd = descriptors.pass(untilSpawned.adopt(report.writer, closeSync));
  const started = firstProcess(report.reader, info);
  // A failure before the report is never the command's. The folder is entered last, or it would lie below the mounts.
  const run = descriptors.runBwrap(bwrap, options, given.outerEnv, () => [
    ...lateMountSteps(late, descriptors.next),
    { calls: [["chdir", cwd]], failure: `Cannot enter ${cwd} in the sandbox.`, status: PATH_CHANGED },
    ...(sockets === "unix" ? [closeHostSockets(descriptors.next)] : []),
    onInterrupts("default"),
    copy(savedStderr, STDERR),
    { calls: [writeText(reportFd, "\n")] },
    descriptors.closeAll(),
    becomeCommand({ ...program, cwd, env }),
  ]);
  return {
    ...descriptors.command([...(program.tty ? [onInterrupts("ignore")] : []), ...divertStderr, ...joining, run]),
    started,
    startError: () => readFileSync(`/proc/self/fd/${startError}`, "utf8"),
    placeholders,
  };
}
