// Passes a running command's output on to be shown. A flood is thinned out so that it cannot swamp a front end, and
// the newest output always arrives.
import { HeadAndTail } from "./output.ts";

/** This many characters are passed on as they come. */
const UNTHROTTLED_LENGTH = 2 ** 20;
/** Of throttled output, each interval passes on this many characters, from the start and the end. */
const PER_INTERVAL = 2 ** 15;
const INTERVAL_MS = 100;

export class LiveOutput {
  private room = UNTHROTTLED_LENGTH;
  private waiting: HeadAndTail | undefined;
  private timer: Timer | undefined;

  constructor(private readonly show: (text: string) => void) {}

  add(text: string): void {
    if (!text) return;
    this.room -= text.length;
    if (this.room >= 0) {
      this.show(text);
      return;
    }
    this.waiting ??= new HeadAndTail(PER_INTERVAL);
    this.waiting.add(text);
    this.timer ??= setTimeout(() => this.flush(), INTERVAL_MS);
  }

  flush(): void {
    clearTimeout(this.timer);
    const text = this.waiting?.toString();
    this.timer = undefined;
    this.waiting = undefined;
    if (text) this.show(text);
  }
}
