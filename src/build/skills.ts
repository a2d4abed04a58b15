// The built-in skills, as files of the package.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { BUILT_IN_SKILLS } from "../extensions/skills/built-in.ts";
import { textOf } from "./licenses.ts";
import type { PackageFile } from "./package.ts";
import { ROOT } from "./targets.ts";

export function skillFiles(): PackageFile[] {
  return Object.entries(BUILT_IN_SKILLS).flatMap(([name, description]) => {
    const folder = join(ROOT, "src/extensions/skills/built-in", name);
    const frontMatter = `---\nname: ${name}\ndescription: ${description}\n---\n\n`;
    return readdirSync(folder)
      .sort()
      .map((file) => ({
        name: `codex-resources/skills/${name}/${file}`,
        data: (file === "SKILL.md" ? frontMatter : "") + textOf(folder, file),
      }));
  });
}
