// Knows the scripts that plainly only read, such as `ls` or `rg -n word | head`. It decides nothing about safety: such
// a script merely need not wait for a snapshot.
import { plainCommands } from "./plain.ts";

const ALWAYS =
  /^(basename|cat|cd|cmp|cut|diff|dirname|du|echo|grep|head|ls|nl|pwd|readlink|realpath|stat|tail|tr|true|wc|which)$/;
const PRINTS_LINES = /^(\d+|\$)(,(\d+|\$))?p(;(\d+|\$)(,(\d+|\$))?p)*$/;
const GIT_READERS = ["blame", "diff", "grep", "log", "ls-files", "rev-parse", "show", "status"];

function onlyReads([program = "", ...args]: string[]): boolean {
  const lacks = (option: RegExp) => !args.some((arg) => option.test(arg));
  switch (program) {
    case "rg":
      return lacks(/^--(pre|hostname-bin)/);
    case "find":
      return lacks(/^-(delete|exec|ok|fprint|fls)/);
    case "sort":
      return lacks(/^(-\w*o|--o|--c)/);
    case "sed":
      return args[0] === "-n" && PRINTS_LINES.test(args[1] ?? "") && !args.slice(2).some((arg) => arg.startsWith("-"));
    case "git":
      return GIT_READERS.includes(args[0] ?? "") && lacks(/^(--ou|--op|--ext|-\w*O)/);
    default:
      return ALWAYS.test(program);
  }
}

export function plainlyReads(script: string): boolean {
  return plainCommands(script)?.every(onlyReads) === true;
}
