// The providers and the models that a person can choose from. Only the list of models may contact a provider.

import type { Config } from "../../config/config.ts";
import { loadConfig } from "../../config/load.ts";
import { mergeRequests } from "../../config/request.ts";
import { BEDROCK } from "../../config/schema.ts";
import { UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { storedKeys } from "../../model/auth/provider-keys.ts";
import { modelsOnOffer } from "../../model/catalog/offers.ts";
import { priceOf } from "../../model/catalog/prices.ts";
import { purposeOf } from "../../model/catalog/purposes.ts";
import { Connection } from "../../model/connection.ts";
import { builtInHosted, HOSTED_PROVIDERS } from "../../model/hosted-providers.ts";
import { wireAbilities } from "../../model/wires/index.ts";
import type { ModelOffer, ProviderOffer } from "../../protocol/account.ts";
import type { Caller } from "../../protocol/agent.ts";
import type { Result } from "../../protocol/requests.ts";
import type { ConfigRequest } from "../../protocol/settings.ts";

/** An administrator may allow only some providers, or pin one. */
function isAllowed(host: Host, request: ConfigRequest, model_provider: string): boolean {
  try {
    const { settings } = loadConfig(host, mergeRequests(request, { flags: { model_provider } }));
    return settings.model_provider === model_provider;
  } catch (error) {
    if (error instanceof UserError) return false;
    throw error;
  }
}

export async function listProviders(host: Host, request: ConfigRequest, caller: Caller): Promise<ProviderOffer[]> {
  const { settings } = loadConfig(host, request);
  // Storing or using a key reports a store that cannot be read.
  const stored = Object.keys(await storedKeys({ host, settings, originator: caller.originator }).catch(() => ({})));
  const ids = new Set(["openai", ...Object.keys(HOSTED_PROVIDERS), ...Object.keys(settings.model_providers)]);
  return [...ids].flatMap((provider): ProviderOffer[] => {
    const hosted = builtInHosted(provider, settings);
    if (!isAllowed(host, request, provider) || (hosted && settings.forced_login_method === "chatgpt")) return [];
    if (!hosted) return [{ provider, name: settings.model_providers[provider]?.name ?? "OpenAI", key: null }];
    const { name, env_key: variable, keysUrl: url } = hosted;
    const found = host.env[variable]?.trim() ? "environment" : stored.includes(provider) ? "stored" : null;
    return [{ provider, name, key: { variable, url, found } }];
  });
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

export async function configuredProviders(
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
  const { hasOpenAiTools: hasWebSearch = false } = wireAbilities(settings);
  const hasPlan = (await new Connection({ host, settings, originator }).credentials.hasPlan?.()) ?? false;
  return {
    chosen: settings.model_provider,
    hasWebSearch,
    hasImageGeneration: features.image_generation && hasPlan,
    configured,
  };
}
