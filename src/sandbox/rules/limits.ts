// A script that would take too long to read is refused, since one that was read in part could hide a command.
import { UserError } from "../../host/errors.ts";

const MAX_WORDS = 1_000_000;
const MAX_DEPTH = 500;

const tooComplex = (why: string) => new UserError(`The script cannot be checked: ${why}. Split it into smaller ones.`);

/** A word counts again for each wrapper or shell that it is passed through. */
export function checkWordCount(count: number): void {
  if (count > MAX_WORDS) throw tooComplex(`it comes to over ${MAX_WORDS} words`);
}

export function checkDepth(depth: number): void {
  if (depth > MAX_DEPTH) throw tooComplex(`it is nested or chained more than ${MAX_DEPTH} deep`);
}
