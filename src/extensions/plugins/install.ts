// Installs and removes plugins. An installed plugin is a copy, so it changes only when the user asks.
import { cpSync, realpathSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import type { Config } from "../../config/config.ts";
import { editConfig } from "../../config/edit.ts";
import { UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import type { InstalledCopy, PluginName } from "../../protocol/extensions.ts";
import { cacheOf, parsePluginId, UNVERSIONED } from "./cache.ts";
import { type CatalogEntry, listMarketplaces, refuseRemote } from "./catalog.ts";
import { pathWithin, readManifest } from "./manifest.ts";
import { repositoryUrl, Staging } from "./staging.ts";

async function fetchSource({ source, pluginId }: CatalogEntry, staging: Staging): Promise<string> {
  if (source.source === "local") return source.path;
  const checkout = await staging.clone({ url: repositoryUrl(source.url), ref: source.sha ?? source.ref });
  return pathWithin(checkout, source.path ?? ".", pluginId);
}

/** The copy takes the place of every earlier version. */
export async function copyPlugin(host: Host, config: Config, entry: CatalogEntry): Promise<InstalledCopy> {
  await using staging = new Staging(host, config);
  const source = await fetchSource(entry, staging);
  const version = readManifest(source).version ?? UNVERSIONED;
  const staged = join(staging.folder, "copy");
  const filter = (path: string) => basename(path) !== ".git";
  cpSync(realpathSync(source), join(staged, version), { recursive: true, verbatimSymlinks: true, filter });
  const cache = cacheOf(host, entry);
  staging.replace(cache, staged);
  return { ...parsePluginId(entry.pluginId), version, installedPath: join(cache, version) };
}

export async function installPlugin(host: Host, config: Config, pluginId: string): Promise<InstalledCopy> {
  const { name, marketplaceName } = parsePluginId(pluginId);
  refuseRemote(marketplaceName);
  const problems: string[] = [];
  const marketplace = listMarketplaces(host, config, problems).find(({ name }) => name === marketplaceName);
  const entry = marketplace?.plugins.find((plugin) => plugin.name === name);
  if (!entry) {
    const lack = marketplace
      ? `The marketplace ${marketplaceName} has no plugin named ${name}. See codex plugin list.`
      : `There is no marketplace named ${marketplaceName}. Add it with codex plugin marketplace add.`;
    throw new UserError([lack, ...problems].join("\n"));
  }
  if (entry.installPolicy === "NOT_AVAILABLE")
    throw new UserError(`${marketplaceName} marks ${name} as not available.`);
  const copy = await copyPlugin(host, config, entry);
  await editConfig(host, [{ keyPath: ["plugins", pluginId, "enabled"], value: true }]);
  return copy;
}

/** What the plugin has kept in its data folder stays. */
export async function uninstallPlugin(host: Host, pluginId: string): Promise<PluginName> {
  const plugin = parsePluginId(pluginId);
  await editConfig(host, [{ keyPath: ["plugins", pluginId], value: null }]);
  rmSync(cacheOf(host, plugin), { recursive: true, force: true });
  return plugin;
}
