// Keeps the latest output of `tui.status_line_command`. A frame only reads it, and never waits for the command.
import { messageOf } from "../../host/errors.ts";
import type { Ui } from "../ui.ts";
import type { Status } from "./items.ts";

const REFRESH_MS = 10_000;

export class StatusCommand {
  private output: { threadId: string; text: string } | undefined;
  /** The facts that the command last ran for. */
  private facts: string | undefined;
  private isRunning = false;
  private refreshTimer: Timer | undefined;

  constructor(private readonly ui: Pick<Ui, "agent" | "redraw" | "warnOnce">) {}

  textFor(threadId: string): string | undefined {
    return this.output?.threadId === threadId ? this.output.text : undefined;
  }

  /** Starts the command if its output is out of date. One run goes at a time, and its end asks for a frame. */
  refresh({ thread, state }: Status): void {
    const facts = JSON.stringify([state, thread.id, thread.cwd, thread.model, thread.branch, thread.usage]);
    if (this.isRunning || facts === this.facts) return;
    this.facts = facts;
    void this.run(thread.id);
  }

  private async run(threadId: string): Promise<void> {
    const { ui } = this;
    this.isRunning = true;
    clearTimeout(this.refreshTimer);
    const text = await ui.agent.request("thread/statusCommand/run", { threadId }).catch((error: unknown) => {
      ui.warnOnce([`tui.status_line_command failed: ${messageOf(error)}`]);
      return "";
    });
    this.output = { threadId, text };
    this.isRunning = false;
    this.refreshTimer = setTimeout(() => {
      this.facts = undefined;
      ui.redraw();
    }, REFRESH_MS).unref();
    ui.redraw();
  }
}
