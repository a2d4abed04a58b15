// The daemon's own life. When its program changes it hands over to the new one, but never while anyone is using it.

import { statSync } from "node:fs";
import { UserError } from "../../host/errors.ts";
import { tryLock } from "../../host/lock.ts";
import type { ClientHub, HubOptions } from "../hub.ts";
import { controlSocketPath, listenOnSocket, stopSignal } from "../listen.ts";
import { AppServer } from "../server.ts";
import { announce, daemonFiles, launch } from "./process.ts";

const CHECK_MS = 1000;
const TRIAL_START_MS = 60_000;

function identityOf(path: string): string | undefined {
  const file = statSync(path, { throwIfNoEntry: false });
  return file && [file.dev, file.ino, file.mtimeMs].join();
}

/** An idle thread may still have a goal to pursue or a command running, so any loaded thread counts. */
const isUnused = (hub: ClientHub): boolean => hub.clients.size === 0 && hub.loaded.size === 0;

async function starts(program: string): Promise<boolean> {
  const run = () => Bun.spawn([program, "--version"], { stdout: "ignore", timeout: TRIAL_START_MS }).exited;
  return (await Promise.try(run).catch(() => 1)) === 0;
}

/** Resolves, holding the command lock, when it is time to hand over. */
async function waitForHandover(hub: ClientHub, program: string): Promise<Disposable> {
  let known = identityOf("/proc/self/exe");
  for (;;) {
    await Bun.sleep(CHECK_MS);
    const found = identityOf(program);
    if (found === known || !isUnused(hub)) continue;
    if (!(await starts(program))) known = found;
    const lock = known !== found && isUnused(hub) && tryLock(daemonFiles(hub.host).commandLock);
    if (lock) return lock;
  }
}

/** `program` is the path that the daemon was started by, which may lead through a link. */
export async function serveAsDaemon(options: HubOptions, program: string): Promise<void> {
  const { host } = options;
  const runningLock = tryLock(daemonFiles(host).runningLock);
  if (!runningLock) throw new UserError("A daemon is running already.");
  const signalled = stopSignal();
  const server = new AppServer(options);
  const listener = await listenOnSocket(server, controlSocketPath(host));
  announce(host);
  using handover = await Promise.race([signalled, waitForHandover(server.hub, program)]);
  await listener.close();
  await server.hub.agent.close();
  if (!handover) return;
  runningLock[Symbol.dispose]();
  await launch(host, program);
}
