// Reads a plain script: literal words, joined by `&&`, `||`, `;`, `|` and newlines. Leaving the sandbox rests on this
// reading, so it accepts only what every POSIX shell reads alike, and owes nothing to a forgiving parser.
import { LITERAL_WORD, unquote } from "./words.ts";

const TOKEN = new RegExp(String.raw`[ \t]+|\\\n|(?<operator>&&|\|\||[;|\n])|(?<word>${LITERAL_WORD})`, "gsy");
const NOT_A_PROGRAM = /=|^(if|then|elif|else|fi|for|select|while|until|do|done|case|esac|function|time|coproc)$/;

/** The words of each command, or undefined if the script is not plain. */
export function plainCommands(script: string): string[][] | undefined {
  let words: string[] = [];
  const commands = [words];
  let length = 0;
  for (const { 0: text, groups = {} } of script.matchAll(TOKEN)) {
    length += text.length;
    if (groups.word) words.push(unquote(text));
    if (!groups.operator) continue;
    words = [];
    commands.push(words);
  }
  if (length < script.length || commands.some(([program = ""]) => NOT_A_PROGRAM.test(program))) return undefined;
  return commands.filter((command) => command.length > 0);
}
