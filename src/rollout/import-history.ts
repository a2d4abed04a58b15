// The record of the imports that a server's clients have made.
import { join } from "node:path";
import * as v from "valibot";
import { ImportRecord } from "../protocol/import.ts";
import { JsonStore } from "./json-store.ts";
import { metadataFolder } from "./metadata.ts";

const MAX_IMPORTS = 100;

const History = v.object({ version: v.literal(1), imports: v.optional(v.array(ImportRecord), () => []) });
const storeIn = (codexHome: string) => new JsonStore(join(metadataFolder(codexHome), "imports.json"), History);

/** The newest comes first. */
export const readImports = (codexHome: string): ImportRecord[] => storeIn(codexHome).read().imports;

export async function recordImport(codexHome: string, record: ImportRecord): Promise<void> {
  await storeIn(codexHome).edit((history) => {
    history.imports = [record, ...history.imports].slice(0, MAX_IMPORTS);
  });
}

/** The entry of an imported thread holds its title. */
export function forgetImported(codexHome: string, threadId: string): Promise<void> {
  return storeIn(codexHome).editIfPresent(({ imports }) => {
    for (const record of imports)
      record.successes = record.successes.filter(({ target }) => !target?.includes(threadId));
  });
}
