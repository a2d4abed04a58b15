// Runs inside the sandbox, ahead of the command, and does what bwrap has no option for. Any failure ends it before the
// command begins.
import { ptr } from "bun:ffi";
import { closeSync, readFileSync, writeSync } from "node:fs";
import { UserError } from "../host/errors.ts";
import { cString, libc, openEntry } from "./libc.ts";

export interface SandboxEntry {
  argv: string[];
  env: Record<string, string>;
  /** Links to fix in place. */
  links: string[];
}

const ATTACHMENT_FD = 3;
const REPORT_FD = 4;
const ENTRY_FD = 8;
const PROGRAM_FD = 9;
const F_SETFD = 2;
const SIGINT = 2;
const SIGQUIT = 3;
const SIGPIPE = 13;
const SIGXFSZ = 25;
const SIG_DFL = 0;
const CLONE_NEWNS = 0x20000;
const MS_BIND = 0x1000;
const PR_CAPBSET_DROP = 24;
const CAP_SETPCAP = 8;
const CAP_SYS_ADMIN = 21;
const CAPABILITY_VERSION = 0x20080522;

function must(result: number, action: string): void {
  if (result !== 0) throw new UserError(`Not permitted to ${action}.`);
}

/** Mounts each link on itself, after which it cannot be removed or replaced. */
function pinLinks(links: string[]): void {
  const { unshare, mount, prctl, capset } = libc();
  must(unshare(CLONE_NEWNS), "make a mount namespace");
  for (const link of links) {
    using handles = new DisposableStack();
    const itself = cString(`/proc/self/fd/${openEntry(handles, link)}`);
    must(mount(itself, itself, null, MS_BIND, null), `protect the link ${link}`);
  }
  for (const capability of [CAP_SYS_ADMIN, CAP_SETPCAP])
    must(prctl(PR_CAPBSET_DROP, capability, 0, 0, 0), "drop privileges");
  must(capset(new Uint32Array([CAPABILITY_VERSION, 0]), new Uint32Array(6)), "drop privileges");
}

/** `process.execve` would close the attachment. */
function execute(program: string, argv: string[], env: SandboxEntry["env"]): void {
  const words = argv.map(cString);
  const variables = Object.entries(env).map(([name, value]) => cString(`${name}=${value}`));
  const table = (strings: Buffer[]) => new BigUint64Array([...strings.map((string) => BigInt(ptr(string))), 0n]);
  libc().execve(cString(program), table(words), table(variables));
  // This use keeps the strings from being collected while only the tables point to them.
  words.length = variables.length = 0;
}

/** Returns only if the command cannot be run. */
export function enter(): number {
  const { argv, env, links }: SandboxEntry = JSON.parse(readFileSync(ENTRY_FD, "utf8"));
  closeSync(ENTRY_FD);
  closeSync(PROGRAM_FD);
  if (links.length > 0) pinLinks(links);
  for (const signal of [SIGINT, SIGQUIT, SIGPIPE, SIGXFSZ]) libc().signal(signal, SIG_DFL);
  // Bun marks every descriptor that it inherits to be closed on exec.
  libc().fcntl(ATTACHMENT_FD, F_SETFD, 0);
  writeSync(REPORT_FD, "\n");
  closeSync(REPORT_FD);
  const [name = ""] = argv;
  const program = Bun.which(name, { PATH: env.PATH });
  if (program) execute(program, argv, env);
  writeSync(2, `${name}: ${program ? "cannot be run" : "not found"}\n`);
  return program ? 126 : 127;
}
