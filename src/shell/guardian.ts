// Cleans up after commands however codEx ends. A tiny `sh` waits on a pipe from this process and remembers the last
// line, the cleanup plan. When the pipe closes, as it does even on kill -9, it starts codEx once more to run the plan.
import { closeSync, openSync, writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Host } from "../host/host.ts";
import { HOMELESS, ownExecutable } from "../install/layout.ts";
import { openPipe } from "../sandbox/libc.ts";
import { sweepPlaceholders } from "../sandbox/placeholders.ts";
import { endTree, sendSignal, type Tree } from "./process-tree.ts";

interface CleanupPlan extends Tree {
  placeholders: string[];
}

const WATCHER = `while read -r line; do plan=$line; done; [ -z "$plan" ] || printf %s "$plan" | /proc/self/fd/3 process-helper clean-up`;
const PRUNE_MS = 1000;
const SANDBOXES_END_MS = 100;

export async function runCleanup(plan: CleanupPlan): Promise<void> {
  await endTree(plan);
  await sleep(SANDBOXES_END_MS);
  sweepPlaceholders(plan.placeholders);
}

export class Guardian {
  private readonly tag = crypto.randomUUID();
  private readonly sessions = new Set<number>();
  private readonly placeholders = new Set<string>();
  private readonly pipe: number;
  private tagsIssued = 0;
  private sawSession = false;
  private closed = false;

  constructor(host: Host) {
    const { reader, writer } = openPipe();
    const options = { cwd: "/", env: HOMELESS, detached: true };
    // The executable is passed by its handle, since an update may replace the file.
    const program = openSync(ownExecutable(host), "r");
    Bun.spawn(["/bin/sh", "-c", WATCHER, "codex"], {
      ...options,
      stdio: [reader, "ignore", "ignore", program],
    }).unref();
    closeSync(program);
    closeSync(reader);
    this.pipe = writer;
    this.sendPlan();
  }

  /** A value of TREE_VARIABLE for one command. */
  newTag(): string {
    return `${this.tag}.${++this.tagsIssued}.`;
  }

  watchPlaceholder(path: string): void {
    if (this.placeholders.has(path)) return;
    this.placeholders.add(path);
    this.sendPlan();
  }

  /** Watches the session that `leader` opened. It is forgotten once empty, since its id may then go to a stranger. */
  watchSession(leader: Bun.Subprocess): void {
    const prune = () => {
      if (sendSignal(-leader.pid, 0)) return void setTimeout(prune, PRUNE_MS).unref();
      this.sessions.delete(leader.pid);
      this.sendPlan();
    };
    this.sawSession = true;
    this.sessions.add(leader.pid);
    this.sendPlan();
    void leader.exited.then(prune);
  }

  /** Ends the processes of the command that `leader` began. */
  end(leader: Bun.Subprocess, tag?: string): Promise<void> {
    return endTree({ tag, sessions: this.sessions.has(leader.pid) ? [leader.pid] : [] });
  }

  /** Ends what finished commands left in the background, and dismisses the watcher. */
  async close(): Promise<void> {
    if (this.sawSession) await endTree({ tag: this.tag, sessions: [...this.sessions] });
    this.send("");
    this.closed = true;
    closeSync(this.pipe);
  }

  private sendPlan(): void {
    const plan: CleanupPlan = { tag: this.tag, sessions: [...this.sessions], placeholders: [...this.placeholders] };
    this.send(JSON.stringify(plan));
  }

  private send(line: string): void {
    try {
      if (!this.closed) writeSync(this.pipe, `${line}\n`);
    } catch {
      // Someone has killed the watcher. An orderly end still cleans up.
    }
  }
}
