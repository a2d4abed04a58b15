// Colours code. The highlighter loads when code first shows.
import type { Role } from "../syntax-themes.ts";
import { LONG_LINE } from "../text.ts";
import { style } from "../theme.ts";

/** Beyond this many characters, colouring would hold up the keys. */
const LONGEST = 100_000;

const SCOPES: Record<Role, string> = {
  keyword: "keyword doctag selector-tag name template-tag",
  string: "string regexp addition code link",
  number: "number literal symbol bullet deletion",
  comment: "comment quote",
  function: "title section built_in selector-id selector-class",
  type: "type class_ meta",
  property: "attr attribute property variable template-variable",
  operator: "operator",
};
const ROLE_OF = new Map(
  Object.entries(SCOPES).flatMap(([role, scopes]) => scopes.split(" ").map((scope) => [scope, role as Role])),
);
/** The grammars of programming languages, which leave operators and many calls and types unmarked. */
const PROGRAMMING = /^(C|C\+\+|C#|Go|Java|JavaScript|Kotlin|Lua|php|Python|Ruby|Rust|Swift|TypeScript)$/i;
const UNMARKED = /([-+*/%=<>!&|^~?]+)|\b(?:([A-Z]\w*[a-z]\w*)|[a-z_]\w*(?=\())/g;

const paintUnmarked = (text: string): string =>
  text.replace(UNMARKED, (word, operator?: string, type?: string) =>
    style.syntax[operator ? "operator" : type ? "type" : "function"](word),
  );

const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#x27;": "'" };

/** The library's own types would bring the browser's into the whole program. */
interface Highlighter {
  getLanguage(name: string): { name?: string } | undefined;
  highlight(code: string, options: { language: string; ignoreIllegals: boolean }): { value: string };
}

interface Marked {
  html: string;
  isProgram: boolean;
}

/** Some grammars take quadratic time on one long word, so code with a very long line gets no colours. */
function mark(code: string, language: string | undefined): Marked | undefined {
  if (!language || code.length > LONGEST || code.split("\n").some((line) => line.length > LONG_LINE)) return undefined;
  const highlighter: Highlighter = require("highlight.js/lib/common");
  const grammar = highlighter.getLanguage(language);
  if (!grammar) return undefined;
  const html = highlighter.highlight(code, { language, ignoreIllegals: true }).value;
  return { html, isProgram: PROGRAMMING.test(grammar.name ?? "") };
}

/** Colours sanitised code, and returns its rows. `language` is a name or a file's extension. */
export function highlight(code: string, language: string | undefined): string[] {
  const marked = mark(code, language);
  return marked ? paint(marked) : code.split("\n");
}

/** Colours those of the first lines that no later line can change, since they end outside any string or comment. */
export function highlightSettled(lines: string[], language: string | undefined): string[] {
  const code = lines.join("");
  const marked = mark(code, language);
  if (!marked) return code.split("\n").slice(0, -1);
  let depth = 0;
  const isClosed = marked.html.split("\n", lines.length).map((line) => {
    depth += line.split("<span").length - line.split("</span").length;
    return depth === 0;
  });
  return paint(marked).slice(0, isClosed.lastIndexOf(true) + 1);
}

function paint({ html, isProgram }: Marked): string[] {
  const open: (Role | undefined)[] = [];
  const painted = html.replace(/<span class="(?:hljs-)?([^"]*)">|<\/span>|[^<\n]+/g, (part, scopes?: string) => {
    if (scopes !== undefined) open.push(ROLE_OF.get(scopes.split(" ").findLast((name) => ROLE_OF.has(name)) ?? ""));
    else if (part === "</span>") open.pop();
    else {
      const text = part.replace(/&[#\w]+;/g, (entity) => ENTITIES[entity] ?? entity);
      const role = open.at(-1);
      if (role) return style.syntax[role](text);
      return isProgram ? paintUnmarked(text) : text;
    }
    return "";
  });
  return painted.split("\n");
}
