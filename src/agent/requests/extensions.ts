// The requests about skills, hooks and plugins. Each reads the files afresh, and none needs a thread.
import { join } from "node:path";
import { editConfig } from "../../config/edit.ts";
import { loadConfig } from "../../config/load.ts";
import { loadHooks, loadPlugins, loadSkills } from "../../extensions/load.ts";
import * as catalog from "../../extensions/plugins/catalog.ts";
import * as plugins from "../../extensions/plugins/install.ts";
import * as marketplaces from "../../extensions/plugins/marketplaces.ts";
import { isSwitchOf, readSkillSettings } from "../../extensions/skills/settings.ts";
import type { Host } from "../../host/host.ts";
import type { ExtensionRequests } from "../../protocol/extensions.ts";

type Handlers = {
  [M in keyof ExtensionRequests]: (
    host: Host,
    params: ExtensionRequests[M]["params"],
  ) => Promise<ExtensionRequests[M]["result"]>;
};

export const EXTENSION_HANDLERS: Handlers = {
  async "skills/list"(host, params) {
    const config = loadConfig(host, params.config);
    const warnings: string[] = [];
    return { skills: await loadSkills(host, config, await loadPlugins(host, config, warnings), warnings), warnings };
  },

  async "skills/config/write"(host, { config, name, path, enabled }) {
    const file = join(host.codexHome, "config.toml");
    const own = loadConfig(host, { ...config, ignoreUserConfig: false }).layers.filter(({ source }) => source === file);
    const kept = readSkillSettings(own).config.filter(
      (entry) => entry.path === undefined || !isSwitchOf({ name, path }, entry),
    );
    // A switch by name stays, since it may cover other skills too.
    const isOn = kept.findLast((entry) => isSwitchOf({ name, path }, entry))?.enabled ?? true;
    const switches = isOn === enabled ? kept : [...kept, { path, enabled }];
    await editConfig(host, [{ keyPath: ["skills", "config"], value: switches.length > 0 ? switches : null }]);
    return null;
  },

  async "hooks/list"(host, params) {
    const config = loadConfig(host, params.config);
    const warnings: string[] = [];
    return { hooks: await loadHooks(host, config, await loadPlugins(host, config, warnings), warnings), warnings };
  },

  async "plugin/list"(host, { config }) {
    const warnings: string[] = [];
    return { plugins: catalog.listPlugins(host, loadConfig(host, config), warnings), warnings };
  },
  "plugin/install": (host, { config, pluginId }) => plugins.installPlugin(host, loadConfig(host, config), pluginId),
  "plugin/uninstall": (host, { pluginId }) => plugins.uninstallPlugin(host, pluginId),
  "marketplace/add": (host, params) => marketplaces.addMarketplace(host, loadConfig(host, params.config), params),
  "marketplace/upgrade": (host, { config, marketplaceName }) =>
    marketplaces.upgradeMarketplaces(host, loadConfig(host, config), marketplaceName),
};
