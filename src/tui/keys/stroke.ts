// One spelling for a key press, such as `ctrl-shift-a`, whether it came from the terminal or from config.toml.
import { decodePrintableKey, parseKey } from "@earendil-works/pi-tui";

const MODIFIERS = ["ctrl", "alt", "shift", "super"];
const NAMED = /^(enter|tab|esc|space|minus|backspace|delete|insert|home|end|up|down|left|right|page-(up|down)|f\d\d?)$/;
const ALIASES = new Map(
  Object.entries({
    control: "ctrl",
    option: "alt",
    escape: "esc",
    return: "enter",
    spacebar: "space",
    del: "delete",
    pageup: "page-up",
    pgup: "page-up",
    pagedown: "page-down",
    pgdn: "page-down",
    "-": "minus",
  }),
);

/** Returns undefined if the text names no key. */
export function parseStroke(text: string): string | undefined {
  const [, held = "", name = ""] = /^((?:(?:ctrl|control|alt|option|shift|super)[-+])*)(.+)$/i.exec(text) ?? [];
  const [key = "", ...modifiers] = [name, ...held.split(/[-+]/)].map((word) => {
    return ALIASES.get(word.toLowerCase()) ?? word.toLowerCase();
  });
  if (!NAMED.test(key) && !/^[!-~]$/.test(key)) return undefined;
  // Whether a symbol needs Shift depends on the keyboard.
  const isSymbol = /^[^a-z\d]$/.test(key);
  return [...MODIFIERS.filter((m) => modifiers.includes(m) && !(isSymbol && m === "shift")), key].join("-");
}

/** Parses one stroke, or a chord of two. */
export function parseBinding(text: string): string | undefined {
  const strokes = text.trim().split(/\s+/).map(parseStroke);
  return strokes.length <= 2 && strokes.every(Boolean) ? strokes.join(" ") : undefined;
}

export function typedText(data: string): string | undefined {
  return /^\P{Cc}+$/u.test(data) ? data : decodePrintableKey(data);
}

/** A terminal sends these bytes for more than one key; here each has the meaning that Codex gives it. */
const AMBIGUOUS = new Map([
  ["\n", "ctrl-j"],
  ["\x1f", "ctrl-/"],
]);

/** The stroke that the terminal's bytes stand for. */
export function strokeOf(data: string): string | undefined {
  if (data.startsWith(PASTE_START)) return undefined;
  const text = typedText(data) ?? data;
  if (/^[A-Z]$/.test(text)) return `shift-${text.toLowerCase()}`;
  if (text[0] === "\x1b" && /^[A-Z]$/.test(text.slice(1))) return `alt-shift-${text.slice(1).toLowerCase()}`;
  const name = AMBIGUOUS.get(text) ?? parseKey(text);
  return text === "\b" && name === "backspace" ? "ctrl-h" : name && parseStroke(name);
}

const PASTE_START = "\x1b[200~";
const PASTE_END = "\x1b[201~";

/** With extended keys on, tmux spells a pasted line break or tab as Ctrl and a letter, in one of two ways. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: a key's sequence starts with Esc
const EXTENDED_KEY = /\x1b\[(?:(\d+);5u|27;5;(\d+)~)/g;

export const asPaste = (text: string): string => PASTE_START + text + PASTE_END;

/** The text of a paste, with Unix line ends; undefined for a key. */
export function pastedText(data: string): string | undefined {
  if (!data.startsWith(PASTE_START)) return undefined;
  return data
    .slice(PASTE_START.length, -PASTE_END.length)
    .replace(EXTENDED_KEY, (_, csiU?: string, xterm?: string) => String.fromCharCode(Number(csiU ?? xterm) & 31))
    .replace(/\r\n?/g, "\n");
}
