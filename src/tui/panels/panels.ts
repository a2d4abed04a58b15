// Questions that arrive unasked, one at a time. A panel takes only keys that were meant for it: none in the moment
// after it appears or after other typing, and none while a draft is open, unless the person steps into it.
import type { View, ViewFactory } from "../ui.ts";

const PAUSE_MS = 600;

export interface Panel {
  view: View;
  threadId: string;
  /** Ctrl+C. */
  dismiss(): void;
}

export class Panels {
  private readonly waiting: Panel[] = [];
  private engaged: Panel | undefined;
  private timer: Timer | undefined;

  constructor(private readonly surroundings: { isTyping(): boolean; lastKeyAt(): number; changed(): void }) {}

  get current(): Panel | undefined {
    return this.waiting[0];
  }

  get hasKeys(): boolean {
    return this.current !== undefined && this.engaged === this.current;
  }

  ask<T>(threadId: string, create: ViewFactory<T>, withdrawn?: AbortSignal): Promise<T | undefined> {
    const { promise, resolve } = Promise.withResolvers<T | undefined>();
    const close = (result?: T) => {
      const index = this.waiting.indexOf(panel);
      if (index >= 0) this.waiting.splice(index, 1);
      if (index === 0) this.awaitPause();
      resolve(result);
    };
    const panel = { view: create(close), threadId, dismiss: close };
    if (this.waiting.push(panel) === 1) this.awaitPause();
    if (withdrawn?.aborted) close();
    withdrawn?.addEventListener("abort", () => close());
    return promise;
  }

  /** Withdraws a thread's panels. */
  dismiss(threadId: string): void {
    for (const panel of this.waiting.filter((each) => each.threadId === threadId)) panel.dismiss();
  }

  engage(): void {
    clearInterval(this.timer);
    this.engaged = this.current;
    this.surroundings.changed();
  }

  private awaitPause(): void {
    const { surroundings } = this;
    let quietSince = performance.now();
    clearInterval(this.timer);
    surroundings.changed();
    if (!this.current) return;
    this.timer = setInterval(() => {
      const now = performance.now();
      quietSince = surroundings.isTyping() ? now : Math.max(quietSince, surroundings.lastKeyAt());
      if (now - quietSince >= PAUSE_MS) this.engage();
    }, PAUSE_MS / 10);
  }
}
