// Draws on the alternate screen or in the scrollback, and changes between the two as its content requires.
import {
  type Component,
  isKeyRelease,
  KeybindingsManager,
  setKeybindings,
  type TerminalColors,
  TUI_KEYBINDINGS,
  TuiAltScreen,
} from "@earendil-works/pi-tui";
import { copyToClipboard } from "./clipboard.ts";
import { type InlineFrame, InlineScreen } from "./inline.ts";
import { type Appearance, Palette } from "./palette.ts";
import { Terminal } from "./terminal.ts";

export interface DisplayContent {
  /** The component that fills the alternate screen. If there is none, `inline` is printed in the scrollback. */
  fullScreen(): Component | undefined;
  /** The next frame in the scrollback. When `isClosing`, it holds only the rows that stay behind. */
  inline(width: number, isClosing: boolean): InlineFrame;
  handleInput(data: string): void;
  suspend(): void;
}

export const component = (render: Component["render"]): Component => ({ render, invalidate() {} });

export class Display {
  readonly terminal = new Terminal();
  readonly alternate: TuiAltScreen;
  private inlineScreen: InlineScreen | undefined;
  private active: TuiAltScreen | InlineScreen | undefined;
  /** Whether the keys typed during launch have been read, which is so once a terminal query ends or times out. */
  hasReadTypeahead = false;
  private isClosing = false;
  private isDisposed = false;
  private pendingRedraw: NodeJS.Immediate | undefined;
  private readonly keys: Component = { ...component(() => []), capturesViewportInput: true };

  constructor(private readonly content: DisplayContent) {
    // The transcript has its own search, on a key of the keymap.
    setKeybindings(new KeybindingsManager(TUI_KEYBINDINGS, { "tui.altScreen.search": [] }));
    const copySelection = (text: string) => copyToClipboard(text, this.terminal).then(() => true);
    this.alternate = new TuiAltScreen(this.terminal, true, undefined, { wheelScrollLines: 3, copySelection });
  }

  open(): void {
    if (this.isDisposed) return;
    this.terminal.open();
    this.redraw();
    const adapt = ({ background }: TerminalColors) => {
      this.hasReadTypeahead = true;
      if (background) this.setAppearance({ background });
      this.redraw();
    };
    void this.active?.queryTerminalColors({ timeoutMs: 200, onLateReply: adapt }).then(adapt);
  }

  /** The rows are the same in any colours, so the renderer is told to write them again. */
  setAppearance(change: Partial<Appearance>): void {
    const { appearance } = this.terminal.palette;
    if (Bun.deepEquals({ ...appearance, ...change }, appearance)) return;
    this.terminal.palette = new Palette({ ...appearance, ...change });
    this.inlineScreen?.repaint();
    if (this.active === this.alternate) this.alternate.requestRender(true);
  }

  /** Gives the terminal back as it was found. */
  close(): void {
    this.isClosing = true;
    try {
      if (this.inlineScreen && this.terminal.isOpen) {
        this.activate(this.inlineScreen);
        this.inlineScreen.renderNow();
      }
    } finally {
      this.active?.stop({ preserveScreen: this.active === this.alternate });
      this.terminal.close();
      this.active = this.inlineScreen = undefined;
      this.isClosing = false;
    }
  }

  /** Closes for good. It first drains the terminal's pending replies, which would otherwise land in the shell. */
  async dispose(): Promise<void> {
    this.isDisposed = true;
    try {
      if (this.terminal.isOpen) await this.terminal.drainInput(200, 20);
    } finally {
      this.close();
    }
  }

  redraw(now = false): void {
    if (!this.terminal.isOpen || this.isClosing || this.isDisposed) return;
    const root = this.content.fullScreen();
    if (root) this.alternate.setLayoutRoot(root);
    this.activate(root ? this.alternate : this.scrollback());
    if (now) this.active?.renderNow();
    else this.active?.requestRender();
  }

  /** Redraws without waiting for the next frame, and once for all the keys of one read. */
  redrawSoon(): void {
    this.pendingRedraw ??= setImmediate(() => {
      this.pendingRedraw = undefined;
      this.redraw(true);
    });
  }

  /** Draws everything again on an empty screen. */
  clear(): void {
    this.inlineScreen?.emptyScreen();
    this.active?.requestRender(true);
  }

  private readonly listen = (data: string): undefined => {
    if (!isKeyRelease(data)) this.content.handleInput(data);
  };

  private scrollback(): InlineScreen {
    this.inlineScreen ??= new InlineScreen(this.terminal, (width) => this.content.inline(width, this.isClosing));
    return this.inlineScreen;
  }

  private activate(renderer: TuiAltScreen | InlineScreen): void {
    if (renderer === this.active) return;
    this.active?.stop({ preserveScreen: true });
    this.active = renderer;
    renderer.setFocus(this.keys);
    renderer.addInputListener(this.listen);
    renderer.setSuspendSignalHandler(() => this.content.suspend());
    renderer.start();
    // A renderer that was stopped with a frame pending ignores every request for one, until it is made to draw.
    this.redrawSoon();
  }
}
