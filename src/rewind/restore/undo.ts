// Which restore an undo takes back.
import type { JournalEntry } from "../store/journal.ts";

/** The restores that no undo has finished taking back, oldest first. */
export function restoresInForce(entries: JournalEntry[]): JournalEntry[] {
  const undone = new Set(entries.flatMap(({ state, undoes }) => (state === "closed" && undoes) || []));
  return entries.filter(({ kind, sequence }) => kind === "restore" && !undone.has(sequence));
}

/**
 * The last restore, after any attempts at it that were cut short or left it nothing to do. `rewound` names the rewinds that are in force in the
 * conversation: if an undo was killed between the files and the conversation, that half is still to do.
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
