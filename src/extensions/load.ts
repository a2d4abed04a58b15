// The skills, hooks, plugins and MCP servers of one configuration. What is malformed becomes a warning.
import { dirname } from "node:path";
import type { Config } from "../config/config.ts";
import type { Host } from "../host/host.ts";
import { hasLittleRoom, type ModelInfo } from "../model/catalog/catalog.ts";
import type { Hook, Skill } from "../protocol/extensions.ts";
import { hookFiles, skillRoots } from "./locations.ts";
import type { McpServer } from "./mcp/servers.ts";
import type { Plugin } from "./plugins/installed.ts";
import { builtInSkills, isBuiltIn } from "./skills/built-in.ts";

export interface Extensions {
  /** The folders of the user's own skills, which commands must be able to read. A repository's could lead anywhere. */
  skillFolders: string[];
  /** What the model is told of the skills. */
  skillListing: string | undefined;
  /** The hooks that may run. */
  hooks: Hook[];
  mcpServers: McpServer[];
  warnings: string[];
}

const mentions = ({ layers }: Config, key: string): boolean => layers.some(({ values }) => values[key] !== undefined);

/** The plugins that are installed and turned on. */
export async function loadPlugins(host: Host, config: Config, warnings: string[]): Promise<Plugin[]> {
  if (!config.features.plugins || !mentions(config, "plugins")) return [];
  return (await import("./plugins/installed.ts")).enabledPlugins(host, config, warnings);
}

/** The list includes the servers that are turned off. */
export async function loadMcpServers(
  host: Host,
  config: Config,
  plugins: Plugin[],
  warnings: string[],
): Promise<McpServer[]> {
  if (plugins.length === 0 && !mentions(config, "mcp_servers")) return [];
  return (await import("./mcp/servers.ts")).findServers(host, config, plugins, warnings);
}

/** The list includes the skills that are turned off. */
export async function loadSkills(host: Host, config: Config, plugins: Plugin[], warnings: string[]): Promise<Skill[]> {
  const roots = skillRoots(host, config);
  const hasAny = roots.length > 0 || plugins.length > 0;
  const found = hasAny ? (await import("./skills/find.ts")).findSkills(host, config, roots, plugins, warnings) : [];
  return [...found, ...builtInSkills(host, config, found)];
}

/** The list includes the hooks that are not trusted. */
export async function loadHooks(host: Host, config: Config, plugins: Plugin[], warnings: string[]): Promise<Hook[]> {
  const files = hookFiles(host, config);
  if (files.length === 0 && plugins.length === 0 && !mentions(config, "hooks") && !config.requiredHooks) return [];
  return (await import("./hooks/find.ts")).findHooks(host, config, files, plugins, warnings);
}

function hooksThatMayRun(hooks: Hook[], bypassTrust: boolean, warnings: string[]): Hook[] {
  return hooks.filter(({ enabled, trustStatus, eventName, command, sourcePath }) => {
    if (!enabled || bypassTrust || trustStatus === "managed" || trustStatus === "trusted") return enabled;
    const why = trustStatus === "modified" ? "it has changed since you trusted it" : "you have not trusted it";
    warnings.push(`${sourcePath}: the ${eventName} hook \`${command}\` will not run, as ${why}. Review it in /hooks.`);
    return false;
  });
}

/** A model that gets the short prompt has little room, so it sees a built-in skill only when that is named. */
async function listingOf(all: Skill[], config: Config, model: ModelInfo, warnings: string[]) {
  const skills = hasLittleRoom(model) ? all.filter((skill) => !isBuiltIn(skill)) : all;
  if (skills.length === 0) return undefined;
  return (await import("./skills/prompt.ts")).listSkills(skills, config, model.context_window, warnings);
}

/** The skills that are there now, and turned on. */
export async function enabledSkills(host: Host, config: Config): Promise<Skill[]> {
  return (await loadSkills(host, config, await loadPlugins(host, config, []), [])).filter(({ enabled }) => enabled);
}

export async function loadSkillListing(host: Host, config: Config, model: ModelInfo): Promise<string | undefined> {
  return listingOf(await enabledSkills(host, config), config, model, []);
}

export async function loadExtensions(
  host: Host,
  config: Config,
  model: ModelInfo,
  bypassHookTrust = false,
): Promise<Extensions> {
  const warnings: string[] = [];
  const plugins = await loadPlugins(host, config, warnings);
  const skills = (await loadSkills(host, config, plugins, warnings)).filter(({ enabled }) => enabled);
  const skillListing = await listingOf(skills, config, model, warnings);
  const hooks = hooksThatMayRun(await loadHooks(host, config, plugins, warnings), bypassHookTrust, warnings);
  const mcpServers = await loadMcpServers(host, config, plugins, warnings);
  const skillFolders = skills.filter(({ scope }) => scope !== "repo").map(({ path }) => dirname(path));
  return { skillFolders, skillListing, hooks, mcpServers, warnings };
}
