// Passes a running command's output on to be shown. A flood is thinned out so that it cannot swamp a front end, and
// the newest output always arrives.
import { HeadAndTail } from "./output.ts";

/** This many bytes are passed on as they come. */
const UNTHROTTLED_BYTES = 2 ** 20;
/** Of throttled output, each interval passes on this many bytes, from the start and the end. */
const PER_INTERVAL = 2 ** 15;
const INTERVAL_MS = 100;

export class LiveOutput {
  private readonly decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  private room = UNTHROTTLED_BYTES;
  private waiting = new HeadAndTail(PER_INTERVAL);
  private timer: Timer | undefined;

  constructor(private readonly show: (text: string) => void) {}

  add(bytes: Uint8Array): void {
    this.room -= bytes.length;
    if (this.room >= 0) this.pass(bytes, true);
    else {
      this.waiting.add(bytes);
      this.timer ??= setTimeout(() => this.flush(true), INTERVAL_MS);
    }
  }

  flush(isMoreToCome: boolean): void {
    clearTimeout(this.timer);
    const bytes = this.waiting.bytes();
    this.timer = undefined;
    this.waiting = new HeadAndTail(PER_INTERVAL);
    this.pass(bytes, isMoreToCome);
  }

  private pass(bytes: Uint8Array, stream: boolean): void {
    const text = this.decoder.decode(bytes, { stream });
    if (text) this.show(text);
  }
}
