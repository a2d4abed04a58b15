// The arithmetic of a cursor in a list, which every list shares.

/** How many rows a list's action moves its cursor; undefined for any other. A jump is further than any list is long. */
export function listStep(action: string | undefined, page: number): number | undefined {
  const far = Number.MAX_SAFE_INTEGER;
  return { move_up: -1, move_down: 1, page_up: -page, page_down: page, jump_top: -far, jump_bottom: far }[action ?? ""];
}

/** The nearest index that a list of this length has, or 0 if it is empty. */
export const clampIndex = (length: number, index: number): number => Math.max(0, Math.min(index, length - 1));

/** Where a window of `count` rows begins after it has moved just enough to show the row `index`. */
export const firstShown = (first: number, index: number, count: number): number =>
  Math.min(Math.max(first, index - count + 1), index);
