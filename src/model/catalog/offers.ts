// The models on offer: those of `model_catalog_json`, or else the provider's own catalogue, or else the bundled one.

import type { Connection } from "../connection.ts";
import { loadCatalog, type ModelInfo } from "./catalog.ts";
import type { RemoteCatalog } from "./remote-catalog.ts";

export async function modelsOnOffer(connection: Connection): Promise<{ catalog: ModelInfo[]; remote?: RemoteCatalog }> {
  const { settings } = connection.caller;
  const owner = settings.model_catalog_json ? undefined : await connection.credentials.catalogOwner?.();
  if (!owner) return { catalog: loadCatalog(settings) };
  const remote = new (await import("./remote-catalog.ts")).RemoteCatalog(connection, owner);
  const served = await remote.models();
  return { catalog: served.some(({ visibility }) => visibility === "list") ? served : loadCatalog(settings), remote };
}
