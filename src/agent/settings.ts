// The requests about configuration and models. None needs a thread.
import { loadConfig } from "../config/load.ts";
import { viewOf } from "../config/view.ts";
import { findRepository } from "../host/git.ts";
import type { Host } from "../host/host.ts";
import { Connection } from "../model/connection.ts";
import { modelsOnOffer } from "../model/offers.ts";
import type { ModelOffer } from "../protocol/account.ts";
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

export async function listModels(
  host: Host,
  originator: string,
  request: ConfigRequest,
  served = false,
): Promise<ModelOffer[]> {
  const { settings } = loadConfig(host, request);
  const { catalog } = await modelsOnOffer(new Connection({ host, settings, originator }));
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

export async function checkForUpdate(host: Host, request: ConfigRequest): Promise<string | null> {
  if (!loadConfig(host, request).settings.check_for_update_on_startup) return null;
  return (await import("../install/update.ts")).updateNotice(host);
}
