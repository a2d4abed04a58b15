// One workspace's snapshots on disk. Whoever holds a `Store` holds its lock, so captures, restores and pruning take
// turns, across processes too.

import * as fs from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { UserError } from "../../host/errors.ts";
import { PRIVATE_FILE, readTextIfPresent } from "../../host/files.ts";
import { parseJsonAs } from "../../host/lenient.ts";
import { tryLock, waitForLock } from "../../host/lock.ts";
import type { Workspace } from "../workspace.ts";
import { writeStoreFile } from "./chunks.ts";
import { Objects } from "./objects.ts";
import { Trees } from "./trees.ts";

export const STORE_VERSION = 2;
/** Version 1 is version 2 without packs. */
export const READABLE_VERSIONS: number[] = [1, STORE_VERSION];

const count = v.fallback(v.number(), 0);
const StoreInfo = v.object({
  version: v.number(),
  workspace: v.fallback(v.string(), ""),
  /** The disk space used. Garbage collection counts it, and writes add to it in between. */
  bytes: count,
  collectedBytes: count,
});
export type StoreInfo = v.InferOutput<typeof StoreInfo>;

/** The cancellation signal and the progress callback of a long operation. */
export interface Job {
  signal?: AbortSignal;
  onProgress?(done: number, total: number): void;
}

export function readStoreInfo(dir: string): StoreInfo | undefined {
  return parseJsonAs(StoreInfo, readTextIfPresent(join(dir, "store.json")));
}

/** The time on the clock that stamps files, which runs a few milliseconds behind `Date.now()`. */
export function fileClock(fd: number): number {
  fs.fchmodSync(fd, PRIVATE_FILE);
  return fs.fstatSync(fd).ctimeMs;
}

export class Store implements Disposable {
  readonly objects: Objects;
  readonly trees: Trees;

  private constructor(
    readonly dir: string,
    public info: StoreInfo,
    private readonly lock: Disposable,
    private needsUpgrade = false,
  ) {
    this.objects = new Objects(join(dir, "objects"), () => this.upgrade());
    this.trees = new Trees(this.objects);
  }

  static async open({ storeDir: dir, root }: Workspace, job: Job = {}): Promise<Store> {
    using onFailure = new DisposableStack();
    const lock = onFailure.use(await waitForLock(join(dir, "store.lock"), "exclusive", job.signal));
    const info = readStoreInfo(dir);
    if (info && !READABLE_VERSIONS.includes(info.version)) {
      throw new UserError(`The snapshots in ${dir} were made by a newer codEx. Update codEx to use them.`);
    }
    const store = new Store(
      dir,
      info ?? { version: STORE_VERSION, workspace: root, bytes: 0, collectedBytes: 0 },
      lock,
      info && info.version < STORE_VERSION,
    );
    if (!info) store.saveInfo();
    onFailure.move();
    return store;
  }

  /** Another workspace's store, unless it is in use or of a format that this release does not know. */
  static tryOpen(dir: string): Store | undefined {
    if (!READABLE_VERSIONS.includes(readStoreInfo(dir)?.version ?? 0)) return undefined;
    const lock = tryLock(join(dir, "store.lock"));
    const info = lock && readStoreInfo(dir);
    if (lock && info && READABLE_VERSIONS.includes(info.version)) return new Store(dir, info, lock);
    lock?.[Symbol.dispose]();
    return undefined;
  }

  path(...names: string[]): string {
    return join(this.dir, ...names);
  }

  /** Replaces a file atomically. A flush is slow, so only a record that guards the user's files asks for one. */
  write(path: string, content: string | Uint8Array, flush = false): void {
    this.upgrade();
    // The file may name objects that are in the unfinished pack.
    this.objects.finishPack();
    writeStoreFile(path, content, flush);
  }

  saveInfo(): void {
    this.upgrade();
    this.info.bytes += this.objects.added;
    this.objects.added = 0;
    this.write(this.path("store.json"), JSON.stringify(this.info));
  }

  [Symbol.dispose](): void {
    try {
      if (this.objects.added > 0) this.saveInfo();
    } catch {
      // The operation that filled the disk reports the failure, and the next collection counts again.
    } finally {
      using _lock = this.lock;
      this.objects[Symbol.dispose]();
    }
  }

  /** An older release must refuse the store before it holds anything that such a release would misread. */
  private upgrade(): void {
    if (!this.needsUpgrade) return;
    const info = { ...this.info, version: STORE_VERSION };
    writeStoreFile(this.path("store.json"), JSON.stringify(info), true);
    this.info = info;
    this.needsUpgrade = false;
  }
}
