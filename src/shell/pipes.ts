// Starts a program with a pipe on each standard stream. On Linux, Bun's own "pipe" is a socket, which the program could
// not open as /dev/stdin, /dev/stdout or /dev/stderr, so real pipes are made there.
import { closeSync } from "node:fs";
import { drainPipe, openPipe, setNonBlocking } from "../sandbox/libc.ts";

export type PipeOptions = Pick<
  Bun.Spawn.SpawnOptions<"pipe", "pipe", "pipe">,
  "cwd" | "env" | "detached" | "windowsHide" | "timeout" | "killSignal"
>;

export interface PipedProcess {
  child: Bun.Subprocess;
  /** Both output streams must be read to their end. */
  stdout: AsyncIterable<Uint8Array>;
  stderr: AsyncIterable<Uint8Array>;
  /** `write` and `closeInput` never reject: a program that has stopped reading tells why by its exit status. */
  write(data: string | Uint8Array): Promise<void>;
  closeInput(): Promise<void>;
}

function inputThrough(sink: Bun.FileSink, onClosed?: () => void): Pick<PipedProcess, "write" | "closeInput"> {
  let closing: Promise<void> | undefined;
  const quietly = async (action: () => unknown) => void (await Promise.try(action).catch(() => {}));
  return {
    write: (data) => closing ?? quietly(() => Promise.all([sink.write(data), sink.flush()])),
    closeInput() {
      closing ??= quietly(() => sink.end()).then(onClosed);
      return closing;
    },
  };
}

/** On Linux, the program finds `files` on its descriptors from 3 on. */
export function spawnPiped(argv: string[], options: PipeOptions, files: (number | "ignore")[] = []): PipedProcess {
  if (process.platform === "win32") {
    const child = Bun.spawn(argv, { ...options, stdio: ["pipe", "pipe", "pipe"] });
    return { child, stdout: child.stdout, stderr: child.stderr, ...inputThrough(child.stdin) };
  }
  using childEnds = new DisposableStack();
  using ownEnds = new DisposableStack();
  const pipe = (childDoes: "read" | "write") => {
    const { reader, writer } = openPipe();
    const child = childEnds.adopt(childDoes === "read" ? reader : writer, closeSync);
    return { child, own: ownEnds.adopt(childDoes === "read" ? writer : reader, closeSync) };
  };
  const input = pipe("read");
  const output = pipe("write");
  const errors = pipe("write");
  const child = Bun.spawn(argv, { ...options, stdio: [input.child, output.child, errors.child, ...files] });
  ownEnds.move();
  setNonBlocking(input.own);
  const writing = inputThrough(Bun.file(input.own).writer(), () => closeSync(input.own));
  void child.exited.then(writing.closeInput);
  return { child, stdout: drainPipe(output.own), stderr: drainPipe(errors.own), ...writing };
}
