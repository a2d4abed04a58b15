// Shell quoting, for text that needs no parser.

const QUOTING = /'([^']*)'|\$?"((?:[^"\\]|\\.)*)"|\\(.)/gs;

/** A pattern for one word in which the shell would expand nothing. */
export const LITERAL_WORD: string = String.raw`(?:[\w@%+=:,./\-\u0080-\uffff]|\\.|'[^']*'|"(?:[^"\\$\x60]|\\.)*")+`;

/** A word less its quotes and backslashes. */
export function unquote(word: string): string {
  return word.replace(QUOTING, (_, single?: string, double?: string, escaped?: string) => {
    return single ?? double?.replace(/\\(?:\n|([$`"\\]))/g, "$1") ?? escaped?.replace("\n", "") ?? "";
  });
}

/** Splits at unquoted space. Nothing is expanded, and operators are words like any other. */
export function splitWords(text: string): string[] {
  return (text.match(/(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|\S)+/gs) ?? []).map(unquote);
}
