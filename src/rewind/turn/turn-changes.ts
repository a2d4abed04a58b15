// A running turn's net changes, as they are shown: under each call, and as one diff.
import { resolve } from "node:path";
import type { ChangeCounts, FileChange } from "../../protocol/items.ts";
import { byPath, shownPath } from "../names.ts";
import { addToChains, type Chains, netChangeOf } from "../restore/chains.ts";
import { fileDiff, hunksOf, textOf } from "../restore/diff.ts";
import { type Change, changesLeaf, isLeaf, isSameNode, signature } from "../store/nodes.ts";
import type { Objects } from "../store/objects.ts";
import type { Segment } from "../store/segments.ts";
import { MB } from "../workspace.ts";

/** Past these sizes of diff, further files are only named. */
const MAX_CALL_DIFF = MB / 4;
const MAX_TURN_DIFF = 4 * MB;
/** A file that shows nothing still has to be read. */
const LEAST_COST_OF_FILE = 512;

interface FileDiff {
  /** The signatures of the changes that it was made from. */
  key: string;
  text: string;
  added: number;
  removed: number;
}

const isShown = (change: Change): boolean =>
  changesLeaf(change) && change.to?.kind !== "unseen" && !isSameNode(change.from, change.to);
const countOf = (hunks: string, line: RegExp): number => hunks.match(line)?.length ?? 0;

export class TurnChanges {
  private readonly chains: Chains = new Map();
  private readonly byOwner = new Map<string, Chains>();
  private readonly diffs = new Map<string, FileDiff>();

  add({ changes }: Segment, owner: string | undefined): void {
    addToChains(this.chains, changes);
    if (owner) addToChains(this.byOwner.getOrInsert(owner, new Map()), changes);
  }

  takeChangesOf(owner: string, objects: Objects, root: string): FileChange[] {
    const chains = [...(this.byOwner.get(owner) ?? [])].sort(byPath);
    this.byOwner.delete(owner);
    let room = MAX_CALL_DIFF;
    return chains.flatMap(([path, chain]): FileChange[] => {
      const change = netChangeOf(objects, chain);
      if (!isShown(change)) return [];
      const { from, to } = change;
      const isUpdate = isLeaf(from) && isLeaf(to);
      const whole = room > 0 ? (isUpdate ? hunksOf(objects, change) : textOf(objects, isLeaf(to) ? to : from)) : "";
      const diff = whole && whole.length <= MAX_CALL_DIFF ? whole : "";
      room -= Math.max(diff.length, LEAST_COST_OF_FILE);
      const kind = isUpdate
        ? ({ type: "update", move_path: null } as const)
        : ({ type: isLeaf(to) ? "add" : "delete" } as const);
      return [{ path: resolve(root, shownPath(path)), kind, diff }];
    });
  }

  /** A file is compared again only if it has changed again. */
  netDiff(objects: Objects): { diff: string; counts: ChangeCounts } {
    const counts: ChangeCounts = { files: 0, added: 0, removed: 0 };
    let diff = "";
    for (const [path, chain] of [...this.chains].sort(byPath)) {
      const change = netChangeOf(objects, chain);
      if (!isShown(change)) continue;
      counts.files++;
      if (diff.length > MAX_TURN_DIFF) {
        counts.isPartial = true;
        diff += fileDiff(path, change, undefined);
        continue;
      }
      const { text, added, removed } = this.diffOf(objects, path, change);
      diff += text;
      counts.added += added;
      counts.removed += removed;
    }
    return { diff, counts };
  }

  private diffOf(objects: Objects, path: string, change: Change): FileDiff {
    const key = `${signature(change.from)} ${signature(change.to)}`;
    const known = this.diffs.get(path);
    if (known?.key === key) return known;
    const hunks = hunksOf(objects, change);
    const lines = { added: countOf(hunks ?? "", /(^|\n)\+/g), removed: countOf(hunks ?? "", /(^|\n)-/g) };
    const diff = { key, text: fileDiff(path, change, hunks), ...lines };
    this.diffs.set(path, diff);
    return diff;
  }
}
