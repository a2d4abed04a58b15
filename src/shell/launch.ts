// Starts one process on Linux, sandboxed or not, in a session of its own and under a guardian.

import { closeSync } from "node:fs";
import { messageOf, UserError } from "../host/errors.ts";
import type { Host } from "../host/host.ts";
import { failedToStart } from "../sandbox/bwrap.ts";
import { confine, type Lifetimes, type Program } from "../sandbox/confine.ts";
import { drainPipe, memoryFile, openPipe } from "../sandbox/libc.ts";
import type { SandboxPolicy } from "../sandbox/policy.ts";
import type { Guardian } from "./guardian.ts";
import { type Launch, type Launched, type Spawned, spawnOnPipes, spawnOnTerminal, statusOf } from "./launched.ts";
import { endSandbox, sendSignal, TREE_VARIABLE } from "./process-tree.ts";

function spawn({ argv, cwd, env, tty }: Program, files: (number | "ignore")[], onOutput: Launch["onOutput"]): Spawned {
  const options = { cwd, env, detached: true };
  if (!onOutput) {
    const child = Bun.spawn(argv, { ...options, stdio: ["inherit", "inherit", "inherit", ...files] });
    return { child, drained: Promise.resolve() };
  }
  if (tty) return spawnOnTerminal(argv, { ...options, stdio: ["ignore", "ignore", "ignore", ...files] }, onOutput);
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

function launchUnconfined(request: Launch, guardian: Guardian): Launched {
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
    signal: (signal) => sendSignal(-child.pid, signal),
    kill: () => guardian.end(child, tag),
  };
}

async function launchConfined(
  request: Launch,
  policy: SandboxPolicy,
  host: Host,
  guardian: Guardian,
): Promise<Launched> {
  using run = new DisposableStack();
  using files = new DisposableStack();
  const lifetimes: Lifetimes = { spawn: files, run };
  const env = policy.network ? request.env : { ...request.env, CODEX_SANDBOX_NETWORK_DISABLED: "1" };
  const confined = confine({ ...request, env }, policy, host, lifetimes, (path) => guardian.watchPlaceholder(path));
  const attachment = request.attachment === undefined ? "ignore" : memoryFile(files, request.attachment);
  const outside = { argv: confined.argv, cwd: "/", env: { [TREE_VARIABLE]: guardian.newTag() }, tty: request.tty };

  // Until the command has begun, any output may be bwrap's complaint.
  const early: Uint8Array[] = [];
  let deliver = (bytes: Uint8Array): unknown => early.push(Uint8Array.from(bytes));
  let spawned: Spawned;
  try {
    spawned = spawn(outside, [attachment, ...confined.files], request.onOutput && ((bytes) => deliver(bytes)));
  } catch (error) {
    throw failedToStart(messageOf(error), host);
  }
  files.dispose();
  const firstProcess = await confined.started;
  if (firstProcess === undefined) {
    await statusOf(spawned);
    throw failedToStart(Buffer.concat(early).toString(), host);
  }
  deliver = request.onOutput ?? deliver;
  for (const bytes of early) deliver(bytes);

  const { child } = spawned;
  const placeholders = run.move();
  const emptied = child.exited.then(() => endSandbox(firstProcess)).then(() => placeholders.dispose());
  return {
    pid: child.pid,
    exited: emptied.then(() => statusOf(spawned)),
    type: (chars) => child.terminal?.write(chars),
    signal: (signal) => sendSignal(-firstProcess, signal),
    kill() {
      child.kill("SIGKILL");
      return emptied;
    },
  };
}

/** Resolves once the program has begun. It never runs outside a sandbox that was asked for. */
export async function launch(request: Launch, host: Host, guardian: Guardian): Promise<Launched> {
  const { sandbox, argv } = request;
  if (sandbox && !sandbox.unrestricted) return launchConfined(request, sandbox, host, guardian);
  try {
    return launchUnconfined(request, guardian);
  } catch (error) {
    throw new UserError(`Cannot run ${argv[0]}: ${messageOf(error)}`);
  }
}
