// Ctrl+R. The match is only shown: the draft is untouched until one is accepted.
import type { Keymap } from "../keys/keymap.ts";
import { pastedText, strokeOf, typedText } from "../keys/stroke.ts";
import { hints, oneLine } from "../text.ts";
import { style } from "../theme.ts";
import type { History, HistoryEntry } from "./history.ts";
import type { Range } from "./layout.ts";
import { before } from "./positions.ts";

export class HistorySearch {
  private query = "";
  private skipped = 0;

  constructor(
    private readonly history: History,
    private readonly keys: Keymap,
  ) {}

  get match(): HistoryEntry | undefined {
    return this.matches()[this.skipped];
  }

  /** Where the query is in the match. */
  get found(): Range | undefined {
    const hit = this.pattern().exec(this.match?.text ?? "");
    return hit ? { from: hit.index, to: hit.index + hit[0].length } : undefined;
  }

  handleKey(data: string): "accept" | "cancel" | undefined {
    const stroke = strokeOf(data);
    const action = this.keys.action("composer", data);
    const edit = this.keys.action("editor", data);
    const text = typedText(data) ?? pastedText(data);
    if (stroke === "esc" || stroke === "ctrl-c") return "cancel";
    if (stroke === "enter" || stroke === "tab" || /^move_(left|right|line|word)/.test(edit ?? "")) {
      return this.match && "accept";
    }
    if (text) this.setQuery(this.query + text);
    else if (edit === "delete_backward") this.setQuery(this.query.slice(0, before(this.query, this.query.length)));
    else if (edit === "kill_line_start" || edit === "delete_backward_word") this.setQuery("");
    else if (action === "history_search_next" || edit === "move_down") this.skipped = Math.max(0, this.skipped - 1);
    else if (action === "history_search_previous" || edit === "move_up") {
      if (this.skipped + 1 < this.matches().length) this.skipped++;
    }
    return undefined;
  }

  hint(): string {
    const help = this.match ? hints(["enter", "accept"], ["esc", "cancel"]) : this.query && style.error("no match");
    return `${style.dim("reverse-i-search:")} ${style.accent(oneLine(this.query))}${style.inverse(" ")} ${help}`;
  }

  private setQuery(query: string): void {
    this.query = query;
    this.skipped = 0;
  }

  private pattern(): RegExp {
    return new RegExp(RegExp.escape(this.query.slice(0, 1000)), "i");
  }

  private matches(): HistoryEntry[] {
    const pattern = this.pattern();
    return this.query ? this.history.entries.filter(({ plain }) => pattern.test(plain)) : [];
  }
}
