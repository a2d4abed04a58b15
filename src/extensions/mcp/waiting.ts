// Limits on waiting for a server.

export async function orAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  const { promise: aborted, reject } = Promise.withResolvers<never>();
  const abort = () => reject(signal.reason);
  if (signal.aborted) abort();
  signal.addEventListener("abort", abort);
  return Promise.race([work, aborted]).finally(() => signal.removeEventListener("abort", abort));
}

const TICK_MS = 50;

/** A deadline's signal never fires after disposal, or the SDK would cancel requests that have long been answered. */
export class Deadline {
  hasPassed = false;
  private readonly controller = new AbortController();
  readonly signal: AbortSignal = this.controller.signal;
  private readonly timer: Timer;
  private readonly abort = (): void => this.controller.abort();

  /** The clock stands still while `isPaused`, as when the server waits for the person. */
  constructor(
    seconds: number,
    private readonly outer: AbortSignal,
    isPaused: () => boolean = () => false,
  ) {
    let left = seconds * 1000;
    if (outer.aborted) this.abort();
    outer.addEventListener("abort", this.abort);
    this.timer = setInterval(() => {
      if (!isPaused()) left -= TICK_MS;
      this.hasPassed = left <= 0;
      if (this.hasPassed) this.abort();
    }, TICK_MS);
  }

  [Symbol.dispose](): void {
    clearInterval(this.timer);
    this.outer.removeEventListener("abort", this.abort);
  }
}
