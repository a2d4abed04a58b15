// /keymap's first screen: every action with its keys, in tabs, narrowed by typing.

import { dialog, hints, oneLine, pad, truncate, widthOf } from "../text.ts";
import { style } from "../theme.ts";
import type { View } from "../ui.ts";
import { clampIndex, firstShown, listStep } from "../views/list.ts";
import { TextField } from "../views/text-input.ts";
import { type Binding, nameOf } from "./bindings.ts";
import type { Keymap } from "./keymap.ts";
import { typedText } from "./stroke.ts";

const TABS: [string, (binding: Binding) => boolean][] = [
  ["All", () => true],
  ["Customized", ({ isCustom }) => isCustom],
  ["Unbound", ({ keys }) => keys.length === 0],
  ["App", ({ context }) => context === "global" || context === "chat"],
  ["Composer", ({ context }) => context === "composer"],
  ["Editor", ({ context }) => context === "editor"],
  ["Vim", ({ context }) => context.startsWith("vim")],
  ["Navigation", ({ context }) => context === "pager" || context === "list"],
  ["Approval", ({ context }) => context === "approval"],
];
const MAX_ROWS = 12;

export const humanize = (name: string): string =>
  name.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());

export const keysOf = ({ keys }: Binding): string => keys.join(", ") || "unbound";

/** The list keeps its position, so that it can be shown again after an edit. */
export class ActionList {
  /** How the last edit went. */
  status = "";
  private readonly search = new TextField({ placeholder: "Type to search shortcuts" });
  private tab = 0;
  private index = 0;
  private first = 0;

  constructor(private readonly keymap: Keymap) {}

  view(close: (picked?: Binding) => void): View {
    return { render: (width, height) => this.render(width, height), handleInput: (data) => this.handle(data, close) };
  }

  private matches(): Binding[] {
    const words = this.search.value.toLowerCase().replaceAll("+", "-").split(" ");
    return this.keymap.bindings.filter((binding) => {
      const text = `${nameOf(binding)} ${keysOf(binding)}`;
      return TABS[this.tab]?.[1](binding) && words.every((word) => text.includes(word));
    });
  }

  private handle(data: string, close: (picked?: Binding) => void): void {
    const matches = this.matches();
    const action = typedText(data) || data === "\b" ? undefined : this.keymap.action("list", data);
    if (action === "cancel") close();
    else if (action === "accept" && matches[this.index]) close(matches[this.index]);
    else if (action === "move_left" || action === "move_right") {
      this.tab = (this.tab + (action === "move_left" ? TABS.length - 1 : 1)) % TABS.length;
      this.index = 0;
    } else if (action) this.index += listStep(action, MAX_ROWS) ?? 0;
    else {
      this.search.handleInput(data);
      this.index = 0;
    }
    this.index = clampIndex(matches.length, this.index);
  }

  private render(width: number, height: number): string[] {
    const matches = this.matches();
    const count = Math.max(1, Math.min(MAX_ROWS, height - 9));
    this.index = clampIndex(matches.length, this.index);
    this.first = firstShown(this.first, this.index, count);
    const rows = Array.from({ length: count }, (_, offset) => {
      const binding = matches[this.first + offset];
      if (!binding) return offset === 0 ? style.dim("  no matches") : "";
      const context = pad(humanize(binding.context), 16);
      const name = `${context}${binding.isCustom ? "*" : " "} ${pad(humanize(binding.action), 28)}`;
      const isSelected = this.first + offset === this.index;
      return isSelected
        ? style.accent(style.bold(`› ${name}${keysOf(binding)}`))
        : `  ${name}${style.dim(keysOf(binding))}`;
    });
    const tabs = TABS.map(([name], index) => (index === this.tab ? style.inverse : style.dim)(` ${name} `));
    const firstTab = tabs.findIndex((_, index) => widthOf(tabs.slice(index, this.tab + 1).join("")) < width - 2);
    const top = [
      style.bold("  Keymap"),
      truncate(`  ${tabs.slice(firstTab).join("")}`, width),
      "",
      `  ${this.search.render(width - 4)}`,
      `  ${style.accent(oneLine(this.status))}`,
    ];
    const keys = hints(
      ["←/→", "group"],
      [this.keymap.label("list", "accept"), "edit"],
      ["*", "customized"],
      [this.keymap.label("list", "cancel"), "close"],
    );
    return dialog([...top, ...rows], keys, width);
  }
}
