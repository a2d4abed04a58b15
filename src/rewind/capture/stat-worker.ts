// A scan of a large workspace is mostly the kernel answering that a file has not changed. The scout asks that on another
// core, from the far end. It only vouches for files: whatever it has not reached, or cannot tell, the scan asks itself.

import { startWorker } from "../workers.ts";
import { HAS_STATX } from "./open-folder.ts";
import { type Memo, STAMP_LENGTH } from "./stat-cache.ts";

/** Below this, the scan is over before another thread would have paid for its start. */
const FEWEST_ENTRIES = 15_000;

export interface Errand {
  root: string;
  /** `start` is the place of the folder's first entry, among the stamps and the marks. */
  folders: [path: string, names: string, start: number][];
  stamps: Float64Array;
  /** Shared. The scout sets an entry's mark if it is a plain file that still has its stamp. */
  marks: Uint8Array;
  /** Shared. Set when the scan needs no more. */
  recalled: Uint8Array;
}

export class Scout implements AsyncDisposable {
  private readonly starts = new Map<string, number>();
  private readonly marks: Uint8Array;
  private readonly recalled = new Uint8Array(new SharedArrayBuffer(1));
  private readonly ended = Promise.withResolvers<void>();

  /** Undefined where one would not help. */
  static send(root: string, memo: Memo): Scout | undefined {
    const entries = memo.values().reduce((sum, { stamps }) => sum + stamps.length / STAMP_LENGTH, 0);
    const helps = HAS_STATX && entries >= FEWEST_ENTRIES && navigator.hardwareConcurrency > 1;
    return helps ? new Scout(root, memo, entries) : undefined;
  }

  private constructor(root: string, memo: Memo, entries: number) {
    const worker = startWorker("stat-thread.ts");
    worker.onerror = () => {};
    worker.addEventListener("close", () => this.ended.resolve());
    this.marks = new Uint8Array(new SharedArrayBuffer(entries));
    const stamps = new Float64Array(entries * STAMP_LENGTH);
    const errand: Errand = { root, folders: [], stamps, marks: this.marks, recalled: this.recalled };
    let start = 0;
    for (const [path, folder] of memo) {
      this.starts.set(path, start);
      errand.folders.push([path, folder.names, start]);
      stamps.set(folder.stamps, start * STAMP_LENGTH);
      start += folder.stamps.length / STAMP_LENGTH;
    }
    worker.postMessage(errand, [stamps.buffer]);
  }

  /** By the index that each name has in the memo. They may still be filling in. */
  marksIn(path: string): Uint8Array | undefined {
    const start = this.starts.get(path);
    return start === undefined ? undefined : this.marks.subarray(start);
  }

  /** It is asked to end rather than terminated, which could leave a folder open. */
  recall(): void {
    Atomics.store(this.recalled, 0, 1);
  }

  [Symbol.asyncDispose](): Promise<void> {
    this.recall();
    return this.ended.promise;
  }
}
