// The requests that list skills, hooks and plugins, or switch a skill. Each reads the files afresh.

import type { Config } from "../../config/config.ts";
import { editConfig } from "../../config/edit.ts";
import { loadConfig } from "../../config/load.ts";
import { loadHooks, loadPlugins, loadSkills } from "../../extensions/load.ts";
import * as catalog from "../../extensions/plugins/catalog.ts";
import { coveredBy, readSkillSettings, switchedOnBy } from "../../extensions/skills/settings.ts";
import type { Host } from "../../host/host.ts";
import { userConfigFile } from "../../host/host.ts";
import type { Params, Result } from "../../protocol/requests.ts";

export async function listSkills(host: Host, config: Config): Promise<Result<"skills/list">> {
  const warnings: string[] = [];
  return { skills: await loadSkills(host, config, await loadPlugins(host, config, warnings), warnings), warnings };
}

export async function switchSkill(
  host: Host,
  { config, name, path, enabled }: Params<"skills/config/write">,
): Promise<void> {
  const file = userConfigFile(host.codexHome);
  const own = loadConfig(host, { ...config, ignoreUserConfig: false }).layers.filter(({ source }) => source === file);
  const kept = readSkillSettings(own).config.filter(
    (entry) => entry.path === undefined || !coveredBy(entry)({ name, path }),
  );
  // A switch by name stays, since it may cover other skills too.
  const isOn = switchedOnBy(kept)({ name, path });
  const switches = isOn === enabled ? kept : [...kept, { path, enabled }];
  await editConfig(host, [{ keyPath: ["skills", "config"], value: switches.length > 0 ? switches : null }]);
}

export async function listHooks(host: Host, config: Config): Promise<Result<"hooks/list">> {
  const warnings: string[] = [];
  return { hooks: await loadHooks(host, config, await loadPlugins(host, config, warnings), warnings), warnings };
}

export function listPlugins(host: Host, config: Config, only: string | undefined): Result<"plugin/list"> {
  catalog.refuseRemote(only);
  const warnings: string[] = [];
  const all = catalog.listPlugins(host, config, warnings);
  return { plugins: all.filter(({ marketplaceName }) => marketplaceName === (only ?? marketplaceName)), warnings };
}

export function listMarketplaces(host: Host, config: Config): Result<"marketplace/list"> {
  const warnings: string[] = [];
  const marketplaces = catalog.listMarketplaces(host, config, warnings).map(({ name, root, origin }) => {
    return { name, root, marketplaceSource: origin && { sourceType: origin.source_type, source: origin.source } };
  });
  return { marketplaces, warnings };
}
