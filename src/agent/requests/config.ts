// The requests about configuration and updates. None needs a thread.

import { join } from "node:path";
import type { Config } from "../../config/config.ts";
import { readLayer } from "../../config/layer.ts";
import { loadConfig } from "../../config/load.ts";
import { PROFILE_OF_MODE } from "../../config/permissions.ts";
import { mergeRequests } from "../../config/request.ts";
import { mergeTables, valueAt } from "../../config/table.ts";
import { viewOf } from "../../config/view.ts";
import { findRepository } from "../../host/git.ts";
import type { Host } from "../../host/host.ts";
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

export async function checkForUpdate(host: Host, config: Config): Promise<string | null> {
  if (!config.settings.check_for_update_on_startup) return null;
  return (await import("../../install/update.ts")).updateNotice(host);
}
