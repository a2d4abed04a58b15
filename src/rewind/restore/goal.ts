// What a restore is asked to do.

/** A part of the conversation's changes. Its paths are rewind's own. Without any field, it is all of them. */
export interface Selection {
  /** Only what lies at or under these paths is restored. */
  only?: string[];
  except?: string[];
  /** Ignored files that a command overwrote, which are restored along with the rest. */
  also?: string[];
  /** Only this hunk of the net diff is taken back. `header` is its `@@` line. */
  hunk?: { path: string; header: string };
  leavesGit?: boolean;
}

/** A restore goes back to before one entry, or one of its steps. `exact` also reverts changes from outside. */
export interface PointGoal extends Selection {
  thread: string;
  to: number;
  step?: number;
  exact: boolean;
}

/** An undo reverts some entries. */
export interface UndoGoal {
  thread: string;
  without: number[];
}

export type Goal = PointGoal | UndoGoal;
