// The open files that `enter` is started with, and the numbers under which it and its successors find them.
import { readlinkSync } from "node:fs";
import { memoryFile } from "../libc.ts";
import { type Call, encodeCalls, LIST_FD, type Step } from "./call-list.ts";

const AT_EMPTY_PATH = 0x1000;

/** What to spawn, with `files` as descriptors 4 and up. Descriptor 3 is the caller's. */
export interface EnterCommand {
  argv: string[];
  files: number[];
}

export class Descriptors {
  private readonly files: number[] = [];

  /** `owner` closes the files that are made here. It must last until the spawn. */
  constructor(
    private readonly enter: number,
    private readonly owner: DisposableStack,
  ) {}

  /** The lowest number that is not in use. */
  get next(): number {
    return LIST_FD + 1 + this.files.length;
  }

  pass(fd: number): number {
    this.files.push(fd);
    return this.next - 1;
  }

  passText(content: string | Uint8Array): number {
    return this.pass(memoryFile(this.owner, content));
  }

  /** Replaces `enter` with the program that is open at `fd`. */
  run(fd: number, argv: string[], env: Record<string, string>): Call {
    return ["execveat", this.pass(fd), "", argv, assignments(env), AT_EMPTY_PATH];
  }

  /** Runs bubblewrap, and inside it `enter` once more, with the steps that `inside` gives. */
  runBwrap(bwrap: number, options: string[], env: Record<string, string>, inside: () => Step[]): Step {
    const argv = ["bwrap", "--args", String(this.passText(`${options.join("\0")}\0`))];
    const run = this.run(bwrap, [...argv, "--", `/proc/self/fd/${this.pass(this.enter)}`], env);
    const list = this.passText(encodeCalls(inside()));
    return { calls: [["dup2", list, LIST_FD], ["close", list], run], failure: "Cannot run bwrap." };
  }

  /** Closes all that has been passed so far, so that a command inherits none of it. */
  closeAll(): Step {
    return { calls: Array.from({ length: this.next - LIST_FD }, (_, index): Call => ["close", LIST_FD + index]) };
  }

  /** Starts `enter` in a session of its own, with a pipe on each standard stream. */
  spawn(steps: Step[]): Bun.Subprocess<"pipe", "pipe", "pipe"> {
    const { argv, files } = this.command(steps);
    return Bun.spawn(argv, { cwd: "/", env: {}, detached: true, stdio: ["pipe", "pipe", "pipe", "ignore", ...files] });
  }

  command(steps: Step[]): EnterCommand {
    const argv = [`/proc/${readlinkSync("/proc/self")}/fd/${this.enter}`];
    return { argv, files: [memoryFile(this.owner, encodeCalls(steps)), ...this.files] };
  }
}

export function assignments(env: Record<string, string>): string[] {
  return Object.entries(env).map(([name, value]) => `${name}=${value}`);
}
