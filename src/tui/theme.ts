// Every style on the screen. Styles nest and never change: each colour is a numbered slot, which the terminal's
// `Palette` replaces with a real colour as a frame is written.
import { ROLES, type Role } from "./syntax-themes.ts";

export type Style = (text: string) => string;

const FOREGROUNDS = [...ROLES, "accent", "success", "error", "warning", "mode", "addedText", "removedText"] as const;
const BACKGROUNDS = ["surface", "added", "removed", "addedWords", "removedWords"] as const;
export type Slot = (typeof FOREGROUNDS | typeof BACKGROUNDS)[number];

/** The SGR parameters that stand for a slot. They read as one of the 256 colours, so layout carries them over a wrap. */
export function parametersOf(slot: Slot): string {
  const slots: readonly Slot[] = [...FOREGROUNDS, ...BACKGROUNDS];
  const index = slots.indexOf(slot);
  return `${index < FOREGROUNDS.length ? 38 : 48};5;${16 + index}`;
}

/** An inner style that ends with the same code would end this one too, so this one starts again there. */
function sgr(parameters: number | string, closeCode: number): Style {
  const open = `\x1b[${parameters}m`;
  const close = `\x1b[${closeCode}m`;
  return (text) => text && open + text.replaceAll(close, close + open) + close;
}

const foreground = (slot: (typeof FOREGROUNDS)[number]): Style => sgr(parametersOf(slot), 39);
const background = (slot: (typeof BACKGROUNDS)[number]): Style => sgr(parametersOf(slot), 49);

export const style = {
  bold: sgr(1, 22),
  dim: sgr(2, 22),
  italic: sgr(3, 23),
  underline: sgr(4, 24),
  inverse: sgr(7, 27),
  strike: sgr(9, 29),
  /** The colour of selections and links. */
  accent: foreground("accent"),
  link: (text: string): string => style.accent(style.underline(text)),
  /** The style of a heading in a reply, and of a table's header. */
  heading: (text: string): string => style.bold(style.syntax.keyword(text)),
  success: foreground("success"),
  error: foreground("error"),
  warning: foreground("warning"),
  /** The colour of a mode's label, such as Plan mode. */
  mode: foreground("mode"),
  code: foreground("string"),
  syntax: Object.fromEntries(ROLES.map((role) => [role, foreground(role)])) as Record<Role, Style>,
  /** The background of the composer, menus and the person's messages. */
  surface: background("surface"),
  added: background("added"),
  removed: background("removed"),
  /** The words that have changed within an added or a removed row. */
  addedWords: background("addedWords"),
  removedWords: background("removedWords"),
  /** The text of an added or a removed row, which has a colour only where the row can have no tint. */
  addedText: foreground("addedText"),
  removedText: foreground("removedText"),
} as const;
