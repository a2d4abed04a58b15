// A command's help, drawn by citty from the declarations that parse it.
import { type ArgsDef, renderUsage } from "citty";
import { builtInFlags, type Parsed } from "./parse.ts";

export async function renderHelp({ path, description, command }: Parsed): Promise<string> {
  const args: ArgsDef = {};
  for (const operand of command.operands ?? []) {
    args[operand.name] = { type: "positional", description: operand.description, required: operand.required ?? false };
  }
  for (const [name, flag] of Object.entries({ ...command.flags, ...builtInFlags })) {
    const valueHint = flag.valueHint ?? (flag.choices && "choice");
    const choices = flag.choices ? `: ${flag.choices.join(", ")}` : "";
    args[name] = { type: flag.type, alias: flag.short, valueHint, description: flag.description + choices };
  }
  const subcommands = Object.entries(command.subcommands ?? {}).map(([name, meta]) => [name, { meta }]);
  const usage = await renderUsage({
    meta: { name: ["codex", ...path].join(" "), description },
    args,
    subCommands: subcommands.length > 0 ? Object.fromEntries(subcommands) : undefined,
  });
  return Bun.stripANSI(usage).replace(/ +$/gm, "").trimEnd();
}
