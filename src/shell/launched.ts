// A started process, as both systems present it.
import { settlesWithin } from "../host/waiting.ts";
import type { Program } from "../sandbox/confine.ts";
import type { HostGate } from "../sandbox/network/hosts.ts";
import type { SandboxPolicy } from "../sandbox/policy.ts";
import { type PipeOptions, spawnPiped } from "./pipes.ts";

export interface Launch extends Program {
  sandbox: SandboxPolicy | undefined;
  /** Without a gate, the sandbox's proxy lets the program reach no host. */
  hostGate?: HostGate;
  /** What the program finds on descriptor 3. */
  attachment?: string;
  /** Takes stdout and stderr, in the order written. Without it, the program shares this process's three streams. */
  onOutput?: (bytes: Uint8Array) => void;
  /** Takes stderr apart from stdout. Such a program has no terminal, and can be given `input`. */
  onError?: (bytes: Uint8Array) => void;
  input?: string;
  /** With `onError`, stdin stays open until `controls.closeInput`. */
  keepsInputOpen?: boolean;
}

/** A program's input as bytes, be it a pipe or a terminal, and the size of its terminal. */
interface Controls {
  write(bytes: Uint8Array): unknown;
  closeInput(): unknown;
  resize(cols: number, rows: number): void;
}

export interface Launched {
  /** The process from which all the others descend, where the system can count what they write. */
  pid?: number;
  /** The exit status, or 128 plus a signal's number, once the output has been delivered. */
  exited: Promise<number>;
  /** Types into the terminal, if there is one. */
  type(chars: string): void;
  controls: Controls;
  signal(signal: NodeJS.Signals): void;
  /** Ends the program and all that it started. */
  kill(): Promise<void>;
  /** The TCP ports on which it listens, on Linux. `open` resolves to the address at which the person reaches one. */
  ports?: { list(): number[]; open(port: number): Promise<string> };
  /** On Linux, what the kernel keeps closed in its sandbox, as sentences, and the paths that placeholders hold. */
  sandbox?: { limits: string[]; placeholders: string[] };
}

/** How long output may trail the exit. A background child can hold the pipe open for ever. */
const DRAIN_MS = 100;

export interface Spawned {
  child: Bun.Subprocess;
  /** Resolves when the last writer has closed the output. */
  drained: Promise<unknown>;
  input?: Pick<Controls, "write" | "closeInput">;
}

const END_OF_FILE = "\x04";

export function controlsOf({ child: { terminal }, input }: Spawned): Controls {
  return {
    write: (bytes) => terminal?.write(bytes),
    closeInput: () => terminal?.write(END_OF_FILE),
    resize: (cols, rows) => terminal?.resize(cols, rows),
    ...input,
  };
}

function spawnOnTerminal(
  argv: string[],
  options: Bun.Spawn.SpawnOptions<"ignore", "ignore", "ignore">,
  onOutput: (bytes: Uint8Array) => void,
  size: Program["size"] = { cols: 80, rows: 24 },
): Spawned {
  const { promise: drained, resolve } = Promise.withResolvers<void>();
  const child = Bun.spawn(argv, {
    ...options,
    terminal: { ...size, data: (_, bytes) => onOutput(bytes), exit: () => resolve() },
  });
  return { child, drained };
}

function spawnOnPipes(
  argv: string[],
  options: PipeOptions,
  {
    input,
    keepsInputOpen,
    onOutput,
    onError = onOutput,
  }: Pick<Launch, "input" | "keepsInputOpen" | "onOutput" | "onError">,
  files: (number | "ignore")[],
): Spawned {
  const { child, stdout, stderr, write, closeInput } = spawnPiped(argv, options, files);
  if (input) void write(input);
  if (!keepsInputOpen) void closeInput();
  const drain = async (stream: AsyncIterable<Uint8Array>, take: Launch["onOutput"]) => {
    for await (const bytes of stream) take?.(bytes);
  };
  return {
    child,
    drained: Promise.all([drain(stdout, onOutput), drain(stderr, onError)]),
    input: { write, closeInput },
  };
}

/** Starts a program on the streams that `request` asks for: codEx's own, a terminal or pipes. */
export function spawnOnStreams(
  argv: string[],
  options: PipeOptions,
  request: Omit<Launch, "sandbox">,
  files: (number | "ignore")[] = [],
): Spawned {
  const { tty, size, onOutput, onError } = request;
  if (!onOutput) {
    const child = Bun.spawn(argv, { ...options, stdio: ["inherit", "inherit", "inherit", ...files] });
    return { child, drained: Promise.resolve() };
  }
  // On Windows, a hidden program has a console of its own, which the person's Ctrl+C does not reach.
  if (onError || !tty) return spawnOnPipes(argv, { ...options, windowsHide: true }, request, files);
  if (files.length === 0) return spawnOnTerminal(argv, options, onOutput, size);
  return spawnOnTerminal(argv, { ...options, stdio: ["ignore", "ignore", "ignore", ...files] }, onOutput, size);
}

export async function statusOf({ child, drained }: Spawned): Promise<number> {
  const status = await child.exited;
  // The wait has two halves, so that a pause of this process cannot use it up before pending output is read.
  if (!(await settlesWithin(drained, DRAIN_MS / 2))) await settlesWithin(drained, DRAIN_MS / 2);
  child.terminal?.close();
  return status;
}
