// Gives the calls in a .rules file their meaning. Every argument is checked, and so is every example.
import { basename, isAbsolute } from "node:path";
import { UserError } from "../../host/errors.ts";
import { byProgramName, DECISIONS, type Rules, startsWith } from "./match.ts";
import type { Native } from "./starlark/arguments.ts";
import type { Budget } from "./starlark/budget.ts";
import { runStarlark } from "./starlark/interpreter.ts";
import type { Value } from "./starlark/values.ts";
import { splitWords, unquote } from "./words.ts";

type Arguments = Record<string, Value | undefined>;

function text(value: Value | undefined, name: string): string {
  if (typeof value !== "string" || !value.trim()) throw new UserError(`${name} must be a string that is not empty`);
  return value;
}

function list(value: Value | undefined, name: string): Value[] {
  if (!Array.isArray(value)) throw new UserError(`${name} must be a list`);
  return value;
}

function strings(value: Value | undefined, name: string): string[] {
  const items = list(value, name);
  if (!items.every((item) => typeof item === "string")) throw new UserError(`${name} must hold only strings`);
  return items;
}

function choice<T extends string>(value: Value | undefined, name: string, choices: readonly T[]): T {
  const chosen = choices.find((each) => each === value);
  if (!chosen) throw new UserError(`${name} must be one of: ${choices.join(", ")}`);
  return chosen;
}

function prefixRule(args: Arguments, rules: Rules, budget: Budget): void {
  const pattern = list(args.pattern, "pattern").map((item) =>
    typeof item === "string" ? [item] : strings(item, "a list of alternatives"),
  );
  if (pattern.length === 0 || pattern.some((choices) => choices.length === 0)) {
    throw new UserError("pattern must not be, or hold, an empty list");
  }
  const patternSize = pattern.flat().length;
  for (const name of ["match", "not_match"]) {
    for (const example of list(args[name] ?? [], name)) {
      budget.spend(patternSize);
      const words = typeof example === "string" ? splitWords(example).map(unquote) : strings(example, "an example");
      const matches = startsWith(words, pattern) || startsWith(byProgramName(rules, words), pattern);
      if (matches !== (name === "match")) {
        throw new UserError(
          `the ${name} example "${words.join(" ")}" ${matches ? "matches" : "does not match"} the pattern`,
        );
      }
    }
  }
  // None must not stand for the default, or a failed lookup would allow the command.
  const decision = choice(args.decision === undefined ? "allow" : args.decision, "decision", DECISIONS);
  const justification = args.justification === undefined ? undefined : text(args.justification, "justification");
  rules.prefixes.push({ pattern, decision, justification });
}

function hostExecutable(args: Arguments, rules: Rules): void {
  const name = text(args.name, "name");
  const paths = strings(args.paths, "paths");
  const stray = paths.find((path) => !isAbsolute(path) || basename(path) !== name);
  if (stray !== undefined) throw new UserError(`"${stray}" must be an absolute path that ends in /${name}`);
  rules.hostExecutables.set(name, paths);
}

function hostOf(given: string): string {
  const [, bracketed, withPort] = /^(?:\[(.*)\](?::\d+)?|([^:]*):\d+)$/.exec(given) ?? [];
  const host = (bracketed ?? withPort ?? given).replace(/\.$/, "").toLowerCase();
  if (/^[^\s*/?#[\]]+$/.test(host)) return host;
  throw new UserError(`host must be one name or address, with no scheme, path or wildcard, not "${given}"`);
}

function networkRule(args: Arguments, rules: Rules): void {
  const protocols = ["http", "https", "https_connect", "http-connect", "socks5_tcp", "socks5_udp"] as const;
  const protocol = choice(args.protocol, "protocol", protocols);
  const decision = choice(args.decision, "decision", [...DECISIONS, "deny"]);
  rules.network.push({
    host: hostOf(text(args.host, "host").trim()),
    protocol: protocol === "https_connect" || protocol === "http-connect" ? "https" : protocol,
    decision: decision === "deny" ? "forbidden" : decision,
  });
}

const FUNCTIONS = {
  prefix_rule: { parameters: ["pattern", "decision", "match", "not_match", "justification"], run: prefixRule },
  host_executable: { parameters: ["name", "paths"], run: hostExecutable },
  network_rule: { parameters: ["host", "protocol", "decision", "justification"], run: networkRule },
};

/** A rule keeps a copy, since the file may change a list afterwards. */
function copyOf(value: Value, budget: Budget): Value {
  if (typeof value === "string") budget.spendCharacters(value.length);
  return Array.isArray(value) ? value.map((item) => budget.nested(() => copyOf(item, budget))) : value;
}

/** Adds what one file says to `rules`. */
export function parseRules(source: string, file: string, rules: Rules): void {
  const natives = Object.entries(FUNCTIONS).map(([name, { parameters, run }]): [string, Native] => [
    name,
    [
      parameters.map((parameter) => `${parameter}?`).join(" "),
      (values, budget) => {
        const copies = values.map((value) => value && copyOf(value, budget));
        run(Object.fromEntries(parameters.map((parameter, index) => [parameter, copies[index]])), rules, budget);
        return null;
      },
    ],
  ]);
  runStarlark(source, file, Object.fromEntries(natives));
}
