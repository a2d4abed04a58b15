// The models on offer: those of `model_catalog_json`, or else the provider's own catalogue, or else the bundled one.

import { CHATGPT_URL } from "../../config/schema.ts";
import type { Connection } from "../connection.ts";
import { hostedIdOf } from "../hosted-providers.ts";
import { OPENAI_URL } from "../providers.ts";
import { WIRES } from "../wires/index.ts";
import { describeModel, loadCatalog, type ModelInfo } from "./catalog.ts";
import type { Prices } from "./prices.ts";
import type { CatalogSource, RemoteCatalog } from "./remote-catalog.ts";

/** OpenAI's API lists only names. ChatGPT's backend has the catalogue, and serves it to an API key too. */
const OPENAI_CATALOG_URL = `${CHATGPT_URL}codex/models`;

async function catalogSource({ caller, credentials, provider }: Connection): Promise<CatalogSource | undefined> {
  const { model_catalog_url: url, base_url } = provider;
  const { features, chatgpt_base_url } = caller.settings;
  const owner = await credentials.catalogOwner?.();
  // Credentials go only to the provider's own address.
  const isPublic = url !== undefined && new URL(url).origin !== new URL(base_url).origin;
  if (owner) return { owner, url, isPublic };
  // Whoever has put another host in ChatGPT's place has given that host no API key, and expects no call to ChatGPT.
  const isOpenAi = base_url === OPENAI_URL && new URL(CHATGPT_URL).origin === URL.parse(chatgpt_base_url)?.origin;
  if (!features.api_key_model_discovery || !(url || isOpenAi)) return undefined;
  // The next request reports any fault in the sign-in.
  const key = (await credentials.access().catch(() => undefined))?.token;
  return key ? { owner: key, url: url ?? OPENAI_CATALOG_URL, isPublic, isForApiKey: true } : undefined;
}

export interface ModelsOnOffer {
  catalog: ModelInfo[];
  remote?: RemoteCatalog;
  /** The list prices. There are none where a plan pays. */
  prices: Prices;
}

async function bundledOffer({ caller: { settings }, credentials, provider }: Connection): Promise<ModelsOnOffer> {
  const hostedId = hostedIdOf(provider);
  if (!hostedId) {
    const isBilled = (provider.id === "openai" || provider.base_url === OPENAI_URL) && !(await credentials.hasPlan?.());
    const prices = isBilled ? (await import("./data/openai-prices.json")).default : {};
    return { catalog: loadCatalog(settings), prices };
  }
  const hosted = await (await import("./hosted-models.ts")).hostedModels(hostedId);
  // A subscription has an address of its own on the same host.
  const prices = provider.base_url.includes("/coding/") ? {} : hosted.prices;
  if (settings.model_catalog_json) return { catalog: loadCatalog(settings), prices };
  if (!WIRES[provider.wire_api].abilities.hasOpenAiTools) return { catalog: hosted.catalog, prices };
  // On such a wire, a gateway serves OpenAI's models in OpenAI's own form.
  const ofOpenAi = loadCatalog(settings).map((model) => ({ ...model, visibility: "hide" }));
  const others = hosted.catalog.filter(({ slug }) => describeModel(ofOpenAi, slug).unlisted);
  return { catalog: [...others, ...ofOpenAi], prices };
}

export async function modelsOnOffer(connection: Connection): Promise<ModelsOnOffer> {
  const bundled = await bundledOffer(connection);
  const source = connection.caller.settings.model_catalog_json ? undefined : await catalogSource(connection);
  if (!source) return bundled;
  const remote = new (await import("./remote-catalog.ts")).RemoteCatalog(connection, source);
  const served = (await remote.models()).filter((model) => model.supported_in_api || !source.isForApiKey);
  return { ...bundled, remote, ...(served.some(({ visibility }) => visibility === "list") && { catalog: served }) };
}
