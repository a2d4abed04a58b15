// Installs and removes plugins. An installed plugin is a copy, so it changes only when the user asks.
import { cpSync, existsSync, realpathSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import type { Config } from "../../config/config.ts";
import { editConfig } from "../../config/edit.ts";
import { UserError } from "../../host/errors.ts";
import { isFolder, writeAtomically } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";
import type { InstalledCopy, PluginName } from "../../protocol/extensions.ts";
import { cacheOf, parsePluginId, UNVERSIONED } from "./cache.ts";
import { type CatalogEntry, cloneOf, listMarketplaces, originOf, refuseRemote } from "./catalog.ts";
import { manifestIn, OWN_MANIFEST, parseManifest, pathWithin, readManifest } from "./manifest.ts";
import { folderOf } from "./sources.ts";
import { repositoryUrl, Staging } from "./staging.ts";

/** A plugin without a manifest must at least hold one of these, or its entry must name its parts. */
const USUAL_PARTS = ["skills", "commands", "hooks", ".mcp.json"];
const PART_KEYS = ["skills", "commands", "hooks", "mcpServers", "strict"];

async function fetchSource(host: Host, config: Config, entry: CatalogEntry, staging: Staging): Promise<string> {
  const { source, pluginId, marketplaceName } = entry;
  if (source.source === "local") return source.path;
  if (source.source === "npm") return staging.unpack(source);
  const origin = source.url === cloneOf(host, marketplaceName) ? originOf(config, marketplaceName) : undefined;
  // A person's own checkout is cloned, which leaves behind what they have not committed, such as a .env.
  const isReady = origin ? !origin.sparse_paths : !existsSync(join(source.url, ".git"));
  const folder = isReady && folderOf(source);
  if (folder) return folder;
  // A fetched marketplace lacks the files of other commits and of the folders that were left out.
  const url = origin?.source ?? repositoryUrl(source.url);
  const checkout = await staging.clone({ url, ref: source.sha ?? source.ref ?? origin?.ref });
  return pathWithin(checkout, source.path ?? ".", pluginId);
}

function isDescribedByEntry(folder: string, { details }: CatalogEntry): boolean {
  if (manifestIn(folder) || !isFolder(folder)) return false;
  return PART_KEYS.some((key) => key in details) || USUAL_PARTS.some((part) => existsSync(join(folder, part)));
}

/** The copy takes the place of every earlier version. */
export async function copyPlugin(host: Host, config: Config, entry: CatalogEntry): Promise<InstalledCopy> {
  await using staging = new Staging(host, config);
  const source = await fetchSource(host, config, entry, staging);
  const needsManifest = isDescribedByEntry(source, entry);
  const manifest = needsManifest
    ? parseManifest({ source: `The marketplace's entry ${entry.pluginId}`, folder: source, values: entry.details })
    : readManifest(source);
  const version = manifest.version ?? UNVERSIONED;
  const staged = join(staging.folder, "copy");
  const root = join(staged, version);
  const filter = (path: string) => basename(path) !== ".git";
  cpSync(realpathSync(source), root, { recursive: true, verbatimSymlinks: true, filter });
  if (needsManifest) writeAtomically(pathWithin(root, OWN_MANIFEST, entry.pluginId), JSON.stringify(entry.details));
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
  return installEntry(host, config, entry);
}

export async function installEntry(host: Host, config: Config, entry: CatalogEntry): Promise<InstalledCopy> {
  const { name, marketplaceName, pluginId } = entry;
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
