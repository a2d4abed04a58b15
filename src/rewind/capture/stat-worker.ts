// A scan of a large workspace is mostly stat calls. The stat worker makes them on another core, last folder first. It
// only flags unchanged files, and the scan checks every file that is not flagged.

import { startWorker } from "../workers.ts";
import { HAS_STATX } from "./open-folder.ts";
import { entryCountOf, STAMP_LENGTH, type StatCache } from "./stat-cache.ts";

/** With fewer entries, the scan ends before a second thread pays for its start. */
const MIN_ENTRIES = 4000;

export interface StatJob {
  root: string;
  /** `start` is the index of the folder's first entry in `stamps` and `unchanged`. */
  folders: [path: string, names: string, start: number][];
  stamps: Float64Array;
  /** Shared flags, which the worker sets for each plain file that still matches its stamp. */
  unchanged: Uint8Array;
  /** A shared flag, which the scan sets when it is done. */
  stopRequested: Uint8Array;
}

export class StatWorker implements AsyncDisposable {
  private readonly starts = new Map<string, number>();
  private readonly unchanged: Uint8Array;
  private readonly stopRequested = new Uint8Array(new SharedArrayBuffer(1));
  private readonly ended = Promise.withResolvers<void>();

  static startIfUseful(root: string, statCache: StatCache): StatWorker | undefined {
    const entries = entryCountOf(statCache);
    const helps = HAS_STATX && entries >= MIN_ENTRIES && navigator.hardwareConcurrency > 1;
    return helps ? new StatWorker(root, statCache, entries) : undefined;
  }

  private constructor(root: string, statCache: StatCache, entries: number) {
    const worker = startWorker("stat-thread.ts");
    worker.onerror = () => {};
    worker.addEventListener("close", () => this.ended.resolve());
    this.unchanged = new Uint8Array(new SharedArrayBuffer(entries));
    const stamps = new Float64Array(entries * STAMP_LENGTH);
    const job: StatJob = { root, folders: [], stamps, unchanged: this.unchanged, stopRequested: this.stopRequested };
    let start = 0;
    for (const [path, folder] of statCache) {
      this.starts.set(path, start);
      job.folders.push([path, folder.names, start]);
      stamps.set(folder.stamps, start * STAMP_LENGTH);
      start += folder.stamps.length / STAMP_LENGTH;
    }
    worker.postMessage(job, [stamps.buffer]);
  }

  /** A folder's flags, in the order of its cached names. The worker may still be setting them. */
  unchangedIn(path: string): Uint8Array | undefined {
    const start = this.starts.get(path);
    return start === undefined ? undefined : this.unchanged.subarray(start);
  }

  /** The worker is asked to stop, because terminating it could leave a folder open. */
  stop(): void {
    Atomics.store(this.stopRequested, 0, 1);
  }

  [Symbol.asyncDispose](): Promise<void> {
    this.stop();
    return this.ended.promise;
  }
}
