// Builds a thread's configuration from every layer, lowest first. It only reads: no file is written or created.

import { realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { UserError } from "../host/errors.ts";
import { isFolder } from "../host/files.ts";
import type { Host } from "../host/host.ts";
import { userConfigFile } from "../host/host.ts";
import { expandHome } from "../host/paths.ts";
import type { ApprovalPolicy, ConfigRequest } from "../protocol/settings.ts";
import { checkKeys, checkProviders, warnOfIdleProxy } from "./checks.ts";
import type { Config } from "./config.ts";
import { dropModelOfOtherProvider, withForkDefaults } from "./fork-defaults.ts";
import { anchorPaths, type Layer, overrideLayer, readLayer } from "./layer.ts";
import { hostFilterOf } from "./network.ts";
import { olderSearchMode, withCurrentNames } from "./older-names.ts";
import { addedRoots, chooseProfile } from "./permissions.ts";
import { aboutKey } from "./place.ts";
import { loadProject } from "./project.ts";
import { isFiltering, requireSettings } from "./required-settings.ts";
import { enforceRequirements } from "./requirements.ts";
import { type Requirements, RequirementsSchema } from "./requirements-schema.ts";
import { loadRoles } from "./roles.ts";
import { PATH_KEYS, type Settings, SettingsSchema } from "./schema.ts";
import { valueAt } from "./table.ts";
import { teamNamespace } from "./team-namespace.ts";
import { parseLayers } from "./validate.ts";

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

function approvalPolicyOf(
  { approval_policy: policy }: Settings,
  trust: Config["trust"],
  request: ConfigRequest,
): ApprovalPolicy {
  if (request.untrusted) return "untrusted";
  if (policy === undefined) return trust === "untrusted" ? "untrusted" : "on-request";
  return policy === "on-failure" ? "on-request" : policy;
}

function readRequirements({ systemConfigDir, home }: Host): { layer: Layer; requirements: Requirements } | undefined {
  const layer = readLayer(join(systemConfigDir, "requirements.toml"));
  if (!layer) return undefined;
  for (const key of [...PATH_KEYS, ["permissions", "filesystem", "deny_read"]]) {
    anchorPaths(layer.values, key, systemConfigDir, home);
  }
  return { layer, requirements: parseLayers(RequirementsSchema, [layer]) };
}

/** Derives what depends on the profile and the features, which are final only after the requirements apply. */
function applyFinalChoices(config: Config, host: Host, requirements: Requirements | undefined): void {
  const roots = addedRoots(config).map((path) => resolve(config.cwd, expandHome(path, host.home)));
  config.workspaceRoots = [...new Set([...config.workspaceRoots, ...roots])];
  const { network_proxy, experimental_network, permissions } = requirements ?? {};
  config.hostFilter = hostFilterOf(
    config,
    [network_proxy, experimental_network, permissions?.network].filter(isFiltering),
  );
  if (!config.features.guardian_approval && config.approvalsReviewer === "auto_review") {
    config.approvalsReviewer = "user";
    config.warnings.push("features.guardian_approval is off, so no model approves requests in your place.");
  }
}

export function loadConfig(host: Host, request: ConfigRequest): Config {
  const askedFolder = resolve(host.cwd, request.cwd ?? ".");
  if (!isFolder(askedFolder)) throw new UserError(`Cannot work in ${askedFolder}: there is no such folder.`);
  const cwd = realpathSync.native(askedFolder);
  const warnings: string[] = [];
  const { codexHome, systemConfigDir } = host;

  const user = request.ignoreUserConfig ? undefined : readLayer(userConfigFile(codexHome));
  const base = [
    request.featureDefaults && { source: "the client", values: { features: request.featureDefaults }, folder: cwd },
    readLayer(join(systemConfigDir, "config.toml")),
    user,
  ].filter((layer) => layer !== undefined);
  if (request.profile !== undefined) base.push(profileLayer(host, request.profile, base));
  const top = [
    ...(request.overrides ?? []).map((override) => overrideLayer(override, cwd)),
    readLayer(join(systemConfigDir, "managed_config.toml")),
    { source: "the command line", values: structuredClone(request.flags ?? {}), folder: cwd },
  ].filter((layer) => layer !== undefined);
  const project = loadProject(host, cwd, [...base, ...top], warnings);
  const layers = withForkDefaults(
    [...base.map(withCurrentNames), ...project.layers, ...top.map(withCurrentNames)],
    user,
  );
  for (const { values, folder } of layers) for (const key of PATH_KEYS) anchorPaths(values, key, folder, host.home);

  const settings = parseLayers(SettingsSchema, layers);
  checkKeys(layers, settings, request.strict ?? false, warnings);
  dropModelOfOtherProvider(layers, settings);
  settings.web_search ??= olderSearchMode(layers);
  const required = readRequirements(host);
  if (required) requireSettings(settings, required.requirements, required.layer);
  checkProviders(required ? [...layers, required.layer] : layers, settings);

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
    teamNamespace: teamNamespace(layers),
    approvalPolicy:
      request.unattended && approvalsReviewer === "user" ? "never" : approvalPolicyOf(settings, project.trust, request),
    permissionProfile,
    workspaceRoots: [...new Set([cwd, ...addDirs])],
    webSearch: settings.web_search ?? (permissionProfile === ":danger-full-access" ? "live" : "cached"),
    features: { ...settings.features },
    ruleFolders: ruleHomes.map((folder) => join(folder, "rules")),
    requiredRules: [],
    configFolders: [...(request.ignoreUserConfig ? [] : [codexHome]), ...project.configFolders],
    addedSkillRoots: request.skillRoots,
    deniedReads: [],
    layers,
    warnings,
  };
  if (required) enforceRequirements(config, required.requirements, required.layer);
  applyFinalChoices(config, host, required?.requirements);
  warnOfIdleProxy(config);
  return config;
}
