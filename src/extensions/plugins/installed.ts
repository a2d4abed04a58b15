// The plugins that are installed and turned on, and what each brings: skills, hooks and MCP servers.
import { existsSync } from "node:fs";
import { join, relative, resolve, sep } from "node:path";
import * as v from "valibot";
import type { Config } from "../../config/config.ts";
import type { Layer } from "../../config/layer.ts";
import { isTable, mergeTables, type Table, table, valueAt } from "../../config/table.ts";
import { UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import type { PluginName } from "../../protocol/extensions.ts";
import { entryAt, namesAt, orWarn, readJsonLayer } from "../entries.ts";
import { installedCopy, parsePluginId } from "./cache.ts";
import { isAgentPlugin, type Manifest, pathWithin, readManifest } from "./manifest.ts";

export interface Plugin extends PluginName {
  root: string;
  /** The variables that tell the plugin's programs where they are, and where they may keep data. */
  env: Record<string, string>;
  skillFolders: string[];
  /** `label` stands for the file in trust keys, and stays the same from one version to the next. */
  hooks: (Layer & { label: string })[];
  /** Each layer holds `mcp_servers`, spelled as in config.toml. */
  servers: Layer[];
}

export function isEnabled({ layers }: Config, pluginId: string): boolean {
  return entryAt(layers, ["plugins", pluginId], table({ enabled: v.optional(v.boolean(), true) })).enabled;
}

function partsOf(root: string, manifest: Manifest, key: "hooks" | "mcpServers", usual: string, warnings: string[]) {
  const parts = [manifest[key] ?? (existsSync(join(root, usual)) ? usual : [])].flat();
  const read = (part: string | Table, index: number): Layer & { label: string } => {
    if (isTable(part)) {
      return { source: manifest.path, folder: root, values: part, label: `plugin.json#${key}[${index}]` };
    }
    const path = pathWithin(root, part, manifest.path);
    return { ...readJsonLayer(path), label: relative(root, path).replaceAll(sep, "/") };
  };
  return parts.flatMap((part, index) => orWarn(warnings, () => read(part, index)) ?? []);
}

/** Translates .mcp.json into the keys of config.toml. `overrides` is the user's `[plugins.ID.mcp_servers]`. */
function serverLayer(
  { source, values }: Layer,
  root: string,
  env: Plugin["env"],
  overrides: unknown,
  usualCwd?: string,
): Layer {
  const expand = (value: unknown): unknown => {
    if (typeof value === "string") return value.replace(/\$\{([A-Z_]+)\}/g, (whole, name) => env[name] ?? whole);
    if (Array.isArray(value)) return value.map(expand);
    return isTable(value) ? Object.fromEntries(Object.entries(value).map(([k, inner]) => [k, expand(inner)])) : value;
  };
  const given = expand(values.mcpServers ?? values);
  const servers = Object.entries(isTable(given) ? given : {}).map(([name, server]) => {
    if (!isTable(server)) return [name, server];
    const { type: _, headers, cwd = usualCwd, ...rest } = server;
    const spelled = { http_headers: headers, cwd: typeof cwd === "string" ? resolve(root, cwd) : cwd, ...rest };
    const override = valueAt(overrides, [name]);
    return [name, mergeTables(mergeTables({}, spelled), isTable(override) ? override : {})];
  });
  return { source, folder: root, values: { mcp_servers: Object.fromEntries(servers) } };
}

export function loadPlugin(
  host: Host,
  config: Config,
  name: PluginName,
  warnings: string[],
  root: string | undefined = installedCopy(host, name)?.installedPath,
): Plugin {
  const { pluginId } = name;
  if (!root) throw new UserError(`The plugin ${pluginId} is turned on but not installed. See codex plugin list.`);
  const manifest = readManifest(root);
  const data = join(host.codexHome, "plugins", "data", `${name.name}-${name.marketplaceName}`);
  const env = { PLUGIN_ROOT: root, PLUGIN_DATA: data, CLAUDE_PLUGIN_ROOT: root, CLAUDE_PLUGIN_DATA: data };
  const isConfigured = namesAt(config.layers, ["plugins"]).includes(pluginId);
  const overrides =
    isConfigured && entryAt(config.layers, ["plugins", pluginId, "mcp_servers"], v.optional(v.unknown()));
  const isPortable = !existsSync(join(root, ".mcp.json")) && isAgentPlugin(root);
  const servers = partsOf(root, manifest, "mcpServers", isPortable ? "mcp.json" : ".mcp.json", warnings);
  return {
    ...name,
    root,
    env,
    skillFolders: [manifest.skills ?? "skills"].flat().map((path) => pathWithin(root, path, manifest.path)),
    hooks: partsOf(root, manifest, "hooks", "hooks/hooks.json", warnings),
    servers: servers.map((layer) => serverLayer(layer, root, env, overrides, isPortable ? "." : undefined)),
  };
}

export function enabledPlugins(host: Host, config: Config, warnings: string[]): Plugin[] {
  const load = (id: string) => (isEnabled(config, id) ? loadPlugin(host, config, parsePluginId(id), warnings) : []);
  return namesAt(config.layers, ["plugins"]).flatMap((id) => orWarn(warnings, () => load(id)) ?? []);
}
