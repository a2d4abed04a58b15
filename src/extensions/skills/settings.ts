// The [skills] table of config.toml.
import { sep } from "node:path";
import * as v from "valibot";
import type { Config } from "../../config/config.ts";
import { anchorPaths, type Layer } from "../../config/layer.ts";
import { table } from "../../config/table.ts";
import { lazy } from "../../host/lazy.ts";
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
type SkillTest = (skill: Pick<Skill, "name" | "path">) => boolean;

export function readSkillSettings(layers: Layer[]): SkillSettings {
  return entryAt(layers, ["skills"], SkillsSchema);
}

export function skillSettings({ layers }: Config, warnings: string[]): SkillSettings {
  return readSkillSettings(layers.filter((layer) => orWarn(warnings, () => readSkillSettings([layer]))));
}

/** The switches of every layer count, so that a project's list does not turn on what the user turned off. */
export function skillSwitches({ layers }: Config, home: string): SkillTest {
  const all = layers.flatMap((layer) => {
    const switches = orWarn([], () => readSkillSettings([layer]))?.config ?? [];
    for (const entry of switches) anchorPaths(entry, ["path"], layer.folder, home);
    return switches;
  });
  return switchedOnBy(all);
}

/** A bundled skill is the same one in Codex's folder and in the package of any release of codEx. */
const bundledName = (path: string): string | undefined =>
  /\/(?:skills\/\.system|codex-resources\/skills)\/([^/]+)(?:\/SKILL\.md)?$/.exec(path.replaceAll(sep, "/"))?.[1];

/** A switch's links are resolved once, however many skills are tested. */
export function coveredBy({ name, path }: SkillSwitch): SkillTest {
  if (path === undefined) return (skill) => skill.name === name;
  const bundled = bundledName(path);
  const files = lazy(() => [path, `${path}/SKILL.md`].map(resolveLinks));
  return (skill) => (bundled && bundled === bundledName(skill.path)) || files().includes(skill.path);
}

export function switchedOnBy(switches: SkillSwitch[]): SkillTest {
  const tests = switches.map((entry) => ({ covers: coveredBy(entry), enabled: entry.enabled }));
  return (skill) => tests.findLast(({ covers }) => covers(skill))?.enabled ?? true;
}
