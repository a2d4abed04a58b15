// Markdown as styled rows. The source must be clean; nothing in it is decoded, so it cannot become a control code.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { Marked, renderLatex, type Token, type Tokens } from "@earendil-works/pi-tui";
import { lazy } from "../../host/lazy.ts";
import { expandHome, isInside } from "../../host/paths.ts";
import type { TuiSettings } from "../../protocol/settings.ts";
import { indent, linked, oneLine, shortPath, widthOf, wrap } from "../text.ts";
import { style } from "../theme.ts";
import { highlight } from "./highlight.ts";
import { renderTable } from "./table.ts";

export interface MarkdownOptions {
  width: number;
  /** The folder that links to files are shown relative to. */
  cwd: string;
  rendering: TuiSettings["rendering"];
}

/** Math is `\(x\)`, `\[x\]` or `$$x$$`. `$x$` needs a command or a power, so that prices and variables stay. */
const MATH =
  /^(?:\\\((.+?)\\\)|\\\[(\s[\s\S]+?\s)\\\]|\$\$([^$]+)\$\$|\$(?![\s{(])([^$`\n]*(?:\\[a-z]{2}|\^)[^$`\n]*)(?<!\s)\$(?!\w))/;

/** Finding emphasis can take quadratic time, so a paragraph longer than this stays as it was written. */
const LONGEST_PARAGRAPH = 5000;

function mathToken(text: string): Tokens.Generic | undefined {
  const [raw, ...forms] = MATH.exec(text) ?? [];
  const math = raw && renderLatex(forms.join("").trim());
  return math ? { type: "math", raw, text: math } : undefined;
}

const plainToken = (raw: string) => (raw.length > LONGEST_PARAGRAPH ? { type: "plain", raw } : undefined);

const parser = lazy(() =>
  new Marked().use({
    extensions: [
      { name: "math", level: "inline", start: (text) => text.search(/\$/), tokenizer: mathToken },
      { name: "plain", level: "inline", tokenizer: plainToken },
    ],
  }),
);

export const lex = (source: string): Token[] => parser().lexer(source);

/** An empty address, an anchor, a host or a scheme. Neither `C:\a` nor `a.ts:12` begins with a scheme. */
const NOT_A_FILE = /^($|#|[\\/]{2}|www\.|[a-z][a-z\d+.-]+:(?!\d+([-:]\d+)*$))/i;
const LINE_SUFFIX = /(#L\d+.*|:\d+([-:]\d+)*)$/;
const FILE_NAME = /^[\w@./-]{1,200}\.\w+$/;

/** Code that names a file of the working folder, as in `src/a.ts:12`, is a link to it. */
function codeSpan(text: string, { cwd }: MarkdownOptions): string {
  const name = text.replace(LINE_SUFFIX, "");
  const path = FILE_NAME.test(name) && resolve(cwd, name);
  const isFile = path && isInside(path, cwd) && existsSync(path);
  return isFile ? linked(style.code(text), pathToFileURL(path)) : style.code(text);
}

function fileOf(href: string): string | undefined {
  try {
    if (href.startsWith("file://")) return fileURLToPath(href) + new URL(href).hash;
    return NOT_A_FILE.test(href) ? undefined : decodeURIComponent(href);
  } catch {
    return undefined;
  }
}

function link({ href, text, tokens }: Tokens.Link | Tokens.Image, options: MarkdownOptions): string {
  const target = fileOf(href);
  const label = inline(tokens, options);
  if (target) {
    const file = target.replace(/#L(\d+)/, ":$1");
    const onDisk = resolve(options.cwd, expandHome(target.replace(LINE_SUFFIX, ""), homedir()));
    const path = linked(style.link(shortPath(file, options.cwd)), pathToFileURL(onDisk));
    return file.includes(Bun.stripANSI(label)) ? path : `${label} (${path})`;
  }
  // Any other scheme could start a program at one click.
  const url = /^(https?|mailto):/i.test(href) && URL.parse(href);
  const shown = style.link(oneLine(href));
  const address = url ? linked(shown, url) : shown;
  return href.endsWith(text) ? address : `${label} (${address})`;
}

function inline(tokens: Token[] | undefined, options: MarkdownOptions): string {
  const span = (token: Token): string => {
    const inner =
      "tokens" in token && token.tokens && token.type !== "link" ? inline(token.tokens, options) : undefined;
    switch (token.type) {
      case "strong":
        return style.bold(inner ?? "");
      case "em":
        return style.italic(inner ?? "");
      case "del":
        return token.raw.startsWith("~~") ? style.strike(inner ?? "") : `~${inner}~`;
      case "codespan":
        return codeSpan(token.text, options);
      case "link":
      case "image":
        return link(token as Tokens.Link, options);
      case "br":
        return "\n";
      case "checkbox":
        return "";
      case "escape":
        return token.text;
      case "math":
        return options.rendering.math ? token.text : token.raw;
      default:
        return inner ?? token.raw;
    }
  };
  return (tokens ?? []).map(span).join("");
}

export const languageOf = ({ lang }: Tokens.Code): string | undefined => lang?.match(/^[\w+#-]+/)?.[0].toLowerCase();

/** The header, and then each row. */
export function cellsOf({ header, rows }: Tokens.Table, options: MarkdownOptions): string[][] {
  return [header, ...rows].map((row) => row.map((cell) => inline(cell.tokens, options)));
}

function code(token: Tokens.Code, { width, rendering }: MarkdownOptions): string[] {
  const { text } = token;
  const language = languageOf(token);
  if (language === "mermaid" && rendering.mermaid) {
    const art = (require("grok-mermaid") as typeof import("grok-mermaid")).render(text);
    if (art && art.width <= width && art.warnings.length === 0) return art.plain.map(oneLine);
  }
  return highlight(text, language).flatMap((line) => wrap(line, width));
}

function markerOf({ raw, task, checked }: Tokens.ListItem, { rendering }: MarkdownOptions): string {
  const written = /\d+[.)]|\S/.exec(raw)?.[0] ?? "";
  if (!rendering.lists) return `${written} ${task ? (checked ? "[x] " : "[ ] ") : ""}`;
  const box = task ? (checked ? `${style.success("☑")} ` : "☐ ") : "";
  return written.length > 1 ? `${style.accent(written)} ${box}` : box || `${style.dim("•")} `;
}

/** An item is followed by an empty row where the source has an empty line. */
export function listItems(items: Tokens.ListItem[], options: MarkdownOptions): string[] {
  return items.flatMap((item) => {
    const marker = markerOf(item, options);
    const rows = renderBlocks(item.tokens, { ...options, width: options.width - widthOf(marker) }, true);
    return [...indent(rows.length > 0 ? rows : [""], marker), ...(/\n\s*\n$/.test(item.raw) ? [""] : [])];
  });
}

function block(token: Token, options: MarkdownOptions): string[] {
  const { width } = options;
  switch (token.type) {
    case "heading": {
      const text = style.heading(`${"#".repeat(token.depth)} ${inline(token.tokens, options)}`);
      return wrap(token.depth === 1 ? style.underline(text) : text, width);
    }
    case "paragraph":
    case "text":
      return wrap(inline(token.tokens, options), width);
    case "code":
      return code(token as Tokens.Code, options);
    case "blockquote": {
      const mark = style.success("> ");
      return indent(renderBlocks(token.tokens ?? [], { ...options, width: width - 2 }), mark, mark);
    }
    case "list":
      return listItems((token as Tokens.List).items, options);
    case "table": {
      if (!options.rendering.tables) return wrap(token.raw.trimEnd(), width);
      return renderTable(cellsOf(token as Tokens.Table, options), token.align, width);
    }
    case "hr":
      return [style.dim("─".repeat(Math.max(1, Math.min(width, 40))))];
    case "space":
    case "checkbox":
      return [];
    default:
      return wrap(token.raw.trimEnd(), width);
  }
}

/** Blocks have an empty row between them, or when `isTight` only where the source has one. */
export function renderBlocks(tokens: Token[], options: MarkdownOptions, isTight = false): string[] {
  let started = false;
  return tokens.flatMap((token, index) => {
    const rows = block(token, options);
    if (rows.length === 0) return rows;
    const isApart = started && (!isTight || tokens[index - 1]?.type === "space");
    started = true;
    return isApart ? ["", ...rows] : rows;
  });
}

export const renderMarkdown = (source: string, options: MarkdownOptions): string[] =>
  renderBlocks(lex(source), options);
