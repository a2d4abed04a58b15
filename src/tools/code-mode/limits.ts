// What a cell may use. exec.md states these to the model, and docs/limits.md to people.

export const LIMITS = {
  /** Time spent running the script itself. Waiting for tools and timers is free. */
  computeSeconds: 60,
  memoryMb: 128,
  stackKb: 512,
  /** All that one cell prints, before any of it is cut to the model's budget. */
  outputMb: 32,
  images: 32,
  /** What `notify` may send in one cell. The rest joins the ordinary output. */
  notifyTokens: 10_000,
  /** All stored values of a thread, as JSON. */
  storeMb: 16,
  timers: 10_000,
  /** Further tool calls of a cell wait their turn. */
  parallelCalls: 64,
  runningCells: 8,
};

export type Limits = typeof LIMITS;

export const MB = 2 ** 20;
/** The longest wait is below what `setTimeout` can count, past which it would fire at once. */
export const LONGEST_WAIT_MS = 24 * 3600 * 1000;
