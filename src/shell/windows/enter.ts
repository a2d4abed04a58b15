// The helper that stands between codEx and each command on Windows. It joins a new Job Object before it starts the
// command, so that nothing the command starts is ever outside the job, and Windows ends them all when the helper ends.
// The helper in turn ends with the command, or with codEx.
import { dlopen } from "bun:ffi";
import { writeSync } from "node:fs";
import type { Env } from "../../host/host.ts";
import { type Handle, must, wide } from "../../host/windows/kernel.ts";
import { security } from "../../host/windows/security.ts";
import { desktopFor, restrictedToken, THIS_PROCESS } from "../../sandbox/windows/token.ts";
import { type HelperEntry, readEntry } from "./entry.ts";
import { commandLine } from "./scripts.ts";

const SYNCHRONIZE = 0x100000;
const EXTENDED_LIMITS = 9;
const KILL_ON_JOB_CLOSE = 0x2000;
const USE_STD_HANDLES = 0x100;
const UNICODE_ENVIRONMENT = 0x400;
const STDIN = -10;
const STDOUT = -11;
const STDERR = -12;
const UTF8 = 65001;
const FOR_EVER = 0xffffffff;
const HIGHEST_STATUS = 255;

const system = dlopen("kernel32.dll", {
  CreateJobObjectW: { args: ["ptr", "ptr"], returns: "i64" },
  SetInformationJobObject: { args: ["i64", "i32", "ptr", "u32"], returns: "i32" },
  AssignProcessToJobObject: { args: ["i64", "i64"], returns: "i32" },
  OpenProcess: { args: ["u32", "i32", "u32"], returns: "i64" },
  GetStdHandle: { args: ["i32"], returns: "i64" },
  SetHandleInformation: { args: ["i64", "u32", "u32"], returns: "i32" },
  SetConsoleCP: { args: ["u32"], returns: "i32" },
  SetConsoleOutputCP: { args: ["u32"], returns: "i32" },
  SetConsoleCtrlHandler: { args: ["ptr", "i32"], returns: "i32" },
  CreateProcessW: { args: ["ptr", "ptr", "ptr", "ptr", "i32", "u32", "ptr", "ptr", "ptr", "ptr"], returns: "i32" },
  WaitForMultipleObjects: { args: ["u32", "ptr", "i32", "u32"], returns: "u32" },
  GetExitCodeProcess: { args: ["i64", "ptr"], returns: "i32" },
}).symbols;

function joinNewJob(): void {
  const job = must(system.CreateJobObjectW(null, null), "make a job");
  const limits = Buffer.alloc(144);
  limits.writeUInt32LE(KILL_ON_JOB_CLOSE, 16);
  must(system.SetInformationJobObject(job, EXTENDED_LIMITS, limits, limits.length), "set up a job");
  must(system.AssignProcessToJobObject(job, THIS_PROCESS), "join a job");
}

/** A STARTUPINFO. Captured output goes down one pipe, so that stdout and stderr keep their order. */
function startUpInfo(owner: DisposableStack, { isCaptured, keepsErrorsApart, confinement }: HelperEntry): Buffer {
  const info = Buffer.alloc(104);
  info.writeUInt32LE(info.length, 0);
  if (confinement) info.writeBigUInt64LE(desktopFor(owner, confinement), 16);
  info.writeUInt32LE(USE_STD_HANDLES, 60);
  [STDIN, STDOUT, isCaptured && !keepsErrorsApart ? STDOUT : STDERR].forEach((stream, index) => {
    const handle = system.GetStdHandle(stream);
    system.SetHandleInformation(handle, 1, 1);
    info.writeBigInt64LE(handle, 80 + 8 * index);
  });
  return info;
}

function start(entry: HelperEntry): Handle {
  using buffers = new DisposableStack();
  const { argv, cwd, env, confinement, receipts } = entry;
  const [program = ""] = argv;
  const names = Object.keys(env).sort((a, b) => (a.toUpperCase() < b.toUpperCase() ? -1 : 1));
  const variables = wide(names.map((name) => `${name}=${env[name]}\0`).join(""));
  const started = Buffer.alloc(24);
  const what = [wide(program), wide(commandLine(argv)), null, null, 1, UNICODE_ENVIRONMENT, variables] as const;
  const how = [wide(cwd), startUpInfo(buffers, entry), started] as const;
  const isStarted = confinement
    ? security().CreateProcessAsUserW(restrictedToken(buffers, confinement, receipts), ...what, ...how)
    : system.CreateProcessW(...what, ...how);
  must(isStarted, `run ${program}`);
  return started.readBigInt64LE();
}

export function enter(env: Env): number {
  const entry = readEntry(env);
  const codex = must(system.OpenProcess(SYNCHRONIZE, 0, entry.parent), "watch codEx");
  joinNewJob();
  // A captured command has a console of its own, whose code page tells programs how to write.
  if (entry.isCaptured) for (const set of [system.SetConsoleCP, system.SetConsoleOutputCP]) set(UTF8);
  // Ctrl+C is for the command alone, which inherits whether it is ignored.
  system.SetConsoleCtrlHandler(null, 0);
  const command = start(entry);
  system.SetConsoleCtrlHandler(null, 1);
  system.WaitForMultipleObjects(2, new BigInt64Array([command, codex]), 0, FOR_EVER);
  const result = Buffer.alloc(4);
  must(system.GetExitCodeProcess(command, result), "learn how the command ended");
  const status = result.readUInt32LE();
  // Bun keeps only the lowest byte, which would make 256 a success.
  if (status > HIGHEST_STATUS)
    writeSync(entry.isCaptured ? 1 : 2, `\nExit code ${status} (0x${status.toString(16)})\n`);
  return Math.min(status, HIGHEST_STATUS);
}
