// How far a file's times can be trusted to show that it has not changed.
import type { Stats } from "node:fs";

export const CLOCK_TICK_MS = 20;
const COARSEST_TICK_MS = 2000;

/** A time in whole seconds suggests a file system whose clock ticks as slowly as every two seconds. */
const coarseTickOf = (ctimeMs: number): number => (ctimeMs % 1000 === 0 ? COARSEST_TICK_MS : 0);

/** A file that was written within the clock's last tick could be written again and keep the same stamp. */
export function isSettled({ ctimeMs }: Pick<Stats, "ctimeMs">, readAt: number): boolean {
  return ctimeMs + (coarseTickOf(ctimeMs) || CLOCK_TICK_MS) < readAt;
}
