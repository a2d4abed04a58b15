// The objects that snapshots name, and whether they are whole.
import { deleteStatCache, loadStatCache, statCacheFilesIn } from "../capture/stat-cache.ts";
import { objectsOf } from "../git/state.ts";
import { TurnLog } from "../turn/log.ts";
import { type JournalEntry, journalsIn } from "./journal.ts";
import type { Node } from "./nodes.ts";
import { DamagedStore } from "./objects.ts";
import { isWhole } from "./packs.ts";
import { type Segment, segmentsOf } from "./segments.ts";
import type { Job, Store } from "./store.ts";

function recordDamage(damage: string[], id: string, action: () => void): void {
  try {
    action();
  } catch (error) {
    if (!(error instanceof DamagedStore)) throw error;
    damage.push(id);
  }
}

/** Each object's id, with its size if it is a file's content. The ids of listings that cannot be read join `damage`. */
export function reachable(store: Store, entries: JournalEntry[], damage: string[]): Map<string, number | undefined> {
  const { trees } = store;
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
  function segment({ before, changes, unseen }: Segment): void {
    listing(before);
    for (const [, { from, to }] of [...changes, ...unseen]) for (const side of [from, to]) node(side);
  }
  for (const name of statCacheFilesIn(store)) listing(loadStatCache(store, name).get("")?.listing);
  for (const entry of entries) {
    listing(entry.before);
    listing(entry.after);
    for (const id of [entry.segments, entry.steps, entry.outside]) {
      visit(id, () => segmentsOf(trees, entry).forEach(segment));
    }
    if (entry.state !== "open") continue;
    const records = new TurnLog(store, entry).read();
    for (const record of records) if (record.type === "segment") segment(record.segment);
    const {
      snapshots = {},
      followed = [],
      git,
    } = records.findLast((record) => record.type === "start")?.baseline ?? {};
    for (const root of Object.values(snapshots)) listing(root);
    for (const [, seen] of followed) node(seen ?? undefined);
    for (const id of git ? objectsOf(git) : []) live.set(id, undefined);
  }
  return live;
}

/** Names and drops what is damaged or missing. The next capture stores again whatever the workspace still has. */
export function verify(store: Store, job: Job): { objects: number; damaged: string[] } {
  const journals = journalsIn(store);
  const entries = journals.flatMap((journal) => journal.entries());
  const damage: string[] = [];
  const live = reachable(store, entries, damage);
  const { objects } = store;
  // A packed object is checked even if nothing names it, since the next snapshot might.
  const packed = objects.packs.all.map((pack) => ({ pack, entries: pack.entries() }));
  const unchecked = new Set(live.keys());
  const total = new Set([...unchecked, ...packed.flatMap(({ entries }) => entries.map(({ id }) => id))]).size;
  let done = 0;
  const spoiled = packed.map(({ pack, entries }) => ({
    pack,
    entries: entries.filter((entry) => {
      if (!isWhole(pack, entry)) return true;
      unchecked.delete(entry.id);
      job.onProgress?.(Math.min(++done, total), total);
      return false;
    }),
  }));
  for (const id of unchecked) {
    recordDamage(damage, id, () => objects.check(id));
    job.onProgress?.(Math.min(++done, total), total);
  }
  const lost = [...new Set(damage)];
  const names = lost.map((id) => objects.describe(id));
  if (lost.length > 0) deleteStatCache(store);
  for (const id of lost) objects.loose.remove(id);
  for (const { pack, entries } of spoiled) if (entries.length > 0) pack.drop(entries);
  const manifests = journals.flatMap((journal) => journal.damaged().map((sequence) => journal.manifestOf(sequence)));
  return { objects: live.size, damaged: [...manifests, ...names] };
}
