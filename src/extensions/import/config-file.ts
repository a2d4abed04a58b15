// The config.toml that an import adds keys to. It is made private first, since a value could be a secret.
import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { editConfig } from "../../config/edit.ts";
import { readLayer } from "../../config/layer.ts";
import { type KeyPath, valueAt } from "../../config/table.ts";
import { PRIVATE_FILE } from "../../host/files.ts";
import type { JsonObject } from "../../protocol/history.ts";
import { mayBeCommitted, type Scope, within } from "./scope.ts";

export interface ConfigFile {
  path: string;
  mayBeCommitted: boolean;
  has(keyPath: KeyPath): boolean;
  /** Adds keys to a table, which gets a header of its own if it is new. */
  add(table: KeyPath, values: JsonObject): Promise<void>;
}

export function configFileOf(scope: Scope): ConfigFile {
  const path = within(scope, join(scope.codexFolder, "config.toml"));
  const present = readLayer(path)?.values;
  const isShared = mayBeCommitted(scope, path);
  return {
    path,
    mayBeCommitted: isShared,
    has: (keyPath) => valueAt(present, keyPath) !== undefined,
    async add(table, values) {
      if (!isShared && existsSync(path)) chmodSync(path, PRIVATE_FILE);
      const edits = Object.entries(values).map(([key, value = null]) => ({ keyPath: [...table, key], value }));
      await editConfig(scope.host, edits, path);
    },
  };
}
