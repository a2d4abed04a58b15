// Which models a provider's server has, where the catalogue does not know.
import type { Settings } from "../../config/schema.ts";
import { UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { describeModel, type ModelInfo } from "../catalog/catalog.ts";
import { undated } from "../catalog/prices.ts";
import { hostedIdOf } from "../hosted-providers.ts";
import { chooseProvider } from "../providers.ts";
import type { ListedModel, Server } from "../server.ts";
import { defaultAmong, lackOfModels, modelNames, SERVER_KINDS, serverOf } from "./servers.ts";

const OTHER_KINDS = /whisper|tts|moderation|ocr|imagen?\b|\bveo\b|audio|\blive\b|guard|:batch$/;

function canCode({ id, capabilities, supported_parameters: parameters }: ListedModel): boolean {
  return !OTHER_KINDS.test(id) && (capabilities?.function_calling ?? parameters?.includes("tools") ?? true);
}

/** The provider's list decides which models there are, and the catalogue gives the order of those that it knows. */
async function hostedModelsServed(server: Server, catalog: ModelInfo[]): Promise<ModelInfo[]> {
  const served = (await server.models())?.filter(canCode).map(({ id }) => id);
  if (!served?.length) return catalog;
  const names = new Set([...served, ...served.map(undated)]);
  const known = catalog.filter(({ slug }) => names.has(slug));
  const others = served.filter((id) => !known.some(({ slug }) => slug === id));
  return [...known, ...others.map((id) => ({ ...describeModel(catalog, id), display_name: id, visibility: "list" }))];
}

/** A provider that lists nothing may be a gateway to the catalogue's models, unless it is a local one. */
export async function servedModels(host: Host, settings: Settings, catalog: ModelInfo[]): Promise<ModelInfo[]> {
  if (settings.model_catalog_json || chooseProvider(settings, host.env).requires_openai_auth) return catalog;
  const server = serverOf(settings.model_provider, settings, host);
  if (hostedIdOf(server.provider)) return hostedModelsServed(server, catalog);
  const names = await modelNames(server);
  if (names?.length) return names.map((name) => ({ ...describeModel(catalog, name), display_name: name }));
  if (SERVER_KINDS.has(server.provider.id)) throw new UserError(lackOfModels(server, names));
  return catalog;
}

export async function firstModel(server: Server): Promise<string> {
  const names = await modelNames(server);
  const model = names && defaultAmong(names, server);
  if (model) return model;
  throw new UserError(lackOfModels(server, names));
}
