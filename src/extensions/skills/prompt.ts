// What the model sees of skills: a short list up front, and the whole text of those that a message names.
import type { Config } from "../../config/config.ts";
import { resolveLinks } from "../../host/paths.ts";
import type { Skill } from "../../protocol/extensions.ts";
import { BYTES_PER_TOKEN } from "../../tools/truncate.ts";
import { orWarn } from "../entries.ts";
import { readSkillText } from "./file.ts";
import preamble from "./listing.md" with { type: "text" };
import { skillSettings } from "./settings.ts";

const CONTEXT_SHARE = 0.02;
/** The lengths that descriptions are cut to, in turn, until the list fits. */
const DESCRIPTION_LENGTHS = [1024, 512, 256, 128, 64, 32, 0];

const MENTION =
  /\[\$[^[\]\s]+\]\(([^)\n]{1,4096})\)|(?<![\p{L}\p{N}$])\$([\p{L}\p{N}_](?:[\p{L}\p{N}_:.-]*[\p{L}\p{N}_])?)/gu;

function lineOf({ name, description, path }: Skill, length: number): string {
  const shown = description.length > length ? `${description.slice(0, length).toWellFormed()}…` : description;
  return `- ${name}: ${shown} (file: ${path})`;
}

export function listSkills(skills: Skill[], config: Config, window: number, warnings: string[]): string | undefined {
  const { include_instructions, max_context_tokens = window * CONTEXT_SHARE } = skillSettings(config, []);
  const listed = skills.filter(({ isListed }) => isListed);
  if (!include_instructions || listed.length === 0) return undefined;
  const fits = (lines: string[]) => Buffer.byteLength(lines.join("\n")) <= max_context_tokens * BYTES_PER_TOKEN;
  const linesOf = (length: number) => listed.map((skill) => lineOf(skill, length));
  const lines = linesOf(DESCRIPTION_LENGTHS.find((length) => fits(linesOf(length))) ?? 0);
  while (!fits(lines)) lines.pop();
  if (lines.length < listed.length) {
    warnings.push(
      `The model is told of only ${lines.length} of ${listed.length} skills. ` +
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
