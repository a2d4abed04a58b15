// Finds the simple commands anywhere in a script, with tree-sitter. Where its grammar and bash disagree, both readings
// are kept: a command too many costs a question, and one too few is a hole. Loading this module loads the parser.
import { readFileSync } from "node:fs";
import grammar from "tree-sitter-bash/tree-sitter-bash.wasm" with { type: "file" };
import { Language, type Node, Parser, type Tree } from "web-tree-sitter";
import runtime from "web-tree-sitter/web-tree-sitter.wasm" with { type: "file" };
import { checkDepth } from "./limits.ts";
import { splitWords, unquote } from "./words.ts";

export interface ParsedScript {
  commands: string[][];
  /** Substitutions that must be parsed separately. */
  scripts: string[];
  /** Heredocs and here-strings. */
  inputs: string[];
}

await Parser.init({ wasmBinary: readFileSync(runtime) });
const parser = new Parser().setLanguage(await Language.load(readFileSync(grammar)));

/** The grammar takes these escapes for space, and misses a substitution that is indented in a heredoc. */
const MISREAD = /\\[^\n'"]|(?<=\S)\\\n(?=\S)|^[ \t]+(?=\$\()/gm;
/** The grammar can also misparse what follows these two patterns, and neither changes what runs. */
const PLAIN_REDIRECT = /(?<![<>\\])(?:\b\d)?(?:>>?|<)&?[ \t]*(?:[\w./$-]+|"[\w./$ -]*"|'[\w./ -]*')(?=[\s;|&)]|$)/g;
const BEFORE_BLOCK = /(?<![\w$-])(?:(?:time(?: -p)?|!) +){1,4}(?=(?:case|if|for|while|until|\w+\(\)|[{(])\s)/g;
const BACKTICKS = /\\.|`((?:\\.|[^\\`])*)`/gs;
const BRACES = /^([^'"{$]*)\{([^{}]*,[^{}]*)\}(.*)$/;
const REDIRECT = /(?:&|\d*)[<>]+[&|]?\s*[^\s;&|()]*/g;

function expand(word: string): string[] {
  const [, head, choices, tail] = word.match(BRACES) ?? [];
  const words = choices?.split(",").map((choice) => head + choice + tail) ?? [word];
  return words.filter(Boolean).map(unquote);
}

function backticksIn(text: string): string[] {
  return [...text.matchAll(BACKTICKS)].flatMap(([, inner]) => (inner ? [inner.replace(/\\([`$\\])/g, "$1")] : []));
}

/** In `git >log push`, the grammar files `push` under the redirect, which it hangs on the whole list or pipeline. */
function wordsAfterRedirects(command: Node): Node[] {
  let statement = command.parent;
  while (statement?.endIndex === command.endIndex && statement.type !== "redirected_statement")
    statement = statement.parent;
  if (statement?.type !== "redirected_statement") return [];
  return statement
    .childrenForFieldName("redirect")
    .flatMap((node) => [
      ...node.childrenForFieldName("destination").slice(1),
      ...node.childrenForFieldName("argument"),
    ]);
}

/** Words come from `script`. The tree may be of a masked copy, of the same length. */
function collect(root: Node, script: string, parsed: ParsedScript): void {
  const source = (node: Node): string => script.slice(node.startIndex, node.endIndex);
  for (const node of root.descendantsOfType("command")) {
    const words = [...node.childrenForFieldName("name"), ...node.childrenForFieldName("argument")];
    parsed.commands.push([...words, ...wordsAfterRedirects(node)].map(source).flatMap(expand));
  }
  for (const node of root.descendantsOfType(["declaration_command", "unset_command"])) {
    parsed.commands.push(node.children.map(source).map(unquote));
  }
  for (const node of root.descendantsOfType(["command_substitution", "expansion"])) {
    if (!source(node).startsWith("$(")) parsed.scripts.push(...backticksIn(source(node)));
  }
  for (const node of root.descendantsOfType("herestring_redirect")) {
    parsed.inputs.push(unquote(source(node).replace(/^\d*<<<\s*/, "")));
  }
  for (const body of root.descendantsOfType("heredoc_body")) {
    parsed.inputs.push(source(body));
    const isQuoted = body.parent?.children.some((node) => node.type === "heredoc_start" && /['"\\]/.test(source(node)));
    if (!isQuoted) parsed.scripts.push(...backticksIn(source(body)));
  }
}

function depthOf(tree: Tree): number {
  const cursor = tree.walk();
  let depth = 0;
  let deepest = 0;
  do {
    while (cursor.gotoFirstChild()) deepest = Math.max(deepest, ++depth);
    while (!cursor.gotoNextSibling() && cursor.gotoParent()) depth--;
  } while (depth > 0);
  cursor.delete();
  return deepest;
}

const mask = (text: string, pattern: RegExp, filler: string): string =>
  text.replace(pattern, (found) => filler.repeat(found.length));

export function readScript(script: string): ParsedScript {
  const parsed: ParsedScript = { commands: [], scripts: [], inputs: [] };
  let understood = false;
  const masked = mask(script, MISREAD, "_");
  for (const text of new Set([script, masked, mask(mask(masked, PLAIN_REDIRECT, " "), BEFORE_BLOCK, " ")])) {
    const tree = parser.parse(text);
    if (!tree) continue;
    using _ = { [Symbol.dispose]: () => tree.delete() };
    checkDepth(depthOf(tree));
    collect(tree.rootNode, script, parsed);
    if (text === script || text === masked) understood ||= !tree.rootNode.hasError;
  }
  if (understood) return parsed;
  // The shell may well run what the grammar cannot read, so then every operator starts a command.
  parsed.scripts.push(...backticksIn(script));
  const pieces = script.replace(REDIRECT, " ").split(/[\n;&|()`]/);
  for (const piece of pieces) parsed.commands.push(splitWords(piece).flatMap(expand));
  return parsed;
}
