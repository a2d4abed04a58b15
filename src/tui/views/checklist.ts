// A list of things to turn on and off, and perhaps to put in order.

import { typedText } from "../keys/stroke.ts";
import { hints, oneLine, pad, selectedRow, truncate, withBackground, wrapAfter } from "../text.ts";
import { style } from "../theme.ts";
import type { Screen, ViewFactory } from "../ui.ts";
import { clampIndex, firstShown, listStep } from "./list.ts";

export interface Checklist {
  title: string;
  items: Record<string, { description: string }>;
  /** The checked names, in order. */
  checked: readonly string[];
  /** A checklist with a preview can also be reordered. */
  preview?(checked: string[]): string;
}

const MAX_SHOWN = 8;

/** Resolves to the names that are checked, in order. A checked name that `items` lacks is kept, for Codex's sake. */
export function chooseMany(
  screen: Screen,
  { title, items, checked, preview }: Checklist,
  signal?: AbortSignal,
): Promise<string[] | undefined> {
  const { keymap } = screen;
  const names = [...new Set([...checked, ...Object.keys(items)])];
  const on = new Set(checked);
  const chosen = () => names.filter((name) => on.has(name));
  const column = Math.max(...names.map((name) => name.length)) + 2;
  let index = 0;
  let first = 0;

  function move(step: number, carries = false): void {
    const target = clampIndex(names.length, index + step);
    if (carries) names.splice(target, 0, ...names.splice(index, 1));
    index = target;
  }

  const view: ViewFactory<string[]> = (close) => ({
    handleInput(data) {
      const name = names[index] ?? "";
      const action = keymap.action("list", data);
      if (typedText(data) === " ") on[on.has(name) ? "delete" : "add"](name);
      else if (action === "accept") close(chosen());
      else if (action === "cancel") close();
      else if (preview && (action === "move_left" || action === "move_right"))
        move(action === "move_left" ? -1 : 1, true);
      else move(listStep(action, MAX_SHOWN) ?? 0);
    },
    render(width, height) {
      const keys = hints(
        ["space", "toggle"],
        [preview && "←/→", "reorder"],
        [keymap.label("list", "accept"), "save"],
        [keymap.label("list", "cancel"), "cancel"],
      );
      const footer = [...(preview ? [truncate(`  ${preview(chosen())}`, width)] : []), ...wrapAfter("  ", keys, width)];
      const count = Math.max(1, Math.min(MAX_SHOWN, height - footer.length - 5));
      first = firstShown(first, index, count);
      const rows = names.slice(first, first + count).map((name) => {
        const label = `[${on.has(name) ? "x" : " "}] ${pad(oneLine(name), column)}`;
        const description = items[name]?.description ?? "codEx does not show this";
        return name === names[index]
          ? selectedRow(`› ${label}${description}`, width)
          : `  ${label}${style.dim(description)}`;
      });
      if (count < names.length) rows.push(style.dim(`  ${index + 1} of ${names.length}`));
      return [...withBackground(["", `  ${style.bold(title)}`, "", ...rows, ""], width), ...footer];
    },
  });
  return screen.show(view, signal);
}
