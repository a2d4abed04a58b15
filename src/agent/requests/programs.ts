// Runs a front end's own programs. Each ends, with all that it started, when it exits, is killed or the agent closes.
import { resolve } from "node:path";
import { loadConfig } from "../../config/load.ts";
import { UserError } from "../../host/errors.ts";
import { isFolder } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";
import { credentialVariables } from "../../model/providers.ts";
import type { OutputChunk } from "../../protocol/programs.ts";
import type { Params, Result } from "../../protocol/requests.ts";
import { sandboxPolicy } from "../../sandbox/policy.ts";
import { unattendedGate } from "../../sandbox/unattended-gate.ts";
import { applyPolicy, launchEnvironment } from "../../shell/environment.ts";
import type { Launched } from "../../shell/launched.ts";
import { runnerFor } from "../../shell/platform.ts";

const TIMED_OUT = 124;

/** What a program has printed since the last read, and how it has ended. */
class UnreadOutput {
  private readonly chunks: OutputChunk[] = [];
  private readonly printed = { stdout: 0, stderr: 0 };
  private exitCode: number | null = null;
  private news = Promise.withResolvers<void>();

  constructor(private readonly cap: number) {}

  add(stream: OutputChunk["stream"], bytes: Uint8Array): void {
    const room = this.cap - this.printed[stream];
    if (room < 0) return;
    this.printed[stream] += bytes.length;
    this.chunks.push({ stream, deltaBase64: bytes.subarray(0, room).toBase64(), capReached: bytes.length > room });
    this.news.resolve();
  }

  end(exitCode: number): void {
    this.exitCode = exitCode;
    this.news.resolve();
  }

  async take(): Promise<Result<"program/read">> {
    await this.news.promise;
    if (this.exitCode === null) this.news = Promise.withResolvers();
    return { chunks: this.chunks.splice(0), exitCode: this.exitCode };
  }
}

export class FrontEndPrograms {
  private readonly running = new Map<string, { launched: Launched; output: UnreadOutput }>();

  constructor(
    private readonly host: Host,
    private readonly closing: AbortSignal,
  ) {}

  async start(request: Params<"program/start">): Promise<Result<"program/start">> {
    const { host, closing } = this;
    const { argv, terminal, keepsInputOpen, timeoutMs } = request;
    const config = loadConfig(host, request.config);
    const cwd = resolve(config.cwd, request.cwd ?? ".");
    if (!isFolder(cwd)) throw new UserError(`cwd: There is no folder ${cwd}.`);
    const withheld = credentialVariables(config.settings);
    const env = { ...applyPolicy(launchEnvironment(host, withheld), config.settings, withheld, host) };
    for (const [name, value] of Object.entries(request.env)) {
      if (value === null) delete env[name];
      else env[name] = value;
    }
    const output = new UnreadOutput(request.outputBytesCap ?? Infinity);
    const onOutput = (bytes: Uint8Array) => output.add("stdout", bytes);
    const onError = (bytes: Uint8Array) => output.add("stderr", bytes);
    const sandbox = request.isSandboxed ? sandboxPolicy(config, host) : undefined;
    const hostGate =
      sandbox?.proxy && (await unattendedGate(config, sandbox, (text) => onError(Buffer.from(`${text}\n`))));
    const streams = terminal
      ? { tty: true, size: terminal, onOutput }
      : { tty: false, onOutput, onError, keepsInputOpen };
    const runner = runnerFor({ host, config, threadId: "", withheld, closing });
    const launched = await runner.runProgram({ argv, cwd, env, sandbox, hostGate, ...streams }).catch(async (error) => {
      await runner.close();
      throw error;
    });
    let isLate = false;
    const kill = () => void launched.kill();
    const endLate = () => {
      isLate = true;
      kill();
    };
    const timer = timeoutMs === null ? undefined : setTimeout(endLate, timeoutMs);
    closing.addEventListener("abort", kill);
    void launched.exited.then(async (status) => {
      clearTimeout(timer);
      closing.removeEventListener("abort", kill);
      await runner.close().finally(() => output.end(isLate ? TIMED_OUT : status));
    });
    const programId = crypto.randomUUID();
    this.running.set(programId, { launched, output });
    return { programId };
  }

  async read(programId: string): Promise<Result<"program/read">> {
    const reading = await this.get(programId).output.take();
    if (reading.exitCode !== null) this.running.delete(programId);
    return reading;
  }

  async write({ programId, deltaBase64, closeStdin }: Params<"program/write">): Promise<void> {
    const { controls } = this.get(programId).launched;
    if (deltaBase64) await controls.write(Buffer.from(deltaBase64, "base64"));
    if (closeStdin) await controls.closeInput();
  }

  resize({ programId, size }: Params<"program/resize">): void {
    this.get(programId).launched.controls.resize(size.cols, size.rows);
  }

  kill(programId: string): Promise<void> {
    return this.get(programId).launched.kill();
  }

  private get(programId: string) {
    const program = this.running.get(programId);
    if (!program) throw new UserError("The program has ended.");
    return program;
  }
}
