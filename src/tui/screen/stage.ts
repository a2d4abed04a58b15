// The screen apart from any thread: a stack of views over the chat, and the path that every key takes:
// through `gatherBursts`, then `Keymap.join`, to the top view or else the chat.
import { setTimeout as sleep } from "node:timers/promises";
import { type Component, getTerminalColorMode } from "@earendil-works/pi-tui";
import type { Agent } from "../../protocol/agent.ts";
import type { ConfigRequest, TuiSettings } from "../../protocol/settings.ts";
import { gatherBursts } from "../keys/bursts.ts";
import { Keymap } from "../keys/keymap.ts";
import { strokeOf } from "../keys/stroke.ts";
import { clean, fit } from "../text.ts";
import { setAppearance } from "../theme.ts";
import type { Screen, Servers, View, ViewFactory } from "../ui.ts";
import { copyToClipboard } from "./clipboard.ts";
import { component, Display, type Scene } from "./display.ts";

/** What lies under the views. */
export type Backdrop = Omit<Scene, "suspend">;

const FLASH_MS = 2000;

export class Stage implements Screen {
  readonly keymap = new Keymap();
  readonly display: Display;
  /** In the footer now. */
  flashing: { text: string } | undefined;
  lastKeyAt = 0;
  ownConfig: ConfigRequest | undefined;
  private backdrop: Backdrop | undefined;
  /** What was typed while there was nothing to take it. */
  private readonly typedAhead: string[] = [];
  /** Keys from before the first question was drawn cannot be its answer. */
  private hasAsked = false;
  private readonly views: { view: View; root: Component; close(): void }[] = [];
  private readonly gather = gatherBursts((data) => this.route(data));
  private readonly empty = component(() => []);

  constructor(
    readonly agent: Agent,
    readonly servers: Servers,
    public config: ConfigRequest,
    readonly settings: TuiSettings,
    /** Fixed for the run, whatever the settings come to say. */
    readonly isFullScreen: boolean,
    readonly quit: (message?: string) => void,
  ) {
    this.display = new Display({
      fullScreen: () => this.fullScreen(),
      inline: (width, isParting) => this.backdrop?.inline(width, isParting) ?? { kept: 0, rows: [] },
      handleInput: (data) => (this.backdrop || this.hasAsked ? this.receive(data) : this.route(data)),
      suspend: () => void this.suspend(),
    });
    setAppearance({ colors: process.env.NO_COLOR ? "none" : getTerminalColorMode() });
    this.configure(settings);
  }

  get height(): number {
    return this.display.terminal.rows;
  }

  get view(): View | undefined {
    return this.views.at(-1)?.view;
  }

  setBackdrop(backdrop: Backdrop): void {
    this.backdrop = backdrop;
    for (const data of this.typedAhead.splice(0)) this.receive(data);
    this.display.redraw(true);
  }

  configure(change: Partial<TuiSettings>): void {
    Object.assign(this.settings, change);
    if (change.keymap) this.keymap.load(change.keymap);
    if ("theme" in change) setAppearance({ theme: change.theme });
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
        this.hasAsked = true;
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
      .map((row) => fit(row, width));
  }

  redraw(): void {
    this.display.redraw();
  }

  flash(text: string, milliseconds = FLASH_MS): void {
    const flashing = { text: clean(text) };
    this.flashing = flashing;
    this.redraw();
    setTimeout(() => {
      if (this.flashing === flashing) this.flashing = undefined;
      this.redraw();
    }, milliseconds);
  }

  copy(text: string): Promise<void> {
    return copyToClipboard(text, this.display.terminal);
  }

  async lend<T>(use: () => Promise<T>): Promise<T> {
    this.display.close();
    try {
      return await use();
    } finally {
      this.display.open();
    }
  }

  private fullScreen(): Component | undefined {
    const top = this.views.at(-1);
    if (top && (this.backdrop ? top.view.fullScreen : this.display.hasCaughtUp)) return top.root;
    return this.backdrop ? this.backdrop.fullScreen() : this.isFullScreen ? this.empty : undefined;
  }

  private receive(data: string): void {
    if (this.settings.disable_paste_burst) this.route(data);
    else this.gather(data);
  }

  private route(key: string): void {
    const data = this.keymap.join(key);
    const stroke = strokeOf(data);
    const top = this.views.at(-1);
    if (stroke === "ctrl-z" && process.platform !== "win32") void this.suspend();
    else if (top && stroke === "ctrl-c") top.close();
    else if (top && (this.backdrop || this.hasAsked)) top.view.handleInput(data);
    else if (this.backdrop) this.backdrop.handleInput(data);
    else if (stroke === "ctrl-c") this.quit();
    else this.typedAhead.push(data);
    this.lastKeyAt = performance.now();
    this.display.redrawSoon();
  }

  private suspend(): Promise<void> {
    return this.lend(async () => {
      // As the terminal would have: to the whole job, so that a launcher stops too and the shell takes over.
      process.kill(0, "SIGTSTP");
      await sleep(50);
    });
  }
}
