// Rewinding, as a front end sees it.
import * as v from "valibot";
import { flag, integer, number, text, texts } from "./fields.ts";
import { UserInput } from "./items.ts";
import { ConfigRequest } from "./settings.ts";

/** `config` names the workspace. `thread` is an id, a name or `manual`, and by default the latest conversation there. */
export type RewindPlace = v.InferOutput<typeof RewindPlace>;
export const RewindPlace = v.object({ config: ConfigRequest, thread: v.optional(text) });

/** A patch, or a command or a tool call that changed something. Calls that overlap are one step. */
export type RewindStep = v.InferOutput<typeof RewindStep>;
const RewindStep = v.object({
  number,
  /** The cause is a phrase, such as "patched" or "changed while `npm test` ran". */
  cause: text,
  paths: texts,
});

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
  /** This is set if the message has left the conversation, while its turn's changes are still in the folder. */
  isFilesOnly: v.optional(flag),
  /** The turn's steps, if they were asked for. */
  steps: v.optional(v.array(RewindStep)),
});

export type RewindScope = RestoreChoice["scope"];
export type RestoreChoice = v.InferOutput<typeof RestoreChoice>;
export const RestoreChoice = v.object({
  number: integer,
  /** With `step`, `paths` or `hunk`, only files are restored, and the scope `conversation` is refused. */
  scope: v.picklist(["both", "files", "conversation"]),
  /** This asks for the exact snapshot, without the changes that came from outside the conversation. */
  all: v.optional(flag),
  /** The restore goes back to just before this step of the turn. */
  step: v.optional(integer),
  /** Only these files and folders are restored, and Git is left alone. Paths are absolute, or as in a preview. */
  paths: v.optional(texts),
  /** These files and folders are left out. */
  except: v.optional(texts),
  /** These files from the preview's `overwritten` are restored along with the rest. */
  also: v.optional(texts),
  /** Only this hunk of `diff/lastTurn` is taken back. `header` is its `@@` line. */
  hunk: v.optional(v.object({ path: text, header: text })),
  /** False leaves Git's HEAD, branches and index as they are. */
  git: v.optional(flag),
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
  /** Ignored files that a command overwrote. They stay as they are, unless they are chosen. */
  overwritten: texts,
  /** Ignored files and folders that the conversation made, and repositories that it cloned. They stay. */
  leftBehind: texts,
  /** Files that stay, and that the restored rules no longer ignore, so `git add -A` would take them. */
  unignored: texts,
  /** The restored and deleted files, grouped by what changed them last. Those that only a restore changed have none. */
  causes: v.array(v.object({ cause: text, paths: texts })),
  /** What is done to Git, as sentences. If `declined` gives a reason, it is not done. Null means nothing to do. */
  git: v.nullable(v.object({ actions: texts, declined: v.optional(text) })),
  /** Sentences on what the snapshot did not cover. */
  warnings: texts,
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
