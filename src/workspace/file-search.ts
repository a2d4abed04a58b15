// Finds files by a few letters of their path. ripgrep lists them in a process of its own, by Git's ignore rules, and
// they are read and ranked in slices, so that a huge tree never holds up a key.
import { join } from "node:path";
import { setImmediate as pause } from "node:timers/promises";
import type { Host } from "../host/host.ts";
import { settlesWithin } from "../host/waiting.ts";
import { bundledPathDir } from "../install/layout.ts";
import type { Params, Result } from "../protocol/requests.ts";
import { type ListedPath, rankPaths } from "./rank-paths.ts";

const MAX_PATHS = 500_000;
const SLICE = 4000;
/** A listing lasts while the person keeps typing. */
const FRESH_MS = 3000;
const LIST_FILES = "--files --null --hidden --no-config --no-require-git --path-separator / --glob !.git".split(" ");

async function listInto(entries: ListedPath[], host: Host, cwd: string): Promise<void> {
  const options = { cwd, env: host.env, stdin: "ignore", stderr: "ignore" } as const;
  await using ripgrep = Bun.spawn([join(bundledPathDir(host), "rg"), ...LIST_FILES], options);
  const folders = new Set<string>();
  let rest = "";
  for await (const text of ripgrep.stdout.pipeThrough(new TextDecoderStream())) {
    const paths = (rest + text).split("\0");
    rest = paths.pop() ?? "";
    for (const path of paths) {
      if (entries.push({ path, isFolder: false }) % SLICE === 0) await pause();
      for (let end = path.lastIndexOf("/"); end > 0; end = path.lastIndexOf("/", end - 1)) {
        const folder = path.slice(0, end);
        if (folders.has(folder)) break;
        folders.add(folder);
        entries.push({ path: folder, isFolder: true });
      }
    }
    if (entries.length >= MAX_PATHS) break;
  }
}

interface Listing {
  /** The list grows until `done`. */
  entries: ListedPath[];
  done: Promise<void>;
  expiry?: Timer;
}

export class FileSearch {
  /** The listing of each folder, since a client may search several for each key. */
  private readonly listings = new Map<string, Listing>();

  constructor(private readonly host: Host) {}

  async search({ cwd, query, limit = 50, waitMs }: Params<"fuzzyFileSearch">): Promise<Result<"fuzzyFileSearch">> {
    const listing = this.listings.getOrInsertComputed(cwd, () => {
      const entries: ListedPath[] = [];
      return { entries, done: listInto(entries, this.host, cwd) };
    });
    const { entries, done } = listing;
    // The time runs from when the listing is in hand, so that a slow one is not begun again by the next key.
    const listed = done.finally(() => {
      clearTimeout(listing.expiry);
      listing.expiry = setTimeout(() => this.listings.delete(cwd), FRESH_MS).unref();
    });
    const isPartial = waitMs !== undefined && !(await settlesWithin(listed, waitMs));
    if (!isPartial) await listed;
    return { matches: await rankPaths(isPartial ? entries.slice() : entries, query, limit), isPartial };
  }
}
