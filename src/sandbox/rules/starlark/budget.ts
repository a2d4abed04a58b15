// The limits on running one file. Every item and character that is made or read is paid for, which bounds memory too.
import { UserError } from "../../../host/errors.ts";

const MAX_STEPS = 5_000_000;
const CHARACTERS_PER_STEP = 4;
const MAX_DEPTH = 500;

export class Budget {
  private steps = 0;
  private depth = 0;

  spend(steps: number): void {
    this.steps += Math.max(0, steps);
    if (this.steps > MAX_STEPS) throw new UserError(`the file takes over ${MAX_STEPS} steps, which is the limit`);
  }

  spendCharacters(count: number): void {
    this.spend(count / CHARACTERS_PER_STEP);
  }

  /** Every recursion goes through here, and costs a step. */
  nested<T>(work: () => T): T {
    this.spend(1);
    if (++this.depth > MAX_DEPTH) {
      throw new UserError(`calls, expressions or values are nested over ${MAX_DEPTH} deep, which is the limit`);
    }
    const result = work();
    this.depth--;
    return result;
  }
}
