// How plugins are named, and where their installed copies lie. Every name becomes a folder, so each is checked.
import { join } from "node:path";
import * as v from "valibot";
import { UserError } from "../../host/errors.ts";
import { isFolder, listFolder } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";
import type { InstalledCopy, PluginName } from "../../protocol/extensions.ts";

export const NameSchema = v.pipe(v.string(), v.regex(/^\w[\w.+-]*$/, "letters, digits and . _ + - only"));

/** The version of a plugin that states none. */
export const UNVERSIONED = "local";

export function checkedName(name: string): string {
  if (v.is(NameSchema, name)) return name;
  throw new UserError(`"${name}" cannot be a name. Use letters, digits and . _ + - only.`);
}

export function parsePluginId(pluginId: string): PluginName {
  const [name, marketplaceName, ...more] = pluginId.split("@");
  if (!v.is(NameSchema, name) || !v.is(NameSchema, marketplaceName) || more.length > 0) {
    throw new UserError(`"${pluginId}" does not name a plugin. Write PLUGIN@MARKETPLACE.`);
  }
  return { pluginId, name, marketplaceName };
}

/** The plugin's cache, which holds one folder for each version. */
export function cacheOf({ codexHome }: Host, { name, marketplaceName }: PluginName): string {
  return join(codexHome, "plugins", "cache", marketplaceName, name);
}

export function installedCopy(host: Host, plugin: PluginName): InstalledCopy | undefined {
  const cache = cacheOf(host, plugin);
  const versions = listFolder(cache).filter((name) => v.is(NameSchema, name) && isFolder(join(cache, name)));
  const newest = versions.sort((a, b) => a.localeCompare(b, "en", { numeric: true })).at(-1);
  const version = versions.includes(UNVERSIONED) ? UNVERSIONED : newest;
  return version === undefined ? undefined : { ...plugin, version, installedPath: join(cache, version) };
}
