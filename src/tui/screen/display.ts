// Draws on the alternate screen or in the scrollback, and changes between the two as the scene asks.
import {
  type Component,
  isKeyRelease,
  KeybindingsManager,
  setKeybindings,
  type TerminalColors,
  TUI_KEYBINDINGS,
  TuiAltScreen,
} from "@earendil-works/pi-tui";
import { appearance, setAppearance } from "../theme.ts";
import { copyToClipboard } from "./clipboard.ts";
import { type InlineFrame, InlineScreen } from "./inline.ts";
import { Terminal } from "./terminal.ts";

export interface Scene {
  /** What fills the alternate screen. Without it, `inline` is printed in the scrollback. */
  fullScreen(): Component | undefined;
  /** When `isParting`, only what should stay behind in the scrollback. */
  inline(width: number, isParting: boolean): InlineFrame;
  handleInput(data: string): void;
  suspend(): void;
}

export const component = (render: Component["render"]): Component => ({ render, invalidate() {} });

export class Display {
  readonly terminal = new Terminal();
  readonly alternate: TuiAltScreen;
  private main: InlineScreen | undefined;
  private active: TuiAltScreen | InlineScreen | undefined;
  /** The terminal has answered a query, or had its time to, so whatever was typed during launch has been read. */
  hasCaughtUp = false;
  private isParting = false;
  private hasLeft = false;
  private soon: NodeJS.Immediate | undefined;
  private readonly keys: Component;

  constructor(private readonly scene: Scene) {
    // The transcript has its own search, on a key of the keymap.
    setKeybindings(new KeybindingsManager(TUI_KEYBINDINGS, { "tui.altScreen.search": [] }));
    this.keys = { ...component(() => []), capturesViewportInput: true };
    const copySelection = (text: string) => copyToClipboard(text, this.terminal).then(() => true);
    this.alternate = new TuiAltScreen(this.terminal, true, undefined, { wheelScrollLines: 3, copySelection });
  }

  open(): void {
    if (this.hasLeft) return;
    this.terminal.open();
    this.redraw();
    const adapt = ({ background }: TerminalColors) => {
      this.hasCaughtUp = true;
      if (background && !Bun.deepEquals(background, appearance.background)) setAppearance({ background });
      this.redraw();
    };
    void this.active?.queryTerminalColors({ timeoutMs: 200, onLateReply: adapt }).then(adapt);
  }

  /** Gives the terminal back as it was found. */
  close(): void {
    this.isParting = true;
    try {
      if (this.main && this.terminal.isOpen) {
        this.activate(this.main);
        this.main.renderNow();
      }
    } finally {
      this.active?.stop({ preserveScreen: this.active === this.alternate });
      this.terminal.close();
      this.active = this.main = undefined;
      this.isParting = false;
    }
  }

  /** Closes for good. Replies that the terminal still owes would otherwise land in the shell. */
  async leave(): Promise<void> {
    this.hasLeft = true;
    try {
      if (this.terminal.isOpen) await this.terminal.drainInput(200, 20);
    } finally {
      this.close();
    }
  }

  redraw(now = false): void {
    if (!this.terminal.isOpen || this.isParting || this.hasLeft) return;
    const root = this.scene.fullScreen();
    if (root) this.alternate.setLayoutRoot(root);
    this.activate(root ? this.alternate : this.scrollback());
    if (now) this.active?.renderNow();
    else this.active?.requestRender();
  }

  /** Without waiting for the next frame, and once for all the keys of one read. */
  redrawSoon(): void {
    this.soon ??= setImmediate(() => {
      this.soon = undefined;
      this.redraw(true);
    });
  }

  /** Draws everything again on an empty screen. */
  clear(): void {
    this.main?.emptyScreen();
    this.active?.requestRender(true);
  }

  private readonly listen = (data: string): undefined => {
    if (!isKeyRelease(data)) this.scene.handleInput(data);
  };

  private scrollback(): InlineScreen {
    this.main ??= new InlineScreen(this.terminal, (width) => this.scene.inline(width, this.isParting));
    return this.main;
  }

  private activate(renderer: TuiAltScreen | InlineScreen): void {
    if (renderer === this.active) return;
    this.active?.stop({ preserveScreen: true });
    this.active = renderer;
    renderer.setFocus(this.keys);
    renderer.addInputListener(this.listen);
    renderer.setSuspendSignalHandler(() => this.scene.suspend());
    renderer.start();
    // A renderer that was stopped with a frame pending ignores every request for one, until it is made to draw.
    this.redrawSoon();
  }
}
