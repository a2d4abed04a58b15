// The words and options after a slash command's name.
import { UserError } from "../../host/errors.ts";

/** `options` lists the values that each `--NAME=VALUE` may have. */
export function parseArguments<Name extends string>(
  text: string,
  usage: string,
  options: Record<Name, readonly string[]>,
): { word: string; values: Partial<Record<Name, string>> } {
  const [word = "", ...rest] = text.split(/\s+/);
  const refusal = (given: string) => new UserError(`${given} does not fit here. Type ${usage}.`);
  if (word.startsWith("-")) throw refusal(word);
  const values: Partial<Record<Name, string>> = {};
  for (const given of rest) {
    const [, name = "", value = ""] = /^--([\w-]+)=(.+)$/.exec(given) ?? [];
    const allowed = Object.hasOwn(options, name) ? options[name as Name] : undefined;
    if (!allowed?.includes(value)) throw refusal(given);
    values[name as Name] = value;
  }
  return { word, values };
}
