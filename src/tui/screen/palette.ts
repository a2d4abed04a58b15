// Fits styled text to one terminal. Colours follow its background and the theme, and NO_COLOR leaves only their shape.
import {
  backgroundAnsi,
  type Color,
  colorToOklch,
  foregroundAnsi,
  mixColors,
  oklchColor,
  parseColor,
  type RgbColor,
  rgbColor,
  type TerminalColorMode,
} from "@earendil-works/pi-tui";
import { paletteOf } from "../syntax-themes.ts";
import { parametersOf, type Slot } from "../theme.ts";

export interface Appearance {
  colors: TerminalColorMode | "none";
  /** The background is unknown until the terminal has answered a query, which some terminals never do. */
  background?: RgbColor;
  theme?: string;
  hyperlinks: boolean;
}

// biome-ignore-start lint/suspicious/noControlCharactersInRegex: These patterns find escape sequences.
const SGR = /\x1b\[[\d;]+m/g;
const HYPERLINK = /\x1b\]8;[^\x07\x1b]*(?:\x07|\x1b\\)/g;
// biome-ignore-end lint/suspicious/noControlCharactersInRegex: These patterns find escape sequences.

/** The greatest OKLCH lightness of text on a light background. It gives a contrast of about 4.5 against white. */
const LIGHTEST_TEXT = 0.54;

function darkened(color: Color): Color {
  const { l, c, h } = colorToOklch(color);
  return l > LIGHTEST_TEXT + 0.02 ? oklchColor(LIGHTEST_TEXT, c, h) : color;
}

/** The SGR parameters of each slot. A slot that is left out has no colour. */
function slotsFor({ colors, background, theme }: Appearance, isLight: boolean): Partial<Record<Slot, string>> {
  const inverseWords = { addedWords: "7", removedWords: "7" };
  if (colors === "none") return inverseWords;
  const foreground = (hex: string) =>
    foregroundAnsi(isLight ? darkened(parseColor(hex)) : parseColor(hex), colors).slice(2, -1);
  const text = {
    ...Object.fromEntries(Object.entries(paletteOf(theme, isLight)).map(([role, hex]) => [role, foreground(hex)])),
    accent: foreground(isLight ? "#1c64c8" : "#63a8f8"),
    success: "32",
    error: "31",
    warning: isLight ? foreground("#9a6700") : "33",
    mode: "35",
  };
  if (!background) return { ...text, ...inverseWords, addedText: "32", removedText: "31" };

  const base = rgbColor(background.r, background.g, background.b);
  const tint = (hex: string, amount: number) =>
    backgroundAnsi(mixColors(base, parseColor(hex), amount, "srgb"), colors).slice(2, -1);
  // The 256 colours have no faint green or red to mix, so a row takes the nearest that still reads as one.
  const rowTint = (hex: string, amount: number, dark: number, light: number) =>
    colors === "256color" ? `48;5;${isLight ? light : dark}` : tint(hex, amount);
  const wordTint = isLight ? 0.33 : 0.45;
  return {
    ...text,
    surface: isLight ? tint("#000000", 0.05) : tint("#ffffff", 0.11),
    added: rowTint("#2ea043", 0.18, 22, 194),
    removed: rowTint("#f85149", 0.18, 52, 224),
    addedWords: rowTint("#2ea043", wordTint, 28, 157),
    removedWords: rowTint("#f85149", wordTint, 88, 217),
    addedText: "39",
    removedText: "39",
  };
}

export class Palette {
  readonly isLight: boolean;
  private readonly replacements: Map<string, string>;
  /** The sequences that have been met, each with what is written for it. */
  private readonly sequences = new Map<string, string>();

  constructor(readonly appearance: Appearance) {
    const { background } = appearance;
    this.isLight = !!background && 0.299 * background.r + 0.587 * background.g + 0.114 * background.b > 128;
    const slots = slotsFor(appearance, this.isLight);
    this.replacements = new Map(Object.entries(slots).map(([slot, given]) => [parametersOf(slot as Slot), given]));
    // Without tints, the only background is reverse video, so the end of a background must end that.
    if (!slots.surface) this.replacements.set("49", "27");
  }

  apply(text: string): string {
    const coloured = text.replace(SGR, (sequence) => this.sequences.get(sequence) ?? this.translate(sequence));
    return this.appearance.hyperlinks ? coloured : coloured.replace(HYPERLINK, "");
  }

  private translate(sequence: string): string {
    const parameters = (sequence.match(/[34]8;5;\d+|\d+/g) ?? []).flatMap(
      (parameter) => this.replacements.get(parameter) ?? (parameter.includes(";") ? [] : parameter),
    );
    const written = parameters.length > 0 ? `\x1b[${parameters.join(";")}m` : "";
    this.sequences.set(sequence, written);
    return written;
  }
}
