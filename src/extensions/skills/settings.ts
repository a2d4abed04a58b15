// The [skills] table of config.toml.
import { sep } from "node:path";
import * as v from "valibot";
import type { Config } from "../../config/config.ts";
import { anchorPaths, type Layer } from "../../config/layer.ts";
import { table } from "../../config/table.ts";
import { resolveLinks } from "../../host/paths.ts";
import type { Skill } from "../../protocol/extensions.ts";
import { entryAt, orWarn } from "../entries.ts";

const SwitchSchema = table({ name: v.optional(v.string()), path: v.optional(v.string()), enabled: v.boolean() });

const SkillsSchema = v.optional(
  table({
    config: v.optional(v.array(SwitchSchema), []),
    bundled: v.optional(table({ enabled: v.optional(v.boolean(), true) }), {}),
    include_instructions: v.optional(v.boolean(), true),
    max_context_tokens: v.optional(v.pipe(v.number(), v.minValue(1))),
  }),
  {},
);

type SkillSettings = v.InferOutput<typeof SkillsSchema>;
type SkillSwitch = v.InferOutput<typeof SwitchSchema>;

export function readSkillSettings(layers: Layer[]): SkillSettings {
  return entryAt(layers, ["skills"], SkillsSchema);
}

export function skillSettings({ layers }: Config, warnings: string[]): SkillSettings {
  return readSkillSettings(layers.filter((layer) => orWarn(warnings, () => readSkillSettings([layer]))));
}

/** The switches of every layer count, so that a project's list does not turn on what the user turned off. */
export function skillSwitches({ layers }: Config, home: string): SkillSwitch[] {
  return layers.flatMap((layer) => {
    const switches = orWarn([], () => readSkillSettings([layer]))?.config ?? [];
    for (const entry of switches) anchorPaths(entry, ["path"], layer.folder, home);
    return switches;
  });
}

/** A bundled skill is the same one in Codex's folder and in the package of any release of codEx. */
const bundledName = (path: string): string | undefined =>
  /\/(?:skills\/\.system|codex-resources\/skills)\/([^/]+)(?:\/SKILL\.md)?$/.exec(path.replaceAll(sep, "/"))?.[1];

export function isSwitchOf(skill: Pick<Skill, "name" | "path">, { name, path }: SkillSwitch): boolean {
  if (path === undefined) return name === skill.name;
  if (bundledName(path) && bundledName(path) === bundledName(skill.path)) return true;
  return [path, `${path}/SKILL.md`].some((file) => resolveLinks(file) === skill.path);
}

export function isSwitchedOn(skill: Pick<Skill, "name" | "path">, switches: SkillSwitch[]): boolean {
  return switches.findLast((entry) => isSwitchOf(skill, entry))?.enabled ?? true;
}
