// The requests about features. A switch reads only the user's config.toml, so a fault in another layer cannot stop it.

import * as v from "valibot";
import { editConfig } from "../../config/edit.ts";
import { checkFeatureName } from "../../config/feature-names.ts";
import { FeaturesSchema, isFeature } from "../../config/features.ts";
import { readLayer } from "../../config/layer.ts";
import { SEARCH_FEATURES } from "../../config/older-names.ts";
import { isTable, valueAt } from "../../config/table.ts";
import type { Host } from "../../host/host.ts";
import { userConfigFile } from "../../host/host.ts";
import type { Result } from "../../protocol/requests.ts";

export async function writeFeature(host: Host, given: string, value: boolean): Promise<Result<"feature/write">> {
  const name = checkFeatureName(given);
  const saved = readLayer(userConfigFile(host.codexHome))?.values;
  // A feature that is a table of options keeps them.
  const keyPath = ["features", name, ...(isTable(valueAt(saved, ["features", name])) ? ["enabled"] : [])];
  await editConfig(host, [{ keyPath, value }]);
  return { name, hasEffect: isFeature(name) || SEARCH_FEATURES.includes(name) };
}

export const featureDefaults = (): Result<"feature/defaults"> => v.parse(FeaturesSchema, {});
