// JSON numbers that a double cannot hold, such as 64-bit ids. They travel as `JSON.rawJSON`, which `JSON.stringify`
// writes with every digit.

declare global {
  interface JSON {
    /** The runtime has these functions, but TypeScript's library does not yet. */
    rawJSON(text: string): object;
    isRawJSON(value: unknown): value is { rawJSON: string };
  }
}

/** A double holds any 15 digits. */
export const MANY_DIGITS = /\d(\.?\d){15}/;

export function losesDigits(source: string): boolean {
  return MANY_DIGITS.test(source) && String(Number(source)) !== source;
}

/** A reviver for `JSON.parse`. */
export function keepDigits(_key: string, value: unknown, { source = "" }: { source?: string } = {}): unknown {
  return typeof value === "number" && losesDigits(source) ? JSON.rawJSON(source) : value;
}

/** Calls `replace` for each number in JSON text that would lose digits. No string may span the text's ends. */
export function replaceLongNumbers(json: string, replace: (source: string) => string): string {
  if (!MANY_DIGITS.test(json)) return json;
  let isInString = false;
  // Strings are followed by their quotes, since a pattern for a whole one overflows the stack on long text.
  return json.replace(/\\.|"|-?\d[\d.eE+-]{15,}/g, (token) => {
    if (token === '"') isInString = !isInString;
    return isInString || !losesDigits(token) ? token : replace(token);
  });
}
