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
const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#x27;": "'" };

/** The library's own types would bring the browser's into the whole program. */
interface Highlighter {
  getLanguage(name: string): unknown;
  highlight(code: string, options: { language: string; ignoreIllegals: boolean }): { value: string };
}

/** Some grammars take quadratic time on one long word, so code with a very long line gets no colours. */
function toHtml(code: string, language: string | undefined): string | undefined {
  if (!language || code.length > LONGEST || code.split("\n").some((line) => line.length > LONG_LINE)) return undefined;
  const highlighter: Highlighter = require("highlight.js/lib/common");
  return highlighter.getLanguage(language)
    ? highlighter.highlight(code, { language, ignoreIllegals: true }).value
    : undefined;
}

/** Colours sanitised code, and returns its rows. `language` is a name or a file's extension. */
export function highlight(code: string, language: string | undefined): string[] {
  const html = toHtml(code, language);
  return html === undefined ? code.split("\n") : paint(html);
}

/** Colours those of the first lines that no later line can change, since they end outside any string or comment. */
export function highlightSettled(lines: string[], language: string | undefined): string[] {
  const code = lines.join("");
  const html = toHtml(code, language);
  if (html === undefined) return code.split("\n").slice(0, -1);
  let depth = 0;
  const isClosed = html.split("\n", lines.length).map((line) => {
    depth += line.split("<span").length - line.split("</span").length;
    return depth === 0;
  });
  return paint(html).slice(0, isClosed.lastIndexOf(true) + 1);
}

function paint(html: string): string[] {
  const open: (Role | undefined)[] = [];
  const painted = html.replace(/<span class="(?:hljs-)?([^"]*)">|<\/span>|[^<\n]+/g, (part, scopes?: string) => {
    if (scopes !== undefined) open.push(ROLE_OF.get(scopes.split(" ").findLast((name) => ROLE_OF.has(name)) ?? ""));
    else if (part === "</span>") open.pop();
    else {
      const text = part.replace(/&[#\w]+;/g, (entity) => ENTITIES[entity] ?? entity);
      const role = open.at(-1);
      return role ? style.syntax[role](text) : text;
    }
    return "";
  });
  return painted.split("\n");
}
