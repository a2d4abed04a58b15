// The questions of one turn that wait for an answer. While there is one, the model is not asked again and the turn
// does not end, so a question never vanishes from under the person.
import { setImmediate as nextTick } from "node:timers/promises";

export class OpenQuestions {
  /** How many have been answered or withdrawn so far. */
  closedCount = 0;
  private readonly open = new Set<Promise<unknown>>();

  get isAnyOpen(): boolean {
    return this.open.size > 0;
  }

  /** The question counts as open until `answer` settles, which it must do when the turn is interrupted. */
  track<T>(answer: Promise<T>): Promise<T> {
    const tracked = answer.finally(() => {
      this.open.delete(tracked);
      this.closedCount++;
    });
    this.open.add(tracked);
    return tracked;
  }

  /** Resolves once no question is open, and whoever asked has had the chance to act on the answer. */
  async allClosed(): Promise<void> {
    while (this.isAnyOpen) {
      await Promise.allSettled(this.open);
      await nextTick();
    }
  }
}
