// Starts one process on Linux, in a session of its own and under a guardian.

import { closeSync } from "node:fs";
import { UserError } from "../host/errors.ts";
import { drainPipe, memoryFile, openPipe } from "../sandbox/libc.ts";
import type { Guardian } from "./guardian.ts";
import { controlsOf, type Launch, type Launched, type Spawned, spawnOnStreams, statusOf } from "./launched.ts";
import { type ListeningPort, listeningPorts } from "./ports.ts";
import { sendSignal, TREE_VARIABLE } from "./process-tree.ts";

/** The program finds the request's attachment on descriptor 3, and `more` on those after it. */
export function spawn(request: Launch, more: number[] = []): Spawned {
  const { argv, cwd, env, tty, attachment, onOutput, onError } = request;
  using untilSpawned = new DisposableStack();
  const files = [attachment === undefined ? ("ignore" as const) : memoryFile(untilSpawned, attachment), ...more];
  const options = { cwd, env, detached: true };
  if (!onOutput || onError || tty) return spawnOnStreams(argv, options, request, files);
  // One pipe for both streams keeps their order.
  const { reader, writer } = openPipe();
  const drain = async () => {
    for await (const bytes of drainPipe(reader)) onOutput(bytes);
  };
  try {
    return { drained: drain(), child: Bun.spawn(argv, { ...options, stdio: ["ignore", writer, writer, ...files] }) };
  } finally {
    closeSync(writer);
  }
}

/** Without `forward`, the process is in the machine's own network. */
export function portsOf(pid: number, forward?: (server: ListeningPort) => Promise<string>): Launched["ports"] {
  const opened = new Map<number, Promise<string>>();
  return {
    list: () => listeningPorts(pid).map(({ port }) => port),
    async open(wanted) {
      const server = listeningPorts(pid).find(({ port }) => port === wanted);
      if (!server) throw new UserError(`The command does not listen on port ${wanted}.`);
      return forward ? opened.getOrInsertComputed(wanted, () => forward(server)) : `http://localhost:${wanted}/`;
    },
  };
}

export function launchUnconfined(request: Launch, guardian: Guardian): Launched {
  const tag = guardian.newTag();
  const spawned = spawn({ ...request, env: { ...request.env, [TREE_VARIABLE]: tag } });
  const { child } = spawned;
  guardian.watchSession(child);
  return {
    pid: child.pid,
    exited: statusOf(spawned),
    type: (chars) => child.terminal?.write(chars),
    controls: controlsOf(spawned),
    signal: (signal) => sendSignal(-child.pid, signal),
    kill: () => guardian.end(child, tag),
    ports: portsOf(child.pid),
  };
}
