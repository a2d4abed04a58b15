// What a front end can learn of the folder that a thread works in.

export interface FileMatch {
  /** Relative to the folder that was searched, with `/` between names. */
  path: string;
  isFolder: boolean;
  /** The places in `path` that matched. */
  indices: number[];
}

/** Unified diffs, each empty when nothing changed. */
export interface UncommittedChanges {
  staged: string;
  unstaged: string;
  untracked: string;
}

/** A command of the model's that is still running. */
export interface BackgroundCommand {
  id: number;
  command: string;
  cwd: string;
  /** The head and tail of its output so far. */
  output: string;
}

export type ReviewTarget =
  | { type: "uncommittedChanges" }
  | { type: "baseBranch"; branch: string }
  | { type: "commit"; sha: string; title?: string | null }
  | { type: "custom"; instructions: string };

/** The branches but the current one, and the latest commits. Each list has the newest first. */
export interface ReviewChoices {
  branches: string[];
  commits: { sha: string; title: string }[];
}

export interface LineCounts {
  added: number;
  removed: number;
}

export interface Worktree {
  root: string;
  branch: string | null;
}

export interface NewWorktree {
  /** The folder in it that matches the one that was asked about. */
  cwd: string;
  /** For the person. */
  notes: string[];
}
