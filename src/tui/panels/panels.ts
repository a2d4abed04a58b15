// Questions that arrive unasked, one at a time. A panel takes only keys that were meant for it: none in the moment
// after it appears or after other typing, and none while a draft is open, unless the person focuses it.
import type { View, ViewFactory } from "../ui.ts";
import { KeyRouter } from "./key-router.ts";

const PAUSE_MS = 600;

interface Panel {
  view: View;
  threadId: string;
  dismiss(): void;
}

interface PanelsOptions {
  isTyping(): boolean;
  lastKeyAt(): number;
  toDraft(key: string): void;
  redraw(): void;
}

export class Panels {
  private readonly waiting: Panel[] = [];
  hasFocus = false;
  /** The router is set while the panel has the focus automatically, and not by the person's choice. */
  private router: KeyRouter | undefined;
  private timer: Timer | undefined;

  constructor(private readonly options: PanelsOptions) {}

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
    (this.router ?? this.current?.view)?.handleInput(data);
  }

  focus(): void {
    clearInterval(this.timer);
    this.hasFocus = this.current !== undefined;
    this.options.redraw();
  }

  /** Takes the focus from the panel until the next pause. `keysForDraft` were typed for the draft, and go to it. */
  blur(keysForDraft: string[] = []): void {
    this.awaitPause();
    for (const key of keysForDraft) this.options.toDraft(key);
  }

  private awaitPause(): void {
    const { options, current } = this;
    let quietSince = performance.now();
    clearInterval(this.timer);
    this.router?.forget();
    this.router = undefined;
    this.hasFocus = false;
    options.redraw();
    if (!current) return;
    this.timer = setInterval(() => {
      const now = performance.now();
      quietSince = options.isTyping() ? now : Math.max(quietSince, options.lastKeyAt());
      if (now - quietSince < PAUSE_MS) return;
      this.router = new KeyRouter(current.view, {
        toDraft: (keys) => this.blur(keys),
        redraw: options.redraw,
      });
      this.focus();
    }, PAUSE_MS / 10);
  }
}
