// How often and how soon a failed model request is tried again. Every wait is announced.
import { setTimeout as sleep } from "node:timers/promises";
import { ModelFailure } from "./failures.ts";
import type { Provider } from "./providers.ts";

const FIRST_WAIT_MS = 200;
const LONGEST_BACKOFF_MS = 30_000;
/** If a server asks for a longer wait than this, its failure is reported at once. */
const LONGEST_ASKED_WAIT_MS = 600_000;
const MAX_RETRIES = 100;

export interface RetryOptions {
  provider: Provider;
  /** Whether to retry for as long as nothing answers, as when a laptop has lost its network. */
  outlastOutage: boolean;
  signal: AbortSignal;
  announce(message: string, failure: ModelFailure): void;
}

function backoff(retry: number): number {
  return Math.min(FIRST_WAIT_MS * 2 ** (retry - 1), LONGEST_BACKOFF_MS) * (0.9 + Math.random() * 0.2);
}

export async function withRetries<T>(attempt: () => Promise<T>, options: RetryOptions): Promise<T> {
  const { provider, signal } = options;
  const limits = {
    request: Math.min(provider.request_max_retries, MAX_RETRIES),
    stream: Math.min(provider.stream_max_retries, MAX_RETRIES),
    // A reply at the output limit is the dearest kind, so the model gets one chance to be briefer.
    outputLimit: Math.min(provider.stream_max_retries, 1),
    outage: Number.POSITIVE_INFINITY,
  };
  const used = { request: 0, stream: 0, outputLimit: 0, outage: 0 };
  for (;;) {
    try {
      return await attempt();
    } catch (failure) {
      signal.throwIfAborted();
      if (!(failure instanceof ModelFailure) || failure.kind === "fatal" || failure.kind === "overflow") throw failure;
      // A server error spends the request retries first. Each stream retry then grants them anew.
      let budget: keyof typeof used = failure.kind === "server" && used.request < limits.request ? "request" : "stream";
      if (failure.kind === "unreachable" && options.outlastOutage) budget = "outage";
      if (failure.kind === "outputLimit") budget = "outputLimit";
      if (budget === "stream") used.request = 0;
      if (++used[budget] > limits[budget]) throw failure;

      const waitMs = failure.retryAfterMs ?? backoff(used[budget]);
      const seconds = (waitMs / 1000).toFixed(1);
      if (waitMs > LONGEST_ASKED_WAIT_MS)
        throw Object.assign(failure, { message: `${failure.message} (retry in ${seconds} s)` });
      const count = budget === "outage" ? used.outage : `${used[budget]}/${limits[budget]}`;
      options.announce(`Reconnecting... ${count} in ${seconds} s (${failure.message})`, failure);
      await sleep(waitMs, undefined, { signal });
    }
  }
}
