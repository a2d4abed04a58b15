// What a command does, as a client titles it: a read, a listing, a search, or else the script itself.
import { basename, resolve } from "node:path";
import { type ExploringCommand, exploringCommands } from "../host/explorations.ts";
import { shellJoin } from "../host/quote.ts";
import type { CommandItem } from "../protocol/items.ts";

/** An action names one file, so a command that reads several has none. */
function actionOf({ words, explorations: [first, ...others] }: ExploringCommand, cwd: string): object | undefined {
  if (!first || others.length > 0) return undefined;
  const { verb, subject, place } = first;
  const command = shellJoin(words);
  if (verb === "Read") return { type: "read", command, name: basename(subject), path: resolve(cwd, subject) };
  if (verb === "List") return { type: "listFiles", command, path: subject === "." ? null : subject };
  return { type: "search", command, query: subject, path: place || null };
}

export function commandActionsOf({ argv, cwd }: CommandItem): object[] {
  const script = argv.at(-1) ?? "";
  const actions = exploringCommands(script)?.map((command) => actionOf(command, cwd));
  return actions?.every((action) => action !== undefined) ? actions : [{ type: "unknown", command: script }];
}
