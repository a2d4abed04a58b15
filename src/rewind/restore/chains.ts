// A chain is the conversation's changes to one path, oldest first. It has more than one link only where someone else
// changed the path in between.
import { type Change, isLeaf, isSameNode, type Node } from "../store/nodes.ts";
import type { Objects } from "../store/objects.ts";
import { unmerge } from "./merge.ts";

export type Chains = Map<string, Change[]>;

export const CONFLICT = Symbol("conflict");
type Reverted = Node | undefined | typeof CONFLICT;

/** Consecutive changes are joined, so a change and its reversal cancel out. */
export function addToChains(chains: Chains, changes: Iterable<[string, Change]>): Chains {
  for (const [path, change] of changes) {
    const chain = chains.getOrInsert(path, []);
    const from = chain.length > 0 && isSameNode(chain.at(-1)?.to, change.from) ? chain.pop()?.from : change.from;
    // Content that no snapshot holds cannot be restored, but later changes to it can be reverted.
    if (from?.kind !== "unseen" && !isSameNode(from, change.to)) chain.push({ from, to: change.to });
  }
  return chains;
}

function revertChange(objects: Objects, present: Node | undefined, { from, to }: Change): Reverted {
  if (isSameNode(present, from)) return present;
  if (present?.kind === "unseen" || to?.kind === "unseen") return isLeaf(from) ? CONFLICT : present;
  if (isSameNode(present, to)) return from;
  if (present?.kind === "folder" && from?.kind === "folder") return present;
  if (present?.kind === "folder" && to?.kind === "folder") return from;
  if (present?.kind === "file" && from?.kind === "file" && to?.kind === "file") {
    return unmerge(objects, present, from, to) ?? CONFLICT;
  }
  return CONFLICT;
}

/** What would stand in place of `present` without the chain's changes. */
export function revertChain(objects: Objects, present: Node | undefined, chain: Change[]): Reverted {
  return chain.reduceRight<Reverted>(
    (node, change) => (node === CONFLICT ? CONFLICT : revertChange(objects, node, change)),
    present,
  );
}

/** The chain as one change, which leaves out what others did in between wherever that can be told apart. */
export function netChangeOf(objects: Objects, chain: Change[]): Change {
  const to = chain.at(-1)?.to;
  const from = revertChain(objects, to, chain);
  return { from: from === CONFLICT ? chain[0]?.from : from, to };
}
