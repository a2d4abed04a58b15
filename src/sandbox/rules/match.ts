// What rules are, and which of them a command's words match.
import { basename, normalize } from "node:path";

/** The decisions, from the most lenient to the strictest. */
export const DECISIONS = ["allow", "prompt", "forbidden"] as const;
export type Decision = (typeof DECISIONS)[number];

export interface PrefixRule {
  /** Each word lists its alternatives. */
  pattern: string[][];
  decision: Decision;
  justification?: string;
}

interface NetworkRule {
  /** One name or address, in lower case, with no port, brackets or final dot. */
  host: string;
  protocol: "http" | "https" | "socks5_tcp" | "socks5_udp";
  decision: Decision;
}

export interface Rules {
  prefixes: PrefixRule[];
  /** For a program's name, the only paths that may stand for it. Without an entry, any path may. */
  hostExecutables: Map<string, string[]>;
  network: NetworkRule[];
}

export function startsWith(words: string[], pattern: string[][]): boolean {
  return pattern.length <= words.length && pattern.every((choices, index) => choices.includes(words[index] ?? ""));
}

/** The words with the program's path cut to its name, if `host_executable` lets that path stand for the name. */
export function byProgramName(rules: Rules, [program = "", ...args]: string[]): string[] {
  const name = basename(program);
  return [rules.hostExecutables.get(name)?.includes(program) === false ? program : name, ...args];
}

export function isAllowed(rules: Rules, words: string[]): boolean {
  const named = byProgramName(rules, words);
  return rules.prefixes.some(
    ({ pattern, decision }) => decision === "allow" && (startsWith(words, pattern) || startsWith(named, pattern)),
  );
}

/** A rule that restricts holds however the program's path is spelled. */
export function restricts(
  { pattern: [programs = [], ...rest] }: PrefixRule,
  [program = "", ...args]: string[],
): boolean {
  const isProgram = (each: string): boolean => each === basename(program) || normalize(each) === normalize(program);
  return programs.some(isProgram) && startsWith(args, rest);
}
