// The daemon as a process. It is alive exactly while it holds its lock, so a pid that it left behind is never signalled.
import { closeSync, openSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { codeOf, UserError } from "../../host/errors.ts";
import { PRIVATE_FILE, readText, readTextIfPresent, writeAtomically } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";
import { VERSION } from "../../host/identity.ts";
import { parseJsonAs } from "../../host/lenient.ts";
import { tryLock } from "../../host/lock.ts";

const POLL_MS = 20;
const TIMEOUT_MS = 60_000;

const RecordSchema = v.object({
  version: v.literal(1),
  pid: v.pipe(v.number(), v.integer(), v.minValue(2)),
  appServerVersion: v.string(),
});

export type DaemonRecord = v.InferOutput<typeof RecordSchema>;

export function daemonFiles({ codexHome }: Host): Record<"commandLock" | "runningLock" | "record" | "log", string> {
  const inFolder = (name: string) => join(codexHome, "app-server-daemon", name);
  return {
    /** Whoever is starting, stopping or looking for the daemon holds this lock. */
    commandLock: inFolder("daemon.lock"),
    runningLock: inFolder("running.lock"),
    record: inFolder("daemon.pid"),
    log: inFolder("daemon.stderr.log"),
  };
}

function readRecord(host: Host): DaemonRecord | undefined {
  return parseJsonAs(RecordSchema, readTextIfPresent(daemonFiles(host).record));
}

/** Records that the daemon is listening. */
export function announce(host: Host): void {
  const running: DaemonRecord = { version: 1, pid: process.pid, appServerVersion: VERSION };
  writeAtomically(daemonFiles(host).record, `${JSON.stringify(running)}\n`);
}

function isAlive(host: Host): boolean {
  using free = tryLock(daemonFiles(host).runningLock);
  return !free;
}

export function findRunning(host: Host): DaemonRecord | undefined {
  if (!isAlive(host)) return undefined;
  const running = readRecord(host);
  if (!running) throw new UserError(`A daemon is running, but ${daemonFiles(host).record} does not say which.`);
  return running;
}

/** Resolves once the new daemon is listening. */
export async function launch(host: Host, program: string): Promise<DaemonRecord> {
  const { log } = daemonFiles(host);
  using files = new DisposableStack();
  const child = Bun.spawn([program, "app-server", "daemon", "run", program], {
    cwd: host.home,
    env: { ...host.env, CODEX_HOME: host.codexHome },
    stdio: ["ignore", "ignore", files.adopt(openSync(log, "w", PRIVATE_FILE), closeSync)],
    detached: true,
  });
  child.unref();
  const deadline = Date.now() + TIMEOUT_MS;
  while (child.exitCode === null && !child.signalCode && Date.now() < deadline) {
    const running = readRecord(host);
    if (running?.pid === child.pid) return running;
    await Bun.sleep(POLL_MS);
  }
  child.kill("SIGKILL");
  const said = readText(log).replace(/^error: /, "");
  throw new UserError(`The daemon did not start. ${said.trim() || `It wrote nothing to ${log}.`}`);
}

function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch (error) {
    if (codeOf(error) !== "ESRCH") throw error;
  }
}

export async function terminate(host: Host, { pid }: DaemonRecord): Promise<void> {
  for (const name of ["SIGTERM", "SIGKILL"] as const) {
    signal(pid, name);
    for (const deadline = Date.now() + TIMEOUT_MS; Date.now() < deadline; await Bun.sleep(POLL_MS)) {
      if (!isAlive(host)) return;
    }
  }
  throw new UserError(`The daemon, process ${pid}, does not stop.`);
}
