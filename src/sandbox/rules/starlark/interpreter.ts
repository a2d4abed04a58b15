// Runs a Starlark file within a budget. Any fault is an error with its line, because a rule that was skipped in
// silence would be a hole.
import { UserError } from "../../../host/errors.ts";
import { type Native, nativeFunction, withParameters } from "./arguments.ts";
import { Budget } from "./budget.ts";
import { BUILTINS } from "./builtins.ts";
import { joined, repr, str } from "./formatting.ts";
import { methodOf, updateDict } from "./methods.ts";
import { applyAugmented, applyBinary, applyUnary, itemAt, setItem, slice } from "./operators.ts";
import { StatementParser } from "./statement-parser.ts";
import type { Clause, Definition, Expression, Statement } from "./syntax.ts";
import { Tokens } from "./tokens.ts";
import { asCallable, asString, type Callable, Dict, isTrue, itemsOf, Tuple, type Value, wrongType } from "./values.ts";

interface Scope {
  variables: Map<string, Value>;
  outer?: Scope;
}

/** How a block was left early. */
type Jump = "break" | "continue" | { returned: Value } | undefined;

type Node<Kind> = Extract<Expression | Statement, { kind: Kind }>;

const LONGEST_PROBLEM = 1000;

class Interpreter {
  /** The line that is running. */
  line = 1;
  /** The lines of the calls that have led to it, outermost first. */
  readonly callLines: number[] = [];

  constructor(private readonly budget: Budget) {}

  run(statements: Statement[], scope: Scope): Jump {
    for (const statement of statements) {
      this.line = statement.line;
      const jump = this.budget.nested(() => this.execute(statement, scope));
      if (jump) return jump;
    }
    return undefined;
  }

  private execute(statement: Statement, scope: Scope): Jump {
    switch (statement.kind) {
      case "expression":
        return void this.evaluate(statement.value, scope);
      case "assignment":
        return void this.assignment(statement, scope);
      case "if": {
        const branch = statement.branches.find(({ condition }) => isTrue(this.evaluate(condition, scope)));
        return this.run(branch?.body ?? statement.otherwise, scope);
      }
      case "for":
        for (const item of itemsOf(this.evaluate(statement.items, scope), this.budget)) {
          this.line = statement.line;
          this.assign(statement.target, item, scope);
          const jump = this.run(statement.body, scope);
          if (jump === "break") break;
          if (typeof jump === "object") return jump;
        }
        return undefined;
      case "return":
        return { returned: statement.value ? this.evaluate(statement.value, scope) : null };
      default:
        return statement.kind === "pass" ? undefined : statement.kind;
    }
  }

  private assignment({ target, operator, value }: Node<"assignment">, scope: Scope): void {
    const { budget } = this;
    const updated = (old: Value) => applyAugmented(operator ?? "", old, this.evaluate(value, scope), budget);
    if (operator && target.kind === "index") {
      const owner = this.evaluate(target.owner, scope);
      const index = this.evaluate(target.index, scope);
      setItem(owner, index, updated(itemAt(owner, index, budget)));
    } else this.assign(target, operator ? updated(this.evaluate(target, scope)) : this.evaluate(value, scope), scope);
  }

  private assign(target: Expression, value: Value, scope: Scope): void {
    if (target.kind === "name") scope.variables.set(target.name, value);
    if (target.kind === "index") setItem(this.evaluate(target.owner, scope), this.evaluate(target.index, scope), value);
    if (target.kind !== "list" && target.kind !== "tuple") return;
    const values = itemsOf(value, this.budget);
    if (values.length !== target.items.length) {
      throw new UserError(`${values.length} values cannot be unpacked into ${target.items.length} variables`);
    }
    for (const [index, item] of target.items.entries()) this.assign(item, values[index] ?? null, scope);
  }

  private evaluate(expression: Expression, scope: Scope): Value {
    return this.budget.nested(() => this.valueFrom(expression, scope));
  }

  private valueFrom(node: Expression, scope: Scope): Value {
    const { budget } = this;
    const evaluate = (inner: Expression) => this.evaluate(inner, scope);
    switch (node.kind) {
      case "literal":
        return node.value;
      case "name":
        this.line = node.line;
        return this.lookUp(node.name, scope);
      case "f-string":
        return joined(
          node.parts.map(({ value, isRepr }) => (isRepr ? repr : str)(evaluate(value), budget)),
          "",
          budget,
        );
      case "list":
        return node.items.map(evaluate);
      case "tuple":
        return new Tuple(node.items.map(evaluate));
      case "dict": {
        const dict = updateDict([node.items.map(evaluate)], budget, new Dict(budget));
        if (dict.size < node.items.length) throw new UserError("a key is repeated in a dict");
        return dict;
      }
      case "comprehension": {
        const items: Value[] = [];
        const inner = { variables: new Map(), outer: scope };
        this.comprehend(node.clauses, 0, inner, () => items.push(this.evaluate(node.item, inner)));
        return node.makes === "list" ? items : updateDict([items], budget, new Dict(budget));
      }
      case "unary":
        return applyUnary(node.operator, evaluate(node.operand));
      case "binary":
        return node.rest.reduce((left: Value, { operator, operand, line }) => {
          if (operator === "and" || operator === "or")
            return isTrue(left) === (operator === "or") ? left : evaluate(operand);
          const right = evaluate(operand);
          this.line = line;
          return applyBinary(operator, left, right, budget);
        }, evaluate(node.first));
      case "conditional":
        return evaluate(isTrue(evaluate(node.condition)) ? node.ifTrue : node.ifFalse);
      case "attribute": {
        const owner = evaluate(node.owner);
        this.line = node.line;
        return methodOf(owner, node.name, budget);
      }
      case "index": {
        const owner = evaluate(node.owner);
        const index = evaluate(node.index);
        this.line = node.line;
        return itemAt(owner, index, budget);
      }
      case "slice":
        return slice(
          evaluate(node.owner),
          node.bounds.map((bound) => (bound ? evaluate(bound) : null)),
          budget,
        );
      case "call":
        return this.call(node, scope);
      case "function":
        return this.define(node, scope);
    }
  }

  private lookUp(name: string, { variables, outer }: Scope): Value {
    const value = variables.get(name);
    if (value !== undefined) return value;
    if (!outer) throw new UserError(`${name} is not defined`);
    return this.lookUp(name, outer);
  }

  private comprehend(clauses: Clause[], index: number, scope: Scope, emit: () => void): void {
    const clause = clauses[index];
    const goOn = () => this.budget.nested(() => this.comprehend(clauses, index + 1, scope, emit));
    if (!clause) emit();
    else if ("items" in clause) {
      for (const item of itemsOf(this.evaluate(clause.items, scope), this.budget)) {
        this.assign(clause.target, item, scope);
        goOn();
      }
    } else if (isTrue(this.evaluate(clause.condition, scope))) goOn();
  }

  private call({ callee, args, line }: Node<"call">, scope: Scope): Value {
    const called = this.evaluate(callee, scope);
    const positional: Value[] = [];
    const named = new Map<string, Value>();
    const addNamed = (name: string, value: Value) => {
      if (named.has(name)) throw new UserError(`${name} is given twice`);
      named.set(name, value);
    };
    for (const { name, stars, value: expression } of args) {
      const value = this.evaluate(expression, scope);
      if (name) addNamed(name, value);
      else if (stars !== "**") for (const item of stars ? itemsOf(value, this.budget) : [value]) positional.push(item);
      else if (value instanceof Dict) for (const [key, item] of value.pairs()) addNamed(asString(key), item);
      else throw wrongType(value, "a dict after **");
    }
    this.line = line;
    this.callLines.push(line);
    const result = asCallable(called).call(positional, named);
    this.callLines.pop();
    this.line = line;
    return result;
  }

  private define({ name, parameters, body }: Definition, outer: Scope): Callable {
    this.budget.spend(parameters.length);
    const fallbacks = parameters.map(({ fallback }) => (fallback ? this.evaluate(fallback, outer) : null));
    return withParameters(name, parameters, this.budget, (args) => {
      const values = args.map((value, index) => (value === undefined ? fallbacks[index] : value));
      const variables = new Map(parameters.map(({ name }, index) => [name, values[index] ?? null]));
      const jump = this.run(body, { variables, outer });
      return typeof jump === "object" ? jump.returned : null;
    });
  }
}

/** `functions` are what the file can call beside the built-in ones. */
export function runStarlark(source: string, file: string, functions: Record<string, Native>): void {
  const budget = new Budget();
  const tokens = new Tokens(source);
  const variables = new Map<string, Value>(Object.entries({ None: null, True: true, False: false }));
  for (const [name, native] of Object.entries({ ...BUILTINS, ...functions })) {
    variables.set(name, nativeFunction(name, native, budget, undefined));
  }
  let interpreter: Interpreter | undefined;
  try {
    const statements = new StatementParser(tokens, budget).file();
    interpreter = new Interpreter(budget);
    interpreter.run(statements, { variables });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const { line } = interpreter ?? tokens;
    const [outermost = line] = interpreter?.callLines ?? [];
    const origin = outermost === line ? "" : ` (called from line ${outermost})`;
    throw new UserError(`${file}:${line}: ${error.message.slice(0, LONGEST_PROBLEM)}${origin}.`);
  }
}
