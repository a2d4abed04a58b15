// Builds a thread's configuration from every layer, lowest first. It only reads: no file is written or created.

import { realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { UserError } from "../host/errors.ts";
import { isFolder } from "../host/files.ts";
import type { Host } from "../host/host.ts";
import type { ApprovalPolicy, ConfigRequest } from "../protocol/settings.ts";
import type { Config } from "./config.ts";
import { findUnknownKey } from "./known-keys.ts";
import { aboutKey, anchorPaths, type Layer, overrideLayer, readLayer } from "./layer.ts";
import { chooseProfile } from "./permissions.ts";
import { loadProject } from "./project.ts";
import { enforceRequirements } from "./requirements.ts";
import { loadRoles } from "./roles.ts";
import { LOCAL_PROVIDERS, PATH_KEYS, RESERVED_PROVIDERS, type Settings, SettingsSchema } from "./schema.ts";
import { valueAt } from "./table.ts";
import { droppedKeys, parseLayers } from "./validate.ts";

function profileLayer(host: Host, name: string, base: Layer[]): Layer {
  if (!/^\w[\w.-]*$/.test(name)) throw new UserError(`--profile takes a plain name such as "work", not "${name}".`);
  const file = join(host.codexHome, `${name}.config.toml`);
  if (base.some(({ values }) => valueAt(values, ["profiles", name]))) {
    throw new UserError(aboutKey(base, ["profiles", name], `is not read. Move its keys to ${file}.`));
  }
  const layer = readLayer(file);
  // Going on would use a provider or a sandbox that the profile was meant to replace.
  if (!layer) throw new UserError(`There is no profile "${name}", because there is no ${file}.`);
  return layer;
}

function checkProviders(layers: Layer[], { model_provider: chosen, model_providers: providers }: Settings): void {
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
  // Codex fills in Bedrock's address and signs its requests. Without that, they would go to the wrong place.
  const usable = Object.keys(providers).filter((id) => !id.startsWith("amazon-bedrock") || providers[id]?.base_url);
  const choices = [...new Set(["openai", ...LOCAL_PROVIDERS, ...usable])];
  if (!choices.includes(chosen)) {
    throw new UserError(aboutKey(layers, ["model_provider"], `must be one of ${choices.join(", ")}, not "${chosen}".`));
  }
  // Without an address, requests go to OpenAI. A mistyped key must not send it another provider's key and prompts.
  const provider = providers[chosen];
  if (provider && !provider.base_url && !provider.requires_openai_auth && provider.env_key !== "OPENAI_API_KEY") {
    throw new UserError(aboutKey(layers, ["model_providers", chosen, "base_url"], "is missing."));
  }
}

/** A file may be shared with a later release, so its unknown keys pass. On the command line they are typing errors. */
function checkKeys(layers: Layer[], settings: Settings, strict: boolean, warnings: string[]): void {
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

/** Unlike other flags that codEx passes over, this one is a restriction that its user counts on. */
function warnOfNetworkProxy(layers: Layer[], warnings: string[]): void {
  const path = ["features", "network_proxy"];
  const value = layers.map(({ values }) => valueAt(values, path)).findLast((value) => value !== undefined);
  if (value !== true && valueAt(value, ["enabled"]) !== true) return;
  warnings.push(aboutKey(layers, path, "has no effect in codEx: a command that may use the network reaches any host."));
}

/** Codex's other two Windows sandboxes confine more than the one that takes their place. */
function warnOfWindowsSandbox(layers: Layer[], { windows: { sandbox } }: Settings, warnings: string[]): void {
  if (!sandbox || sandbox === "unelevated") return;
  const problem = 'acts as "unelevated" in codEx, which stops writing but not deleting, reading or the network.';
  warnings.push(aboutKey(layers, ["windows", "sandbox"], problem));
}

function approvalPolicyOf(
  { approval_policy: policy }: Settings,
  trust: Config["trust"],
  request: ConfigRequest,
): ApprovalPolicy {
  if (request.untrusted) return "untrusted";
  if (policy === undefined) return trust === "untrusted" ? "untrusted" : "on-request";
  return policy === "on-failure" ? "on-request" : policy;
}

export function loadConfig(host: Host, request: ConfigRequest): Config {
  const askedFolder = resolve(host.cwd, request.cwd ?? ".");
  if (!isFolder(askedFolder)) throw new UserError(`Cannot work in ${askedFolder}: there is no such folder.`);
  const cwd = realpathSync.native(askedFolder);
  const warnings: string[] = [];
  const { codexHome, systemConfigDir } = host;

  const base = [
    readLayer(join(systemConfigDir, "config.toml")),
    request.ignoreUserConfig ? undefined : readLayer(join(codexHome, "config.toml")),
  ].filter((layer) => layer !== undefined);
  if (request.profile !== undefined) base.push(profileLayer(host, request.profile, base));
  const top = [
    ...(request.overrides ?? []).map((override) => overrideLayer(override, cwd)),
    readLayer(join(systemConfigDir, "managed_config.toml")),
    { source: "the command line", values: structuredClone(request.flags ?? {}), folder: cwd },
  ].filter((layer) => layer !== undefined);
  const project = loadProject(host, cwd, [...base, ...top], warnings);
  const layers = [...base, ...project.layers, ...top];
  for (const { values, folder } of layers) for (const key of PATH_KEYS) anchorPaths(values, key, folder, host.home);

  const settings = parseLayers(SettingsSchema, layers);
  checkKeys(layers, settings, request.strict ?? false, warnings);
  checkProviders(layers, settings);
  warnOfNetworkProxy(layers, warnings);
  if (host.platform === "win32") warnOfWindowsSandbox(layers, settings, warnings);

  const addDirs = (request.addDirs ?? []).map((folder) => resolve(host.cwd, folder));
  for (const folder of addDirs) if (!isFolder(folder)) warnings.push(`--add-dir ${folder}: there is no such folder.`);
  const ruleHomes = request.ignoreRules ? [systemConfigDir] : [systemConfigDir, codexHome, ...project.configFolders];
  const permissionProfile = chooseProfile(layers, settings, project.trust);
  const approvalsReviewer = settings.approvals_reviewer === "user" ? "user" : "auto_review";
  const config: Config = {
    cwd,
    projectRoot: project.root,
    trust: project.trust,
    settings,
    approvalsReviewer,
    roles: loadRoles(settings, layers, [systemConfigDir, codexHome, ...project.configFolders], warnings),
    approvalPolicy:
      request.unattended && approvalsReviewer === "user" ? "never" : approvalPolicyOf(settings, project.trust, request),
    permissionProfile,
    workspaceRoots: [...new Set([cwd, ...addDirs])],
    webSearch: settings.web_search ?? (permissionProfile === ":danger-full-access" ? "live" : "cached"),
    features: { ...settings.features },
    ruleFolders: ruleHomes.map((folder) => join(folder, "rules")),
    requiredRules: [],
    configFolders: [...(request.ignoreUserConfig ? [] : [codexHome]), ...project.configFolders],
    deniedReads: [],
    layers,
    warnings,
  };
  const requirements = readLayer(join(systemConfigDir, "requirements.toml"));
  if (requirements) {
    anchorPaths(requirements.values, ["permissions", "filesystem", "deny_read"], systemConfigDir, host.home);
    enforceRequirements(config, requirements);
  }
  return config;
}
