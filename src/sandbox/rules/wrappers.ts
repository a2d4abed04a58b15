// Programs whose job is to run another, and how to find that other in their arguments.
import { basename } from "node:path";

interface Wrapped {
  commands?: string[][];
  scripts?: string[];
  /** Whether the program is a shell that takes its script from its input. */
  runsInput?: boolean;
}

type Unwrap = (args: string[]) => Wrapped;

const LONG_WITH_VALUE =
  /^--(user|group|unset|chdir|signal|kill-after|adjustment|class|interval|timeout|max-\w+|delimiter|arg-file|rcfile)$/;

/** What follows the options. `valued` holds the letters of those that take a value. */
function operandsOf(args: string[], valued = ""): string[] {
  let index = 0;
  for (let arg = args[0]; arg !== undefined && /^[-+]|^\w+=/.test(arg); arg = args[index]) {
    if (arg === "--") return args.slice(index + 1);
    const isLastLetter =
      /^[-+]\w+$/.test(arg) && [...arg].findIndex((each) => valued.includes(each)) === arg.length - 1;
    index += isLastLetter || LONG_WITH_VALUE.test(arg) ? 2 : 1;
  }
  return args.slice(index);
}

/** Unwraps a program that runs its operands, skipping the first `own` of them. */
function runs(valued = "", own = 0): Unwrap {
  return (args) => ({ commands: [operandsOf(args, valued).slice(own)] });
}

/** The value of an option, and the words after it. */
function fromOption(args: string[], option: RegExp): string[] {
  const index = args.findIndex((arg) => option.test(arg));
  return index < 0 ? [] : [args[index]?.replace(option, "") ?? "", ...args.slice(index + 1)].filter(Boolean);
}

const commandOption: Unwrap = (args) => ({ scripts: fromOption(args, /^-\w*c$|^--command(=|$)/).slice(0, 1) });

const shell: Unwrap = (args) => {
  const [first] = operandsOf(args, "oO");
  const hasFlag = (letter: string): boolean => args.some((arg) => /^-\w+$/.test(arg) && arg.includes(letter));
  // A script that opens with an assignment looks like an option, so the word after -c counts as well.
  if (hasFlag("c")) return { scripts: [first ?? "", ...(commandOption(args).scripts ?? [])] };
  return { runsInput: first === undefined || first === "/dev/stdin" || hasFlag("s") };
};

/** A command ends at the next `-exec` too, since the one before it may have been only a name to look for. */
const find: Unwrap = (args) => {
  const commands: string[][] = [];
  let open: string[] | undefined;
  for (const arg of args) {
    if (/^-(exec|ok)(dir)?$/.test(arg)) {
      open = [];
      commands.push(open);
    } else if (arg === ";" || arg === "+") open = undefined;
    else open?.push(arg);
  }
  return { commands };
};

const each = (names: string, unwrap: Unwrap): [string, Unwrap][] => names.split(" ").map((name) => [name, unwrap]);

const WRAPPERS = new Map<string, Unwrap>([
  ...each("sh bash dash ash ksh zsh fish", shell),
  ...each("su runuser script", commandOption),
  ...each("builtin busybox nohup setsid noglob coproc", runs()),
  // Keywords reach here as programs when the parser could not make sense of the script.
  ...each("! { if then elif else while until do", runs()),
  ...each("sudo doas", runs("CDghpRrTtUu")),
  ...each("chroot taskset chrt", runs("", 1)),
  ["command", (args) => (/^-p?[vV]/.test(args[0] ?? "") ? {} : runs()(args))],
  ["env", (args) => ({ ...runs("uCa")(args), scripts: [fromOption(args, /^-i?S|^--split-string=?/).join(" ")] })],
  ["eval", (args) => ({ scripts: [args.join(" ")] })],
  ["exec", runs("a")],
  ["find", find],
  ["flock", (args) => ({ ...runs("wE", 1)(args), ...commandOption(args) })],
  ["ionice", runs("cn")],
  ["nice", runs("n")],
  ["stdbuf", runs("ioe")],
  ["strace", runs("eops")],
  ["time", runs("fo")],
  ["timeout", runs("ks", 1)],
  ["trap", (args) => ({ scripts: args.slice(0, 2) })],
  ["watch", (args) => ({ scripts: [operandsOf(args, "n").join(" ")] })],
  ["xargs", runs("adEILnPs")],
]);

export function isWrapper(program: string): boolean {
  return WRAPPERS.has(basename(program));
}

export function unwrap([program = "", ...args]: string[]): Wrapped {
  if (/^\w+=/.test(program)) return { commands: [args] };
  return WRAPPERS.get(basename(program))?.(args) ?? {};
}
