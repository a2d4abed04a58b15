// Some terminals paste by typing very fast. Such a burst becomes a paste here, so its line breaks send nothing.
import { asPaste } from "./stroke.ts";

/** No hand types two keys this close together. */
const GAP_MS = 8;
/** How long a burst may stall before it is over. A console hands over a paste in slow pieces. */
const QUIET_MS = process.platform === "win32" ? 60 : 20;
/** A one-line burst below this length may be keys that a slow link bunched up, and does no harm as keys. */
const MIN_PASTE_LENGTH = 32;

const isText = (data: string): boolean => /^[\P{Cc}\t\r\n]+$/u.test(data);

/** Stands between the terminal and `deliver`. A key that is typed alone is not delayed. */
export function detectPasteBursts(deliver: (data: string) => void): (data: string) => void {
  let waiting = "";
  let burst = "";
  let lastAt = Number.NEGATIVE_INFINITY;
  let timer: Timer | undefined;

  function flush(): void {
    const text = waiting;
    clearTimeout(timer);
    timer = undefined;
    waiting = "";
    const isPaste = burst.length > MIN_PASTE_LENGTH || (burst.length > 2 && /[\t\r\n]/.test(burst) && /\S/.test(burst));
    if (isPaste && text) deliver(asPaste(text));
    else for (const character of text) deliver(character);
  }

  return (data) => {
    if (!isText(data)) {
      flush();
      lastAt = Number.NEGATIVE_INFINITY;
      return deliver(data);
    }
    const now = performance.now();
    const continues = waiting !== "" || now - lastAt < GAP_MS;
    lastAt = now;
    waiting += data;
    burst = continues ? burst + data : data;
    // The rest of this read arrives before the microtask runs.
    if (!continues) queueMicrotask(() => timer ?? flush());
    else if (timer) timer.refresh();
    else timer = setTimeout(flush, QUIET_MS);
  };
}
