// Which restore an undo takes back.
import type { JournalEntry } from "../store/journal.ts";

/** The restores that no undo has finished taking back, oldest first. */
export function restoresInForce(entries: JournalEntry[]): JournalEntry[] {
  const undone = new Set(entries.flatMap(({ state, undoes }) => (state === "closed" && undoes) || []));
  return entries.filter(({ kind, sequence }) => kind === "restore" && !undone.has(sequence));
}

/**
 * Returns the last restore, preceded by any attempts at it that were interrupted or left it nothing to do. `rewound`
 * names the conversation's rewinds that are in force, which finds an undo that was killed halfway.
 */
export function lastRestore(entries: JournalEntry[], rewound: string[]): JournalEntry[] {
  const inForce = restoresInForce(entries);
  const last = entries.findLast(
    (entry) => inForce.includes(entry) || (entry.kind === "restore" && rewound.includes(entry.rewindId ?? "")),
  );
  if (!last) return [];
  const attempts = [last];
  for (const entry of entries.slice(0, entries.indexOf(last)).reverse()) {
    const isRepeated = last.changed === 0 && entry.point === last.point && !entry.rewindId === !last.rewindId;
    if (!inForce.includes(entry) || !(entry.state === "cut" || isRepeated)) break;
    attempts.unshift(entry);
  }
  return attempts;
}
