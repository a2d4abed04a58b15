// `codex execpolicy check`: which rules match a command's words, printed as Codex prints it.

import { resolve } from "node:path";
import { readRuleFiles } from "../sandbox/rules/files.ts";
import { byProgramName, DECISIONS, type Decision, type Rules, startsWith } from "../sandbox/rules/match.ts";
import { type Command, defineCommand, UsageError } from "./command.ts";
import { printJson } from "./output.ts";
import { configFlags } from "./shared-flags.ts";

interface Match {
  matchedPrefix: string[];
  decision: Decision;
  resolvedProgram?: string;
  justification?: string;
}

function matchesOf(rules: Rules, words: string[], resolvedProgram?: string): Match[] {
  return rules.prefixes
    .filter(({ pattern }) => startsWith(words, pattern))
    .map(({ pattern, decision, justification }) => {
      return { matchedPrefix: words.slice(0, pattern.length), decision, resolvedProgram, justification };
    });
}

const check = defineCommand({
  flags: {
    rules: {
      type: "string",
      short: "r",
      multiple: true,
      valueHint: "file",
      description: "A .rules file; may be repeated",
    },
    pretty: { type: "boolean", description: "Indent the JSON" },
    "resolve-host-executables": { type: "boolean", description: "Let a program's path match the rules for its name" },
    ...configFlags,
  },
  operands: [{ name: "command", description: "The command's words", required: true, rest: true }],
  async run({ flags, operands: words, host }) {
    if (!flags.rules) throw new UsageError("--rules is missing.");
    const cwd = resolve(host.cwd, flags.cd ?? ".");
    const rules = await readRuleFiles(
      flags.rules.map((file) => resolve(cwd, file)),
      { mayBePipe: true },
    );
    let matches = matchesOf(rules, words);
    if (matches.length === 0 && flags["resolve-host-executables"] && words[0]?.includes("/")) {
      const program = resolve(cwd, words[0]);
      matches = matchesOf(rules, byProgramName(rules, words.with(0, program)), program);
    }
    const decision = DECISIONS.findLast((each) => matches.some((match) => match.decision === each));
    const matchedRules = matches.map((prefixRuleMatch) => ({ prefixRuleMatch }));
    printJson({ matchedRules, decision }, flags.pretty ? 2 : undefined);
    return 0;
  },
});

export const execpolicy: Command = defineCommand({
  flags: configFlags,
  subcommands: { check: { description: "Show which rules match a command", load: async () => check } },
});
