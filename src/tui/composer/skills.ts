// How skills are offered in a draft, and named in it.
import type { Skill } from "../../protocol/extensions.ts";

/** A name that another skill shares, or that is not one word, needs the path. */
export function mentionOf(skill: Skill, skills: Skill[]): string {
  const { name, path } = skill;
  const isPlain = /^\w([\w:.-]*\w)?$/.test(name) && !skills.some((other) => other !== skill && other.name === name);
  return isPlain ? `$${name}` : `[$${name.replace(/[\]\s]/g, "-")}](${path})`;
}

/** Matches the start of any word of a skill's name, so that `$HOME` and `$5` find nothing. */
export function matchingSkills(skills: Skill[], query: string): Skill[] {
  const start = new RegExp(`(^|[-_: ](?!\\d))${RegExp.escape(query)}`);
  return skills.filter(({ name }) => start.test(name) || start.test(name.toLowerCase()));
}
