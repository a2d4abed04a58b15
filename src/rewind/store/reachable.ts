// The objects that snapshots name, and whether they are whole.
import { rmSync } from "node:fs";
import { deleteStatCache, loadStatCache } from "../capture/stat-cache.ts";
import { type JournalEntry, journalsIn } from "./journal.ts";
import type { Node } from "./nodes.ts";
import { DamagedStore } from "./objects.ts";
import type { Job, Store } from "./store.ts";
import type { Steps, Trees } from "./trees.ts";

function recordDamage(damage: string[], id: string, action: () => void): void {
  try {
    action();
  } catch (error) {
    if (!(error instanceof DamagedStore)) throw error;
    damage.push(id);
  }
}

/** Each object's id, with its size if it is a file's content. The ids of listings that cannot be read join `damage`. */
export function reachable(
  trees: Trees,
  entries: JournalEntry[],
  cachedRoot: string | undefined,
  damage: string[],
): Map<string, number | undefined> {
  const live = new Map<string, number | undefined>();
  const walked = new Set<string>();
  function node(seen: Node | undefined): void {
    if (seen?.kind === "file") live.set(seen.object, seen.size);
    if (seen?.kind === "folder") listing(seen.object);
  }
  function visit(id: string | undefined, read: (id: string) => void): void {
    if (!id || walked.has(id)) return;
    walked.add(id);
    live.set(id, undefined);
    recordDamage(damage, id, () => read(id));
  }
  function listing(root: string | undefined): void {
    visit(root, (id) => {
      const { entries: children, parts } = trees.stored(id);
      for (const [, child] of children) node(child);
      for (const part of parts) listing(part);
    });
  }
  listing(cachedRoot);
  function sides(steps: Steps): void {
    for (const { from, to } of [...steps.values()].flat()) for (const side of [from, to]) node(side);
  }
  for (const { before, after, steps, outside } of entries) {
    listing(before);
    listing(after);
    visit(steps, () => sides(trees.steps({ steps })));
    visit(outside, () => sides(trees.steps({ outside })));
  }
  return live;
}

/** Returns the paths of what is damaged or missing. The next capture stores again whatever the workspace still has. */
export function verify(store: Store, job: Job): { objects: number; damaged: string[] } {
  const journals = journalsIn(store);
  const entries = journals.flatMap((journal) => journal.entries());
  const damage: string[] = [];
  const live = reachable(store.trees, entries, loadStatCache(store).get("")?.listing, damage);
  [...live.keys()].forEach((id, index) => {
    recordDamage(damage, id, () => store.objects.check(id));
    job.onProgress?.(index + 1, live.size);
  });
  const objects = [...new Set(damage)].map((id) => store.objects.pathOf(id));
  if (objects.length > 0) deleteStatCache(store);
  for (const path of objects) rmSync(path, { force: true });
  const manifests = journals.flatMap((journal) => journal.damaged().map((sequence) => journal.manifestOf(sequence)));
  return { objects: live.size, damaged: [...manifests, ...objects] };
}
