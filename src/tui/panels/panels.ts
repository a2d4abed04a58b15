// Questions that arrive unasked, one at a time. A panel takes only keys that were meant for it: none in the moment
// after it appears or after other typing, and none while a draft is open, unless the person steps into it.
import type { View, ViewFactory } from "../ui.ts";
import { KeySorter } from "./key-sorter.ts";

const PAUSE_MS = 600;

export interface Panel {
  view: View;
  threadId: string;
  /** Ctrl+C. */
  dismiss(): void;
}

export interface Surroundings {
  isTyping(): boolean;
  lastKeyAt(): number;
  toDraft(key: string): void;
  changed(): void;
}

export class Panels {
  private readonly waiting: Panel[] = [];
  /** Whether the current panel has the keys. */
  hasKeys = false;
  /** Set while it has them without the person's having stepped in. */
  private sorter: KeySorter | undefined;
  private timer: Timer | undefined;

  constructor(private readonly surroundings: Surroundings) {}

  get current(): Panel | undefined {
    return this.waiting[0];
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

  handleInput(data: string): void {
    (this.sorter ?? this.current?.view)?.handleInput(data);
  }

  /** Gives the keys to the current panel. */
  stepIn(): void {
    clearInterval(this.timer);
    this.hasKeys = this.current !== undefined;
    this.surroundings.changed();
  }

  /** Takes the keys from it until the next pause. `keysForDraft` are those that were not meant for it. */
  stepOut(keysForDraft: string[] = []): void {
    this.awaitPause();
    for (const key of keysForDraft) this.surroundings.toDraft(key);
  }

  private awaitPause(): void {
    const { surroundings, current } = this;
    let quietSince = performance.now();
    clearInterval(this.timer);
    this.sorter?.forget();
    this.sorter = undefined;
    this.hasKeys = false;
    surroundings.changed();
    if (!current) return;
    this.timer = setInterval(() => {
      const now = performance.now();
      quietSince = surroundings.isTyping() ? now : Math.max(quietSince, surroundings.lastKeyAt());
      if (now - quietSince < PAUSE_MS) return;
      this.sorter = new KeySorter(current.view, {
        toDraft: (keys) => this.stepOut(keys),
        changed: surroundings.changed,
      });
      this.stepIn();
    }, PAUSE_MS / 10);
  }
}
