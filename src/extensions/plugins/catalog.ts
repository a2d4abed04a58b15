// Reads marketplaces: which there are, and which plugins each offers. Nothing here reaches the network.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import * as v from "valibot";
import type { Config } from "../../config/config.ts";
import { table } from "../../config/table.ts";
import { parseLayers } from "../../config/validate.ts";
import { UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { type PluginName, type PluginOffer, PluginSource } from "../../protocol/extensions.ts";
import { entryAt, namesAt, orWarn, readJsonLayer } from "../entries.ts";
import { checkedName, installedCopy, NameSchema, parsePluginId } from "./cache.ts";
import { isEnabled } from "./installed.ts";
import { pathWithin, readManifest } from "./manifest.ts";

const CATALOGS = [".agents/plugins/marketplace.json", ".claude-plugin/marketplace.json"];
const REMOTE_MARKETPLACE = "openai-curated-remote";

const text = v.optional(v.string());

const OriginSchema = table({
  source_type: v.picklist(["local", "git"]),
  source: v.string(),
  ref: text,
  sparse_paths: v.optional(v.array(v.string())),
});

const SourceSchema = v.union([
  v.pipe(
    v.string(),
    v.transform((path) => ({ source: "local" as const, path })),
  ),
  PluginSource,
]);

const EntrySchema = table({
  name: NameSchema,
  description: text,
  source: SourceSchema,
  policy: v.optional(table({ installation: v.optional(v.string(), "AVAILABLE") }), {}),
});

/** An entry of `[marketplaces]`. */
export type Origin = v.InferOutput<typeof OriginSchema>;

export interface CatalogEntry extends PluginName {
  description: string | null;
  /** A local path is absolute. */
  source: PluginSource;
  installPolicy: string;
}

interface Marketplace {
  name: string;
  root: string;
  /** The marketplace in the home folder has no origin. */
  origin?: Origin;
  plugins: CatalogEntry[];
}

export function refuseRemote(name: string | undefined): void {
  if (name !== REMOTE_MARKETPLACE) return;
  throw new UserError(`${name} is a service of OpenAI's, which codEx does not use. Add a folder or a Git repository.`);
}

export function cloneOf({ codexHome }: Host, name: string): string {
  return join(codexHome, ".tmp", "marketplaces", checkedName(name));
}

export function originOf({ layers }: Config, name: string): Origin | undefined {
  const isConfigured = namesAt(layers, ["marketplaces"]).includes(name);
  return isConfigured ? entryAt(layers, ["marketplaces", name], OriginSchema) : undefined;
}

const catalogIn = (root: string): string | undefined => CATALOGS.map((name) => join(root, name)).find(existsSync);

/** `configuredName` wins over the name in the file, since the installed copies go by it. */
export function readMarketplace(root: string, warnings: string[], configuredName?: string): Marketplace {
  const path = catalogIn(root);
  if (!path) throw new UserError(`${root} is not a marketplace: it has no ${CATALOGS.join(" or ")}.`);
  const catalog = parseLayers(v.object({ name: NameSchema, plugins: v.array(v.unknown()) }), [readJsonLayer(path)]);
  const name = configuredName ?? catalog.name;
  const read = (plugin: unknown, index: number): CatalogEntry => {
    const layer = { source: `${path}: item ${index + 1}`, folder: root, values: { plugin } };
    const { description = null, source, policy, ...entry } = entryAt([layer], ["plugin"], EntrySchema);
    const found = source.source === "local" ? { ...source, path: pathWithin(root, source.path, path) } : source;
    return {
      ...parsePluginId(`${entry.name}@${name}`),
      description,
      source: found,
      installPolicy: policy.installation,
    };
  };
  return { name, root, plugins: catalog.plugins.flatMap((plugin, i) => orWarn(warnings, () => read(plugin, i)) ?? []) };
}

export function listMarketplaces(host: Host, config: Config, warnings: string[]): Marketplace[] {
  const open = (name: string): Marketplace => {
    const origin = entryAt(config.layers, ["marketplaces", name], OriginSchema);
    const root = origin.source_type === "git" ? cloneOf(host, name) : resolve(host.codexHome, origin.source);
    if (origin.source_type === "git" && !existsSync(root)) {
      throw new UserError(`The marketplace ${name} has not been fetched. Run codex plugin marketplace upgrade.`);
    }
    return { ...readMarketplace(root, warnings, name), origin };
  };
  const found = namesAt(config.layers, ["marketplaces"]).flatMap((name) => orWarn(warnings, () => open(name)) ?? []);
  const personal = catalogIn(host.home) && orWarn(warnings, () => readMarketplace(host.home, warnings));
  return personal && !found.some(({ name }) => name === personal.name) ? [...found, personal] : found;
}

/** What the marketplaces offer, and what is installed although none offers it any longer. */
export function listPlugins(host: Host, config: Config, warnings: string[]): PluginOffer[] {
  const offered = listMarketplaces(host, config, warnings).flatMap(({ plugins }) => plugins);
  const configured = namesAt(config.layers, ["plugins"]);
  const describe = (pluginId: string): PluginOffer => {
    const name = parsePluginId(pluginId);
    const entry = offered.find((plugin) => plugin.pluginId === pluginId);
    const copy = configured.includes(pluginId) ? installedCopy(host, name) : undefined;
    const root = copy?.installedPath ?? (entry?.source.source === "local" && entry.source.path);
    const manifest = root ? orWarn([], () => readManifest(root)) : undefined;
    return {
      ...name,
      version: copy?.version ?? manifest?.version ?? null,
      description: manifest?.description ?? entry?.description ?? null,
      installed: copy !== undefined,
      enabled: copy !== undefined && isEnabled(config, pluginId),
      source: entry?.source ?? null,
      installPolicy: entry?.installPolicy ?? "NOT_AVAILABLE",
    };
  };
  const ids = new Set([...offered.map(({ pluginId }) => pluginId), ...configured]);
  return [...ids].flatMap((id) => orWarn(warnings, () => describe(id)) ?? []);
}
