// Reads the .rules files, and adds to the user's own.
import { join } from "node:path";
import type { Config } from "../../config/config.ts";
import { type Allowance, readDocument, readDocumentBytes } from "../../host/documents.ts";
import { decodeText, listFolder, writeAtomically } from "../../host/files.ts";
import type { Rules } from "./match.ts";

export async function readRuleFiles(files: string[], allowance?: Allowance): Promise<Rules> {
  const rules: Rules = { prefixes: [], hostExecutables: new Map(), network: [] };
  for (const file of files) (await import("./parse.ts")).parseRules(readDocument(file, allowance), file, rules);
  return rules;
}

export async function loadRules(config: Pick<Config, "ruleFolders" | "requiredRules">): Promise<Rules> {
  const files = config.ruleFolders.flatMap((folder) =>
    listFolder(folder)
      // Emacs and macOS leave files of their own beside the real ones.
      .filter((name) => name.endsWith(".rules") && !name.startsWith(".#") && !name.startsWith("._"))
      .map((name) => join(folder, name)),
  );
  const rules = await readRuleFiles(files);
  return { ...rules, prefixes: [...rules.prefixes, ...config.requiredRules] };
}

/** Each of JSON's escapes means the same in Starlark. */
const literal = (text: string): string => JSON.stringify(text);

/** An "always allow" rule, for a prefix or for a host, counts from the next `loadRules`. */
export function allowPrefix(codexHome: string, words: string[]): Promise<void> {
  return appendRule(codexHome, `prefix_rule(pattern=[${words.map(literal).join(", ")}], decision="allow")`);
}

export function allowHost(codexHome: string, host: string, protocol: string): Promise<void> {
  return appendRule(codexHome, `network_rule(host=${literal(host)}, protocol=${literal(protocol)}, decision="allow")`);
}

async function appendRule(codexHome: string, rule: string): Promise<void> {
  const { waitForLock } = await import("../../host/lock.ts");
  using _lock = await waitForLock(join(codexHome, "tmp", "rules.lock"), "exclusive");
  const file = join(codexHome, "rules", "default.rules");
  const bytes = readDocumentBytes(file) ?? Buffer.alloc(0);
  const lines = decodeText(bytes).split(/\r?\n/);
  if (lines.includes(rule)) return;
  const ending = bytes.includes("\r\n") ? "\r\n" : "\n";
  writeAtomically(file, Buffer.concat([bytes, Buffer.from((lines.at(-1) ? ending : "") + rule + ending)]));
}
