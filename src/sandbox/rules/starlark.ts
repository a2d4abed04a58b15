// The literal subset of Starlark: strings, lists, `+`, variables, and calls at the top level. Anything more is an error,
// because a rule that was skipped in silence would be a hole.
import { UserError } from "../../host/errors.ts";
import { decodeEscapes } from "./words.ts";

export type Value = string | Value[];

export interface Call {
  name: string;
  /** The call's position, as `file:line`. */
  place: string;
  args: { keyword?: string; value: Value }[];
}

interface Token {
  kind: "string" | "name" | "mark" | "end";
  text: string;
  line: number;
}

const TOKEN =
  /(?<gap>[^\S\n]+|#[^\n]*|\\\n)|(?<raw>r)?(?:(?<fence>"""|''')(?<long>(?:\\.|[^\\])*?)\k<fence>|(?<quote>["'])(?<short>(?:\\.|[^\\\n])*?)\k<quote>)|(?<name>[A-Za-z_]\w*)|./gsu;
const KEYWORDS = new Set(["def", "for", "if", "else", "lambda", "load", "None", "True", "False"]);
const MAX_DEPTH = 20;
/** The limit on the total size of a file's values, in characters and items, with every variable expanded. */
const MAX_SIZE = 10_000_000;

function tokenize(source: string): Token[] {
  const tokens: Token[] = [];
  let line = 1;
  let depth = 0;
  for (const { 0: text, groups = {} } of source.replace(/\r\n?/g, "\n").matchAll(TOKEN)) {
    const body = groups.long ?? groups.short;
    if (text === "(" || text === "[") depth++;
    if (text === ")" || text === "]") depth--;
    if (body !== undefined) tokens.push({ kind: "string", text: groups.raw ? body : decodeEscapes(body), line });
    else if (groups.name && !KEYWORDS.has(text)) tokens.push({ kind: "name", text, line });
    else if (!groups.gap && (text !== "\n" || depth === 0)) tokens.push({ kind: "mark", text, line });
    // A quote that is not closed is an error, and each later one would be sought to the end again.
    if (text === '"' || text === "'") break;
    line += text.split("\n").length - 1;
  }
  return tokens;
}

class Reader {
  private readonly variables = new Map<string, { value: Value; size: number }>();
  private size = 0;
  private index = 0;

  constructor(
    private readonly tokens: Token[],
    private readonly file: string,
  ) {}

  calls(): Call[] {
    const calls: Call[] = [];
    while (this.peek().kind !== "end") {
      if (this.accept("\n") || this.accept(";")) continue;
      const { text: name, line } = this.peek();
      if (this.acceptName("=")) this.assign(name);
      else if (this.acceptName("(")) {
        calls.push({ name, place: `${this.file}:${line}`, args: this.items(")", () => this.argument()) });
      } else if (this.peek().kind === "string") this.index++;
      else throw this.unexpected();
      if (this.peek().kind !== "end" && !this.accept("\n")) this.expect(";");
    }
    return calls;
  }

  private assign(name: string): void {
    const before = this.size;
    const value = this.sum(0);
    this.variables.set(name, { value, size: this.size - before });
  }

  private argument(): Call["args"][number] {
    const { text } = this.peek();
    return { keyword: this.acceptName("=") ? text : undefined, value: this.sum(0) };
  }

  private items<T>(closing: string, item: () => T): T[] {
    const items: T[] = [];
    while (!this.accept(closing)) {
      items.push(item());
      if (!this.sees(closing)) this.expect(",");
    }
    return items;
  }

  private sum(depth: number): Value {
    const terms = [this.term(depth)];
    while (this.accept("+")) terms.push(this.term(depth));
    if (terms.every((term) => typeof term === "string")) return terms.join("");
    if (terms.every((term) => Array.isArray(term))) return terms.flat();
    throw this.error("+ joins two strings or two lists, not one of each");
  }

  private term(depth: number): Value {
    if (depth > MAX_DEPTH) throw this.error(`brackets are nested more than ${MAX_DEPTH} deep`);
    this.size++;
    if (this.accept("[")) return this.items("]", () => this.sum(depth + 1));
    if (this.accept("(")) {
      const value = this.sum(depth + 1);
      this.expect(")");
      return value;
    }
    const { kind, text } = this.peek();
    if (kind !== "string" && kind !== "name") throw this.unexpected();
    if (kind === "name" && (this.sees("(", 1) || this.peek(1).kind === "string")) throw this.unexpected();
    const term = kind === "string" ? { value: text, size: text.length } : this.variables.get(text);
    if (!term) throw this.error(`${text} is not defined`);
    this.size += term.size;
    if (this.size > MAX_SIZE) throw this.error(`the values come to over ${MAX_SIZE} characters`);
    this.index++;
    return term.value;
  }

  private peek(ahead = 0): Token {
    return this.tokens[this.index + ahead] ?? { kind: "end", text: "", line: this.tokens.at(-1)?.line ?? 1 };
  }

  private sees(mark: string, ahead = 0): boolean {
    return this.peek(ahead).kind === "mark" && this.peek(ahead).text === mark;
  }

  private accept(mark: string): boolean {
    const found = this.sees(mark);
    if (found) this.index++;
    return found;
  }

  private acceptName(mark: string): boolean {
    const found = this.peek().kind === "name" && this.sees(mark, 1);
    if (found) this.index += 2;
    return found;
  }

  private expect(mark: string): void {
    if (!this.accept(mark)) throw this.unexpected();
  }

  private unexpected(): UserError {
    const { kind, text } = this.peek();
    if (kind === "end") return this.error("the file ends in the middle of a statement");
    if (this.sees('"') || this.sees("'")) return this.error("a string is not closed");
    const subset = "Rules may use strings, lists, + and variables; write out loops, f-strings and functions by hand";
    return this.error(`unexpected ${JSON.stringify(text)}. ${subset}`);
  }

  private error(problem: string): UserError {
    return new UserError(`${this.file}:${this.peek().line}: ${problem}.`);
  }
}

/** The calls that a file makes, with their arguments worked out. */
export function readCalls(source: string, file: string): Call[] {
  return new Reader(tokenize(source), file).calls();
}
