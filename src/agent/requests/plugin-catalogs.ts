// Plugins as a graphical front end browses them: by the file of their marketplace, and with all that they hold.
import { join, resolve, sep } from "node:path";
import type { Config } from "../../config/config.ts";
import { loadConfig } from "../../config/load.ts";
import { namesAt, orWarn } from "../../extensions/entries.ts";
import { findHooks } from "../../extensions/hooks/find.ts";
import { installedCopy } from "../../extensions/plugins/cache.ts";
import {
  CATALOGS,
  catalogIn,
  listMarketplaces,
  listPlugins,
  type Marketplace,
  readMarketplace,
} from "../../extensions/plugins/catalog.ts";
import { installEntry } from "../../extensions/plugins/install.ts";
import { loadPlugin } from "../../extensions/plugins/installed.ts";
import { manifestIn } from "../../extensions/plugins/manifest.ts";
import { presentationOf } from "../../extensions/plugins/presentation.ts";
import { folderOf } from "../../extensions/plugins/sources.ts";
import { findSkills } from "../../extensions/skills/find.ts";
import { UserError } from "../../host/errors.ts";
import { findRepository } from "../../host/git.ts";
import type { Host } from "../../host/host.ts";
import type { ListedPlugin, PluginCatalog, PluginOffer } from "../../protocol/extensions.ts";
import type { Params, Result } from "../../protocol/requests.ts";

/** A project's marketplace never takes the name of one that the user has added. */
function marketplacesWith(host: Host, config: Config, roots: string[], warnings: string[]): Marketplace[] {
  const all = listMarketplaces(host, config, warnings);
  const taken = new Set([...namesAt(config.layers, ["marketplaces"]), ...all.map(({ name }) => name)]);
  for (const root of roots.filter(catalogIn)) {
    const found = orWarn(warnings, () => readMarketplace(root, warnings));
    if (!found || taken.has(found.name)) continue;
    taken.add(found.name);
    all.push(found);
  }
  return all;
}

/** The folder of the installed copy, or else of the source if that is on this machine. */
function rootOf(host: Host, offer: PluginOffer): string | undefined {
  return offer.installed
    ? installedCopy(host, offer)?.installedPath
    : (offer.source && folderOf(offer.source)) || undefined;
}

function catalogsOf(host: Host, config: Config, marketplaces: Marketplace[], warnings: string[]): PluginCatalog[] {
  const offers = Map.groupBy(
    listPlugins(host, config, warnings, marketplaces),
    ({ marketplaceName }) => marketplaceName,
  );
  return [...new Set([...marketplaces.map(({ name }) => name), ...offers.keys()])].map((name) => {
    const marketplace = marketplaces.find((each) => each.name === name);
    const authPolicies = new Map(marketplace?.plugins.map(({ pluginId, authPolicy }) => [pluginId, authPolicy]));
    const plugins = (offers.get(name) ?? []).flatMap((offer): ListedPlugin | [] => {
      const root = rootOf(host, offer);
      const source = offer.source ?? (root === undefined ? undefined : { source: "local" as const, path: root });
      const authPolicy = authPolicies.get(offer.pluginId) ?? "ON_INSTALL";
      return source ? { ...offer, source, authPolicy, ...presentationOf(root) } : [];
    });
    return {
      name,
      path: (marketplace && catalogIn(marketplace.root)) ?? null,
      displayName: marketplace?.displayName ?? null,
      plugins,
    };
  });
}

export function listCatalogs(host: Host, config: Config, folders: string[]): Result<"plugin/catalogs"> {
  if (!config.features.plugins) return { catalogs: [], warnings: [] };
  const warnings: string[] = [];
  const roots = folders.flatMap((folder) => [folder, findRepository(folder)?.root ?? folder]);
  return { catalogs: catalogsOf(host, config, marketplacesWith(host, config, roots, warnings), warnings), warnings };
}

function locate(host: Host, { config: request, marketplacePath, pluginName }: Params<"plugin/catalog/read">) {
  const config = loadConfig(host, request);
  if (!config.features.plugins)
    throw new UserError("Plugins are turned off, by features.plugins or by requirements.toml.");
  const path = resolve(marketplacePath);
  const roots = CATALOGS.map((name) => join(sep, name)).flatMap((ending) =>
    path.endsWith(ending) ? path.slice(0, -ending.length) : [],
  );
  const problems: string[] = [];
  const marketplace = marketplacesWith(host, config, roots, problems).find(({ root }) => catalogIn(root) === path);
  if (!marketplace)
    throw new UserError(
      [`marketplacePath: ${path} is no marketplace, or another has its name.`, ...problems].join("\n"),
    );
  const entry = marketplace.plugins.find(({ name }) => name === pluginName);
  const plugin = catalogsOf(host, config, [marketplace], [])[0]?.plugins.find(({ name }) => name === pluginName);
  if (!entry || !plugin)
    throw new UserError(`pluginName: The marketplace ${marketplace.name} has no plugin named ${pluginName}.`);
  return { config, entry, plugin };
}

export function readPlugin(host: Host, place: Params<"plugin/catalog/read">): Result<"plugin/catalog/read"> {
  const { config, plugin } = locate(host, place);
  const root = rootOf(host, plugin);
  const parts = root && manifestIn(root) ? [loadPlugin(host, config, plugin, [], root)] : [];
  return {
    plugin,
    skills: findSkills(host, config, [], parts, []),
    hooks: findHooks(host, config, [], parts, []).filter(({ pluginId }) => pluginId === plugin.pluginId),
    mcpServers: namesAt(
      parts.flatMap(({ servers }) => servers),
      ["mcp_servers"],
    ),
  };
}

export async function installFromCatalog(host: Host, place: Params<"plugin/catalog/install">): Promise<ListedPlugin> {
  const { config, entry, plugin } = locate(host, place);
  const { version } = await installEntry(host, config, entry);
  return { ...plugin, version, installed: true, enabled: true };
}
