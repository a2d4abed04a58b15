// One command, from its start until the last of its output has been read.
import { UserError } from "../host/errors.ts";
import type { CommandRequest } from "./invocation.ts";
import type { Launched } from "./launched.ts";
import { HeadAndTail } from "./output.ts";

const READ_LIMIT = 1024 * 1024;
const TRANSCRIPT_LIMIT = 64 * 1024;
const CONTROL_C = "\x03";

export interface Reading {
  /** The output since the last read, less its middle if that is over about 1 MiB. */
  text: string;
  /** The size of that output, middle included. */
  totalBytes: number;
  exitCode?: number;
}

/** Collects output, which can arrive before the command is known to have started. */
export class Recorder {
  readonly transcript = new HeadAndTail(TRANSCRIPT_LIMIT);
  readonly #decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  #unread = new HeadAndTail(READ_LIMIT);
  #unreadBytes = 0;
  #onOutput: ((text: string) => void) | undefined;

  /** Between two reads, `onOutput` hears only the head, so that a flood does not reach the front ends. */
  constructor(onOutput: (text: string) => void) {
    this.#onOutput = onOutput;
  }

  add(bytes: Uint8Array, stream = true): void {
    if (!this.#onOutput) return;
    const text = this.#decoder.decode(bytes, { stream });
    this.#unreadBytes += bytes.length;
    this.transcript.add(text);
    const head = this.#unread.add(text);
    if (head) this.#onOutput(head);
  }

  /** Whatever background children print from now on is dropped. */
  finish(): void {
    this.add(new Uint8Array(), false);
    this.#onOutput = undefined;
  }

  take(): Reading {
    const reading = { text: this.#unread.toString(), totalBytes: this.#unreadBytes };
    this.#unread = new HeadAndTail(READ_LIMIT);
    this.#unreadBytes = 0;
    return reading;
  }
}

export class Session {
  readonly id: number;
  readonly request: CommandRequest;
  /** The exit status, or 128 plus a signal's number, once all output is in. */
  readonly exited: Promise<number>;
  readonly #process: Launched;
  readonly #recorder: Recorder;
  #exitCode: number | undefined;
  #spent = false;

  constructor(id: number, request: CommandRequest, launched: Launched, recorder: Recorder) {
    this.id = id;
    this.request = request;
    this.#process = launched;
    this.#recorder = recorder;
    this.exited = launched.exited.then((status) => {
      recorder.finish();
      this.#exitCode = status;
      return status;
    });
  }

  /** `spent` means that a read has reported the exit, so nothing is left to learn. */
  get state(): "running" | "exited" | "spent" {
    if (this.#exitCode === undefined) return "running";
    return this.#spent ? "spent" : "exited";
  }

  /** Waits for the exit, for `waitMs` or for `signal`, whichever is first. It never rejects. */
  async read(waitMs: number, signal: AbortSignal): Promise<Reading> {
    const { promise: stopped, resolve } = Promise.withResolvers<unknown>();
    const timer = setTimeout(resolve, Math.min(waitMs, 2 ** 31 - 1));
    signal.addEventListener("abort", resolve);
    if (!signal.aborted) await Promise.race([this.exited, stopped]);
    signal.removeEventListener("abort", resolve);
    clearTimeout(timer);
    this.#spent = this.#exitCode !== undefined;
    return { ...this.#recorder.take(), exitCode: this.#exitCode };
  }

  /** The head and tail of all its output, about 64 KiB at most. */
  transcript(): string {
    return this.#recorder.transcript.toString();
  }

  write(chars: string): void {
    if (!chars || this.state !== "running") return;
    if (this.request.tty) this.#process.type(chars);
    else if (chars === CONTROL_C) this.#process.signal("SIGINT");
    else throw new UserError("This command's stdin is closed. To type into a command, start it with tty: true.");
  }

  async kill(): Promise<void> {
    await this.#process.kill();
    await this.exited;
  }
}
