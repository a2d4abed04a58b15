// The part of the interface that needs no thread: a stack of views over the chat, and the routing of keys.
// Each key passes `detectPasteBursts` and `Keymap.joinChord`, and goes to the top view or else to the chat.
import { setTimeout as sleep } from "node:timers/promises";
import type { Component } from "@earendil-works/pi-tui";
import type { Agent } from "../../protocol/agent.ts";
import type { ConfigRequest, TuiSettings } from "../../protocol/settings.ts";
import { detectPasteBursts } from "../keys/bursts.ts";
import { Keymap } from "../keys/keymap.ts";
import { strokeOf } from "../keys/stroke.ts";
import { clean, truncate } from "../text.ts";
import type { Screen, Servers, View, ViewFactory } from "../ui.ts";
import { copyToClipboard } from "./clipboard.ts";
import { component, Display, type DisplayContent } from "./display.ts";
import { type NotificationType, notify } from "./notify.ts";

/** The view under the stack, which is the chat. */
export type MainView = Omit<DisplayContent, "suspend">;

const FLASH_MS = 2000;

export class TerminalScreen implements Screen {
  readonly keymap = new Keymap();
  readonly display: Display;
  flashMessage: { text: string } | undefined;
  lastKeyAt = 0;
  newThreadConfig: ConfigRequest | undefined;
  private mainView: MainView | undefined;
  /** The keys that were typed before any view could take them. */
  private readonly typedAhead: string[] = [];
  /** Whether a view has been drawn. Keys from before the first question was drawn cannot be its answer. */
  private hasDrawnView = false;
  private readonly views: { view: View; root: Component; close(): void }[] = [];
  private readonly detectPaste = detectPasteBursts((data) => this.route(data));
  private readonly empty = component(() => []);

  constructor(
    readonly agent: Agent,
    readonly servers: Servers,
    public config: ConfigRequest,
    readonly settings: TuiSettings,
    /** The screen mode is fixed for the run, even if the settings change. */
    readonly isFullScreen: boolean,
    readonly quit: (message?: string) => void,
  ) {
    this.display = new Display({
      fullScreen: () => this.fullScreen(),
      inline: (width, isClosing) => this.mainView?.inline(width, isClosing) ?? { kept: 0, rows: [] },
      handleInput: (data) => (this.mainView || this.hasDrawnView ? this.receive(data) : this.route(data)),
      suspend: () => void this.suspend(),
    });
    this.configure(settings);
  }

  get height(): number {
    return this.display.terminal.rows;
  }

  get isLight(): boolean {
    return this.display.terminal.palette.isLight;
  }

  get view(): View | undefined {
    return this.views.at(-1)?.view;
  }

  setMainView(mainView: MainView): void {
    this.mainView = mainView;
    for (const data of this.typedAhead.splice(0)) this.receive(data);
    this.display.redraw(true);
  }

  configure(change: Partial<TuiSettings>): void {
    Object.assign(this.settings, change);
    if (change.keymap) this.keymap.load(change.keymap);
    if ("theme" in change) this.display.setAppearance({ theme: change.theme });
    this.display.alternate.setCopyOnSelect(this.settings.copy_on_select !== "never");
    this.redraw();
  }

  show<T>(create: ViewFactory<T>, signal?: AbortSignal): Promise<T | undefined> {
    const { promise, resolve } = Promise.withResolvers<T | undefined>();
    const close = (result?: T) => {
      const index = this.views.findIndex((shown) => shown.view === view);
      if (index >= 0) this.views.splice(index, 1);
      resolve(result);
      // Whatever follows the view gets to show first, so the screen beneath does not flicker through.
      setImmediate(() => this.redraw());
    };
    const view = create(close);
    const root: Component = {
      ...component((width) => {
        this.hasDrawnView = true;
        this.typedAhead.length = 0;
        return this.draw(view, width);
      }),
      handleMouse({ wheelDelta }) {
        if (wheelDelta) view.scroll?.(wheelDelta);
        return wheelDelta ? { handled: true } : undefined;
      },
    };
    this.views.push({ view, root, close });
    if (signal?.aborted) close();
    signal?.addEventListener("abort", () => close());
    this.redraw();
    return promise;
  }

  /** A view's rows, within the terminal. */
  draw(view: View, width: number, height = this.height): string[] {
    return view
      .render(width, height)
      .slice(-height)
      .map((row) => truncate(row, width));
  }

  redraw(): void {
    this.display.redraw();
  }

  flash(text: string, milliseconds = FLASH_MS): void {
    const flashMessage = { text: clean(text) };
    this.flashMessage = flashMessage;
    this.redraw();
    setTimeout(() => {
      if (this.flashMessage === flashMessage) this.flashMessage = undefined;
      this.redraw();
    }, milliseconds);
  }

  copyToClipboard(text: string): Promise<void> {
    return copyToClipboard(text, this.display.terminal);
  }

  notify(type: NotificationType, text: string): void {
    notify(this.display.terminal, this.settings, type, text);
  }

  async releaseTerminal<T>(use: () => Promise<T>): Promise<T> {
    this.display.close();
    try {
      return await use();
    } finally {
      this.display.open();
    }
  }

  private fullScreen(): Component | undefined {
    const top = this.views.at(-1);
    if (top && (this.mainView ? top.view.fullScreen : this.display.hasReadTypeahead)) return top.root;
    return this.mainView ? this.mainView.fullScreen() : this.isFullScreen ? this.empty : undefined;
  }

  private receive(data: string): void {
    if (this.settings.disable_paste_burst) this.route(data);
    else this.detectPaste(data);
  }

  private route(key: string): void {
    const data = this.keymap.joinChord(key);
    const stroke = strokeOf(data);
    const top = this.views.at(-1);
    if (stroke === "ctrl-z" && process.platform !== "win32") void this.suspend();
    else if (top && stroke === "ctrl-c") top.close();
    else if (top && (this.mainView || this.hasDrawnView)) top.view.handleInput(data);
    else if (this.mainView) this.mainView.handleInput(data);
    else if (stroke === "ctrl-c") this.quit();
    else this.typedAhead.push(data);
    this.lastKeyAt = performance.now();
    this.display.redrawSoon();
  }

  private suspend(): Promise<void> {
    return this.releaseTerminal(async () => {
      // The signal goes to the whole job, as the terminal's would, so that a launcher stops too.
      process.kill(0, "SIGTSTP");
      await sleep(50);
    });
  }
}
