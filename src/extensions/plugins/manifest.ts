// A plugin's manifest, and the paths that it names. None of them may leave the plugin.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import * as v from "valibot";
import { tableOf } from "../../config/table.ts";
import { parseLayers } from "../../config/validate.ts";
import { UserError } from "../../host/errors.ts";
import { isInside, resolveLinks } from "../../host/paths.ts";
import { readJsonLayer } from "../entries.ts";
import { NameSchema } from "./cache.ts";

const MANIFESTS = [".codex-plugin/plugin.json", ".claude-plugin/plugin.json"];

/** A path, or what the file at such a path would hold. */
const PartSchema = v.union([v.string(), tableOf(v.unknown())]);
const oneOrMore = <Item extends v.GenericSchema>(item: Item) => v.nullish(v.union([item, v.array(item)]));

const ManifestSchema = v.object({
  version: v.nullish(NameSchema),
  description: v.nullish(v.string()),
  skills: oneOrMore(v.string()),
  hooks: oneOrMore(PartSchema),
  mcpServers: oneOrMore(PartSchema),
});

export type Manifest = v.InferOutput<typeof ManifestSchema> & { path: string };

export function readManifest(root: string): Manifest {
  const path = MANIFESTS.map((name) => join(root, name)).find(existsSync);
  if (!path) throw new UserError(`${root} is not a plugin: it has no ${MANIFESTS.join(" or ")}.`);
  return { ...parseLayers(ManifestSchema, [readJsonLayer(path)]), path };
}

/** `namedIn` is the file to blame. */
export function pathWithin(root: string, relative: string, namedIn: string): string {
  const path = resolve(root, relative);
  if (isInside(resolveLinks(path), resolveLinks(root))) return path;
  throw new UserError(`${namedIn}: the path ${relative} leads outside ${root}.`);
}
