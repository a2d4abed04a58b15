// What may come next on a command line, by the same declarations that parse it.
import type { Flag, Subcommand } from "../command.ts";
import { builtInFlags, lookUp } from "../parse.ts";

export type Candidate = [word: string, description: string];

/** An empty list means that the shell should offer files. */
export async function candidatesAfter(root: Subcommand, words: string[], typed: string): Promise<Candidate[]> {
  let command = await root.load();
  let awaitsValue: Flag | undefined;
  let hasOperand = false;
  for (const word of words) {
    const subcommand = hasOperand ? undefined : lookUp(command.subcommands ?? {}, word)?.[1];
    // Bash splits --flag=value into three words.
    if (awaitsValue) awaitsValue = word === "=" ? awaitsValue : undefined;
    else if (word === "--") return [];
    else if (word.startsWith("-")) {
      const named = Object.entries(command.flags).find(([name, { short }]) =>
        [`--${name}`, `-${short}`].includes(word),
      );
      awaitsValue = named?.[1].type === "string" ? named[1] : undefined;
    } else if (subcommand) command = await subcommand.load();
    else hasOperand = true;
  }

  let all: Candidate[] = [];
  if (awaitsValue) all = (awaitsValue.choices ?? []).map((choice) => [choice, awaitsValue.description]);
  else if (typed.startsWith("-")) {
    all = Object.entries({ ...command.flags, ...builtInFlags }).map(([name, flag]) => [`--${name}`, flag.description]);
  } else if (!hasOperand) {
    const shown = Object.entries(command.subcommands ?? {}).filter(([, { hidden }]) => !hidden);
    all = shown.map(([name, { description }]) => [name, description]);
  }
  return all.filter(([word]) => word.startsWith(typed));
}
