// The draft's text and cursor. Every change can be undone.

interface State {
  text: string;
  cursor: number;
}

const MAX_UNDO_STEPS = 500;

export class TextBuffer implements State {
  text = "";
  cursor = 0;
  /** What was last cut or copied. It outlives the draft. */
  killed = "";
  private undoStack: State[] = [];
  private redoStack: State[] = [];
  private isStepOpen = false;

  /** Ends an undo step. The changes between two calls are undone together. */
  endUndoStep(): void {
    this.isStepOpen = false;
  }

  /** Leaves the cursor after the new text. */
  replace(from: number, to: number, text: string): void {
    if (this.text.slice(from, to) !== text) {
      if (!this.isStepOpen)
        this.undoStack = [...this.undoStack.slice(-MAX_UNDO_STEPS), { text: this.text, cursor: this.cursor }];
      this.isStepOpen = true;
      this.redoStack = [];
      this.text = this.text.slice(0, from) + text + this.text.slice(to);
    }
    this.cursor = from + text.length;
  }

  insert(text: string): void {
    this.replace(this.cursor, this.cursor, text);
  }

  /** Replaces the whole text in one undo step. */
  set(text: string): void {
    this.endUndoStep();
    this.replace(0, this.text.length, text);
    this.endUndoStep();
  }

  kill(from: number, to: number): void {
    if (from < to) this.killed = this.text.slice(from, to);
    this.replace(from, to, "");
  }

  undo(): void {
    this.restore(this.undoStack, this.redoStack);
  }

  redo(): void {
    this.restore(this.redoStack, this.undoStack);
  }

  /** Starts the next draft, which has nothing to undo. */
  reset(): void {
    this.set("");
    this.undoStack = [];
  }

  private restore(from: State[], to: State[]): void {
    const state = from.pop();
    if (!state) return;
    to.push({ text: this.text, cursor: this.cursor });
    Object.assign(this, state);
    this.endUndoStep();
  }
}
