// The built-in providers that need only a key.
import type { HOSTED_PROVIDER_IDS, ProviderSettings, Settings } from "../config/schema.ts";

export type HostedId = (typeof HOSTED_PROVIDER_IDS)[number];

export interface HostedProvider {
  name: string;
  base_url: string;
  wire_api: ProviderSettings["wire_api"];
  env_key: string;
  /** The page where a person makes a key. */
  keysUrl: string;
  defaultModel: string;
}

export const HOSTED_PROVIDERS: Record<HostedId, HostedProvider> = {
  anthropic: {
    name: "Anthropic",
    base_url: "https://api.anthropic.com/v1",
    wire_api: "anthropic",
    env_key: "ANTHROPIC_API_KEY",
    keysUrl: "https://platform.claude.com/settings/keys",
    defaultModel: "claude-sonnet-5-6",
  },
  gemini: {
    name: "Gemini",
    base_url: "https://generativelanguage.googleapis.com/v1beta/openai",
    wire_api: "chat",
    env_key: "GEMINI_API_KEY",
    keysUrl: "https://aistudio.google.com/apikey",
    defaultModel: "gemini-flash-latest",
  },
  openrouter: {
    name: "OpenRouter",
    base_url: "https://openrouter.ai/api/v1",
    wire_api: "chat",
    env_key: "OPENROUTER_API_KEY",
    keysUrl: "https://openrouter.ai/settings/keys",
    defaultModel: "anthropic/claude-sonnet-5.6",
  },
  deepseek: {
    name: "DeepSeek",
    base_url: "https://api.deepseek.com/v1",
    wire_api: "chat",
    env_key: "DEEPSEEK_API_KEY",
    keysUrl: "https://platform.deepseek.com/api_keys",
    defaultModel: "deepseek-v4-pro",
  },
  mistral: {
    name: "Mistral",
    base_url: "https://api.mistral.ai/v1",
    wire_api: "chat",
    env_key: "MISTRAL_API_KEY",
    keysUrl: "https://console.mistral.ai/api-keys",
    defaultModel: "mistral-large-latest",
  },
  groq: {
    name: "Groq",
    base_url: "https://api.groq.com/openai/v1",
    wire_api: "chat",
    env_key: "GROQ_API_KEY",
    keysUrl: "https://console.groq.com/keys",
    defaultModel: "openai/gpt-oss-120b",
  },
  xai: {
    name: "xAI",
    base_url: "https://api.x.ai/v1",
    wire_api: "chat",
    env_key: "XAI_API_KEY",
    keysUrl: "https://console.x.ai",
    defaultModel: "grok-4.7",
  },
  moonshot: {
    name: "Moonshot",
    base_url: "https://api.moonshot.ai/v1",
    wire_api: "chat",
    env_key: "MOONSHOT_API_KEY",
    keysUrl: "https://platform.moonshot.ai/console/api-keys",
    defaultModel: "kimi-k3.1-pro",
  },
  zai: {
    name: "Z.ai",
    base_url: "https://api.z.ai/api/paas/v4",
    wire_api: "chat",
    env_key: "ZAI_API_KEY",
    keysUrl: "https://z.ai/manage-apikey/apikey-list",
    defaultModel: "glm-5.4",
  },
};

export const isHostedId = (id: string): id is HostedId => Object.hasOwn(HOSTED_PROVIDERS, id);

/** A table of the same name in config.toml takes the place of the built-in provider, and gets none of its keys. */
export function builtInHosted(id: string, { model_providers }: Settings): HostedProvider | undefined {
  return isHostedId(id) && !model_providers[id] ? HOSTED_PROVIDERS[id] : undefined;
}

/** Whose models a provider serves. A table of the person's own is known by its host, or else by its name. */
export function hostedIdOf({ id, base_url }: { id: string; base_url: string }): HostedId | undefined {
  const { host } = new URL(base_url);
  const [byHost] = Object.entries(HOSTED_PROVIDERS).find(([, hosted]) => hosted.base_url.includes(`//${host}/`)) ?? [];
  return [byHost ?? "", id].find(isHostedId);
}
