// The requests about configuration, models and updates. None needs a thread.

import { join } from "node:path";
import type { Config } from "../../config/config.ts";
import { readLayer } from "../../config/layer.ts";
import { loadConfig } from "../../config/load.ts";
import { PROFILE_OF_MODE } from "../../config/permissions.ts";
import { mergeRequests } from "../../config/request.ts";
import { BEDROCK } from "../../config/schema.ts";
import { mergeTables, valueAt } from "../../config/table.ts";
import { viewOf } from "../../config/view.ts";
import { findRepository } from "../../host/git.ts";
import type { Host } from "../../host/host.ts";
import { modelsOnOffer } from "../../model/catalog/offers.ts";
import { priceOf } from "../../model/catalog/prices.ts";
import { purposeOf } from "../../model/catalog/purposes.ts";
import { Connection } from "../../model/connection.ts";
import { providerSettings } from "../../model/providers.ts";
import type { ModelOffer } from "../../protocol/account.ts";
import type { Caller } from "../../protocol/agent.ts";
import type { JsonObject } from "../../protocol/history.ts";
import type { Result } from "../../protocol/requests.ts";
import type { ConfigEdit, ConfigRequest, ConfigView } from "../../protocol/settings.ts";

export function readConfig(config: Config): ConfigView {
  return { ...viewOf(config), isRepository: findRepository(config.cwd) !== undefined };
}

export function readValues(host: Host, config: Config): Result<"config/values"> {
  const layers = config.layers.map(({ values }) => values);
  const valuesIn = (folder: string, name: string) => readLayer(join(folder, name))?.values as JsonObject | undefined;
  return {
    merged: layers.reduce(mergeTables) as JsonObject,
    user: valuesIn(host.codexHome, "config.toml") ?? {},
    required: valuesIn(host.systemConfigDir, "requirements.toml") ?? null,
  };
}

export function listProfiles(host: Host, request: ConfigRequest): Result<"permissionProfile/list"> {
  const { settings, layers } = loadConfig(host, request);
  return [...Object.values(PROFILE_OF_MODE), ...Object.keys(settings.permissions)].map((id) => {
    const chosen = loadConfig(host, mergeRequests(request, { flags: { default_permissions: id } }));
    const written = layers.map(({ values }) => valueAt(values, ["permissions", id, "description"]));
    const description = written.findLast((each) => typeof each === "string") ?? null;
    return { id, description, allowed: chosen.permissionProfile === id };
  });
}

export async function writeConfig(host: Host, edits: ConfigEdit[]): Promise<void> {
  await (await import("../../config/edit.ts")).editConfig(host, edits);
}

export function trust(host: Host, { projectRoot }: Config): Promise<void> {
  return writeConfig(host, [{ keyPath: ["projects", projectRoot, "trust_level"], value: "trusted" }]);
}

export async function listModels(
  host: Host,
  { settings }: Config,
  { originator }: Caller,
  served = false,
): Promise<ModelOffer[]> {
  const { catalog, prices } = await modelsOnOffer(new Connection({ host, settings, originator }));
  const models = served
    ? await (await import("../../model/local/served-models.ts")).servedModels(host, settings, catalog)
    : catalog;
  const priceShown = (slug: string) => {
    const price = served ? priceOf(prices, slug) : undefined;
    return price && { input: price.input, output: price.output };
  };
  return models.map((model) => ({
    model: model.slug,
    displayName: model.display_name ?? model.slug,
    description: purposeOf(model),
    price: priceShown(model.slug),
    hidden: model.visibility !== "list",
    efforts: model.supported_reasoning_levels.map(({ effort }) => effort),
    defaultEffort: model.default_reasoning_level ?? null,
    inputModalities: model.input_modalities,
    hasFastTier: model.service_tiers.some(({ id }) => id === "priority"),
    upgrade: model.upgrade?.model ?? null,
  }));
}

export async function listProviders(
  host: Host,
  { settings, features }: Config,
  { originator }: Caller,
): Promise<Result<"modelProvider/list">> {
  const configured = Object.entries(settings.model_providers).map(([id, provider]) => ({
    id,
    name: provider.name || id,
    baseUrl: provider.base_url ?? null,
    envKey: provider.env_key ?? null,
    aws: id === BEDROCK ? { profile: provider.aws?.profile ?? null, region: provider.aws?.region ?? null } : null,
    hasOtherAuth: Boolean(provider.requires_openai_auth || provider.auth || provider.experimental_bearer_token),
  }));
  const hasWebSearch = providerSettings(settings, host.env).wire_api === "responses";
  const hasPlan = (await new Connection({ host, settings, originator }).credentials.hasPlan?.()) ?? false;
  return {
    chosen: settings.model_provider,
    hasWebSearch,
    hasImageGeneration: features.image_generation && hasPlan,
    configured,
  };
}

export async function checkForUpdate(host: Host, config: Config): Promise<string | null> {
  if (!config.settings.check_for_update_on_startup) return null;
  return (await import("../../install/update.ts")).updateNotice(host);
}
