// Colours code. The highlighter loads when code first shows.
import type { Role } from "../syntax-themes.ts";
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

/** Colours sanitised code, and returns its rows. `language` is a name or a file's extension. */
export function highlight(code: string, language: string | undefined): string[] {
  if (!language || code.length > LONGEST) return code.split("\n");
  const highlighter: Highlighter = require("highlight.js/lib/common");
  if (!highlighter.getLanguage(language)) return code.split("\n");
  const { value: html } = highlighter.highlight(code, { language, ignoreIllegals: true });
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
