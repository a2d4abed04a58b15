// Names each setting that has no effect once to each program that people use codEx through. An editor that hides the
// notice thus does not take it from the chat, and a script prints it on its first run alone.
import { join } from "node:path";
import * as v from "valibot";
import { readTextIfPresent, writeAtomically } from "../../host/files.ts";
import { parseJsonAs } from "../../host/lenient.ts";
import { listPaths } from "../../host/rewind-wording.ts";

const MAX_NAMES = 8;

const Stored = v.object({ version: v.literal(1), named: v.array(v.tuple([v.string(), v.array(v.string())])) });

/** Returns those of `keys` that are new to this client, and stores that it has been told. */
function takeUnnamed(path: string, originator: string, keys: string[]): string[] {
  let unnamed = keys;
  try {
    const named = new Map(parseJsonAs(Stored, readTextIfPresent(path))?.named);
    const before = named.get(originator) ?? [];
    unnamed = keys.filter((key) => !before.includes(key));
    named.set(originator, [...before, ...unnamed]);
    if (unnamed.length > 0) writeAtomically(path, JSON.stringify({ version: 1, named: [...named] }));
  } catch {
    // In a home that cannot be written, the notice comes again.
  }
  return unnamed;
}

export function ignoredSettingsNotice(codexHome: string, originator: string, keys: string[]): string | undefined {
  const unnamed = takeUnnamed(join(codexHome, "ignored_settings.json"), originator, keys);
  if (unnamed.length === 0) return undefined;
  return `No effect in codEx: ${listPaths(unnamed, MAX_NAMES)}. \`codex doctor\` lists such settings.`;
}
