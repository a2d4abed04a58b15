// One command, from its start until the last of its output has been read.
import { UserError } from "../host/errors.ts";
import { settlesWithin } from "../host/waiting.ts";
import type { CommandRequest } from "./invocation.ts";
import type { Launched } from "./launched.ts";
import { LiveOutput } from "./live-output.ts";
import { HeadAndTail } from "./output.ts";

/** The most output that one read returns whole. */
export const WHOLE_OUTPUT_MB = 16;
const TRANSCRIPT_LIMIT = 2 ** 20;
export const CONTROL_C = "\x03";

export interface Reading {
  /** The output since the last read. */
  text: string;
  /** The output passed the limit, and `text` lacks its middle. Whoever uses it as data must fail. */
  isCut: boolean;
  /** The size of that output, middle included. */
  totalBytes: number;
  exitCode?: number;
}

/** Collects output, which can arrive before the command is known to have started. */
export class OutputRecorder {
  readonly transcript = new HeadAndTail(TRANSCRIPT_LIMIT);
  totalBytes = 0;
  private readonly decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  private readonly unreadLimit: number;
  private unread: HeadAndTail;
  private live: LiveOutput | undefined;

  constructor(onOutput: (text: string) => void, wholeOutputMb: number = WHOLE_OUTPUT_MB) {
    this.live = new LiveOutput(onOutput);
    this.unreadLimit = wholeOutputMb * 2 ** 20;
    this.unread = new HeadAndTail(this.unreadLimit);
  }

  add(bytes: Uint8Array): void {
    this.totalBytes += bytes.length;
    if (!this.live) return;
    this.transcript.add(bytes);
    this.unread.add(bytes);
    this.live.add(bytes);
  }

  /** Whatever background children print from now on is dropped. */
  finish(): void {
    this.live?.flush(false);
    this.live = undefined;
  }

  peek(): Reading {
    const { isCut, totalBytes } = this.unread;
    return { text: this.unread.toString(), isCut, totalBytes };
  }

  /** A character of which only a part has arrived waits for the next time. */
  take(): Reading {
    const { isCut, totalBytes } = this.unread;
    const text = this.decoder.decode(this.unread.bytes(), { stream: this.live !== undefined });
    this.unread = new HeadAndTail(this.unreadLimit);
    return { text, isCut, totalBytes };
  }
}

export class Session {
  /** The exit status, or 128 plus a signal's number, once all output is in. */
  readonly exited: Promise<number>;
  /** The model knows that the command is running, and has yet to hear of its end. */
  isInBackground = false;
  wasKilled = false;
  exitCode: number | undefined;
  private isExitReported = false;

  constructor(
    readonly id: number,
    readonly request: CommandRequest,
    readonly launched: Launched,
    private readonly recorder: OutputRecorder,
  ) {
    this.exited = launched.exited.then((status) => {
      recorder.finish();
      this.exitCode = status;
      return status;
    });
  }

  get pid(): number | undefined {
    return this.launched.pid;
  }

  get outputBytes(): number {
    return this.recorder.totalBytes;
  }

  /** `reported` means that a read has returned the exit status. */
  get state(): "running" | "exited" | "reported" {
    if (this.exitCode === undefined) return "running";
    return this.isExitReported ? "reported" : "exited";
  }

  /** Waits for the exit, for `waitMs` or for `signal`, whichever is first, and then takes the output. */
  async read(waitMs: number, signal?: AbortSignal): Promise<Reading> {
    await settlesWithin(this.exited, waitMs, signal);
    return this.take();
  }

  /** The output that is new since the last time, and the exit status once there is one. */
  take(): Reading {
    this.isExitReported = this.exitCode !== undefined;
    return { ...this.recorder.take(), exitCode: this.exitCode };
  }

  /** What `take` would return. It stays unread. */
  peek(): Reading {
    return { ...this.recorder.peek(), exitCode: this.exitCode };
  }

  /** All the command's output, or the head and tail of output that is over 1 MB. */
  transcript(): string {
    return this.recorder.transcript.toString();
  }

  write(chars: string): void {
    if (!chars || this.state !== "running") return;
    if (this.request.tty) this.launched.type(chars);
    else if (chars === CONTROL_C) this.launched.signal("SIGINT");
    else throw new UserError("This command's stdin is closed. To type into a command, start it with tty: true.");
  }

  async kill(): Promise<void> {
    this.wasKilled ||= this.state === "running";
    await this.launched.kill();
    await this.exited;
  }
}
