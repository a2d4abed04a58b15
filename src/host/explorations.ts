// Reads a shell script just well enough to show it. Nothing is decided from this: the sandbox has the real parser.

export const SCRIPT_TOKEN = /(?:[^\s'"\\|&;<>()]|\\[\s\S]?|'[^']*'?|"(?:[^"\\]|\\[\s\S]?)*"?)+|[|&;<>()]+|\s+/g;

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

export interface ExploringCommand {
  words: string[];
  explorations: Exploration[];
}

/** A script's commands with what each looks at, if looking is plainly all that the script does. */
export function exploringCommands(script: string): ExploringCommand[] | undefined {
  const commands: string[][] = [[]];
  for (const token of script.match(SCRIPT_TOKEN) ?? []) {
    if (/^(\||&&|;|\s*\n\s*)$/.test(token)) commands.push([]);
    else if (/^[|&;<>()]/.test(token) || /`|\$\(/.test(token)) return undefined;
    else if (token.trim()) commands.at(-1)?.push(token.replace(/'([^']*)'|"([^"]*)"/g, "$1$2"));
  }
  const found: ExploringCommand[] = [];
  for (const [program = "", ...args] of commands.filter((words) => words.length > 0)) {
    const known = Object.hasOwn(EXPLORERS, program) && !args.some((arg) => WRITES_OR_RUNS.test(arg));
    const explorations = known ? EXPLORERS[program]?.(args) : undefined;
    if (!explorations) return undefined;
    if (explorations.length > 0) found.push({ words: [program, ...args], explorations });
  }
  return found.length > 0 ? found : undefined;
}

export function explorationsOf(script: string): Exploration[] | undefined {
  return exploringCommands(script)?.flatMap(({ explorations }) => explorations);
}
