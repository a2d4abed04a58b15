// Two readings of PowerShell, neither of them a parser. The strict one accepts only what can mean one thing, because
// leaving the sandbox rests on it. The loose one finds too much, because a command too many only costs a question.
import { checkWordCount } from "../rules/limits.ts";

/** A plain word is ASCII, and holds nothing that PowerShell, or the cmd behind a .cmd program, would act on. */
const PLAIN_TOKEN =
  /[ \t]+|(?<joint>&&|\|\||[;|]|\r?\n)|(?:(?<bare>[\w./\\:=+~-]+)|'(?<single>[\w./\\:=+~,@# -]+)'|"(?<double>[\w./\\:=+~,@# -]+)")(?=[\s;|&]|$)/gy;

/** Keywords and aliases come before programs, so these names may not mean the program that a rule trusts. */
const BUILT_IN = `begin break catch class configuration continue data define do dynamicparam else elseif end enum exit
  filter finally for foreach from function if in param process return switch throw trap try until using var while
  workflow ac cat cd chdir clear cli compare copy cp curl del diff dir echo erase fc fl ft gc gi gm gp group h help
  history icm iex ii irm iwr kill lp ls man md measure mi mkdir more mount move mv ni nv ps pwd r rd ren ri rm rmdir rp
  rv sc select set si sl sleep sort sp start sv tee type wget where write`.split(/\s+/);

/** The words of each command, or undefined if the script is anything more than programs with literal arguments. */
export function plainPowerShell(script: string): string[][] | undefined {
  let words: string[] = [];
  const commands = [words];
  let length = 0;
  for (const { 0: text, groups = {} } of script.matchAll(PLAIN_TOKEN)) {
    length += text.length;
    const word = groups.bare ?? groups.single ?? groups.double;
    const isProgram = /^[a-z][\w.-]*$/i.test(groups.bare ?? "") && !BUILT_IN.includes(text.toLowerCase());
    if (word && words.length === 0 && !isProgram) return undefined;
    // Windows PowerShell lets a last backslash escape the quote that it puts around an argument.
    if (word?.endsWith("\\") && word.includes(" ")) return undefined;
    if (word) words.push(word);
    if (!groups.joint) continue;
    words = [];
    commands.push(words);
  }
  return length < script.length ? undefined : commands.filter((command) => command.length > 0);
}

const LOOSE_TOKEN = new RegExp(
  [
    String.raw`<#.*?#>|#[^\r\n]*|[\d*]?>>?(?:&\d|[ \t]*[^\s;|&(){}]*)`,
    String.raw`(?<word>@'\s.*?\n'@|@"\s.*?\n"@|(?:'[^']*'|"(?:\x60.|[^"\x60])*"|\x60.|[^\s;|&(){},>'"\x60])+)`,
    String.raw`(?<joint>[;|&(){}\r\n])`,
  ].join("|"),
  "gs",
);
const ASSIGNMENT = /(?:\[[\w.]+\])?\$[\w:.]+[ \t]*[-+*/%?]*=/g;
/** What follows one of these words in a statement is a command too. */
const PRECEDES_COMMAND = /^(\.|return|throw|exit|in)$/i;

function unquote(word: string): string {
  const hereString = word.match(/^@['"]\s(.*)\n['"]@$/s)?.[1];
  const parts = /'((?:[^']|'')*)'|"((?:`.|[^"`])*)"|`(.)/gs;
  const plain = (_: string, single?: string, double?: string, escaped?: string) =>
    single?.replaceAll("''", "'") ?? double?.replace(/`(.)/gs, "$1") ?? escaped ?? "";
  return hereString ?? word.replace(parts, plain);
}

/** Every run of words that may be a command, with those inside `"$(…)"`. */
export function loosePowerShell(script: string): string[][] {
  const text = script
    .replace(/[\u2018-\u201b]/g, "'")
    .replace(/[\u201c-\u201e]/g, '"')
    .replace(/[\u2013-\u2015]/g, "-")
    .replace(/`\r?\n/g, " ");
  const source = `${text.replace(ASSIGNMENT, ";")};`;
  const commands: string[][] = [];
  // Quotes start afresh inside each `$(`, so each is read again from there to its `)`.
  const starts = new Set([0]);
  let count = 0;
  for (const start of starts) {
    let words: string[] = [];
    let depth = start === 0 ? Number.POSITIVE_INFINITY : 1;
    for (const { index, groups: { word, joint } = {} } of source.slice(start).matchAll(LOOSE_TOKEN)) {
      const openings = word?.includes('"') ? [...word.matchAll(/\$\(/g)] : [];
      for (const opening of openings) starts.add(start + index + opening.index + 2);
      count += 1 + openings.length;
      checkWordCount(count);
      if (word && words.every((each) => each.startsWith("$")) && PRECEDES_COMMAND.test(word)) words = [];
      else if (word) words.push(unquote(word));
      if (!joint) continue;
      if (words.length > 0) commands.push(words);
      words = [];
      if (joint === "(") depth++;
      if (joint === ")" && --depth === 0) break;
    }
  }
  return commands;
}

/** Finds every run of words that may be a command in cmd, where one also follows `if …`, `do` and `else`. */
export function looseCmd(script: string): string[][] {
  const pieces = script.replace(/\^(\r?\n)?|\d?[<>]+(&\d|\s*[^\s&|]*)/g, "").split(/[&|()\r\n]/);
  return pieces.flatMap((piece) => {
    const words = (piece.match(/(?:"[^"]*"|[^\s"@])+/g) ?? []).map((word) => word.replaceAll('"', ""));
    const precedesCommand = /^(if|do|else|call|start)$/i.test(words[0] ?? "");
    if (!precedesCommand) return [words];
    checkWordCount(words.length ** 2 / 2);
    return words.map((_, index) => words.slice(index));
  });
}
