// The skills that come with codEx. They lie in its package, so nothing is written to a home that Codex may share, and
// they are described here, so that start-up reads none of them.
import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import type { Config } from "../../config/config.ts";
import type { Host } from "../../host/host.ts";
import { bundledResource } from "../../install/layout.ts";
import type { Skill } from "../../protocol/extensions.ts";
import { skillSettings, skillSwitches } from "./settings.ts";

/** The build puts each description at the top of that skill's SKILL.md. */
export const BUILT_IN_SKILLS: Record<string, string> = {
  "skill-creator": "Write a new skill, or improve one.",
  "skill-installer": "List or install skills from a Git repository or a folder.",
};

export const isBuiltIn = ({ name, description }: Skill): boolean => BUILT_IN_SKILLS[name] === description;

/** A built-in skill gives way to any other of its name, such as Codex's own copy. */
export function builtInSkills(host: Host, config: Config, others: Skill[]): Skill[] {
  const bundled = bundledResource(host, "skills");
  if (!skillSettings(config, []).bundled.enabled || !existsSync(bundled)) return [];
  const folder = realpathSync.native(bundled);
  const isSwitchedOn = skillSwitches(config, host.home);
  return Object.entries(BUILT_IN_SKILLS)
    .filter(([name]) => !others.some((other) => other.name === name))
    .map(([name, description]) => {
      const path = join(folder, name, "SKILL.md");
      const enabled = isSwitchedOn({ name, path });
      return { name, description, path, scope: "system", pluginId: null, enabled, isListed: true };
    });
}
