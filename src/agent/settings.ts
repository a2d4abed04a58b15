// The requests about configuration, sign-in and models. None needs a thread.
import { loadConfig } from "../config/load.ts";
import { viewOf } from "../config/view.ts";
import { findRepository } from "../host/git.ts";
import type { Host } from "../host/host.ts";
import { loadCatalog } from "../model/catalog.ts";
import { usesLogin } from "../model/credentials.ts";
import { readLogin, removeLogin, storeApiKey } from "../model/login.ts";
import { chooseProvider } from "../model/providers.ts";
import type { AccountStatus, ModelOffer, SignIn } from "../protocol/account.ts";
import type { ConfigEdit, ConfigRequest, ConfigView } from "../protocol/settings.ts";

export function readConfig(host: Host, request: ConfigRequest): ConfigView {
  const config = loadConfig(host, request);
  return { ...viewOf(config), isRepository: findRepository(config.cwd) !== undefined };
}

export async function writeConfig(host: Host, edits: ConfigEdit[]): Promise<void> {
  await (await import("../config/edit.ts")).editConfig(host, edits);
}

export function trust(host: Host, request: ConfigRequest): Promise<void> {
  const { projectRoot } = loadConfig(host, request);
  return writeConfig(host, [{ keyPath: ["projects", projectRoot, "trust_level"], value: "trusted" }]);
}

export function readAccount(host: Host, request: ConfigRequest): AccountStatus {
  const provider = chooseProvider(loadConfig(host, request).settings, host.env);
  if (!usesLogin(provider)) return { account: null, needsSignIn: false };
  const mode = host.env.CODEX_API_KEY?.trim() ? "apikey" : readLogin(host)?.mode;
  const account = mode ? ({ type: mode === "apikey" ? "apiKey" : "chatgpt" } as const) : null;
  return { account, needsSignIn: mode !== "apikey" };
}

export function signIn(host: Host, request: ConfigRequest, { apiKey }: SignIn): void {
  storeApiKey(host, loadConfig(host, request).settings, apiKey.trim());
}

export function signOut(host: Host): void {
  removeLogin(host);
}

export async function listModels(host: Host, request: ConfigRequest, served = false): Promise<ModelOffer[]> {
  const { settings } = loadConfig(host, request);
  const catalog = loadCatalog(settings);
  const models = served ? await (await import("./served.ts")).servedModels(host, settings, catalog) : catalog;
  return models.map((model) => ({
    model: model.slug,
    displayName: model.display_name ?? model.slug,
    hidden: model.visibility !== "list",
    efforts: model.supported_reasoning_levels.map(({ effort }) => effort),
    defaultEffort: model.default_reasoning_level ?? null,
    hasFastTier: model.service_tiers.some(({ id }) => id === "priority"),
    upgrade: model.upgrade?.model ?? null,
  }));
}
