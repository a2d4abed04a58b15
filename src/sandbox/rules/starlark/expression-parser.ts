// Reads Starlark's expressions.
import { UserError } from "../../../host/errors.ts";
import { decodeEscapes } from "../words.ts";
import type { Budget } from "./budget.ts";
import type { Argument, Clause, Definition, Expression } from "./syntax.ts";
import { type Token, Tokens } from "./tokens.ts";
import { checkedInt, FIELD } from "./values.ts";

const COMPARISONS = ["==", "!=", "<", ">", "<=", ">=", "in", "not in"];
/** The binary operators, from the loosest to the tightest. */
const LEVELS = [["or"], ["and"], COMPARISONS, ["|"], ["^"], ["&"], ["<<", ">>"], ["+", "-"], ["*", "/", "//", "%"]];
const LEVEL_OF = new Map(LEVELS.flatMap((operators, level) => operators.map((operator) => [operator, level])));
const COMPARISON_LEVEL = LEVELS.indexOf(COMPARISONS);
const LIST_ENDS = ["\n", ";", "=", ")", "]", ":", "in"];

export function checkTarget(target: Expression): Expression {
  if (target.kind === "list" || target.kind === "tuple") target.items.forEach(checkTarget);
  else if (target.kind !== "name" && target.kind !== "index") throw new UserError("this cannot be assigned to");
  return target;
}

export class ExpressionParser {
  constructor(
    private readonly tokens: Tokens,
    private readonly budget: Budget,
  ) {}

  /** Reads one expression, or a tuple without brackets. */
  sequence(item = () => this.single()): Expression {
    const { tokens } = this;
    const first = item();
    if (!tokens.sees(",")) return first;
    const items = [first];
    while (tokens.accept(",") && !LIST_ENDS.some((mark) => tokens.sees(mark))) items.push(item());
    return { kind: "tuple", items };
  }

  single(): Expression {
    const { tokens } = this;
    return this.budget.nested(() => {
      if (tokens.accept("lambda")) {
        const parameters = this.parameters(":");
        return {
          kind: "function",
          name: "lambda",
          parameters,
          body: [{ kind: "return", line: tokens.line, value: this.single() }],
        };
      }
      const ifTrue = this.binary(0);
      if (!tokens.accept("if")) return ifTrue;
      const condition = this.binary(0);
      tokens.expect("else");
      return { kind: "conditional", condition, ifTrue, ifFalse: this.single() };
    });
  }

  /** Reads the variables of a `for`, and its `in`. */
  loopTarget(): Expression {
    const target = checkTarget(this.sequence(() => this.primary()));
    this.tokens.expect("in");
    return target;
  }

  /** Type annotations are read and dropped. */
  parameters(closing: ")" | ":"): Definition["parameters"] {
    const { tokens } = this;
    return tokens
      .list(closing, () => {
        if (tokens.accept("/")) return [];
        const stars = tokens.accept("*", "**");
        const name = stars === "*" && tokens.sees(",") ? "" : tokens.name();
        if (closing === ")" && tokens.accept(":")) this.single();
        const fallback = !stars && tokens.accept("=") ? this.single() : undefined;
        return [{ name, stars, fallback, isOptional: fallback !== undefined }];
      })
      .flat();
  }

  private nextOperator(): string {
    const { kind, text } = this.tokens.peek();
    if (kind !== "mark") return "";
    return text === "not" && this.tokens.sees("in", 1) ? "not in" : text;
  }

  /** Reads the operators of level `loosest` and those that bind tighter. */
  private binary(loosest: number): Expression {
    const { tokens } = this;
    const first: Expression =
      loosest <= COMPARISON_LEVEL && tokens.accept("not")
        ? { kind: "unary", operator: "not", operand: this.budget.nested(() => this.binary(COMPARISON_LEVEL)) }
        : this.unary();
    const rest: Extract<Expression, { kind: "binary" }>["rest"] = [];
    for (;;) {
      const operator = this.nextOperator();
      const level = LEVEL_OF.get(operator) ?? -1;
      if (level < loosest) return rest.length > 0 ? { kind: "binary", first, rest } : first;
      if (level === COMPARISON_LEVEL && COMPARISONS.includes(rest.at(-1)?.operator ?? "")) {
        throw new UserError("comparisons cannot be chained; join them with and");
      }
      const { line } = tokens.next();
      if (operator === "not in") tokens.next();
      rest.push({ operator, line, operand: this.budget.nested(() => this.binary(level + 1)) });
    }
  }

  private unary(): Expression {
    const operator = this.tokens.accept("-", "+", "~");
    return operator ? { kind: "unary", operator, operand: this.budget.nested(() => this.unary()) } : this.primary();
  }

  private primary(): Expression {
    const { tokens } = this;
    let owner = this.operand();
    for (;;) {
      const { line } = tokens;
      if (tokens.accept(".")) owner = { kind: "attribute", owner, name: tokens.name(), line };
      else if (tokens.accept("(")) owner = { kind: "call", callee: owner, args: this.callArguments(), line };
      else if (tokens.accept("[")) owner = this.subscript(owner, line);
      else return owner;
    }
  }

  private callArguments(): Argument[] {
    const { tokens } = this;
    let hasNamed = false;
    return tokens.list(")", () => {
      const name = tokens.sees("=", 1) ? tokens.name() : undefined;
      const stars = name ? void tokens.next() : tokens.accept("*", "**");
      if (hasNamed && !name && !stars) throw new UserError("an argument after a named one needs a name too");
      hasNamed ||= name !== undefined;
      return { name, stars, value: this.single() };
    });
  }

  private subscript(owner: Expression, line: number): Expression {
    const { tokens } = this;
    const bound = () => (tokens.sees(":") || tokens.sees("]") ? undefined : this.single());
    const index = tokens.sees(":") ? undefined : this.sequence();
    const bounds = [index];
    while (bounds.length < 3 && tokens.accept(":")) bounds.push(bound());
    tokens.expect("]");
    return index && bounds.length === 1 ? { kind: "index", owner, index, line } : { kind: "slice", owner, bounds };
  }

  private operand(): Expression {
    const { tokens } = this;
    const { kind, line } = tokens.peek();
    if (kind === "name") return { kind, name: tokens.name(), line };
    if (kind === "string") return this.string(tokens.next());
    if (kind === "number") {
      const { text } = tokens.next();
      return { kind: "literal", value: /^(\d+$|0[xob])/i.test(text) ? checkedInt(BigInt(text)) : Number(text) };
    }
    if (tokens.accept("[")) return this.collection("list", "]", () => this.single());
    if (tokens.accept("{")) return this.collection("dict", "}", () => this.entry());
    tokens.expect("(");
    const inner: Expression = tokens.sees(")") ? { kind: "tuple", items: [] } : this.sequence();
    tokens.expect(")");
    return inner;
  }

  private entry(): Expression {
    const key = this.single();
    this.tokens.expect(":");
    return { kind: "tuple", items: [key, this.single()] };
  }

  private collection(kind: "list" | "dict", closing: string, item: () => Expression): Expression {
    const { tokens } = this;
    if (tokens.accept(closing)) return { kind, items: [] };
    const first = item();
    if (!tokens.sees("for")) {
      if (!tokens.sees(closing)) tokens.expect(",");
      return { kind, items: [first, ...tokens.list(closing, item)] };
    }
    const clauses: Clause[] = [];
    const operand = () => this.budget.nested(() => this.binary(0));
    for (let word = tokens.accept("for", "if"); word; word = tokens.accept("for", "if")) {
      clauses.push(word === "if" ? { condition: operand() } : { target: this.loopTarget(), items: operand() });
    }
    tokens.expect(closing);
    return { kind: "comprehension", makes: kind, item: first, clauses };
  }

  private string({ text, prefix = "", line }: Token): Expression {
    // Even in a raw string, a backslash only protects a quote.
    const value = prefix.includes("r")
      ? text.replace(/\\(?:(["'])|.)/gs, (whole, quote) => quote ?? whole)
      : decodeEscapes(text);
    if (!prefix.includes("f")) return { kind: "literal", value };
    const parts = Array.from(value.matchAll(FIELD), ({ groups = {} }) => {
      const { plain, doubled, field } = groups;
      if (field === undefined) {
        const literal = plain ?? doubled;
        if (literal === undefined) throw new UserError("a brace in an f-string must be matched or doubled");
        return { value: { kind: "literal", value: literal } as const, isRepr: false };
      }
      const inner = new Tokens(`(${field.replace(/![rs]$/, "")})`, line);
      if (!field.trim()) throw new UserError("an f-string has empty braces");
      const value = new ExpressionParser(inner, this.budget).single();
      inner.expect("\n");
      return { value, isRepr: field.endsWith("!r") };
    });
    return { kind: "f-string", parts };
  }
}
