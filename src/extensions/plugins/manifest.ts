// A plugin's manifest, and the paths that it names. None of them may leave the plugin.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import * as v from "valibot";
import type { Layer } from "../../config/layer.ts";
import { tableOf } from "../../config/table.ts";
import { parseLayers } from "../../config/validate.ts";
import { readDocumentIfPresent } from "../../host/documents.ts";
import { UserError } from "../../host/errors.ts";
import { isInside, resolveLinks } from "../../host/paths.ts";
import { readJsonLayer } from "../entries.ts";
import { NameSchema } from "./cache.ts";

export const OWN_MANIFEST = ".codex-plugin/plugin.json";
const MANIFESTS = [OWN_MANIFEST, ".claude-plugin/plugin.json", ".cursor-plugin/plugin.json"];

/** A path, or what the file at such a path would hold. */
const PartSchema = v.union([v.string(), tableOf(v.unknown())]);
const oneOrMore = <Item extends v.GenericSchema>(item: Item) => v.nullish(v.union([item, v.array(item)]));

const ManifestSchema = v.object({
  version: v.nullish(v.pipe(v.string(), v.trim(), NameSchema)),
  description: v.nullish(v.string()),
  skills: oneOrMore(v.string()),
  hooks: oneOrMore(PartSchema),
  mcpServers: oneOrMore(PartSchema),
});

export type Manifest = v.InferOutput<typeof ManifestSchema> & { path: string };

/** The Agent Plugins format has plugin.json and mcp.json at the top. Other programs use those names too. */
export function isAgentPlugin(root: string): boolean {
  return readDocumentIfPresent(join(root, "plugin.json"))?.includes("agent-plugins.org") === true;
}

export function manifestIn(root: string): string | undefined {
  const path = MANIFESTS.map((name) => join(root, name)).find(existsSync);
  return path ?? (isAgentPlugin(root) ? join(root, "plugin.json") : undefined);
}

export const parseManifest = (layer: Layer): Manifest => ({
  ...parseLayers(ManifestSchema, [layer]),
  path: layer.source,
});

export function readManifest(root: string): Manifest {
  const path = manifestIn(root);
  if (!path) throw new UserError(`${root} is not a plugin: it has no ${OWN_MANIFEST}.`);
  return parseManifest(readJsonLayer(path));
}

/** `namedIn` is the file to blame. */
export function pathWithin(root: string, relative: string, namedIn: string): string {
  const path = resolve(root, relative);
  if (isInside(resolveLinks(path), resolveLinks(root))) return path;
  throw new UserError(`${namedIn}: the path ${relative} leads outside ${root}.`);
}
