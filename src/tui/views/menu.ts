// A numbered list to pick from, in place of the composer. All of its text is plain, and is cleaned here.

import type { Keymap } from "../keys/keymap.ts";
import { typedText } from "../keys/stroke.ts";
import { clean, headingRows, indent, pad, selectedRow, widthOf, withBackground, wrapAfter } from "../text.ts";
import { style } from "../theme.ts";
import type { Screen, View, ViewFactory } from "../ui.ts";
import { clampIndex, firstShown, listStep } from "./list.ts";

export interface Choice<T> {
  label: string;
  value: T;
  description?: string;
  /** The current choice is marked `(current)`, and the cursor starts on it. */
  current?: boolean;
  /** The name of the key that picks the choice. It is only shown: `shortcut` does the picking. */
  key?: string;
}

export type Shortcut<T> = (highlighted: T, close: (result?: T) => void) => void;

export interface MenuOptions<T> {
  title: string;
  subtitle?: string;
  /** Styled rows above the choices. `room` is how many fit, which may be none. */
  body?(width: number, room: number): string[];
  choices: Choice<T>[];
  initialIndex?: number;
  /** The hints that show between `enter select` and `esc back`. */
  hints?: [key: string, does: string][];
  /** What Esc does, if not `back`. */
  cancelLabel?: string;
  /** Returns the handler of a key that the caller defines. Such keys take precedence over the menu's. */
  shortcut?(data: string): Shortcut<T> | undefined;
  onHighlight?(value: T): void;
}

const MAX_SHOWN = 10;
/** The rows that the usual layout needs besides its heading. */
const LEAST_ROWS = 11;
const NARROWEST_DESCRIPTION = 24;

export class Menu<T> implements View {
  private index: number;
  private first = 0;

  constructor(
    private readonly keymap: Keymap,
    private readonly options: MenuOptions<T>,
    private readonly close: (result?: T) => void,
  ) {
    const current = options.choices.findIndex((choice) => choice.current);
    this.index = options.initialIndex ?? Math.max(0, current);
  }

  handleInput(data: string): void {
    const highlighted = this.options.choices[this.index];
    const shortcut = this.options.shortcut?.(data);
    const numbered = this.numbered(data);
    const action = shortcut ? undefined : this.keymap.action("list", data);
    if (shortcut && highlighted) shortcut(highlighted.value, this.close);
    else if (numbered) this.close(numbered.value);
    else if (action === "accept") this.close(highlighted?.value);
    else if (action === "cancel") this.close();
    else if (action) this.move(action);
  }

  classifyKey(data: string): "answer" | "other" | "nothing" {
    const action = this.keymap.action("list", data);
    if (this.options.shortcut?.(data) || this.numbered(data) || action === "accept") return "answer";
    return action && action !== "move_left" && action !== "move_right" ? "other" : "nothing";
  }

  render(width: number, height: number): string[] {
    const { body, hints: more = [], cancelLabel = "back" } = this.options;
    const heading = headingRows(this.options, width);
    const keys = this.keymap.listHints("select", cancelLabel, ...more);
    // A window too low for the usual layout gets no empty rows, and one row of hints.
    const isLow = height < heading.length + LEAST_ROWS;
    const gap = isLow ? [] : [""];
    const footer = isLow ? [`  ${keys}`] : wrapAfter("  ", keys, width);
    const room = height - heading.length - footer.length - gap.length * 3;
    const list = this.renderChoices(width, room - (body ? 1 + gap.length : 0));
    const middle = body?.(width - 4, Math.max(0, room - list.length - gap.length)) ?? [];
    const top = indent([...heading, ...gap, ...middle, ...(middle.length > 0 ? gap : [])], "  ");
    return [...withBackground([...gap, ...top, ...list, ...gap], width), ...footer];
  }

  /** The choices around the cursor, in at most `room` rows where that can be done. */
  renderChoices(width: number, room: number): string[] {
    const { choices } = this.options;
    const labels = choices.map(({ label, current, key }) => {
      return clean(label) + (current ? " (current)" : "") + (key ? style.dim(` (${key})`) : "");
    });
    const digits = String(choices.length).length;
    const column = labels.reduce((widest, label) => Math.max(widest, widthOf(label)), 0) + digits + 6;
    const draw = (index: number): string[] => {
      const isSelected = index === this.index;
      const marker = `${isSelected ? "›" : " "} ${String(index + 1).padStart(digits)}. `;
      const label = labels[index] ?? "";
      const name = wrapAfter(marker, label, width - 2);
      const description = style.dim(clean(choices[index]?.description ?? ""));
      const isBeside = description && width - column >= NARROWEST_DESCRIPTION;
      const below = description ? wrapAfter(" ".repeat(digits + 4), description, width - 2) : [];
      const rows = isBeside ? wrapAfter(pad(name.join(""), column), description, width - 2) : [...name, ...below];
      return isSelected ? rows.map((row) => selectedRow(row, width)) : rows;
    };
    for (let count = Math.min(MAX_SHOWN, choices.length); ; count--) {
      this.first = Math.min(firstShown(this.first, this.index, count), choices.length - count);
      const rows = Array.from({ length: count }, (_, offset) => draw(this.first + offset)).flat();
      if (count < choices.length) rows.push(style.dim(`  ${this.index + 1} of ${choices.length}`));
      if (rows.length <= room || count <= 1) return rows;
    }
  }

  private numbered(data: string): Choice<T> | undefined {
    const digit = typedText(data) ?? "";
    return /^[1-9]$/.test(digit) ? this.options.choices[Number(digit) - 1] : undefined;
  }

  private move(action: string): void {
    const { choices, onHighlight } = this.options;
    const { length } = choices;
    const step = listStep(action, MAX_SHOWN) ?? 0;
    // A single step goes round from either end.
    const place = Math.abs(step) === 1 ? (this.index + step + length) % length : this.index + step;
    const target = clampIndex(length, place);
    const choice = choices[target];
    if (!step || !choice) return;
    this.index = target;
    onHighlight?.(choice.value);
  }
}

export function menu<T>({ keymap }: Screen, options: MenuOptions<T>): ViewFactory<T> {
  return (close) => new Menu(keymap, options, close);
}

export function choose<T>(screen: Screen, options: MenuOptions<T>, signal?: AbortSignal): Promise<T | undefined> {
  return screen.show(menu(screen, options), signal);
}

/** Asks before something that is hard to take back. The cursor starts on No. */
export async function confirm(
  screen: Screen,
  { yes, ...rest }: { title: string; subtitle?: string; yes: string },
): Promise<boolean> {
  const choices = [
    { label: "No, go back", value: false },
    { label: yes, value: true },
  ];
  return (await choose(screen, { ...rest, choices })) ?? false;
}
