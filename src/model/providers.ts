// Where model requests go.
import * as v from "valibot";
import type { McpServerSettings } from "../config/mcp-server.ts";
import { BEDROCK, ProviderSchema, type ProviderSettings, type Settings } from "../config/schema.ts";
import { UserError } from "../host/errors.ts";
import type { Env } from "../host/host.ts";
import { VERSION } from "../host/identity.ts";
import { builtInHosted, HOSTED_PROVIDERS } from "./hosted-providers.ts";

export interface Provider extends ProviderSettings {
  id: string;
  base_url: string;
}

export const OPENAI_URL = "https://api.openai.com/v1";
/** The region is filled in with the credentials, since it may come from the same profile. */
export const BEDROCK_URL = "https://bedrock-mantle.REGION.api.aws/openai/v1";
export const BEDROCK_KEY_VARIABLE = "AWS_BEARER_TOKEN_BEDROCK";

export function parseHttpUrl(text: string): URL | undefined {
  const url = URL.parse(text);
  return url && /^https?:$/.test(url.protocol) ? url : undefined;
}

function builtInProviders(settings: Settings, env: Env): Record<string, v.InferInput<typeof ProviderSchema>> {
  const local = (port: number) => env.CODEX_OSS_BASE_URL || `http://localhost:${env.CODEX_OSS_PORT || port}/v1`;
  const bedrock = settings.model_providers[BEDROCK];
  return {
    [BEDROCK]: {
      ...bedrock,
      name: "Amazon Bedrock",
      base_url: bedrock?.base_url || BEDROCK_URL,
      requires_openai_auth: false,
    },
    openai: {
      name: "OpenAI",
      base_url: settings.openai_base_url,
      requires_openai_auth: true,
      supports_websockets: true,
      http_headers: { version: VERSION },
      env_http_headers: { "openai-organization": "OPENAI_ORGANIZATION", "openai-project": "OPENAI_PROJECT" },
    },
    ollama: { name: "Ollama", base_url: local(11434) },
    lmstudio: { name: "LM Studio", base_url: local(1234) },
    // Codex has no built-in llamacpp, so a config.toml may already define it.
    llamacpp: settings.model_providers.llamacpp ?? { name: "llama.cpp", base_url: local(8080), wire_api: "chat" },
  };
}

/** The settings of the chosen provider, built in or configured. `env` affects only a local server's address. */
export function providerSettings(settings: Settings, env: Env = {}): ProviderSettings {
  const all = { ...settings.model_providers, ...builtInProviders(settings, env) };
  const id = settings.model_provider;
  return v.parse(ProviderSchema, builtInHosted(id, settings) ?? all[id]);
}

export function chooseProvider(settings: Settings, env: Env): Provider {
  const id = settings.model_provider;
  const provider = providerSettings(settings, env);
  const base_url = provider.base_url || OPENAI_URL;
  for (const [key, url] of Object.entries({ base_url, model_catalog_url: provider.model_catalog_url })) {
    if (url === undefined || parseHttpUrl(url)) continue;
    throw new UserError(`The ${key} of provider "${id}" must be a URL that starts with http:// or https://.`);
  }
  return { ...provider, id, base_url };
}

export function endpoint(provider: Provider, path: string): URL {
  const url = new URL(provider.base_url);
  url.pathname = `${url.pathname.replace(/\/+$/, "")}/${path}`;
  for (const [name, value] of Object.entries(provider.query_params)) url.searchParams.set(name, value);
  return url;
}

export function providerHeaders(provider: Provider, env: Env): Record<string, string> {
  const fromEnv = Object.entries(provider.env_http_headers).map(([header, variable]) => [
    header,
    env[variable]?.trim(),
  ]);
  return { ...provider.http_headers, ...Object.fromEntries(fromEnv.filter(([, value]) => value)) };
}

/** Every variable that codEx may read as a credential, for any provider. Commands do not get to see them. */
export function credentialVariables(settings: Settings, moreServers: McpServerSettings[] = []): string[] {
  const configured = Object.values(settings.model_providers).flatMap((provider) => [
    ...(provider.env_key ? [provider.env_key] : []),
    ...Object.values(provider.env_http_headers),
  ]);
  const ofServers = [...Object.values(settings.mcp_servers), ...moreServers].flatMap((server) => [
    ...(server?.bearer_token_env_var ? [server.bearer_token_env_var] : []),
    ...Object.values(server?.env_http_headers ?? {}),
  ]);
  const hosted = Object.values(HOSTED_PROVIDERS).map(({ env_key }) => env_key);
  const builtIn = ["CODEX_API_KEY", "CODEX_ACCESS_TOKEN", "OPENAI_API_KEY", BEDROCK_KEY_VARIABLE, ...hosted];
  return [...builtIn, ...configured, ...ofServers];
}
