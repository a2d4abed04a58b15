// Saves edits to the user's config.toml, one writer at a time, and only if codEx could start with the result.

import { join } from "node:path";
import { decodeUtf8, readDocumentBytes, withUnixLineEnds } from "../host/documents.ts";
import { writeAtomically } from "../host/files.ts";
import type { Host } from "../host/host.ts";
import { userConfigFile } from "../host/host.ts";
import { waitForLock } from "../host/lock.ts";
import type { ConfigEdit } from "../protocol/settings.ts";
import { placeEdits } from "./fork-defaults.ts";
import { parseLayer } from "./layer.ts";
import { planEdits } from "./plan-edits.ts";
import { SettingsSchema } from "./schema.ts";
import { parseLayers } from "./validate.ts";
import { checkView } from "./view.ts";

export async function editConfig(
  { codexHome }: Host,
  edits: ConfigEdit[],
  path = userConfigFile(codexHome),
): Promise<void> {
  using _ = await waitForLock(join(codexHome, "locks", "config.lock"), "exclusive");
  const bytes = readDocumentBytes(path) ?? Buffer.alloc(0);
  const before = decodeUtf8(bytes, path);
  const layerOf = (text: string) => parseLayer(withUnixLineEnds(text), path);
  // A broken file is reported with its line, and not as an edit that cannot be made.
  const { values } = layerOf(before);
  const text = planEdits(before, placeEdits(values, edits));
  if (text === before) return;
  const layers = [{ ...layerOf(text), text: undefined }];
  parseLayers(SettingsSchema, layers);
  checkView(layers);
  writeAtomically(path, (bytes.toString("utf8", 0, 3) === "\ufeff" ? "\ufeff" : "") + text);
}
