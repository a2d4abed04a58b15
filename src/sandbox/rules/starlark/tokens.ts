// Splits Starlark into tokens, with marks for the ends of lines and for changes of indentation.
import { UserError } from "../../../host/errors.ts";

export interface Token {
  /** A mark is punctuation, a keyword, or one of `\n`, `indent` and `dedent`. */
  kind: "string" | "number" | "name" | "mark" | "end" | "fault";
  text: string;
  line: number;
  /** The letters before a string's quote. */
  prefix?: string;
}

const TOKEN =
  /(?<gap>[^\S\n]+|#[^\n]*|\\\n)|(?<prefix>fr|rf|r|f)?(?:(?<fence>"""|''')(?<long>(?:\\.|[^\\])*?)\k<fence>|(?<quote>["'])(?<short>(?:\\.|[^\\\n])*?)\k<quote>)|(?<number>0[xX]\p{AHex}+|0[oO][0-7]+|0[bB][01]+|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)|(?<name>[A-Za-z_]\w*|\.\.\.)|\*\*|->|(?:\/\/|<<|>>|[-+*/%&|^<>=!])=?|./gsu;
const KEYWORDS = new Set(
  `and break continue def elif else for if in lambda load not or pass return
  as assert class del except finally from global import is nonlocal raise try while with yield`.split(/\s+/),
);

/** The list stops at a fault, which is reported when the parser comes to it. */
function tokenize(source: string, firstLine: number): Token[] {
  const tokens: Token[] = [];
  const indents = [0];
  let line = firstLine;
  let brackets = 0;
  let indent: number | undefined = 0;
  const add = (kind: Token["kind"], text: string, prefix?: string) => tokens.push({ kind, text, line, prefix });
  const innermost = () => indents.at(-1) ?? 0;

  function startLine(width: number): void {
    if (width > innermost() && tokens.at(-2)?.text === ":") {
      indents.push(width);
      add("mark", "indent");
    }
    const wasInBlock = indents.length > 1;
    for (; width < innermost(); indents.pop()) add("mark", "dedent");
    if (wasInBlock && width !== innermost()) add("fault", "the indentation matches no block");
  }

  for (const { 0: text, groups = {} } of source.matchAll(TOKEN)) {
    const body = groups.long ?? groups.short;
    if (groups.gap) {
      if (indent !== undefined) indent += text.replaceAll("\t", " ".repeat(8)).length;
    } else if (text === "\n") {
      if (brackets === 0 && indent === undefined) add("mark", "\n");
      if (brackets === 0) indent = 0;
    } else {
      if (indent !== undefined) startLine(indent);
      indent = undefined;
      if ("([{".includes(text)) brackets++;
      if (")]}".includes(text)) brackets--;
      if (text === '"' || text === "'") add("fault", "a string is not closed");
      else if (body !== undefined) add("string", body, groups.prefix);
      else add(groups.number ? "number" : groups.name && !KEYWORDS.has(text) ? "name" : "mark", text);
      if (tokens.at(-1)?.kind === "fault") return tokens;
    }
    if (text.includes("\n")) line += text.split("\n").length - 1;
  }
  line = tokens.at(-1)?.line ?? line;
  if (brackets !== 0) return tokens;
  if (indent === undefined) add("mark", "\n");
  startLine(0);
  return tokens;
}

export class Tokens {
  private readonly tokens: Token[];
  private index = 0;

  constructor(
    source: string,
    private readonly firstLine = 1,
  ) {
    this.tokens = tokenize(source.replace(/\r\n?/g, "\n"), firstLine);
  }

  get line(): number {
    return this.peek().line;
  }

  peek(ahead = 0): Token {
    return (
      this.tokens[this.index + ahead] ?? { kind: "end", text: "", line: this.tokens.at(-1)?.line ?? this.firstLine }
    );
  }

  next(): Token {
    const token = this.peek();
    this.index++;
    return token;
  }

  sees(mark: string, ahead = 0): boolean {
    const { kind, text } = this.peek(ahead);
    return kind === "mark" && text === mark;
  }

  /** Takes the next token if it is one of `marks`. */
  accept<Mark extends string>(...marks: Mark[]): Mark | undefined {
    const found = marks.find((mark) => this.sees(mark));
    if (found) this.index++;
    return found;
  }

  expect(mark: string): void {
    if (!this.accept(mark)) throw this.unexpected();
  }

  name(): string {
    if (this.peek().kind !== "name") throw this.unexpected();
    return this.next().text;
  }

  /** Reads items that commas separate, and then `closing`. */
  list<T>(closing: string, item: () => T): T[] {
    const items: T[] = [];
    while (!this.accept(closing)) {
      items.push(item());
      if (!this.sees(closing)) this.expect(",");
    }
    return items;
  }

  unexpected(): UserError {
    const { kind, text } = this.peek();
    if (kind === "fault") return new UserError(text);
    if (kind === "end") return new UserError("the file ends in the middle of a statement");
    if (this.sees("load")) return new UserError("a .rules file cannot load another");
    return new UserError(`unexpected ${this.sees("\n") ? "end of the line" : JSON.stringify(text.slice(0, 40))}`);
  }
}
