// The interfaces through which slash commands and views reach the agent and the terminal.
import type { Host } from "../host/host.ts";
import type { Agent } from "../protocol/agent.ts";
import type { DaemonCommand, DaemonReport } from "../protocol/daemon.ts";
import type { ThreadItem, UserInput } from "../protocol/items.ts";
import type { ConfigRequest, TuiSettings } from "../protocol/settings.ts";
import type { ThreadActivity, ThreadInfo } from "../protocol/threads.ts";
import type { Keymap } from "./keys/keymap.ts";

/** A menu, pager or form, which takes the keys while it shows. The screen is drawn again after each key. */
export interface View {
  /** Returns at most `height` rows. Rows that are too wide are cut. */
  render(width: number, height: number): readonly string[];
  /** One key or one bracketed paste, as the terminal sent it. Ctrl+C never arrives: it closes the view. */
  handleInput(data: string): void;
  /** What a key or a paste would do. A panel asks, to tell an answer from the start of a message. */
  classifyKey?(data: string): "answer" | "other" | "nothing";
  /** A full-screen view covers the transcript as well as the composer. */
  fullScreen?: boolean;
  /** Handles the mouse wheel over a full-screen view. Negative is up. */
  scroll?(rows: number): void;
}

/** Builds a view, which calls `close` when it is done. */
export type ViewFactory<T> = (close: (result?: T) => void) => View;

/** The server that the agent is in. */
export interface Remote {
  name: string;
  lost: Promise<Error>;
  overview(): Promise<ThreadActivity[]>;
}

export interface Servers {
  remote?: Remote;
  controlDaemon(command: DaemonCommand): Promise<DaemonReport>;
  /** Runs `codex agents`, which needs the terminal. */
  runAgents(cwd: string): Promise<void>;
}

/** The part of the `Ui` that exists before there is a thread, for the first run and the thread picker. */
export interface Screen {
  readonly agent: Agent;
  readonly servers: Servers;
  /** The config that the person launched with, or the main thread's once there is one. */
  config: ConfigRequest;
  /** The config for new threads. It is set only in a joined thread, whose settings are another client's. */
  readonly newThreadConfig?: ConfigRequest;
  readonly keymap: Keymap;
  readonly settings: TuiSettings;
  /** Views stack. The result is undefined if the person backed out, or if `signal` fired. */
  show<T>(create: ViewFactory<T>, signal?: AbortSignal): Promise<T | undefined>;
  /** Requests a frame, which is needed only after a change that no key caused. */
  redraw(): void;
  /** Shows a few words in the footer for a moment. */
  flash(text: string): void;
  copyToClipboard(text: string): Promise<void>;
  /** Gives the terminal to another program, such as an editor, until `use` ends. */
  releaseTerminal<T>(use: () => Promise<T>): Promise<T>;
  /** Changes `[tui]` keys for this run, at once. Saving them is a request to the agent. */
  configure(change: Partial<TuiSettings>): void;
  /** Ends the program. `message` is printed once the terminal is given back, in place of the way to resume. */
  quit(message?: string): void;
}

interface TranscriptAccess {
  /** The thread's items, oldest first. */
  items(): ThreadItem[];
  /** Marks a message of the person's, by its item's id, and scrolls to it. Undefined returns to the end. */
  highlight(itemId: string | undefined): void;
  /** Reads the thread's turns again, after a rewind. */
  reload(): Promise<void>;
}

export interface Warnings {
  /** Every warning of this run, oldest first. */
  all: string[];
  unseen: number;
}

export interface Ui extends Screen {
  readonly config: ConfigRequest;
  /** The current thread. Assign to it after changing the thread's settings, and the status line follows. */
  thread: ThreadInfo;
  readonly busy: boolean;
  readonly transcript: TranscriptAccess;
  readonly warnings: Warnings;
  /** While `isOn`, each message carries what the editor on this `host` shows. */
  readonly ide: { isOn: boolean; host: Pick<Host, "platform" | "codexHome"> };
  /** How many turns each thread had at its last recap. */
  readonly recappedTurns: Map<string, number>;
  /** Whether the terminal's background is light. */
  readonly isLight: boolean;
  /** The status line as these items would draw it. */
  statusLine(items: string[], width?: number): string;
  /** Adds plain text to the transcript. */
  notice(text: string, kind?: "info" | "warning" | "error"): void;
  /** Shows each warning that this run has not shown yet. */
  warnOnce(warnings: string[]): void;
  /** Adds styled rows to the transcript. They are asked for again when the width changes. */
  print(render: (width: number) => string[]): void;
  /** Shows a thread that the agent has loaded, and closes the one before. `clear` empties the screen first. */
  switchTo(thread: ThreadInfo, options?: { isJoined?: boolean; clear?: boolean }): Promise<void>;
  /** Shows the side conversation, which is made if there is none. */
  openSide(): Promise<void>;
  /** Starts a turn, or steers the running one. */
  submit(input: UserInput[]): void;
  /** Sends a prompt or runs a slash command, as if it had been typed. The draft stays. */
  submitText(text: string): Promise<void>;
  /** Replaces the draft, with the cursor at its end. */
  setDraft(input: UserInput[]): void;
}
