// A command's help, drawn from the declarations that parse it, and wrapped to the window.
import { builtInFlags, type Parsed } from "./parse.ts";

type Entry = [term: string, description: string];

/** A longer term has its description on the next row. */
const LONGEST_TERM = 30;
const STACKED_INDENT = 8;

const wrap = (text: string, width: number): string[] => Bun.wrapAnsi(text, Math.max(20, width)).split("\n");

function section(title: string, entries: Entry[], width: number): string[] {
  const longest = Math.min(LONGEST_TERM, width / 3);
  const fitting = entries.filter(([term]) => term.length <= longest);
  // Where most terms are too long to stand beside their descriptions, all stand above them.
  const isStacked = fitting.length < entries.length / 2;
  const column = isStacked ? STACKED_INDENT : 4 + Math.max(...fitting.map(([term]) => term.length));
  const rows = entries.flatMap(([term, description]) => {
    const [first = "", ...rest] = wrap(description, width - column).map((row) => " ".repeat(column) + row);
    return isStacked || term.length > longest
      ? [`  ${term}`, first, ...rest]
      : [`  ${term}${first.slice(term.length + 2)}`, ...rest];
  });
  return rows.length > 0 ? [[title, ...rows].join("\n")] : [];
}

export function renderHelp({ path, description, command }: Parsed, width: number): string {
  const name = ["codex", ...path].join(" ");
  const { operands = [], subcommands = {} } = command;
  const flags = Object.entries({ ...command.flags, ...builtInFlags }).map(([long, flag]): Entry => {
    const value = flag.type === "boolean" ? "" : ` <${flag.valueHint ?? (flag.choices ? "choice" : long)}>`;
    const choices = flag.choices ? `: ${flag.choices.join(", ")}` : "";
    return [`${flag.short ? `-${flag.short},` : "   "} --${long}${value}`, flag.description + choices];
  });
  const commands = Object.entries(subcommands).flatMap(([word, each]): Entry[] =>
    each.hidden ? [] : [[word, each.description]],
  );
  const words = operands.map(({ name, required }) => (required ? `<${name}>` : `[${name}]`).toUpperCase());
  const usage = [name, "[OPTIONS]", ...words, ...(commands.length > 0 ? ["[COMMAND]"] : [])].join(" ");
  const paragraph = (text: string) => wrap(text, width).join("\n");
  return [
    paragraph(description),
    paragraph(`Usage: ${usage}`),
    ...section("Commands:", commands, width),
    ...section(
      "Arguments:",
      operands.map((operand) => [operand.name.toUpperCase(), operand.description]),
      width,
    ),
    ...section("Options:", flags, width),
    ...(commands.length > 0 ? [paragraph(`\`${name} COMMAND --help\` tells more of a command.`)] : []),
  ].join("\n\n");
}
