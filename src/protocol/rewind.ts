// Rewinding, as a front end sees it.
import type { UserInput } from "./items.ts";
import type { ConfigRequest } from "./settings.ts";

export type RewindScope = "both" | "files" | "conversation";

export interface RewindPlace {
  /** Names the workspace. */
  config: ConfigRequest;
  /** A thread's id or name, or `manual`. By default, the workspace's latest conversation. */
  thread?: string;
}

/** The workspace just before a conversation's message of this number. */
export interface RewindPoint {
  thread: string;
  number: number;
  prompt: string;
  createdAt: string;
  /** How many files its turn changed. */
  changed: number;
  /** Files that were too large or unreadable. */
  skipped: string[];
}

export interface RestoreChoice {
  number: number;
  scope: RewindScope;
  /** The exact snapshot, without the changes that came from outside the conversation. */
  all?: boolean;
}

/** Paths are relative to the workspace, and sorted. */
export interface FilesPreview {
  restored: string[];
  deleted: string[];
  /** Folders that are made, removed or given another mode. */
  folders: string[];
  /** Changed from outside the conversation, and staying so. */
  kept: string[];
  /** Left alone, because a change from outside is in the way. */
  conflicts: string[];
  /** Changed by the conversation, but in no snapshot. */
  unprotected: string[];
  /** Equal for plans that do the same. */
  digest: string;
  /** From the present to what would be left, if it was asked for. */
  diff?: string;
}

export interface RewindPreview {
  thread: string;
  files: FilesPreview | null;
  /** The turns that leave the conversation, or in an undo come back, and the first one's message. */
  conversation: { turnIds: string[]; message: UserInput[] } | null;
  /** The conversation's background commands, which are stopped first. */
  commands: string[];
}

/** What the person was shown. If the plan is no longer that one, nothing is done. */
export interface Consent {
  agreed?: RewindPreview;
}

/** What was done, or else the new plan to agree to. */
export type RewindResult = RewindPreview & { applied: boolean };
