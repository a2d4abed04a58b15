// Windows can neither exchange folders nor replace a running program. So the staged program outlives the one that
// staged it, and moves the files in one by one. Its own file goes last, so that until then the old version runs, and
// can be put back.
import * as fs from "node:fs";
import { dirname, join, relative } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, messageOf, UserError } from "../host/errors.ts";
import { readTextIfPresent } from "../host/files.ts";
import type { Host } from "../host/host.ts";
import { waitForLock } from "../host/lock.ts";
import { discard, installLock, isStandalone, RECEIPT, readInstalled } from "./installed.ts";
import { packageFolder } from "./layout.ts";

const POLL_MS = 50;
const EXIT_MS = 60_000;
/** A virus scanner may hold a file for a moment. */
const BUSY_MS = 3000;

/** The helper may have no console, so it leaves its failure here for the next `codex update` to tell. */
const failureNote = (folder: string): string => `${folder}.failed`;

export function takeFailure(folder: string): string | undefined {
  const failure = readTextIfPresent(failureNote(folder));
  fs.rmSync(failureNote(folder), { force: true });
  return failure;
}

/** Later versions must keep this command line: it is the old version that starts the new one. */
export function startHelper(program: string, { env, home }: Host): void {
  const argv = [program, "update", "finish", `${process.pid}`];
  Bun.spawn(argv, {
    cwd: home,
    env,
    detached: true,
    stdio: ["ignore", "inherit", "inherit"],
  }).unref();
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

async function move(from: string, to: string): Promise<void> {
  fs.mkdirSync(dirname(to), { recursive: true });
  for (const deadline = Date.now() + BUSY_MS; ; await sleep(POLL_MS)) {
    try {
      return fs.renameSync(from, to);
    } catch (error) {
      if (!["EPERM", "EBUSY", "EACCES"].includes(`${codeOf(error)}`)) throw error;
      if (Date.now() > deadline) throw new UserError(`${to} is in use. Close every other codEx, then update again.`);
    }
  }
}

function filesIn(folder: string): string[] {
  const entries = fs.readdirSync(folder, { recursive: true, withFileTypes: true });
  return entries
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => relative(folder, join(parentPath, name)));
}

export async function swapFiles(folder: string, staged: string): Promise<void> {
  const old = `${folder}.old`;
  const program = join(readInstalled(staged).entrypoint);
  const before = filesIn(folder);
  const after = filesIn(staged);
  const moved: string[] = [];
  try {
    fs.cpSync(folder, old, { recursive: true });
    // Without a receipt, the next update does the whole job again.
    fs.rmSync(join(folder, RECEIPT), { force: true });
    for (const name of [...after.filter((name) => name !== program && name !== RECEIPT), program]) {
      await move(join(staged, name), join(folder, name));
      moved.push(name);
    }
  } catch (error) {
    for (const name of fs.existsSync(join(old, RECEIPT)) ? [...moved, RECEIPT] : moved) {
      if (before.includes(name)) await move(join(old, name), join(folder, name));
      else fs.rmSync(join(folder, name));
    }
    throw error;
  } finally {
    discard(old);
  }
  const kept = new Set(after.map((name) => name.toLowerCase()));
  for (const name of before) if (!kept.has(name.toLowerCase())) fs.rmSync(join(folder, name), { force: true });
  await move(join(staged, RECEIPT), join(folder, RECEIPT));
  discard(staged);
}

/** The staged program runs this function. `starter` is the process that staged it. */
export async function finishUpdate(host: Host, starter: number): Promise<void> {
  const staged = packageFolder(host);
  const folder = staged.replace(/\.new$/, "");
  if (folder === staged || !isStandalone(folder)) throw new UserError("No update is waiting to be finished.");
  for (const deadline = Date.now() + EXIT_MS; isRunning(starter) && Date.now() < deadline; ) await sleep(POLL_MS);
  using _lock = await waitForLock(installLock(folder), "exclusive");
  try {
    if (!fs.existsSync(join(staged, RECEIPT))) throw new UserError("Another update began at the same time.");
    await swapFiles(folder, staged);
  } catch (error) {
    fs.writeFileSync(failureNote(folder), messageOf(error));
    throw error;
  }
  const program = join(folder, readInstalled(folder).entrypoint);
  // The process is detached, or Windows would open a console window for it.
  await Bun.spawn([program, "--version"], { env: host.env, detached: true, stdio: ["ignore", "inherit", "inherit"] })
    .exited;
}
