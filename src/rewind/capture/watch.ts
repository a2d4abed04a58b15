// Watches a large workspace's folders with inotify, so that a capture looks only at what has changed. The kernel queues
// an event before the write returns, so reading the queue after a command has ended misses nothing. `fs.watch` delivers
// its events at a time of its own, and cannot promise that.
import { dlopen } from "bun:ffi";
import * as fs from "node:fs";
import { lazy } from "../../host/lazy.ts";
import { childOf, foldersAbove } from "../names.ts";
import { fileSystemOf } from "./file-systems.ts";
import { IGNORE_FILE } from "./ignore.ts";

const NONBLOCK_AND_CLOEXEC = 0x80800;
const IN = {
  MODIFY: 0x2,
  ATTRIB: 0x4,
  CLOSE_WRITE: 0x8,
  MOVED: 0xc0,
  CREATE: 0x100,
  DELETE: 0x200,
  SELF_GONE: 0xc00,
  UNMOUNT: 0x2000,
  OVERFLOW: 0x4000,
  ONLY_DIR: 0x1000000,
  IS_DIR: 0x40000000,
};
const WANTED = IN.MODIFY | IN.ATTRIB | IN.CLOSE_WRITE | IN.MOVED | IN.CREATE | IN.DELETE | IN.SELF_GONE | IN.ONLY_DIR;
/** An event is a watch's number, a mask, a cookie and the length of the name that follows. */
const HEADER_BYTES = 16;
/** The person's editor and the project's tools need watches too. */
const SHARE_OF_WATCHES = 1 / 4;

const libc = lazy(
  () =>
    dlopen("libc.so.6", {
      inotify_init1: { args: ["i32"], returns: "i32" },
      inotify_add_watch: { args: ["i32", "ptr", "u32"], returns: "i32" },
      read: { args: ["i32", "ptr", "usize"], returns: "i32" },
    }).symbols,
);

export interface WatchedChanges {
  /** The paths that events named, and the folders above them. */
  touched: Set<string>;
  /** The paths at which a folder has gone, or has been moved in. What was known under them no longer holds. */
  replacedFolders: Set<string>;
}

export class Watch implements Disposable {
  private readonly folders = new Map<number, string>();
  private readonly buffer = Buffer.allocUnsafe(2 ** 16);
  private readonly limit =
    Number(fs.readFileSync("/proc/sys/fs/inotify/max_user_watches", "latin1")) * SHARE_OF_WATCHES;

  private constructor(
    private readonly root: string,
    private readonly device: number,
    private fd: number | undefined,
  ) {}

  /** `root` is a byte path. Returns undefined where no watch can be had, or one would miss changes. */
  static open(root: string): Watch | undefined {
    const place = Buffer.from(root, "latin1");
    if (!fileSystemOf(place) || !fs.existsSync("/proc/sys/fs/inotify")) return undefined;
    const fd = libc().inotify_init1(NONBLOCK_AND_CLOEXEC);
    return fd < 0 ? undefined : new Watch(root, fs.statSync(place).dev, fd);
  }

  /** A folder must be added before it is read. If one cannot be watched, the whole watch ends. */
  add(folder: string, { dev }: Pick<fs.Stats, "dev">): void {
    if (this.fd === undefined) return;
    const number = libc().inotify_add_watch(this.fd, Buffer.from(`${this.root}/${folder}\0`, "latin1"), WANTED);
    this.folders.set(number, folder);
    if (number < 0 || dev !== this.device || this.folders.size > this.limit) this[Symbol.dispose]();
  }

  /** Returns what has changed since the last call, or undefined if only a full scan can tell. */
  takeChanges(): WatchedChanges | undefined {
    const { fd, buffer } = this;
    if (fd === undefined) return undefined;
    const changes: WatchedChanges = { touched: new Set(), replacedFolders: new Set() };
    let isComplete = true;
    const readEvents = () => libc().read(fd, buffer, buffer.length);
    for (let length = readEvents(); length > 0; length = readEvents()) {
      for (let at = 0; at < length; ) {
        const end = at + HEADER_BYTES + buffer.readUInt32LE(at + 12);
        const name = buffer.toString("latin1", at + HEADER_BYTES, end).replace(/\0+$/, "");
        const folder = this.folders.get(buffer.readInt32LE(at));
        if (!noteEvent(changes, folder, name, buffer.readUInt32LE(at + 4))) isComplete = false;
        at = end;
      }
    }
    return isComplete ? changes : undefined;
  }

  [Symbol.dispose](): void {
    if (this.fd !== undefined) fs.closeSync(this.fd);
    this.fd = undefined;
  }
}

/** Returns false if the event may bear on paths that it does not name. */
function noteEvent(changes: WatchedChanges, folder: string | undefined, name: string, mask: number): boolean {
  if (mask & (IN.OVERFLOW | IN.UNMOUNT) || (folder === "" && mask & IN.SELF_GONE)) return false;
  if (folder === undefined || !name) return true;
  const path = childOf(folder, name);
  if (!changes.touched.has(path)) for (const each of ["", ...foldersAbove(path), path]) changes.touched.add(each);
  if (mask & IN.IS_DIR && mask & (IN.DELETE | IN.MOVED)) changes.replacedFolders.add(path);
  const mayChangeAccess = mask & IN.IS_DIR && mask & IN.ATTRIB;
  const mayChangeRules = name === IGNORE_FILE || (name === ".git" && folder !== "");
  return !mayChangeAccess && !mayChangeRules;
}
