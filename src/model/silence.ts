// Gives up on a reply that has stopped: one that sends nothing, or one that sends only keep-alives for much longer.

import { LONGEST_TIMER_MS } from "../host/waiting.ts";
import { ModelFailure } from "./failures.ts";

/** A model may think for long behind a gateway's keep-alives, so they are borne for this many idle timeouts. */
const KEEP_ALIVE_TIMEOUTS = 4;
const PING = /^\s*(\{\s*"type":\s*"ping"\s*\}\s*)?$/;

export class SilenceWatch {
  private readonly controller = new AbortController();
  readonly signal = this.controller.signal;
  private readonly idle: NodeJS.Timeout;
  private readonly stalled: NodeJS.Timeout;

  constructor(url: URL, idleMs: number) {
    const giveUp = (what: string, ms: number) =>
      setTimeout(
        () => {
          const message = `${url.origin} sent ${what} for ${ms / 1000} s (stream_idle_timeout_ms)`;
          this.controller.abort(new ModelFailure("stream", message));
        },
        Math.min(ms, LONGEST_TIMER_MS),
      );
    this.idle = giveUp("nothing", idleMs);
    this.stalled = giveUp("only keep-alives", idleMs * KEEP_ALIVE_TIMEOUTS);
  }

  noteActivity(): void {
    this.idle.refresh();
  }

  /** Passes on the data of each event. */
  async *watch(stream: AsyncIterable<string>): AsyncGenerator<string> {
    for await (const data of stream) {
      if (!PING.test(data)) this.stalled.refresh();
      yield data;
    }
  }

  stop(): void {
    clearTimeout(this.idle);
    clearTimeout(this.stalled);
  }
}
