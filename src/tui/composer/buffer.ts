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
  private past: State[] = [];
  private future: State[] = [];
  private isStepOpen = false;

  /** Ends an undo step. The changes between two calls are undone together. */
  seal(): void {
    this.isStepOpen = false;
  }

  /** Leaves the cursor after the new text. */
  replace(from: number, to: number, text: string): void {
    if (this.text.slice(from, to) !== text) {
      if (!this.isStepOpen) this.past = [...this.past.slice(-MAX_UNDO_STEPS), { text: this.text, cursor: this.cursor }];
      this.isStepOpen = true;
      this.future = [];
      this.text = this.text.slice(0, from) + text + this.text.slice(to);
    }
    this.cursor = from + text.length;
  }

  insert(text: string): void {
    this.replace(this.cursor, this.cursor, text);
  }

  /** As an undo step of its own. */
  set(text: string): void {
    this.seal();
    this.replace(0, this.text.length, text);
    this.seal();
  }

  kill(from: number, to: number): void {
    if (from < to) this.killed = this.text.slice(from, to);
    this.replace(from, to, "");
  }

  undo(): void {
    this.travel(this.past, this.future);
  }

  redo(): void {
    this.travel(this.future, this.past);
  }

  /** Starts the next draft, which has nothing to undo. */
  reset(): void {
    this.set("");
    this.past = [];
  }

  private travel(from: State[], to: State[]): void {
    const state = from.pop();
    if (!state) return;
    to.push({ text: this.text, cursor: this.cursor });
    Object.assign(this, state);
    this.seal();
  }
}
