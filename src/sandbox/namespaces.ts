// What the sandboxed commands of one thread share: a network that is only a loopback, and the overlays on tool caches.
// A holder process makes the namespaces, and each command joins them before its own bubblewrap starts. The holder waits
// on a pipe, so it removes the thread's folder however codEx ends.
import { closeSync, mkdirSync, mkdtempSync, openSync, readFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { messageOf } from "../host/errors.ts";
import { listFolder, makePrivateFolder } from "../host/files.ts";
import { type Host, SYSTEM_PATH } from "../host/host.ts";
import { tryLockDescriptor } from "../host/lock.ts";
import { resolveLinks } from "../host/paths.ts";
import { settlesWithin } from "../host/waiting.ts";
import { entryAt } from "./access-map.ts";
import { firstProcessIn, sandboxPrograms } from "./bwrap.ts";
import { type Cache, reserveMissing, revealLinks } from "./caches.ts";
import { type Call, type Step, writeText } from "./entry/call-list.ts";
import { Descriptors } from "./entry/descriptors.ts";
import { MS_REMOUNT } from "./entry/late-mounts.ts";
import { memoryFile } from "./libc.ts";

/** `view` is where the thread's version of the cache is, in the holder's mount namespace. The missing caches share one. */
export interface SharedCache extends Cache {
  view: string;
}

type Namespace = "user" | "net" | "mnt";

const MNT_DETACH = 2;
/** A folder is locked a moment after it is made. */
const ABANDONED_AFTER_MS = 60_000;
/** Large caches go on being removed after codEx has ended. */
const REMOVAL_WAIT_MS = 200;

/** The folders of threads whose holder died with them, as in a power cut. */
function abandonedIn(parent: string): string[] {
  return listFolder(parent)
    .map((name) => join(parent, name))
    .filter((folder) => {
      if (Date.now() - (entryAt(folder)?.mtimeMs ?? Date.now()) < ABANDONED_AFTER_MS) return false;
      using handles = new DisposableStack();
      try {
        return tryLockDescriptor(handles.adopt(openSync(folder, "r"), closeSync), "exclusive");
      } catch {
        // The folder has just been removed, or is another user's.
        return false;
      }
    });
}

function mountOverlay(cache: SharedCache): Call {
  const { path, view } = cache;
  const escaped = (text: string) => text.replace(/[\\,:]/g, "\\$&");
  for (const name of ["upper", "work"]) mkdirSync(join(view, name), { recursive: true });
  reserveMissing(cache, join(view, "upper"));
  const layers = `lowerdir=${escaped(path)},upperdir=${escaped(view)}/upper,workdir=${escaped(view)}/work`;
  // `volatile` spares a flush of the whole disk at each remount. Without the others, the real cache could not change.
  return ["mount", "overlay", view, "overlay", 0, `${layers},userxattr,volatile,index=off,xino=off`];
}

export class ThreadNamespaces {
  /** The caches that can be written. */
  readonly caches: SharedCache[] = [];
  /** The paths of the caches that the kernel could not overlay. */
  readonly readOnlyCaches: string[] = [];
  /** A private folder that goes with the thread. Commands cannot see it. */
  folder = "";
  private readonly handles = new Map<Namespace, number>();
  private readonly lifetime = new DisposableStack();
  private overlaying = Promise.resolve();
  private holder: Bun.Subprocess<"pipe", "pipe", "pipe"> | undefined;

  private constructor(private readonly host: Host) {}

  /** Rejects, with the reason, if this machine cannot give such namespaces. */
  static async open(host: Host, caches: Cache[]): Promise<ThreadNamespaces> {
    const namespaces = new ThreadNamespaces(host);
    try {
      await namespaces.start(caches);
      await namespaces.runInside([]);
      return namespaces;
    } catch (error) {
      await namespaces.close();
      // A holder that never began cannot remove the folder.
      if (namespaces.folder) await rm(namespaces.folder, { recursive: true, force: true }).catch(() => {});
      throw new Error(messageOf(error).trim());
    }
  }

  /** The steps that take a process into these namespaces. */
  join(descriptors: Descriptors, { network, caches }: { network: boolean; caches: boolean }): Step[] {
    const calls = [...this.handles]
      .filter(([name]) => ({ user: true, net: network, mnt: caches })[name])
      .flatMap(([, handle]): Call[] => {
        const fd = descriptors.pass(handle);
        return [
          ["setns", fd, 0],
          ["close", fd],
        ];
      });
    // An overlay remembers what was missing below it. A remount forgets, so what was downloaded outside is found.
    const refresh = this.overlays().map(({ view }): Call => ["mount", 0, view, 0, MS_REMOUNT, 0]);
    return [{ calls, failure: "Not permitted to join the thread's namespaces." }, { calls: caches ? refresh : [] }];
  }

  /** Takes in the caches, and the links in them, that have been made outside the sandbox since the last command. */
  refreshCaches(): Promise<void> {
    this.overlaying = this.overlaying.then(async () => {
      for (const cache of this.caches.filter(({ path, redirect }) => redirect && entryAt(path)?.isDirectory())) {
        const overlay = { ...cache, view: this.overlayViewOf(cache), redirect: undefined };
        try {
          await this.runInside([{ calls: [mountOverlay(overlay)], failure: "Cannot mount the overlay." }]);
          Object.assign(cache, overlay);
        } catch {
          this.leaveReadOnly(cache);
        }
      }
    });
    for (const cache of this.overlays()) revealLinks(cache, join(cache.view, "upper"));
    return this.overlaying;
  }

  async close(): Promise<void> {
    void this.holder?.stdin.end();
    if (this.holder) await settlesWithin(this.holder.exited, REMOVAL_WAIT_MS);
    this.lifetime.dispose();
  }

  private overlays(): SharedCache[] {
    return this.caches.filter(({ redirect }) => !redirect);
  }

  private overlayViewOf({ view, redirect }: SharedCache): string {
    return redirect ? join(this.folder, redirect) : view;
  }

  private leaveReadOnly(cache: SharedCache): void {
    this.caches.splice(this.caches.indexOf(cache), 1);
    this.readOnlyCaches.push(cache.path);
  }

  private makeFolder(caches: Cache[]): string[] {
    const parent = join(resolveLinks(this.host.codexHome), "tmp", "sandboxes");
    makePrivateFolder(parent);
    const abandoned = abandonedIn(parent);
    this.folder = mkdtempSync(join(parent, "thread-"));
    tryLockDescriptor(this.lifetime.adopt(openSync(this.folder, "r"), closeSync), "exclusive");
    for (const [index, cache] of caches.entries()) {
      const view = join(this.folder, cache.redirect ? "missing" : String(index));
      mkdirSync(join(view, cache.redirect ?? ""), { recursive: true });
      if (cache.redirect) reserveMissing(cache, join(view, cache.redirect));
      this.caches.push({ ...cache, view });
    }
    return [this.folder, ...abandoned];
  }

  private async start(caches: Cache[]): Promise<void> {
    const { bwrap, enter } = sandboxPrograms(this.host);
    const toRemove = this.makeFolder(caches);
    using files = new DisposableStack();
    const descriptors = new Descriptors(enter, files);
    const info = memoryFile(files);
    const options = "--unshare-user --unshare-net --cap-add ALL --dev-bind / / --info-fd".split(" ");
    const hold: Call[] = [
      ...this.overlays().map(mountOverlay),
      writeText(1, "\n"),
      ["read", 0, new Uint8Array(1), 1],
      ...this.caches.map((cache): Call => ["umount", this.overlayViewOf(cache), MNT_DETACH]),
      ["execve", Bun.which("rm", { PATH: SYSTEM_PATH }) ?? "", ["rm", "-rf", "--", ...toRemove], []],
    ];
    const run = descriptors.runBwrap(bwrap, [...options, String(descriptors.pass(info))], {}, () => [{ calls: hold }]);
    this.holder = descriptors.spawn([run]);
    this.holder.unref();
    if ((await this.holder.stdout.getReader().read()).done) throw new Error(await this.holder.stderr.text());

    const proc = `/proc/${firstProcessIn(info)}`;
    for (const name of ["user", "net", "mnt"] as const) {
      this.handles.set(name, this.lifetime.adopt(openSync(`${proc}/ns/${name}`, "r"), closeSync));
    }
    const mounts = readFileSync(`${proc}/mountinfo`, "utf8");
    for (const cache of this.overlays()) {
      if (!mounts.includes(`/${basename(this.folder)}/${basename(cache.view)} `)) this.leaveReadOnly(cache);
    }
  }

  /** Rejects if the namespaces cannot be joined, or if a step fails. */
  private async runInside(steps: Step[]): Promise<void> {
    using files = new DisposableStack();
    const descriptors = new Descriptors(sandboxPrograms(this.host).enter, files);
    const child = descriptors.spawn([...this.join(descriptors, { network: true, caches: true }), ...steps]);
    if ((await child.exited) !== 0) throw new Error(await child.stderr.text());
  }
}
