// Quoting and escapes, for text that needs no parser.

const QUOTING = /\$'((?:[^'\\]|\\.)*)'|'([^']*)'|\$?"((?:[^"\\]|\\.)*)"|\\(.)/gs;
const ESCAPE = /\\(?:([0-7]{1,3})|(x\p{AHex}{1,2}|u\p{AHex}{4}|U00(?:0\p{AHex}|10)\p{AHex}{4})|(.))/gsu;
const NAMED_ESCAPES: Record<string, string> = {
  a: "\x07",
  b: "\b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v",
  "\n": "",
};

/** A pattern for one word in which the shell would expand nothing. A tilde is safe in `HEAD~1`, but not after `=`. */
export const LITERAL_WORD: string = String.raw`(?:[\w@%+=:,./\-\u0080-\uffff]|(?<=[\w~^])[~^]|\\.|'[^']*'|"(?:[^"\\$\x60]|\\.)*")+`;

/** The backslash escapes of C, which Starlark's strings and the shell's `$'…'` share. Others stay as they are. */
export function decodeEscapes(text: string): string {
  return text.replace(ESCAPE, (whole, octal?: string, hex?: string, character = "") => {
    if (octal) return String.fromCodePoint(Number.parseInt(octal, 8));
    if (hex) return String.fromCodePoint(Number.parseInt(hex.slice(1), 16));
    return NAMED_ESCAPES[character] ?? (`\\'"`.includes(character) ? character : whole);
  });
}

export function unquote(word: string): string {
  return word.replace(QUOTING, (_, ansi?: string, single?: string, double?: string, escaped?: string) => {
    if (ansi !== undefined) return decodeEscapes(ansi);
    return single ?? double?.replace(/\\(?:\n|([$`"\\]))/g, "$1") ?? escaped?.replace("\n", "") ?? "";
  });
}

/** Splits at unquoted space, and leaves the quotes on. Operators are words like any other. */
export function splitWords(text: string): string[] {
  return text.match(/(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|\S)+/gs) ?? [];
}
