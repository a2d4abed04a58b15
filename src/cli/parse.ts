// Reads a command line against the declarations. Flags work on either side of a command's name.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { type Command, type Flag, type Flags, type Subcommand, UsageError } from "./command.ts";
import { LEFT_OUT } from "./left-out.ts";

type Values = Record<string, boolean | string | string[]>;

export interface Parsed {
  /** The names that lead to the command, such as `exec resume`. */
  path: string[];
  description: string;
  command: Command;
  flags: Values;
  operands: string[];
}

export const builtInFlags: Flags = {
  help: { type: "boolean", short: "h", description: "Show this help" },
  version: { type: "boolean", short: "V", description: "Show the version" },
};

function tokenize(args: string[], flags: Flags) {
  const options = Object.fromEntries(
    Object.entries(flags).flatMap(([name, { type, short, alias }]) => [
      [name, short ? { type, short } : { type }],
      ...(alias ? [[alias, { type }]] : []),
    ]),
  );
  return parseArgs({ args, options, strict: false, tokens: true }).tokens;
}

type OptionToken = Extract<ReturnType<typeof tokenize>[number], { kind: "option" }>;

export function lookUp<T extends { alias?: string }>(table: Record<string, T>, word: string): [string, T] | undefined {
  return Object.entries(table).find(([name, entry]) => name === word || entry.alias === word);
}

function flagValue(token: OptionToken, flag: Flag, earlier: Values[string] | undefined): Values[string] {
  const { rawName } = token;
  if (flag.type === "boolean") {
    if (token.value !== undefined) throw new UsageError(`${rawName} takes no value.`);
    return true;
  }
  if (token.value === undefined || (!token.inlineValue && /^-./.test(token.value))) {
    throw new UsageError(`${rawName} needs a value.`);
  }
  // parseArgs leaves the = of `-m=name` in the value.
  const value = token.inlineValue && !rawName.startsWith("--") ? token.value.replace(/^=/, "") : token.value;
  if (flag.choices && !flag.choices.includes(value)) {
    throw new UsageError(`${rawName} cannot be "${value}". Choose from: ${flag.choices.join(", ")}.`);
  }
  if (!flag.multiple) return value;
  return [...(Array.isArray(earlier) ? earlier : []), ...(flag.files ? value.split(",") : [value])];
}

function refuseLeftOut(path: string[], word: string): void {
  const name = [...path, word].join(" ");
  if (!word.includes(" ") && Object.hasOwn(LEFT_OUT, name))
    throw new UsageError(`codex ${name} is left out of codEx. ${LEFT_OUT[name]}`);
}

/** Reads one command's words into `parsed`. If they name a subcommand, returns it with the words that are left. */
function readWords(parsed: Parsed, args: string[], cwd: string): [string, Subcommand, string[]] | undefined {
  const { command, flags, operands } = parsed;
  const declared = { ...command.flags, ...builtInFlags };
  let files: string[] | undefined;
  for (const token of tokenize(args, declared)) {
    if (token.kind === "option") {
      const [name, flag] = lookUp(declared, token.name) ?? [];
      if (!name || !flag) throw new UsageError(`Unknown flag ${token.rawName}.`);
      const value = flagValue(token, flag, flags[name]);
      flags[name] = value;
      files = flag.files && Array.isArray(value) ? value : undefined;
    } else if (token.kind === "option-terminator" || command.operands?.[operands.length]?.rest) {
      operands.push(...args.slice(token.kind === "positional" ? token.index : token.index + 1));
      break;
    } else {
      const subcommand = operands.length === 0 && lookUp(command.subcommands ?? {}, token.value);
      const rest = args.slice(token.index + 1);
      if (subcommand) return [...subcommand, rest];
      if (operands.length === 0) refuseLeftOut(parsed.path, token.value);
      if (token.value === "help" && command.subcommands && operands.length === 0) {
        return readWords(parsed, ["--help", ...rest], cwd);
      }
      if (!token.value || !existsSync(resolve(cwd, token.value))) files = undefined;
      (files ?? operands).push(token.value);
    }
  }
  return undefined;
}

function checkOperands({ command, operands }: Parsed): void {
  const declared = command.operands ?? [];
  const missing = declared[operands.length];
  if (missing?.required) throw new UsageError(`${missing.name.toUpperCase()} is missing.`);
  const extra = operands[declared.length];
  if (extra === undefined || declared.at(-1)?.rest || declared.at(-1)?.multiple) return;
  throw new UsageError(command.run ? `Unexpected argument "${extra}".` : `Unknown command "${extra}".`);
}

export async function parseCommandLine(root: Subcommand, args: string[], cwd: string): Promise<Parsed> {
  let parsed: Parsed = { path: [], description: root.description, command: await root.load(), flags: {}, operands: [] };
  for (let next = readWords(parsed, args, cwd); next; ) {
    const [name, { description, load }, rest] = next;
    parsed = { ...parsed, path: [...parsed.path, name], description, command: await load() };
    next = readWords(parsed, rest, cwd);
  }
  if (!parsed.flags.help && !parsed.flags.version) checkOperands(parsed);
  return parsed;
}
