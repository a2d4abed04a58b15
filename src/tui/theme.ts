// Every style on the screen. Styles nest, follow the terminal's background, and keep only their shape under NO_COLOR.
import {
  backgroundAnsi,
  foregroundAnsi,
  mixColors,
  parseColor,
  type RgbColor,
  rgbColor,
  type TerminalColorMode,
} from "@earendil-works/pi-tui";
import { paletteOf, type Role } from "./syntax-themes.ts";

export type Style = (text: string) => string;

export interface Appearance {
  colors: TerminalColorMode | "none";
  /** Unknown until the terminal has answered, which some never do. */
  background?: RgbColor;
  theme?: string;
}

const plain: Style = (text) => text;

/** An inner style that ends with the same code would end this one too, so this one starts again there. */
function sgr(open: string, closeCode: number): Style {
  const close = `\x1b[${closeCode}m`;
  return (text) => text && open + text.replaceAll(close, close + open) + close;
}

const attribute = (open: number, close: number): Style => sgr(`\x1b[${open}m`, close);

function stylesFor({ colors, background, theme }: Appearance) {
  const isLight = !!background && 0.299 * background.r + 0.587 * background.g + 0.114 * background.b > 128;
  const basic = (code: number) => (colors === "none" ? plain : attribute(code, 39));
  const ink = (hex: string) => (colors === "none" ? plain : sgr(foregroundAnsi(parseColor(hex), colors), 39));
  const tint = (hex: string, amount: number): Style => {
    if (colors === "none" || !background) return plain;
    const base = rgbColor(background.r, background.g, background.b);
    return sgr(backgroundAnsi(mixColors(base, parseColor(hex), amount, "srgb"), colors), 49);
  };
  // The 256 colours have no faint green or red to mix, so a row takes the nearest that still reads as one.
  const rowTint = (hex: string, dark: number, light: number) =>
    colors === "256color" && background ? sgr(`\x1b[48;5;${isLight ? light : dark}m`, 49) : tint(hex, 0.18);
  const accent = ink(isLight ? "#1c64c8" : "#63a8f8");
  const roles = Object.entries(paletteOf(theme, isLight)).map(([role, hex]) => [role, ink(hex)]);
  const syntax = Object.fromEntries(roles) as Record<Role, Style>;
  return {
    isLight,
    bold: attribute(1, 22),
    dim: attribute(2, 22),
    italic: attribute(3, 23),
    underline: attribute(4, 24),
    inverse: attribute(7, 27),
    strike: attribute(9, 29),
    /** What is selected, and links. */
    accent,
    /** The row under a menu's cursor. */
    selected: (text: string) => attribute(1, 22)(colors === "none" ? text : attribute(7, 27)(accent(text))),
    success: basic(32),
    error: basic(31),
    warning: isLight ? ink("#9a6700") : basic(33),
    /** Modes, such as Plan. */
    mode: basic(35),
    code: syntax.string,
    syntax,
    /** The background of the composer, menus and the person's messages. Use it through `band`. */
    surface: isLight ? tint("#000000", 0.05) : tint("#ffffff", 0.11),
    added: rowTint("#2ea043", 22, 194),
    removed: rowTint("#f85149", 52, 224),
  };
}

export const appearance: Appearance = { colors: "none" };

/** Read these when drawing, and keep none: they change with the appearance. */
export const style: ReturnType<typeof stylesFor> = stylesFor(appearance);

/** Goes up with each change, so that whoever keeps styled text knows when it is stale. */
export let styleVersion = 0;

export function setAppearance(change: Partial<Appearance>): void {
  Object.assign(style, stylesFor(Object.assign(appearance, change)));
  styleVersion++;
}
