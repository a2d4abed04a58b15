// Reads marketplaces: which there are, and which plugins each offers. Nothing here reaches the network.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import * as v from "valibot";
import type { Config } from "../../config/config.ts";
import type { Layer } from "../../config/layer.ts";
import { type Table, table } from "../../config/table.ts";
import { parseLayers } from "../../config/validate.ts";
import { UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { maybe } from "../../host/lenient.ts";
import type { PluginName, PluginOffer, PluginSource } from "../../protocol/extensions.ts";
import { entryAt, namesAt, orWarn, readJsonLayer } from "../entries.ts";
import { checkedName, installedCopy, NameSchema, parsePluginId } from "./cache.ts";
import { isEnabled } from "./installed.ts";
import { readManifest } from "./manifest.ts";
import { anchored, folderOf, SourceSchema } from "./sources.ts";

export const CATALOGS = [
  ".agents/plugins/marketplace.json",
  ".agents/plugins/api_marketplace.json",
  ".claude-plugin/marketplace.json",
  ".cursor-plugin/marketplace.json",
];
const REMOTE_MARKETPLACE = "openai-curated-remote";

const text = v.optional(v.string());

const OriginSchema = table({
  source_type: v.picklist(["local", "git"]),
  source: v.string(),
  ref: text,
  sparse_paths: v.optional(v.array(v.string())),
});

const EntrySchema = table({
  name: NameSchema,
  description: v.nullish(v.string(), null),
  source: SourceSchema,
  policy: v.nullish(table({ installation: v.nullish(v.string(), "AVAILABLE"), authentication: maybe(v.string()) }), {}),
});

const CatalogSchema = v.object({
  name: NameSchema,
  plugins: v.array(v.unknown()),
  interface: maybe(v.object({ displayName: text })),
  metadata: maybe(v.object({ pluginRoot: text })),
});

/** An entry of `[marketplaces]`. */
export type Origin = v.InferOutput<typeof OriginSchema>;

export interface CatalogEntry extends PluginName {
  description: string | null;
  /** A local path is absolute. */
  source: PluginSource;
  installPolicy: string;
  authPolicy: string;
  /** The rest of the entry, which serves as the manifest of a plugin that has none. */
  details: Table;
}

export interface Marketplace {
  name: string;
  root: string;
  displayName?: string;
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

export const catalogIn = (root: string): string | undefined =>
  CATALOGS.map((name) => join(root, name)).find(existsSync);

/** `configuredName` wins over the name in the file, since the installed copies go by it. */
export function readMarketplace(root: string, warnings: string[], configuredName?: string): Marketplace {
  const path = catalogIn(root);
  if (!path) throw new UserError(`${root} is not a marketplace: it has none of ${CATALOGS.join(", ")}.`);
  const file = readJsonLayer(path);
  const catalog = parseLayers(CatalogSchema, [file]);
  const name = configuredName ?? catalog.name;
  const read = (plugin: unknown, index: number): CatalogEntry => {
    const layer: Layer = {
      ...file,
      values: { plugin },
      lineOf: ([, ...keys]) => file.lineOf?.(["plugins", index, ...keys]),
    };
    const { description, source, policy, ...entry } = entryAt([layer], ["plugin"], EntrySchema);
    const { source: _source, policy: _policy, ...details } = plugin as Table;
    return {
      ...parsePluginId(`${entry.name}@${name}`),
      description,
      details,
      source: anchored(source, root, path, catalog.metadata?.pluginRoot),
      installPolicy: policy.installation,
      authPolicy: policy.authentication === "ON_USE" ? "ON_USE" : "ON_INSTALL",
    };
  };
  return {
    name,
    root,
    displayName: catalog.interface?.displayName,
    plugins: catalog.plugins.flatMap((plugin, i) => orWarn(warnings, () => read(plugin, i)) ?? []),
  };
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
export function listPlugins(
  host: Host,
  config: Config,
  warnings: string[],
  marketplaces: Marketplace[] = listMarketplaces(host, config, warnings),
): PluginOffer[] {
  const offered = Map.groupBy(
    marketplaces.flatMap(({ plugins }) => plugins),
    ({ pluginId }) => pluginId,
  );
  const configured = namesAt(config.layers, ["plugins"]);
  const describe = (pluginId: string): PluginOffer => {
    const name = parsePluginId(pluginId);
    const entry = offered.get(pluginId)?.[0];
    const copy = configured.includes(pluginId) ? installedCopy(host, name) : undefined;
    const root = copy?.installedPath ?? (entry && folderOf(entry.source));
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
  const ids = new Set([...offered.keys(), ...configured]);
  return [...ids].flatMap((id) => orWarn(warnings, () => describe(id)) ?? []);
}
