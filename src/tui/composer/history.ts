// The prompt history. The stored part is read on first use; cleared drafts are kept in memory only.
import type { UserInput } from "../../protocol/items.ts";
import type { ComposerOptions } from "./options.ts";

export interface Draft {
  text: string;
  isShell: boolean;
}

export const EMPTY: Draft = { text: "", isShell: false };

export interface HistoryEntry extends Draft {
  /** The stored and searched form, with pastes written out and `!` before a shell command. */
  plain: string;
}

export class History {
  /** The entries, newest first. */
  entries: HistoryEntry[] = [];
  /** The entry that the composer shows; -1 for none. */
  position = -1;
  isLoaded = false;
  private loading: Promise<void> | undefined;

  constructor(private readonly store: ComposerOptions["history"]) {}

  load(): Promise<void> {
    this.loading ??= this.store
      .list()
      .then((stored) => {
        const own = new Set(this.entries.map(({ plain }) => plain));
        const older = [...new Set(stored.toReversed())].filter((plain) => !own.has(plain));
        const entries = older.map((plain) => ({ plain, text: plain.replace(/^!/, ""), isShell: plain[0] === "!" }));
        this.entries = this.entries.concat(entries);
      })
      .finally(() => {
        this.isLoaded = true;
      });
    return this.loading;
  }

  remember(entry: HistoryEntry): void {
    this.entries = [entry, ...this.entries.filter(({ plain }) => plain !== entry.plain)];
    this.position = -1;
  }

  /** The entry, if this input is what was last typed as a shell command. */
  shellCommand([part]: UserInput[]): HistoryEntry | undefined {
    const entry = this.entries.find(
      ({ plain }) => part?.type === "text" && plain.replace(/^!\s+/, "!").trimEnd() === part.text,
    );
    return entry?.isShell ? entry : undefined;
  }

  /** Returns undefined if there is no further entry, or if the step would replace a draft that the person typed. */
  step(by: 1 | -1, draft: Draft): Draft | undefined {
    if (draft.text !== this.entries[this.position]?.text) {
      if (draft.text !== "") return undefined;
      this.position = -1;
    }
    const next = this.position + by;
    if (next < -1 || next >= this.entries.length) return undefined;
    this.position = next;
    return this.entries[next] ?? EMPTY;
  }
}
