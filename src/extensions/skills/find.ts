// Finds the skills under each root and in each plugin. A skill that several paths lead to counts once.
import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Config } from "../../config/config.ts";
import { followProjectLink } from "../../config/project.ts";
import { UserError } from "../../host/errors.ts";
import { isFolder, listFolder } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";
import { isInside } from "../../host/paths.ts";
import type { Skill } from "../../protocol/extensions.ts";
import { orWarn } from "../entries.ts";
import type { SkillRoot } from "../locations.ts";
import type { Plugin } from "../plugins/installed.ts";
import { readSkill, readSkillOptions } from "./file.ts";
import { skillSettings, skillSwitches } from "./settings.ts";

const MAX_DEPTH = 6;
const MAX_FOLDERS = 2000;

interface Candidate {
  file: string;
  scope: Skill["scope"];
  plugin?: Plugin;
  defaults: { name: string; description?: string };
}

/** The search is breadth first, so that the limit on folders costs only the deepest. */
function skillsUnder({ folder: root, scope }: SkillRoot, warnings: string[], plugin?: Plugin): Candidate[] {
  const found: Candidate[] = [];
  const seen = new Set<string>();
  const queue = [{ folder: root, depth: 0 }];
  for (const { folder, depth } of queue) {
    const real = realpathSync(folder);
    if (seen.has(real)) continue;
    if (seen.add(real).size > MAX_FOLDERS) {
      warnings.push(`${root} holds over ${MAX_FOLDERS} folders. The rest were not searched for skills.`);
      break;
    }
    for (const name of orWarn(warnings, () => listFolder(folder)) ?? []) {
      const path = join(folder, name);
      if (name === "SKILL.md") found.push({ file: path, scope, plugin, defaults: { name: basename(dirname(path)) } });
      const isSkipped = name.startsWith(".") || name === "node_modules" || depth === MAX_DEPTH;
      if (!isSkipped && isFolder(path)) queue.push({ folder: path, depth: depth + 1 });
    }
  }
  return found;
}

/** A plugin that was written for Claude Code may have slash commands, which serve as skills. */
function skillsOf(plugin: Plugin, warnings: string[]): Candidate[] {
  const folder = join(plugin.root, "commands");
  const commands = listFolder(folder)
    .filter((name) => name.endsWith(".md"))
    .map((name): Candidate => {
      const command = basename(name, ".md");
      const defaults = { name: `source-command-${command}`, description: `The ${command} command of ${plugin.name}.` };
      return { file: join(folder, name), scope: "user", plugin, defaults };
    });
  const roots = plugin.skillFolders.filter(existsSync);
  return [...roots.flatMap((folder) => skillsUnder({ folder, scope: "user" }, warnings, plugin)), ...commands];
}

export function findSkills(
  { home }: Host,
  config: Config,
  roots: SkillRoot[],
  plugins: Plugin[],
  warnings: string[],
): Skill[] {
  const { bundled } = skillSettings(config, warnings);
  const isSwitchedOn = skillSwitches(config, home);
  const candidates = [
    ...roots
      .filter(({ scope }) => scope !== "system" || bundled.enabled)
      .flatMap((root) => skillsUnder(root, warnings)),
    ...plugins.flatMap((plugin) => skillsOf(plugin, warnings)),
  ];
  const skills = new Map<string, Skill>();
  for (const { file, scope, plugin, defaults } of candidates) {
    orWarn(warnings, () => {
      const path = scope === "repo" ? followProjectLink(file, config) : realpathSync(file);
      if (skills.has(path)) return;
      // A skill's folder is opened to commands, and its text is sent to the model.
      if (plugin && !isInside(path, realpathSync(plugin.root)))
        throw new UserError(`${file} leads outside its plugin.`);
      const { name: own, ...descriptions } = readSkill(file, defaults);
      const name = plugin ? `${plugin.name}:${own}` : own;
      const enabled = isSwitchedOn({ name, path });
      const pluginId = plugin?.pluginId ?? null;
      skills.set(path, { name, ...descriptions, path, scope, pluginId, enabled, ...readSkillOptions(file) });
    });
  }
  return [...skills.values()];
}
