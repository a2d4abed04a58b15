// The composer's options, which are its only access to the agent and the screen.

import type { Host } from "../../host/host.ts";
import type { Skill } from "../../protocol/extensions.ts";
import type { Result } from "../../protocol/requests.ts";
import type { Submission } from "../input.ts";
import type { Keymap } from "../keys/keymap.ts";

export interface CommandName {
  /** The name without the slash. */
  name: string;
  description: string;
  /** A hidden command is listed only once its whole name is typed. */
  hidden?: boolean;
}

export interface ComposerOptions {
  keys: Keymap;
  host: Pick<Host, "platform" | "env" | "home" | "codexHome">;
  cwd(): string;
  usesVim(): boolean;
  /** The commands, in the popup's order. */
  commands(): CommandName[];
  /** The draft is already cleared, and in the history. `queue` says that the queue key sent it. */
  submit(submission: Submission, queue: boolean): void;
  searchFiles(query: string, waitMs: number): Promise<Result<"fuzzyFileSearch">>;
  enabledSkills(): Promise<Skill[]>;
  /** `list` returns a page of prompts, the oldest first, and is not called until the person opens the history. */
  history: {
    list(before?: number): Promise<{ prompts: string[]; earlier?: number }>;
    append(text: string): Promise<unknown>;
  };
  showError(message: string): void;
  releaseTerminal<T>(run: () => Promise<T>): Promise<T>;
  /** Requests a frame after a change that no key caused. */
  requestRender(): void;
}
