// A copy of this executable that runs one script at a time. It holds no secret, and never outlives codEx.
import { parse } from "node:path";
import type { Host } from "../../host/host.ts";
import { ownExecutable } from "../../install/layout.ts";
import { encodeMessage, type FromChild, readMessages, type ToChild } from "./messages.ts";

const ENVIRONMENT = {
  // A script that spins never notices that its stdin has closed.
  BUN_FEATURE_FLAG_NO_ORPHANS: "1",
};

export class Child {
  /** The stored values as this child has them. */
  readonly stored = new Map<string, string>();
  /** A child that dies says `done` too. */
  onMessage: (message: FromChild) => void = () => {};
  isAlive = true;
  private readonly process: Bun.Subprocess<"pipe", "pipe", "ignore">;

  constructor(host: Host) {
    this.process = Bun.spawn([ownExecutable(host), "code-mode-host"], {
      argv0: "codex",
      cwd: parse(host.cwd).root,
      env: { ...ENVIRONMENT, TZ: host.env.TZ, SystemRoot: host.env.SystemRoot },
      stdio: ["pipe", "pipe", "ignore"],
      // In a session of its own, the terminal's Ctrl+C does not reach it.
      detached: true,
    });
    void this.listen();
  }

  private async listen(): Promise<void> {
    try {
      for await (const message of readMessages<FromChild>(this.process.stdout)) {
        if (this.isAlive) this.onMessage(message);
      }
    } catch {
      this.kill();
    }
    this.isAlive = false;
    const status = await this.process.exited;
    const error = `The process that ran the script ended unexpectedly (${this.process.signalCode ?? `status ${status}`}).`;
    this.onMessage({ type: "done", error, reusable: false });
  }

  async send(message: ToChild): Promise<void> {
    try {
      await Promise.all([this.process.stdin.write(encodeMessage(message)), this.process.stdin.flush()]);
    } catch {
      this.kill();
    }
  }

  kill(): void {
    this.isAlive = false;
    this.process.kill("SIGKILL");
  }
}
