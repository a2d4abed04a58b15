// An administrator's requirements.toml. It limits every layer and flag: a value that it rules out gives way to one
// that it allows, with a warning.

import { hostname } from "node:os";
import { UserError } from "../host/errors.ts";
import type { SandboxMode } from "../protocol/choices.ts";
import { SANDBOX_MODES } from "../protocol/choices.ts";
import type { Config, Feature } from "./config.ts";
import type { Layer } from "./layer.ts";
import { renameFeatures } from "./older-names.ts";
import { PROFILE_OF_MODE, sandboxModeOf } from "./permissions.ts";
import { aboutKey } from "./place.ts";
import type { Requirements } from "./requirements-schema.ts";
import { WEB_SEARCH_MODES } from "./schema.ts";
import { isTable } from "./table.ts";
import { droppedKeys } from "./validate.ts";

/** A machine may not know its own domain. It is then taken to be in any that a pattern names. */
function mayBeThisMachine(pattern: string): boolean {
  const name = hostname().toLowerCase();
  return new Bun.Glob((name.includes(".") ? pattern : pattern.replace(/\..*/, "")).toLowerCase()).match(name);
}

/** Since a match may be a guess, the list for a machine can only narrow the general one. */
function allowedModes({ allowed_sandbox_modes, remote_sandbox_config }: Requirements): SandboxMode[] | undefined {
  const ofMachine = remote_sandbox_config.filter(({ hostname_patterns }) => hostname_patterns.some(mayBeThisMachine));
  const lists = [allowed_sandbox_modes, ...ofMachine.map((entry) => entry.allowed_sandbox_modes)].filter(
    (list) => list !== undefined,
  );
  return lists.length > 0 ? SANDBOX_MODES.filter((mode) => lists.every((list) => list.includes(mode))) : undefined;
}

/** Where codEx cannot filter as Codex does, it allows nothing of that kind. */
function denyUnfilterable(config: Config, requirements: Requirements, layer: Layer): void {
  const { marketplaces, plugins } = requirements;
  const limitsPlugins =
    marketplaces.restrict_to_allowed_sources || Object.values(plugins).some((each) => each.mcp_servers);
  if (limitsPlugins && config.features.plugins) {
    config.features.plugins = false;
    config.warnings.push(`${layer.source} filters plugins, which codEx cannot do, so all of them are off.`);
  }
}

/** The profiles that the requirements allow, the least powerful first. Returns undefined if they allow any. */
function allowedProfiles(config: Config, requirements: Requirements): string[] | undefined {
  const named = requirements.allowed_permission_profiles;
  const modes = allowedModes(requirements);
  const needsSandbox = requirements.permissions.filesystem.deny_read.length > 0;
  if (!named && !modes && !needsSandbox) return undefined;
  const isNamed = (name: string) => (isTable(named) ? named[name] === true : (named?.includes(name) ?? true));
  const profiles = [...Object.values(PROFILE_OF_MODE), ...Object.keys(config.settings.permissions)].filter(isNamed);
  const ofMode = (mode: SandboxMode) => profiles.filter((name) => sandboxModeOf(name, config.settings) === mode);
  const allowed = SANDBOX_MODES.filter((mode) => modes?.includes(mode) ?? true).flatMap(ofMode);
  return allowed.filter((name) => !needsSandbox || name !== ":danger-full-access");
}

/** Changes `config` in place. */
export function enforceRequirements(config: Config, requirements: Requirements, layer: Layer): void {
  const pins = { ...renameFeatures(requirements.feature_requirements), ...renameFeatures(requirements.features) };
  function limit<Value>(what: string, value: Value, name: string, allowed: Value[] | undefined): Value {
    if (!allowed || allowed.includes(value)) return value;
    const [fallback] = allowed;
    if (fallback === undefined) throw new UserError(`${layer.source} allows no ${what} that codEx can use.`);
    config.warnings.push(`${layer.source} does not allow the ${what} "${name}". Using "${fallback}" instead.`);
    return fallback;
  }

  const { approvalPolicy, permissionProfile } = config;
  const policyName = typeof approvalPolicy === "string" ? approvalPolicy : "granular";
  const policies = requirements.allowed_approval_policies?.flatMap((name): Config["approvalPolicy"][] => {
    if (name === "granular") return policyName === name ? [approvalPolicy] : [];
    return [name === "on-failure" ? "on-request" : name];
  });
  config.approvalPolicy = limit("approval policy", approvalPolicy, policyName, policies);

  const reviewers = requirements.allowed_approvals_reviewers?.map((name) => (name === "user" ? name : "auto_review"));
  config.approvalsReviewer = limit("reviewer", config.approvalsReviewer, config.approvalsReviewer, reviewers);

  const profiles = allowedProfiles(config, requirements);
  config.permissionProfile = limit("permission profile", permissionProfile, permissionProfile, profiles);
  if (profiles && !profiles.includes(":danger-full-access")) config.isProfileBinding = true;

  // Live search is a default only along with full access.
  if (config.permissionProfile !== permissionProfile) config.webSearch = config.settings.web_search ?? "cached";
  const { webSearch } = config;
  // Turning search off is always allowed, and is the last resort.
  const searchModes = pins.web_search_request === false ? [] : requirements.allowed_web_search_modes;
  const searches = searchModes && [
    ...WEB_SEARCH_MODES.filter((mode) => searchModes.includes(mode)),
    "disabled" as const,
  ];
  config.webSearch = limit("web search mode", webSearch, webSearch, searches);

  for (const name of Object.keys(config.features) as Feature[]) {
    config.features[name] = pins[name] ?? config.features[name];
  }
  denyUnfilterable(config, requirements, layer);
  config.deniedReads = requirements.permissions.filesystem.deny_read;
  config.allowedMcpServers = requirements.mcp_servers;
  config.requiredRules = requirements.rules.prefix_rules;
  const { hooks, allow_managed_hooks_only: areExclusive } = requirements;
  if (hooks || areExclusive) config.requiredHooks = { layer, areExclusive };
  for (const path of droppedKeys(layer.values, requirements)) {
    config.warnings.push(aboutKey([layer], path, "is a requirement that codEx does not enforce."));
  }
}
