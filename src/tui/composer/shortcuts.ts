// The `?` overlay. It shows the keys as they are bound now.
import type { Keymap } from "../keys/keymap.ts";
import { hints, indent, pad, truncate, widthOf } from "../text.ts";
import { style } from "../theme.ts";

function groups(keys: Keymap): Record<string, [key: string, does: string][]> {
  return {
    Compose: [
      ["/", "Commands"],
      ["@", "Mention files"],
      ["!", "Shell command"],
      [keys.label("editor", "insert_newline"), "New line"],
      [keys.label("editor", "undo"), "Undo"],
      ["ctrl+v", "Paste image"],
      [keys.label("global", "open_external_editor"), "External editor"],
      [keys.label("composer", "history_search_previous"), "Search history"],
    ],
    Session: [
      [keys.label("composer", "queue"), "Queue message"],
      ["shift+tab", "Change mode"],
      [keys.label("chat", "decrease_reasoning_effort"), "Less reasoning"],
      [keys.label("chat", "increase_reasoning_effort"), "More reasoning"],
      [keys.label("chat", "interrupt_turn") || "esc esc", "Stop reply"],
      ["/rewind", "Go back"],
      ["ctrl+c", "Quit"],
    ],
    Transcript: [
      [keys.label("global", "open_transcript"), "Show detail"],
      [keys.label("global", "find_transcript"), "Find text"],
      [keys.label("global", "focus_activity"), "Inspect"],
      [keys.label("global", "copy"), "Copy reply"],
      ["pgup/pgdn", "Scroll"],
      ["ctrl+space", "Select"],
    ],
  };
}

/** The groups of keys, side by side as far as they fit. */
export function shortcutColumns(keys: Keymap, width: number): string[] {
  const done: string[] = [];
  let rows: string[] = [];
  for (const [title, all] of Object.entries(groups(keys))) {
    const entries = all.filter(([key]) => key);
    const keyWidth = Math.max(...entries.map(([key]) => widthOf(key))) + 2;
    const column = [style.bold(title), ...entries.map(([key, does]) => style.accent(pad(key, keyWidth)) + does)];
    let left = Math.max(0, ...rows.map((row) => widthOf(row) + 3));
    if (left > 0 && left + Math.max(...column.map(widthOf)) > width - 2) {
      done.push(...rows, "");
      rows = [];
      left = 0;
    }
    for (const [index, cell] of column.entries()) rows[index] = pad(rows[index] ?? "", left) + cell;
  }
  return [...done, ...rows];
}

export function renderShortcuts(keys: Keymap, width: number): string[] {
  const more = hints(["/help", "all commands"], ["/keymap", "customize"]);
  const all = [style.bold("Keyboard shortcuts"), "", ...shortcutColumns(keys, width), "", more];
  return indent(all, "  ").map((row) => truncate(row, width));
}
