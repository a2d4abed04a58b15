// The models on offer: those of `model_catalog_json`, or else the provider's own catalogue, or else the bundled one.

import type { Connection } from "../connection.ts";
import { OPENAI_URL } from "../providers.ts";
import { loadCatalog, type ModelInfo } from "./catalog.ts";
import type { CatalogSource, RemoteCatalog } from "./remote-catalog.ts";

async function catalogSource({ caller, credentials, provider }: Connection): Promise<CatalogSource | undefined> {
  const { model_catalog_url: url, base_url } = provider;
  const owner = await credentials.catalogOwner?.();
  if (owner) return { owner, url };
  if (!caller.settings.features.api_key_model_discovery || !(url || base_url === OPENAI_URL)) return undefined;
  // The next request reports any fault in the sign-in.
  const key = (await credentials.access().catch(() => undefined))?.token;
  if (!key) return undefined;
  // OpenAI's API lists only names. ChatGPT's backend has the catalogue, and serves it to an API key too.
  const address = url ?? (await import("../auth/chatgpt/session.ts")).backendUrl(caller, "codex/models").href;
  return { owner: key, url: address, isForApiKey: true };
}

export async function modelsOnOffer(connection: Connection): Promise<{ catalog: ModelInfo[]; remote?: RemoteCatalog }> {
  const { settings } = connection.caller;
  const source = settings.model_catalog_json ? undefined : await catalogSource(connection);
  if (!source) return { catalog: loadCatalog(settings) };
  const remote = new (await import("./remote-catalog.ts")).RemoteCatalog(connection, source);
  const served = (await remote.models()).filter((model) => model.supported_in_api || !source.isForApiKey);
  return { catalog: served.some(({ visibility }) => visibility === "list") ? served : loadCatalog(settings), remote };
}
