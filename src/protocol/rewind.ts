// Rewinding, as a front end sees it.
import * as v from "valibot";
import { flag, integer, number, text, texts } from "./fields.ts";
import { UserInput } from "./items.ts";
import { ConfigRequest } from "./settings.ts";

/** `config` names the workspace. `thread` is an id, a name or `manual`, and by default the latest conversation there. */
export type RewindPlace = v.InferOutput<typeof RewindPlace>;
export const RewindPlace = v.object({ config: ConfigRequest, thread: v.optional(text) });

/** The workspace just before a conversation's message of this number. */
export type RewindPoint = v.InferOutput<typeof RewindPoint>;
export const RewindPoint = v.object({
  thread: text,
  number,
  prompt: text,
  createdAt: text,
  /** How many files its turn changed. */
  changed: number,
  /** Files that were too large or unreadable. */
  skipped: texts,
});

export type RewindScope = RestoreChoice["scope"];
export type RestoreChoice = v.InferOutput<typeof RestoreChoice>;
export const RestoreChoice = v.object({
  number: integer,
  scope: v.picklist(["both", "files", "conversation"]),
  /** This asks for the exact snapshot, without the changes that came from outside the conversation. */
  all: v.optional(flag),
});

/** Paths are relative to the workspace, and sorted. */
export type FilesPreview = v.InferOutput<typeof FilesPreview>;
const FilesPreview = v.object({
  restored: texts,
  deleted: texts,
  /** Folders that are made, removed or given another mode. */
  folders: texts,
  /** Files that were changed from outside the conversation, and stay so. */
  kept: texts,
  /** Files that are left alone, because a change from outside is in the way. */
  conflicts: texts,
  /** Files that the conversation changed, but that no snapshot holds. */
  unprotected: texts,
  /** Plans that do the same have the same digest. */
  digest: text,
  /** The diff from the present to what would be left, if it was asked for. */
  diff: v.optional(text),
});

export type RewindPreview = v.InferOutput<typeof RewindPreview>;
export const RewindPreview = v.object({
  thread: text,
  files: v.nullable(FilesPreview),
  /** The turns that leave the conversation, or in an undo come back, and the first one's message. */
  conversation: v.nullable(v.object({ turnIds: texts, message: v.array(UserInput) })),
  /** The conversation's background commands, which are stopped first. */
  commands: texts,
});

/** `agreed` is what the person was shown. If the plan is no longer that one, nothing is done. */
export type Consent = v.InferOutput<typeof Consent>;
export const Consent = v.object({ agreed: v.optional(RewindPreview) });

/** What was done, or else the new plan to agree to. */
export type RewindResult = v.InferOutput<typeof RewindResult>;
export const RewindResult = v.object({ ...RewindPreview.entries, applied: flag });
