// One workspace's snapshots on disk. Whoever holds a `Store` holds its lock, so captures, restores and pruning take
// turns, across processes too.
import * as fs from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { UserError } from "../../host/errors.ts";
import { makePrivateFolder, PRIVATE_FILE, readTextIfPresent } from "../../host/files.ts";
import { tryLock, waitForLock } from "../../host/lock.ts";
import type { Workspace } from "../workspace.ts";
import { Objects } from "./objects.ts";
import { Trees } from "./trees.ts";

export const STORE_VERSION = 1;

const count = v.fallback(v.number(), 0);
const StoreInfo = v.object({
  version: v.number(),
  workspace: v.fallback(v.string(), ""),
  /** Disk space: counted when garbage is collected, and added to in between. */
  bytes: count,
  collectedBytes: count,
});
export type StoreInfo = v.InferOutput<typeof StoreInfo>;

/** Long work tells how far it is, and can be called off. */
export interface Job {
  signal?: AbortSignal;
  onProgress?(done: number, total: number): void;
}

export function readStoreInfo(dir: string): StoreInfo | undefined {
  const info = v.safeParse(v.pipe(v.string(), v.parseJson(), StoreInfo), readTextIfPresent(join(dir, "store.json")));
  return info.success ? info.output : undefined;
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
  ) {
    this.objects = new Objects(join(dir, "objects"));
    this.trees = new Trees(this.objects);
  }

  static async open({ storeDir: dir, root }: Workspace, job: Job = {}): Promise<Store> {
    using onFailure = new DisposableStack();
    const lock = onFailure.use(await waitForLock(join(dir, "store.lock"), "exclusive", job.signal));
    const info = readStoreInfo(dir);
    if (info && info.version !== STORE_VERSION) {
      throw new UserError(`The snapshots in ${dir} were made by a newer codEx. Update codEx to use them.`);
    }
    const store = new Store(
      dir,
      info ?? { version: STORE_VERSION, workspace: root, bytes: 0, collectedBytes: 0 },
      lock,
    );
    if (!info) store.saveInfo();
    onFailure.move();
    return store;
  }

  /** Another workspace's store, unless it is in use or of a format that this release does not know. */
  static borrow(dir: string): Store | undefined {
    if (readStoreInfo(dir)?.version !== STORE_VERSION) return undefined;
    const lock = tryLock(join(dir, "store.lock"));
    const info = lock && readStoreInfo(dir);
    if (lock && info) return new Store(dir, info, lock);
    lock?.[Symbol.dispose]();
    return undefined;
  }

  path(...names: string[]): string {
    return join(this.dir, ...names);
  }

  /** Replaces a file in one step. Waiting for the disk is slow, so only what guards the user's files does. */
  write(path: string, content: string | Uint8Array, flush = false): void {
    makePrivateFolder(join(path, ".."));
    try {
      fs.writeFileSync(`${path}.tmp`, content, { mode: PRIVATE_FILE, flush });
      fs.renameSync(`${path}.tmp`, path);
    } catch (error) {
      fs.rmSync(`${path}.tmp`, { force: true });
      throw error;
    }
  }

  saveInfo(): void {
    this.info.bytes += this.objects.added;
    this.objects.added = 0;
    this.write(this.path("store.json"), JSON.stringify(this.info));
  }

  [Symbol.dispose](): void {
    try {
      if (this.objects.added > 0) this.saveInfo();
    } catch {
      // The disk is full, which whatever filled it is reporting. The next collection counts again.
    } finally {
      this.lock[Symbol.dispose]();
    }
  }
}
