// Reads Starlark's statements.
import { UserError } from "../../../host/errors.ts";
import type { Budget } from "./budget.ts";
import { checkTarget, ExpressionParser } from "./expression-parser.ts";
import type { Statement } from "./syntax.ts";
import type { Tokens } from "./tokens.ts";

const AUGMENTED = ["+=", "-=", "*=", "/=", "//=", "%=", "&=", "|=", "^=", "<<=", ">>="];

interface Enclosing {
  isInLoop?: boolean;
  isInFunction?: boolean;
}

export class StatementParser {
  private readonly expressions: ExpressionParser;

  constructor(
    private readonly tokens: Tokens,
    private readonly budget: Budget,
  ) {
    this.expressions = new ExpressionParser(tokens, budget);
  }

  file(): Statement[] {
    const lines: Statement[][] = [];
    while (this.tokens.peek().kind !== "end") lines.push(this.statements({}));
    return lines.flat();
  }

  /** Reads one statement with a block, or one line of simple ones. */
  private statements(enclosing: Enclosing): Statement[] {
    const { tokens, expressions } = this;
    const { line } = tokens;
    if (tokens.accept("def")) {
      const name = tokens.name();
      tokens.expect("(");
      const parameters = expressions.parameters(")");
      if (tokens.accept("->")) expressions.single();
      const value = { kind: "function", name, parameters, body: this.block({ isInFunction: true }) } as const;
      return [{ kind: "assignment", line, target: { kind: "name", name, line }, value }];
    }
    if (tokens.accept("for")) {
      const target = expressions.loopTarget();
      const items = expressions.sequence();
      return [{ kind: "for", line, target, items, body: this.block({ ...enclosing, isInLoop: true }) }];
    }
    if (!tokens.accept("if")) return this.simpleLine(enclosing);
    const branch = () => ({ condition: expressions.single(), body: this.block(enclosing) });
    const branches = [branch()];
    while (tokens.accept("elif")) branches.push(branch());
    return [{ kind: "if", line, branches, otherwise: tokens.accept("else") ? this.block(enclosing) : [] }];
  }

  private block(enclosing: Enclosing): Statement[] {
    const { tokens } = this;
    tokens.expect(":");
    if (!tokens.accept("\n")) return this.simpleLine(enclosing);
    if (!tokens.accept("indent")) throw new UserError("an indented block must follow the colon");
    const lines: Statement[][] = [];
    while (!tokens.accept("dedent")) lines.push(this.budget.nested(() => this.statements(enclosing)));
    return lines.flat();
  }

  private simpleLine(enclosing: Enclosing): Statement[] {
    const { tokens } = this;
    const statements = [this.simple(enclosing)];
    while (tokens.accept(";") && !tokens.sees("\n")) statements.push(this.simple(enclosing));
    tokens.expect("\n");
    return statements;
  }

  private simple({ isInLoop, isInFunction }: Enclosing): Statement {
    const { tokens, expressions } = this;
    const { line } = tokens;
    const jump = tokens.accept("pass") ?? (isInLoop && tokens.accept("break", "continue"));
    if (jump) return { kind: jump, line };
    if (isInFunction && tokens.accept("return")) {
      return {
        kind: "return",
        line,
        value: tokens.sees("\n") || tokens.sees(";") ? undefined : expressions.sequence(),
      };
    }
    const first = expressions.sequence();
    if (first.kind === "name" && tokens.accept(":")) {
      expressions.single();
      if (!tokens.sees("=")) throw tokens.unexpected();
    }
    const operator = first.kind === "name" || first.kind === "index" ? tokens.accept(...AUGMENTED) : undefined;
    if (!operator && !tokens.accept("=")) return { kind: "expression", line, value: first };
    const target = checkTarget(first);
    return { kind: "assignment", line, target, operator: operator?.slice(0, -1), value: expressions.sequence() };
  }
}
