// What a schema cannot say about settings: keys that depend on each other, are unknown, or promise more than they do.
import { UserError } from "../host/errors.ts";
import type { Config } from "./config.ts";
import { findUnknownKey } from "./known-keys.ts";
import type { Layer } from "./layer.ts";
import { aboutKey } from "./place.ts";
import { BEDROCK, HOSTED_PROVIDER_IDS, LOCAL_PROVIDERS, RESERVED_PROVIDERS, type Settings } from "./schema.ts";
import { valueAt } from "./table.ts";
import { droppedKeys } from "./validate.ts";

/** Checks each provider, and fills in what it leaves out. */
export function checkProviders(
  layers: Layer[],
  { model_provider: chosen, model_providers: providers }: Settings,
): void {
  for (const [id, provider] of Object.entries(providers)) {
    const path = ["model_providers", id];
    if (RESERVED_PROVIDERS.includes(id)) {
      throw new UserError(aboutKey(layers, path, `is built in. Give yours another name, such as "my-${id}".`));
    }
    provider.name ||= id;
    // A relative command must not be looked up in whatever repository is open.
    if (provider.auth)
      provider.auth.cwd ??= layers.findLast(({ values }) => valueAt(values, [...path, "auth"]))?.folder;
  }
  // Codex fills in the addresses of Bedrock's other endpoints. Without one, requests would go to the wrong place.
  const usable = Object.keys(providers).filter((id) => !id.startsWith("amazon-bedrock") || providers[id]?.base_url);
  const choices = [...new Set(["openai", BEDROCK, ...LOCAL_PROVIDERS, ...HOSTED_PROVIDER_IDS, ...usable])];
  if (!choices.includes(chosen)) {
    throw new UserError(aboutKey(layers, ["model_provider"], `must be one of ${choices.join(", ")}, not "${chosen}".`));
  }
  // Without an address, requests go to OpenAI. A mistyped key must not send it another provider's key and prompts.
  const provider = chosen === BEDROCK ? undefined : providers[chosen];
  if (provider && !provider.base_url && !provider.requires_openai_auth && provider.env_key !== "OPENAI_API_KEY") {
    throw new UserError(aboutKey(layers, ["model_providers", chosen, "base_url"], "is missing."));
  }
}

/** A file may be shared with a later release, so its unknown keys pass. On the command line they are typing errors. */
export function checkKeys(layers: Layer[], settings: Settings, strict: boolean, warnings: string[]): void {
  if (layers.some(({ values }) => values.profile !== undefined)) {
    throw new UserError(
      aboutKey(layers, ["profile"], "cannot be set. Use --profile NAME, which reads NAME.config.toml."),
    );
  }
  for (const layer of layers.filter(({ text }) => strict || text === undefined)) {
    for (const path of droppedKeys(layer.values, settings)) {
      const unknown = findUnknownKey(path, valueAt(layer.values, path));
      if (!unknown) continue;
      const message = aboutKey([layer], unknown, "is not a known key.");
      if (strict) throw new UserError(`${message} Correct it, or leave out --strict-config.`);
      warnings.push(message);
    }
  }
}

/** The proxy narrows a network that is open, as in Codex. It does not open one. */
export function warnOfIdleProxy({ features, permissionProfile, settings, layers, warnings }: Config): void {
  if (!features.network_proxy || permissionProfile !== ":workspace" || settings.sandbox_workspace_write.network_access)
    return;
  const problem = "reaches no host until sandbox_workspace_write.network_access is true.";
  warnings.push(aboutKey(layers, ["features", "network_proxy"], problem));
}
