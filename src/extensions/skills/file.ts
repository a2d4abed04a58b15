// Reads a SKILL.md. Its front matter is YAML as people write it, which is often not quite YAML.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import * as v from "valibot";
import { isTable, type Table, table } from "../../config/table.ts";
import { parseLayers } from "../../config/validate.ts";
import { readDocument, tooDeep } from "../../host/documents.ts";
import { messageOf, UserError } from "../../host/errors.ts";

export const MAX_NAME = 64;
const MAX_DESCRIPTION = 1024;

const PolicySchema = v.object({
  policy: v.nullish(table({ allow_implicit_invocation: v.nullish(v.boolean(), true) }), {}),
});

export const readSkillText = (path: string): string => readDocument(path, { maxMb: 1 });

function parseYaml(text: string, path: string): Table {
  try {
    const value = Bun.YAML.parse(text);
    return isTable(value) ? value : {};
  } catch (error) {
    if (error instanceof RangeError) throw tooDeep(path);
    // People leave colons unquoted, as in `description: Use when: tests fail`.
    const quoted = text.replace(/^([\w-]+: +)([^"'>|\s].*)$/gm, (_, key, value) => key + JSON.stringify(value));
    if (quoted !== text) return parseYaml(quoted, path);
    throw new UserError(`${path} is not valid YAML: ${messageOf(error)}`);
  }
}

export function oneLine(value: unknown): string {
  return ["string", "number"].includes(typeof value) ? String(value).trim().replace(/\s+/g, " ") : "";
}

export function readFrontMatter(path: string): { fields: Table; body: string } {
  const text = readSkillText(path);
  const [whole = "", front = ""] = /^\s*---[ \t]*\n(.*?\n)---[ \t]*(?:\n|$)/s.exec(text) ?? [];
  return { fields: parseYaml(front, path), body: text.slice(whole.length) };
}

export function readSkill(
  path: string,
  defaults: { name: string; description?: string },
): { name: string; description: string } {
  const { fields } = readFrontMatter(path);
  const name = oneLine(fields.name) || oneLine(defaults.name);
  const description = oneLine(fields.description) || defaults.description;
  if (!description) throw new UserError(`${path} needs a description, in front matter between two lines of ---.`);
  if (name.length > MAX_NAME) throw new UserError(`${path} has a name of over ${MAX_NAME} characters.`);
  return { name, description: description.slice(0, MAX_DESCRIPTION).toWellFormed() };
}

/** Whether the model may pick the skill by itself. */
export function allowsImplicitUse(skillFile: string): boolean {
  const path = join(dirname(skillFile), "agents", "openai.yaml");
  if (!existsSync(path)) return true;
  const layer = { source: path, folder: dirname(path), values: parseYaml(readSkillText(path), path) };
  return parseLayers(PolicySchema, [layer]).policy.allow_implicit_invocation;
}
