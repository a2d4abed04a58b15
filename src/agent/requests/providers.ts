// The providers that a person can choose from. No provider is contacted.
import { loadConfig } from "../../config/load.ts";
import { mergeRequests } from "../../config/request.ts";
import { UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { storedKeys } from "../../model/auth/provider-keys.ts";
import { builtInHosted, HOSTED_PROVIDERS } from "../../model/hosted-providers.ts";
import type { ProviderOffer } from "../../protocol/account.ts";
import type { Caller } from "../../protocol/agent.ts";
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
