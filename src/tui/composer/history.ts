// The prompt history. The stored part is read a page at a time, as it is needed; cleared drafts are kept in memory only.
import { setImmediate as letOthersRun } from "node:timers/promises";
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
  private isWhole = false;
  /** Where the next page of the stored history ends. */
  private earlier: number | undefined;
  private readonly known = new Set<string>();
  private loading: Promise<void> | undefined;

  constructor(private readonly store: ComposerOptions["history"]) {}

  /** Whether a step back from this draft leads to prompts that have not been read. */
  needsPage(draft: Draft): boolean {
    const position = draft.text === this.entries[this.position]?.text ? this.position : -1;
    return !this.isWhole && (position >= 0 || draft.text === "") && position + 1 >= this.entries.length;
  }

  loadPage(): Promise<void> {
    this.loading ??= this.readPage().finally(() => {
      this.loading = undefined;
    });
    return this.loading;
  }

  async loadAll(): Promise<void> {
    while (!this.isWhole) {
      await this.loadPage();
      await letOthersRun();
    }
  }

  private async readPage(): Promise<void> {
    const { prompts, earlier } = await this.store.list(this.earlier).catch((error: unknown) => {
      this.isWhole = true;
      throw error;
    });
    this.earlier = earlier;
    this.isWhole = earlier === undefined;
    for (const plain of prompts.toReversed()) {
      if (!this.known.has(plain))
        this.entries.push({ plain, text: plain.replace(/^!/, ""), isShell: plain[0] === "!" });
      this.known.add(plain);
    }
  }

  remember(entry: HistoryEntry): void {
    this.entries = [entry, ...this.entries.filter(({ plain }) => plain !== entry.plain)];
    this.known.add(entry.plain);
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
