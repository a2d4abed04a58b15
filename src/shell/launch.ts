// Starts one process on Linux, in a session of its own and under a guardian.

import { closeSync } from "node:fs";
import { UserError } from "../host/errors.ts";
import type { Program } from "../sandbox/confine.ts";
import { drainPipe, memoryFile, openPipe } from "../sandbox/libc.ts";
import type { Guardian } from "./guardian.ts";
import {
  controlsOf,
  type Launch,
  type Launched,
  type Spawned,
  spawnOnPipes,
  spawnOnTerminal,
  statusOf,
} from "./launched.ts";
import { type ListeningPort, listeningPorts } from "./ports.ts";
import { sendSignal, TREE_VARIABLE } from "./process-tree.ts";

export function spawn(
  { argv, cwd, env, tty, size }: Program,
  files: (number | "ignore")[],
  onOutput: Launch["onOutput"],
): Spawned {
  const options = { cwd, env, detached: true };
  if (!onOutput) {
    const child = Bun.spawn(argv, { ...options, stdio: ["inherit", "inherit", "inherit", ...files] });
    return { child, drained: Promise.resolve() };
  }
  if (tty)
    return spawnOnTerminal(argv, { ...options, stdio: ["ignore", "ignore", "ignore", ...files] }, onOutput, size);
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
  using files = new DisposableStack();
  const tag = guardian.newTag();
  const attachment = request.attachment === undefined ? "ignore" : memoryFile(files, request.attachment);
  const env = { ...request.env, [TREE_VARIABLE]: tag };
  const spawned = request.onError
    ? spawnOnPipes(request.argv, { cwd: request.cwd, env, detached: true }, request)
    : spawn({ ...request, env }, [attachment], request.onOutput);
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
