// What the composer is handed. It knows no agent and no screen beyond these.

import type { Host } from "../../host/host.ts";
import type { Skill } from "../../protocol/extensions.ts";
import type { FileMatch } from "../../protocol/workspace.ts";
import type { Submission } from "../input.ts";
import type { Keymap } from "../keys/keymap.ts";

export interface CommandName {
  /** Without the slash. */
  name: string;
  description: string;
  /** Listed only once its whole name is typed. */
  hidden?: boolean;
}

export interface ComposerOptions {
  keys: Keymap;
  host: Pick<Host, "platform" | "env" | "home" | "codexHome">;
  cwd(): string;
  /** `settings.vim_mode_default`, which /vim changes. The screen runs /vim for `global.toggle_vim_mode`. */
  usesVim(): boolean;
  /** In the popup's order. */
  commands(): CommandName[];
  /** The draft is already cleared, and in the history. `queue` says that the queue key sent it. */
  submit(submission: Submission, queue: boolean): void;
  searchFiles(query: string): Promise<FileMatch[]>;
  /** Those that are turned on. */
  skills(): Promise<Skill[]>;
  /** `list` is oldest first, and is first called when the person looks back. */
  history: { list(): Promise<string[]>; append(text: string): Promise<unknown> };
  /** Plain text, for the transcript. */
  complain(message: string): void;
  /** Gives the terminal to another program for as long as `run` takes. */
  lendTerminal<T>(run: () => Promise<T>): Promise<T>;
  /** Something changed other than by a key. */
  requestRender(): void;
}
