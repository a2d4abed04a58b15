// Ranks paths by a few of their letters. It yields between slices, so that a huge tree never holds up a key.
import { setImmediate as pause } from "node:timers/promises";
import type { FileMatch } from "../protocol/workspace.ts";

const SLICE = 4000;

export type ListedPath = Omit<FileMatch, "indices">;

/** Finds the letters in `text` from `start` on: adjacent if possible, and otherwise each as early as possible. */
function locate(letters: string, text: string, start: number): number[] | undefined {
  let at = Math.max(text.indexOf(letters, start), start);
  const indices: number[] = [];
  for (let index = 0; index < letters.length; index++) {
    at = text.indexOf(letters.charAt(index), at) + 1;
    if (at === 0) return undefined;
    indices.push(at - 1);
  }
  return indices;
}

/** A lower cost is better. Adjacent letters count most, then a match in the file's name, then a short path. */
function rank(letters: string, { path, isFolder }: ListedPath): (FileMatch & { cost: number }) | undefined {
  const text = path.toLowerCase();
  const nameAt = text.lastIndexOf("/") + 1;
  if (!letters) return nameAt ? undefined : { path, isFolder, indices: [], cost: Number(path.startsWith(".")) };
  const anywhere = locate(letters, text, 0);
  if (!anywhere) return undefined;
  const indices = locate(letters, text, nameAt) ?? anywhere;
  const [first = 0] = indices;
  const gaps = (indices.at(-1) ?? 0) - first + 1 - letters.length;
  const place = first === nameAt ? 0 : first > nameAt ? 100 : 1000;
  return { path, isFolder, indices, cost: (gaps && 1000 + gaps * 20) + place + path.length + (isFolder ? 10 : 0) };
}

/** Returns the best matches, best first. An empty query lists the top folder. */
export async function rankPaths(paths: ListedPath[], query: string, limit: number): Promise<FileMatch[]> {
  const letters = query.toLowerCase().replace(/^\.\//, "");
  let best: (FileMatch & { cost: number })[] = [];
  for (let start = 0; start < paths.length; start += SLICE) {
    const worst = best[limit - 1]?.cost ?? Number.POSITIVE_INFINITY;
    for (const entry of paths.slice(start, start + SLICE)) {
      const match = rank(letters, entry);
      if (match && match.cost <= worst) best.push(match);
    }
    best = best.sort((a, b) => a.cost - b.cost || (a.path < b.path ? -1 : 1)).slice(0, limit);
    await pause();
  }
  return best.map(({ cost: _, ...match }) => match);
}
