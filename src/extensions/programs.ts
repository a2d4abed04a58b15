// Runs the user's own programs, such as hooks, outside the sandbox and without codEx's credentials. None outlives
// `close`, or this process.
import type { Config } from "../config/config.ts";
import { UserError } from "../host/errors.ts";
import { decodeText } from "../host/files.ts";
import type { Host } from "../host/host.ts";
import { LONGEST_TIMER_MS } from "../host/waiting.ts";
import { credentialVariables } from "../model/providers.ts";
import { launchEnvironment } from "../shell/environment.ts";
import type { Launched } from "../shell/launched.ts";
import { HeadAndTail } from "../shell/output.ts";
import { runnerFor } from "../shell/platform.ts";
import type { Runner } from "../shell/runner.ts";
import { WHOLE_OUTPUT_MB } from "../shell/session.ts";

export interface ProgramRequest {
  argv: string[];
  cwd: string;
  /** Changes to the user's environment. Undefined removes a variable. */
  env?: Host["env"];
  /** Variables that hold credentials, beyond those that the configuration names. */
  withheld?: string[];
  input?: string;
  timeoutSec: number;
  signal?: AbortSignal;
  onLaunched?(launched: Launched): void;
}

export interface ProgramResult {
  status: number;
  stdout: string;
  stderr: string;
}

export class Programs implements AsyncDisposable {
  private readonly closing = new AbortController();
  private readonly runner: Runner;
  private readonly running = new Set<Promise<unknown>>();

  constructor(
    private readonly host: Host,
    private readonly config: Config,
  ) {
    this.runner = runnerFor({ host, config, threadId: "", withheld: [], closing: this.closing.signal });
  }

  /** Rejects if the program cannot start, prints too much to be read whole, runs out of time or is called off. */
  run(job: ProgramRequest): Promise<ProgramResult> {
    const run = this.start(job).finally(() => this.running.delete(run));
    this.running.add(run);
    return run;
  }

  /** Gives what is still running `graceMs` to finish. */
  async close(graceMs = 0): Promise<void> {
    const timer = setTimeout(() => this.closing.abort(), graceMs);
    await Promise.allSettled(this.running);
    clearTimeout(timer);
    this.closing.abort();
    await this.runner.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  private async start(job: ProgramRequest): Promise<ProgramResult> {
    const { argv, cwd, env: given, withheld = [], input = "", timeoutSec, signal } = job;
    const late = AbortSignal.timeout(Math.min(timeoutSec * 1000, LONGEST_TIMER_MS));
    const stop = AbortSignal.any([late, this.closing.signal, ...(signal ? [signal] : [])]);
    stop.throwIfAborted();
    const host = { ...this.host, env: { ...this.host.env, ...given } };
    const env = launchEnvironment(host, [...credentialVariables(this.config.settings), ...withheld]);
    const stdout = new HeadAndTail(WHOLE_OUTPUT_MB * 2 ** 20);
    const stderr = new HeadAndTail(WHOLE_OUTPUT_MB * 2 ** 20);
    const streams = { input, onOutput: stdout.add.bind(stdout), onError: stderr.add.bind(stderr) };
    const launched = await this.runner.runProgram({ argv, cwd, env, tty: false, sandbox: undefined, ...streams });
    job.onLaunched?.(launched);
    const stopped = new Promise<void>((resolve) => stop.addEventListener("abort", () => resolve()));
    const status = stop.aborted ? undefined : await Promise.race([launched.exited, stopped]);
    if (status === 0 && stdout.isCut) throw new UserError(`it printed over ${WHOLE_OUTPUT_MB} MB, the limit.`);
    if (status !== undefined) return { status, stdout: decodeText(stdout.bytes()), stderr: decodeText(stderr.bytes()) };
    await launched.kill();
    throw new UserError(late.aborted ? `it was stopped after ${timeoutSec} s.` : "it was called off.");
  }
}
