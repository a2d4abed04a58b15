// What the model sees of skills: a short list up front, and the whole text of those that a message names.
import { dirname, join, relative, sep } from "node:path";
import type { Config } from "../../config/config.ts";
import { resolveLinks } from "../../host/paths.ts";
import type { Skill } from "../../protocol/extensions.ts";
import { BYTES_PER_TOKEN } from "../../tools/truncate.ts";
import { orWarn } from "../entries.ts";
import { readSkillText } from "./file.ts";
import preamble from "./listing.md" with { type: "text" };
import { skillSettings } from "./settings.ts";

const CONTEXT_SHARE = 0.02;
/** Unless the user has set a budget, the list may grow to this share before descriptions get too short to be of use. */
const LARGEST_CONTEXT_SHARE = 0.06;
const USEFUL_LENGTH = 128;
/** The lengths that descriptions are cut to, in turn, until the list fits. */
const DESCRIPTION_LENGTHS = [1024, 512, 256, 192, USEFUL_LENGTH, 96, 64, 48, 32, 0];
/** A folder with this many skills is named once, above them. */
const LEAST_IN_GROUP = 8;

const MENTION =
  /\[\$[^[\]\s]+\]\(([^)\n]{1,4096})\)|(?<![\p{L}\p{N}$])\$([\p{L}\p{N}_](?:[\p{L}\p{N}_:.-]*[\p{L}\p{N}_])?)/gu;

/** Whether a skill's file is `NAME/SKILL.md`, less any plugin's prefix to its name. */
const isInOwnFolder = ({ name, path }: Skill): boolean =>
  path.endsWith(join(sep, name.split(":").at(-1) ?? name, "SKILL.md"));

function linesOf(skills: Skill[], length: number): string[] {
  const lineOf = ({ name, description }: Skill) => {
    if (length === 0) return `- ${name}`;
    return `- ${name}: ${description.length > length ? `${description.slice(0, length).toWellFormed()}…` : description}`;
  };
  const groups = [...Map.groupBy(skills, (skill) => dirname(dirname(skill.path)))];
  const alone = groups.flatMap(([, group]) => (group.length < LEAST_IN_GROUP ? group : []));
  const grouped = groups.flatMap(([folder, group]) => {
    if (group.length < LEAST_IN_GROUP) return [];
    const fileOf = (skill: Skill) => (isInOwnFolder(skill) ? "" : ` (file: ${relative(folder, skill.path)})`);
    const prefix = group.some(({ pluginId }) => pluginId) ? ", where NAME is the part after the colon" : "";
    return [`In ${folder}, each as NAME/SKILL.md${prefix}:`, ...group.map((skill) => lineOf(skill) + fileOf(skill))];
  });
  return [...alone.map((skill) => `${lineOf(skill)} (file: ${skill.path})`), ...grouped];
}

export function listSkills(skills: Skill[], config: Config, window: number, warnings: string[]): string | undefined {
  const { include_instructions, max_context_tokens } = skillSettings(config, []);
  const listed = skills.filter(({ isListed }) => isListed);
  if (!include_instructions || listed.length === 0) return undefined;
  const roomAt = (length: number) =>
    BYTES_PER_TOKEN * (max_context_tokens ?? window * (length > USEFUL_LENGTH ? CONTEXT_SHARE : LARGEST_CONTEXT_SHARE));
  const fits = (length: number) => Buffer.byteLength(linesOf(listed, length).join("\n")) <= roomAt(length);
  const length = DESCRIPTION_LENGTHS.find(fits) ?? 0;
  let room = roomAt(length) + 1;
  const lines = linesOf(listed, length).filter((line) => {
    room -= Buffer.byteLength(line) + 1;
    return room >= 0;
  });
  const count = lines.filter((line) => line.startsWith("- ")).length;
  if (count < listed.length) {
    lines.push(`There is no room to list the other ${listed.length - count}.`);
    warnings.push(
      `The model is told of only ${count} of ${listed.length} skills. ` +
        "Turn some off in /skills, or raise skills.max_context_tokens.",
    );
  }
  return [preamble.trim(), ...lines].join("\n");
}

/** The text of each skill that `message` names as `$name` or `[$name](path)`. */
export function mentionedSkills(message: string, skills: Skill[], warnings: string[]): string[] {
  const named = new Set<Skill>();
  for (const [, link, name] of message.matchAll(MENTION)) {
    const path = link && resolveLinks(link.replace(/^skill:\/\//, ""));
    const [skill, twin] = skills.filter((skill) => skill.path === path || skill.name === name);
    if (skill && twin) warnings.push(`Several skills are named ${name}. Name one as [$${name}](${skill.path}).`);
    else if (skill) named.add(skill);
  }
  return [...named].flatMap(({ name, path }) => {
    const text = orWarn(warnings, () => readSkillText(path));
    return text ? `<skill>\n<name>${name}</name>\n<path>${path}</path>\n${text}\n</skill>` : [];
  });
}
