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

interface Appearance {
  colors: TerminalColorMode | "none";
  /** The background is unknown until the terminal has answered a query, which some terminals never do. */
  background?: RgbColor;
  theme?: string;
  hyperlinks?: boolean;
}

const plain: Style = (text) => text;

/** An inner style that ends with the same code would end this one too, so this one starts again there. */
function sgr(open: string, closeCode: number): Style {
  const close = `\x1b[${closeCode}m`;
  return (text) => text && open + text.replaceAll(close, close + open) + close;
}

const attribute = (open: number, close: number): Style => sgr(`\x1b[${open}m`, close);

function stylesFor(appearance: Appearance, version: number) {
  const { colors, background, theme } = appearance;
  const isLight = !!background && 0.299 * background.r + 0.587 * background.g + 0.114 * background.b > 128;
  const basic = (code: number) => (colors === "none" ? plain : attribute(code, 39));
  const foreground = (hex: string) => (colors === "none" ? plain : sgr(foregroundAnsi(parseColor(hex), colors), 39));
  const tint = (hex: string, amount: number): Style => {
    if (colors === "none" || !background) return plain;
    const base = rgbColor(background.r, background.g, background.b);
    return sgr(backgroundAnsi(mixColors(base, parseColor(hex), amount, "srgb"), colors), 49);
  };
  // The 256 colours have no faint green or red to mix, so a row takes the nearest that still reads as one.
  const rowTint = (hex: string, dark: number, light: number, amount = 0.18) =>
    colors === "256color" && background ? sgr(`\x1b[48;5;${isLight ? light : dark}m`, 49) : tint(hex, amount);
  const canTint = colors !== "none" && background !== undefined;
  const accent = foreground(isLight ? "#1c64c8" : "#63a8f8");
  const roles = Object.entries(paletteOf(theme, isLight)).map(([role, hex]) => [role, foreground(hex)]);
  const syntax = Object.fromEntries(roles) as Record<Role, Style>;
  return {
    appearance,
    /** This goes up with each change of appearance, so that a cache of styled text can tell that it is stale. */
    version,
    isLight,
    bold: attribute(1, 22),
    dim: attribute(2, 22),
    italic: attribute(3, 23),
    underline: attribute(4, 24),
    inverse: attribute(7, 27),
    strike: attribute(9, 29),
    /** The colour of selections and links. */
    accent,
    /** The style of the row under a menu's cursor. */
    selected: (text: string) => attribute(1, 22)(colors === "none" ? text : attribute(7, 27)(accent(text))),
    success: basic(32),
    error: basic(31),
    warning: isLight ? foreground("#9a6700") : basic(33),
    /** The colour of a mode's label, such as Plan mode. */
    mode: basic(35),
    code: syntax.string,
    syntax,
    /** The background of the composer, menus and the person's messages. */
    surface: isLight ? tint("#000000", 0.05) : tint("#ffffff", 0.11),
    added: rowTint("#2ea043", 22, 194),
    removed: rowTint("#f85149", 52, 224),
    /** The words that have changed within such a row. */
    addedWords: canTint ? rowTint("#2ea043", 28, 157, 0.45) : attribute(7, 27),
    removedWords: canTint ? rowTint("#f85149", 88, 217, 0.45) : attribute(7, 27),
  };
}

/** The styles of the process's one terminal. Read them when drawing, because they change with its appearance. */
export const style: ReturnType<typeof stylesFor> = stylesFor({ colors: "none" }, 0);

export function setAppearance(change: Partial<Appearance>): void {
  Object.assign(style, stylesFor({ ...style.appearance, ...change }, style.version + 1));
}
