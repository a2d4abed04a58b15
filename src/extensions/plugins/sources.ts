// Where a marketplace says that a plugin is, in each of the ways that published marketplaces write it.
import { isAbsolute, join } from "node:path";
import * as v from "valibot";
import { isTable } from "../../config/table.ts";
import { PluginSource } from "../../protocol/extensions.ts";
import { pathWithin } from "./manifest.ts";

const RELATIVE = /^\.\.?([\\/]|$)/;

/** A path stands for a local source, and Claude Code's `github` for a URL. */
function respell(given: unknown): unknown {
  if (typeof given === "string") return { source: "local", path: given };
  if (!isTable(given)) return given;
  const source = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null));
  return source.source === "github" ? { url: source.repo, ...source, source: "url" } : source;
}

export const SourceSchema = v.pipe(v.unknown(), v.transform(respell), PluginSource);

/** Makes a path or a relative URL absolute, within the marketplace. A bare folder name starts at `pluginRoot`. */
export function anchored(source: PluginSource, root: string, catalog: string, pluginRoot?: string): PluginSource {
  if (source.source === "local") {
    const path = pluginRoot && !RELATIVE.test(source.path) ? join(pluginRoot, source.path) : source.path;
    return { ...source, path: pathWithin(root, path, catalog) };
  }
  return "url" in source && RELATIVE.test(source.url)
    ? { ...source, url: pathWithin(root, source.url, catalog) }
    : source;
}

/** The folder on this machine that shows the plugin, if there is one. */
export function folderOf(source: PluginSource): string | undefined {
  if (source.source === "local") return source.path;
  if (source.source === "npm" || !isAbsolute(source.url) || source.ref || source.sha) return undefined;
  return pathWithin(source.url, source.path ?? ".", source.url);
}
