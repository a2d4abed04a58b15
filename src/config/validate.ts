// Checks merged layers against a schema, and says what is wrong in TOML's terms. Only a wrong choice among fixed
// words is quoted: any other value could be a secret.
import * as v from "valibot";
import { UserError } from "../host/errors.ts";
import type { Layer } from "./layer.ts";
import { aboutKey } from "./place.ts";
import { isTable, type KeyPath, mergeTables, type Table } from "./table.ts";

type Issue = v.BaseIssue<unknown>;

const EXPECTED: Record<string, string> = {
  string: "a string",
  boolean: "true or false",
  number: "a number",
  integer: "a whole number",
  array: "a list",
  min_length: "a list that is not empty",
  custom: "a table",
};

function expectation(issue: Issue): string {
  if (issue.issues) return [...new Set(issue.issues.map(expectation))].join(", or ");
  if (issue.type === "picklist") return `one of ${issue.expected?.replace(/^\(|\)$/g, "").replaceAll(" |", ",")}`;
  if (issue.type === "min_value") return `${issue.requirement} or more`;
  if (issue.type === "max_value") return `${issue.requirement} or less`;
  return EXPECTED[issue.type] ?? issue.message;
}

function kindOf(value: unknown): string {
  if (value === null) return "null";
  if (Number.isNaN(value)) return "nan";
  if (Array.isArray(value)) return "a list";
  if (value instanceof Date) return "a date";
  return isTable(value) ? "a table" : `a ${typeof value}`;
}

function explain(issue: Issue, above: unknown[] = []): { path: KeyPath; problem: string } {
  const steps = [...above, ...(issue.path ?? []).map(({ key }) => key)];
  // The branch of a union that failed inside the value is the one that was meant.
  const meant = issue.issues?.find((branch) => branch.path || branch.issues);
  if (meant) return explain(meant, steps);
  const index = steps.findIndex((step) => typeof step === "number");
  const path = (index < 0 ? steps : steps.slice(0, index)).map(String);
  const within = steps.slice(path.length).map((step) => (typeof step === "number" ? `item ${step + 1}` : step));
  const subject = within.length ? `(${within.join(", ")}) ` : "";
  if (issue.input === undefined) return { path, problem: `${subject}is missing.` };
  const isChoice = (issue.issues ?? [issue]).some(({ type }) => type === "picklist") && typeof issue.input === "string";
  const found = issue.kind === "schema" ? `, not ${isChoice ? JSON.stringify(issue.input) : kindOf(issue.input)}` : "";
  return { path, problem: `${subject}must be ${expectation(issue)}${found}.` };
}

export function parseLayers<Schema extends v.GenericSchema>(schema: Schema, layers: Layer[]): v.InferOutput<Schema> {
  const merged = layers.reduce<Table>((lower, { values }) => mergeTables(lower, values), {});
  const result = v.safeParse(schema, merged);
  if (result.success) return result.output;
  const { path, problem } = explain(result.issues[0]);
  throw new UserError(aboutKey(layers, path, problem));
}

/** The keys of `given` that parsing dropped on the way to `parsed`. */
export function droppedKeys(given: unknown, parsed: unknown, above: KeyPath = []): KeyPath[] {
  if (!isTable(given) || !isTable(parsed)) return [];
  return Object.entries(given).flatMap(([name, value]) => {
    if (value === undefined) return [];
    return Object.hasOwn(parsed, name) ? droppedKeys(value, parsed[name], [...above, name]) : [[...above, name]];
  });
}
