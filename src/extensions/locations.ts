// Where skills and hooks are looked for. Start-up asks here first, and loads no more unless something is there.
import { lstatSync } from "node:fs";
import { join } from "node:path";
import type { Config } from "../config/config.ts";
import { foldersDownTo } from "../config/project.ts";
import { isFolder } from "../host/files.ts";
import type { Host } from "../host/host.ts";
import type { Skill } from "../protocol/extensions.ts";

export interface SkillRoot {
  folder: string;
  scope: Skill["scope"];
}

/** The roots that exist, the nearest first. A project's skills load unless it is marked untrusted. */
export function skillRoots(
  { home, codexHome, systemConfigDir }: Host,
  { cwd, projectRoot, trust, addedSkillRoots = [] }: Config,
): SkillRoot[] {
  const own = [join(codexHome, "skills"), join(home, ".agents", "skills"), ...addedSkillRoots];
  const inProject = (trust === "untrusted" ? [] : foldersDownTo(cwd, projectRoot))
    .reverse()
    .flatMap((folder) => [join(folder, ".codex", "skills"), join(folder, ".agents", "skills")])
    .filter((folder) => !own.includes(folder));
  const roots: SkillRoot[] = [
    ...inProject.map((folder) => ({ folder, scope: "repo" as const })),
    ...own.map((folder) => ({ folder, scope: "user" as const })),
    { folder: join(systemConfigDir, "skills"), scope: "admin" },
    { folder: join(codexHome, "skills", ".system"), scope: "system" },
  ];
  return roots.filter(({ folder }) => isFolder(folder));
}

/** The hooks.json beside each active layer. A broken link counts, so that a guard does not vanish in silence. */
export function hookFiles({ systemConfigDir }: Host, { configFolders }: Config): string[] {
  return [systemConfigDir, ...configFolders]
    .filter(isFolder)
    .map((folder) => join(folder, "hooks.json"))
    .filter((path) => lstatSync(path, { throwIfNoEntry: false }));
}
