// What the model client asks of a transport: to carry one request, and to bring back the data of its reply's events.
import type { RateLimits } from "../protocol/account.ts";
import type { Access } from "./auth/access.ts";

export interface Exchange {
  url: URL;
  access: Access;
  /** The headers that name the caller, the thread and the turn. The transport adds its own. */
  headers: Record<string, string>;
  body: object;
  /** The signal fires on an interrupt, and with a `ModelFailure` when the provider has been silent for too long. */
  signal: AbortSignal;
  onSent(): void;
  /** The transport calls this for everything that arrives, keep-alives too. */
  onActivity(): void;
  onHeaders(headers: Headers): void;
  onRateLimits(rateLimits: RateLimits): void;
}

export interface Reply {
  /** The data of each event. */
  data: AsyncIterable<string>;
  /** What to add to the message for a reply that ends too soon. */
  hint?: string;
  /** The client calls this once, however the reply has ended. */
  finish(isComplete: boolean): void;
}

/** Sending this header's first value back keeps a turn on the same backend. */
export const TURN_STATE = "x-codex-turn-state";
