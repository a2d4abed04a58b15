// Starts one process on Windows, sandboxed or not, through the helper in enter.ts.
import { devNull } from "node:os";
import { join, parse } from "node:path";
import { messageOf, UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { holdProtectedPaths } from "../../sandbox/windows/placeholders.ts";
import type { Confinement } from "../../sandbox/windows/plan.ts";
import { controlsOf, type Launch, type Launched, type Spawned, spawnOnStreams, statusOf } from "../launched.ts";
import { type HelperEntry, writeEntry } from "./entry.ts";

export type WindowsLaunch = Omit<Launch, "sandbox"> & { confinement: Confinement | undefined };

export function helperFor(wanted: Omit<HelperEntry, "receipts" | "parent">, host: Host) {
  const entry = writeEntry({ ...wanted, receipts: join(host.codexHome, "tmp", "sandbox"), parent: process.pid });
  const helper = [host.executable, "process-helper", "enter-job"];
  const options = {
    cwd: parse(host.executable).root,
    env: { ...entry, SystemRoot: host.env.SystemRoot, CODEX_HOME: devNull },
  };
  return { helper, options };
}

function spawnHelper(request: WindowsLaunch, host: Host): Spawned {
  const { argv, cwd, env, confinement, onOutput, onError } = request;
  const streams = { isCaptured: !!onOutput, keepsErrorsApart: !!onError };
  const { helper, options } = helperFor({ argv, cwd, env, confinement, ...streams }, host);
  return spawnOnStreams(helper, options, request);
}

/** `owner` is disposed of when the process has ended. */
export function launchOnWindows(request: WindowsLaunch, host: Host, owner: DisposableStack): Launched {
  let spawned: Spawned;
  try {
    if (request.confinement) holdProtectedPaths(owner, request.confinement);
    spawned = spawnHelper(request, host);
  } catch (error) {
    throw new UserError(`Cannot run ${request.argv[0]}: ${messageOf(error)}`);
  }
  const { child } = spawned;
  const held = owner.move();
  const exited = statusOf(spawned).finally(() => held.dispose());
  return {
    exited,
    // A console takes a carriage return for Enter.
    type: (chars) => child.terminal?.write(chars.replace(/\r?\n/g, "\r")),
    controls: controlsOf(spawned),
    // Windows has no signals to send, only an end.
    signal: (signal) => signal !== "SIGWINCH" && child.kill(),
    async kill() {
      child.kill();
      await exited;
    },
  };
}
