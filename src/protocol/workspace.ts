// What a front end can learn of the folder that a thread works in.
import * as v from "valibot";
import { flag, kind, number, text, texts } from "./fields.ts";

/** `path` is relative to the folder that was searched, with `/` between names. `indices` are the places that matched. */
export type FileMatch = v.InferOutput<typeof FileMatch>;
export const FileMatch = v.object({ path: text, isFolder: flag, indices: v.array(number) });

/** Each is a unified diff, which is empty when nothing changed. */
export type UncommittedChanges = v.InferOutput<typeof UncommittedChanges>;
export const UncommittedChanges = v.object({ staged: text, unstaged: text, untracked: text });

/** A command of the model's that is still running, with its output so far. */
export type BackgroundCommand = v.InferOutput<typeof BackgroundCommand>;
export const BackgroundCommand = v.object({
  id: number,
  itemId: v.nullable(text),
  pid: v.nullable(number),
  command: text,
  cwd: text,
  output: text,
  ports: v.array(number),
});

export type ReviewTarget = v.InferOutput<typeof ReviewTarget>;
export const ReviewTarget = v.variant("type", [
  kind("uncommittedChanges", {}),
  kind("baseBranch", { branch: text }),
  kind("commit", { sha: text, title: v.nullish(text) }),
  kind("custom", { instructions: text }),
]);

/** The branches but the current one, and the latest commits. Each list has the newest first. */
export type ReviewChoices = v.InferOutput<typeof ReviewChoices>;
export const ReviewChoices = v.object({ branches: texts, commits: v.array(v.object({ sha: text, title: text })) });

export type LineCounts = v.InferOutput<typeof LineCounts>;
export const LineCounts = v.object({ added: number, removed: number });

export type Worktree = v.InferOutput<typeof Worktree>;
export const Worktree = v.object({ root: text, branch: v.nullable(text) });

/** `cwd` is the folder in the worktree that matches the one that was asked about. `notes` are for the person. */
export type NewWorktree = v.InferOutput<typeof NewWorktree>;
export const NewWorktree = v.object({ cwd: text, notes: texts });
