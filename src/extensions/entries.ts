// Reads what users and plugin authors wrote, one entry at a time, so that a bad entry costs only itself.
import { dirname } from "node:path";
import type * as v from "valibot";
import type { Layer } from "../config/layer.ts";
import { isTable, type KeyPath, table, valueAt } from "../config/table.ts";
import { parseLayers } from "../config/validate.ts";
import { readDocument } from "../host/documents.ts";
import { messageOf, UserError } from "../host/errors.ts";
import { linesOfJson, parseJsonDocument } from "../host/json-documents.ts";
import { lazy } from "../host/lazy.ts";

/** Returns undefined, and adds a warning, if `read` fails. */
export function orWarn<T>(warnings: string[], read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    warnings.push(messageOf(error));
    return undefined;
  }
}

export function readJsonLayer(path: string): Layer {
  const text = readDocument(path);
  const lines = lazy(() => linesOfJson(text));
  const values = parseJsonDocument(text, path);
  if (!isTable(values)) throw new UserError(`${path} must hold a JSON object.`);
  return { source: path, folder: dirname(path), values, lineOf: (keys) => lines().lineOf(keys) };
}

/** The value of one key, merged over the layers. An error names the file and the key. */
export function entryAt<Schema extends v.GenericSchema>(
  layers: Layer[],
  path: KeyPath,
  schema: Schema,
): v.InferOutput<Schema> {
  const nested = path.reduceRight<v.GenericSchema>((inner, name) => table({ [name]: inner }), schema);
  return valueAt(parseLayers(nested, layers), path);
}

/** The keys that any layer has under `path`. */
export function namesAt(layers: Layer[], path: KeyPath): string[] {
  const tables = layers.map(({ values }) => valueAt(values, path)).filter(isTable);
  return [...new Set(tables.flatMap(Object.keys))];
}
