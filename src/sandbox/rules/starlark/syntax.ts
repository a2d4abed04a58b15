// The syntax tree of a Starlark file.

export interface Parameter {
  name: string;
  /** `*` collects the remaining positional arguments, and `**` the remaining named ones. */
  stars?: "*" | "**";
  isOptional: boolean;
}

export interface Argument {
  name?: string;
  stars?: "*" | "**";
  value: Expression;
}

export interface Definition {
  kind: "function";
  name: string;
  parameters: (Parameter & { fallback?: Expression })[];
  body: Statement[];
}

export type Clause = { target: Expression; items: Expression } | { condition: Expression };

export type Expression =
  | { kind: "literal"; value: string | bigint | number }
  | { kind: "name"; name: string; line: number }
  | { kind: "f-string"; parts: { value: Expression; isRepr: boolean }[] }
  | { kind: "list" | "tuple"; items: Expression[] }
  /** Each item is a tuple of a key and a value. */
  | { kind: "dict"; items: Expression[] }
  | { kind: "comprehension"; makes: "list" | "dict"; item: Expression; clauses: Clause[] }
  | { kind: "unary"; operator: string; operand: Expression }
  /** The operators apply from left to right. */
  | { kind: "binary"; first: Expression; rest: { operator: string; operand: Expression; line: number }[] }
  | { kind: "conditional"; condition: Expression; ifTrue: Expression; ifFalse: Expression }
  | { kind: "attribute"; owner: Expression; name: string; line: number }
  | { kind: "index"; owner: Expression; index: Expression; line: number }
  | { kind: "slice"; owner: Expression; bounds: (Expression | undefined)[] }
  | { kind: "call"; callee: Expression; args: Argument[]; line: number }
  | Definition;

export type Statement = { line: number } & (
  | { kind: "expression"; value: Expression }
  | { kind: "assignment"; target: Expression; operator?: string; value: Expression }
  | { kind: "if"; branches: { condition: Expression; body: Statement[] }[]; otherwise: Statement[] }
  | { kind: "for"; target: Expression; items: Expression; body: Statement[] }
  | { kind: "return"; value?: Expression }
  | { kind: "break" | "continue" | "pass" }
);
