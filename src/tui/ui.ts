// What slash commands and screens are handed. They reach the agent and the terminal through this alone.
import type { Agent } from "../protocol/agent.ts";
import type { DaemonCommand, DaemonReport } from "../protocol/daemon.ts";
import type { ThreadItem, UserInput } from "../protocol/items.ts";
import type { ConfigRequest, TuiSettings } from "../protocol/settings.ts";
import type { ThreadActivity, ThreadInfo } from "../protocol/threads.ts";
import type { Keymap } from "./keys/keymap.ts";

/** Something that takes the keys for a while. The screen is drawn again after each key. */
export interface View {
  /** At most `height` rows. Rows that are too wide are cut. */
  render(width: number, height: number): readonly string[];
  /** One key or one bracketed paste, as the terminal sent it. Ctrl+C never arrives: it closes the view. */
  handleInput(data: string): void;
  /** What a key or a paste would do. A panel asks, to tell an answer from the start of a message. */
  meaningOf?(data: string): "answer" | "other" | "nothing";
  /** Covers the transcript too, and not just the composer. */
  fullScreen?: boolean;
  /** The wheel turned over a full-screen view. Negative is up. */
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

/** The part that exists before there is a thread, for the first run and the thread picker. */
export interface Screen {
  readonly agent: Agent;
  readonly servers: Servers;
  /** What the person launched with, and once there is a thread on show, what the agent says that thread has. */
  config: ConfigRequest;
  /** This is set in a thread that was joined, whose settings are another client's. New threads take these instead. */
  readonly ownConfig?: ConfigRequest;
  readonly keymap: Keymap;
  readonly settings: TuiSettings;
  /** Views stack. The result is undefined if the person backed out, or if `signal` fired. */
  show<T>(create: ViewFactory<T>, signal?: AbortSignal): Promise<T | undefined>;
  /** Needed only after a change that no key caused. */
  redraw(): void;
  /** A few words in the footer, for a moment. */
  flash(text: string): void;
  /** Puts text on the person's clipboard. */
  copy(text: string): Promise<void>;
  /** Gives the terminal to another program, such as an editor, until `use` ends. */
  lend<T>(use: () => Promise<T>): Promise<T>;
  /** Changes `[tui]` keys for this run, at once. Saving them is a request to the agent. */
  configure(change: Partial<TuiSettings>): void;
  /** Ends the program. `message` is printed once the terminal is given back, in place of the way to resume. */
  quit(message?: string): void;
}

export interface TranscriptAccess {
  /** Oldest first. */
  items(): ThreadItem[];
  /** Marks a message of the person's, by its item's id, and scrolls to it. Undefined returns to the end. */
  highlight(itemId: string | undefined): void;
  /** Reads the thread's turns again, after a rewind. */
  reload(): Promise<void>;
}

export interface Ui extends Screen {
  readonly config: ConfigRequest;
  /** The thread on show. Assign to it after changing the thread's settings, and the status line follows. */
  thread: ThreadInfo;
  /** Whether a turn is running in it. */
  readonly busy: boolean;
  readonly transcript: TranscriptAccess;
  /** Every warning of this run, oldest first. */
  readonly warnings: readonly string[];
  /** The status line as these items would draw it. */
  statusLine(items: string[]): string;
  /** Adds plain text to the transcript. */
  notice(text: string, kind?: "info" | "warning" | "error"): void;
  /** Shows those that this run has not shown yet. */
  warnOnce(warnings: string[]): void;
  /** Adds styled rows to the transcript. They are asked for again when the width or the theme changes. */
  print(render: (width: number) => string[]): void;
  /** Shows a thread that the agent has loaded, and closes the one before. `clear` empties the screen first. */
  switchTo(thread: ThreadInfo, options?: { isJoined?: boolean; clear?: boolean }): Promise<void>;
  /** Shows the side conversation, which is made if there is none. */
  openSide(): Promise<void>;
  /** Starts a turn, or steers the running one. */
  submit(input: UserInput[]): void;
  /** Replaces the draft, with the cursor at its end. */
  setDraft(input: UserInput[]): void;
}

export interface SlashCommand {
  description: string;
  /** What follows the name is handed to `run`. Without this, a command that is given words is refused. */
  takesText?: boolean;
  /** During a turn it joins the queue, and runs when the turn has ended. */
  needsIdle?: boolean;
  /** Works, but the popup leaves it out. */
  unlisted?: boolean;
  /** Works in a side conversation too. */
  inSide?: boolean;
  /** Imports its code lazily. What it throws is shown in the transcript. `input` is `text` with the draft's images. */
  run(ui: Ui, text: string, input: UserInput[]): void | Promise<void>;
}
