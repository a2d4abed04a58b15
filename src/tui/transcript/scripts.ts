// Reads a shell script just well enough to show it. Nothing is decided from this: the sandbox has the real parser.
import { basename } from "node:path";
import { shellJoin } from "../../host/quote.ts";
import { clean } from "../text.ts";
import { style } from "../theme.ts";

const TOKEN = /(?:[^\s'"\\|&;<>()]|\\[\s\S]?|'[^']*'?|"(?:[^"\\]|\\[\s\S]?)*"?)+|[|&;<>()]+|\s+/g;
const SEPARATOR = /^(\|\|?|&&?|;|\(|\s*\n\s*)$/;

export function scriptOf(argv: string[]): string {
  const [shell = "", flag = "", script] = argv;
  const isShell = /^(bash|zsh|sh|dash|pwsh|powershell|cmd)(\.exe)?$/i.test(basename(shell));
  return isShell && argv.length === 3 && /^(-l?c|-Command|\/c)$/.test(flag) && script ? script : shellJoin(argv);
}

export function paintScript(script: string): string {
  const { syntax } = style;
  let expectsProgram = true;
  let inHeredoc = false;
  return clean(script).replace(TOKEN, (token) => {
    if (inHeredoc) return token;
    const isProgram = expectsProgram;
    if (SEPARATOR.test(token)) expectsProgram = true;
    if (!token.trim()) return token;
    inHeredoc = token === "<<";
    if (/^[|&;<>()]/.test(token)) return syntax.operator(token);
    expectsProgram = isProgram && /^\w+=/.test(token);
    if (isProgram && !expectsProgram) return syntax.function(token);
    return /^['"]/.test(token) ? syntax.string(token) : token.startsWith("-") ? syntax.property(token) : token;
  });
}

export interface Exploration {
  verb: "Read" | "List" | "Search";
  subject: string;
  place?: string;
}

const TAKES_VALUE = /^(-[ABCgtTm]|--(glob|type|max-count|context))$/;
const WRITES_OR_RUNS = /^(-(exec|ok|delete|fprint|fls)|--(pre|hostname-bin|in-place)|-o$)/;

function operandsOf(args: string[], takesValue = TAKES_VALUE): string[] {
  return args.filter((arg, index) => !arg.startsWith("-") && !takesValue.test(args[index - 1] ?? ""));
}

const read = (files: string[]): Exploration[] => files.map((subject) => ({ verb: "Read", subject }));
const list = (folders: string[]): Exploration[] => [{ verb: "List", subject: folders.join(", ") || "." }];

function search(args: string[]): Exploration[] {
  if (args.includes("--files")) return list(operandsOf(args));
  const [subject = "", ...places] = operandsOf(args);
  return [{ verb: "Search", subject, place: places.join(", ") }];
}

/** The read-only programs, by name. With no file to read, a program is a filter and is not listed. */
const EXPLORERS: Record<string, (args: string[]) => Exploration[] | undefined> = {
  cat: (args) => read(operandsOf(args, /^$./)),
  nl: (args) => read(operandsOf(args)),
  wc: (args) => read(operandsOf(args)),
  head: (args) => read(operandsOf(args, /^-[nc]$/)),
  tail: (args) => read(operandsOf(args, /^-[nc]$/)),
  sed: ([flag, range = "", ...files]) =>
    flag === "-n" && /^([\d,$]+p;?)+$/.test(range) && !files.some((file) => file[0] === "-") ? read(files) : undefined,
  ls: (args) => list(operandsOf(args, /^$./)),
  tree: (args) => list(operandsOf(args, /^-[LI]$/)),
  find: ([folder = "."]) => list([folder]),
  rg: search,
  grep: search,
};

/** What a script looks at, if looking is plainly all that it does. */
export function explorationsOf(script: string): Exploration[] | undefined {
  const commands: string[][] = [[]];
  for (const token of script.match(TOKEN) ?? []) {
    if (/^(\||&&|;|\s*\n\s*)$/.test(token)) commands.push([]);
    else if (/^[|&;<>()]/.test(token) || /`|\$\(/.test(token)) return undefined;
    else if (token.trim()) commands.at(-1)?.push(token.replace(/'([^']*)'|"([^"]*)"/g, "$1$2"));
  }
  const found: Exploration[] = [];
  for (const [program = "", ...args] of commands.filter((words) => words.length > 0)) {
    const known = Object.hasOwn(EXPLORERS, program) && !args.some((arg) => WRITES_OR_RUNS.test(arg));
    const explorations = known ? EXPLORERS[program]?.(args) : undefined;
    if (!explorations) return undefined;
    found.push(...explorations);
  }
  return found.length > 0 ? found : undefined;
}
