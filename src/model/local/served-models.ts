// Which models a provider's server has, where the catalogue does not know.
import type { Settings } from "../../config/schema.ts";
import { UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { describeModel, type ModelInfo } from "../catalog/catalog.ts";
import { chooseProvider } from "../providers.ts";
import type { Server } from "../server.ts";
import { defaultAmong, lackOfModels, modelNames, SERVER_KINDS, serverOf } from "./servers.ts";

/** A provider that lists nothing may be a gateway to the catalogue's models, unless it is a local one. */
export async function servedModels(host: Host, settings: Settings, catalog: ModelInfo[]): Promise<ModelInfo[]> {
  if (settings.model_catalog_json || chooseProvider(settings, host.env).requires_openai_auth) return catalog;
  const server = serverOf(settings.model_provider, settings, host);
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
