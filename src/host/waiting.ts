// Waiting with a time limit, without leaving a timer or a listener behind.

export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Resolves to true once `work` has settled, or to false after `ms` or when `signal` fires. It never rejects. */
export async function settlesWithin(work: Promise<unknown>, ms: number, signal?: AbortSignal): Promise<boolean> {
  if (signal?.aborted) return false;
  const { promise, resolve } = Promise.withResolvers<boolean>();
  const giveUp = () => resolve(false);
  const settle = () => resolve(true);
  const timer = setTimeout(giveUp, Math.min(ms, LONGEST_TIMER_MS));
  signal?.addEventListener("abort", giveUp);
  work.then(settle, settle);
  const hasSettled = await promise;
  signal?.removeEventListener("abort", giveUp);
  clearTimeout(timer);
  return hasSettled;
}
