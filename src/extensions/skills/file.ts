// Reads a SKILL.md. Its front matter is YAML as people write it, which is often not quite YAML.
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import * as v from "valibot";
import { isTable, type Table, table } from "../../config/table.ts";
import { parseLayers } from "../../config/validate.ts";
import { readDocument, tooDeep } from "../../host/documents.ts";
import { messageOf, UserError } from "../../host/errors.ts";
import { isInside } from "../../host/paths.ts";
import type { Skill, SkillInterface } from "../../protocol/extensions.ts";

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

const shownText = (value: unknown): string | undefined =>
  oneLine(value).slice(0, MAX_DESCRIPTION).toWellFormed() || undefined;

export function readFrontMatter(path: string): { fields: Table; body: string } {
  const text = readSkillText(path);
  const [whole = "", front = ""] = /^\s*---[ \t]*\n(.*?\n)---[ \t]*(?:\n|$)/s.exec(text) ?? [];
  return { fields: parseYaml(front, path), body: text.slice(whole.length) };
}

export function readSkill(
  path: string,
  defaults: { name: string; description?: string },
): Pick<Skill, "name" | "description" | "shortDescription"> {
  const { fields } = readFrontMatter(path);
  const name = oneLine(fields.name) || oneLine(defaults.name);
  const description = oneLine(fields.description) || defaults.description;
  if (!description) throw new UserError(`${path} needs a description, in front matter between two lines of ---.`);
  if (name.length > MAX_NAME) throw new UserError(`${path} has a name of over ${MAX_NAME} characters.`);
  const shortDescription = isTable(fields.metadata) ? shownText(fields.metadata["short-description"]) : undefined;
  return { name, description: description.slice(0, MAX_DESCRIPTION).toWellFormed(), shortDescription };
}

/** A value that is unfit to show is left out, since the skill works without it. */
function interfaceIn(fields: Table, skillFolder: string): SkillInterface {
  const iconAt = (value: unknown) => {
    const path = resolve(skillFolder, oneLine(value));
    return isInside(path, join(skillFolder, "assets")) ? path : undefined;
  };
  return {
    displayName: shownText(fields.display_name),
    shortDescription: shownText(fields.short_description),
    iconSmall: iconAt(fields.icon_small),
    iconLarge: iconAt(fields.icon_large),
    brandColor: oneLine(fields.brand_color).match(/^#[\da-f]{6}$/i)?.[0],
    defaultPrompt: shownText(fields.default_prompt),
  };
}

/** Reads from `agents/openai.yaml` whether the model may pick the skill by itself, and how a client shows it. */
export function readSkillOptions(skillFile: string): Pick<Skill, "isListed" | "interface"> {
  const path = join(dirname(skillFile), "agents", "openai.yaml");
  if (!existsSync(path)) return { isListed: true };
  const values = parseYaml(readSkillText(path), path);
  const { policy } = parseLayers(PolicySchema, [{ source: path, folder: dirname(path), values }]);
  return {
    isListed: policy.allow_implicit_invocation,
    interface: isTable(values.interface) ? interfaceIn(values.interface, dirname(skillFile)) : undefined,
  };
}
