// Finds the words that differ between a line that was removed and the line that replaced it.
import { widthOf } from "../text.ts";

/** The columns from `from` up to `to`. */
export type Columns = [from: number, to: number];

const LONGEST_LINE = 500;
/** Lines that share less than this are different lines, in which marks would only be noise. */
const LEAST_SHARED = 0.4;

const wordsOf = (line: string): string[] => line.match(/[\p{L}\p{M}\p{N}_]+|\s+|./gu) ?? [];

export function changedWords(before: string, after: string): { removed: Columns[]; added: Columns[] } {
  const marks = { removed: [] as Columns[], added: [] as Columns[] };
  if (Math.max(before.length, after.length) > LONGEST_LINE) return marks;
  const at = { removed: 0, added: 0 };
  let shared = 0;
  for (const part of Bun.diff.arrays(wordsOf(before), wordsOf(after))) {
    const text = part.value.join("");
    for (const side of ["removed", "added"] as const) {
      const end = at[side] + widthOf(text);
      if (part[side]) marks[side].push([at[side], end]);
      if (part[side] || !(part.added || part.removed)) at[side] = end;
    }
    if (!part.added && !part.removed) shared += text.trim().length;
  }
  const isEdit = shared >= LEAST_SHARED * Math.min(before.trim().length, after.trim().length) && shared > 0;
  return isEdit ? marks : { removed: [], added: [] };
}
