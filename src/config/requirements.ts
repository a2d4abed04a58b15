// An administrator's requirements.toml. It limits every layer and flag: a value that it rules out gives way to one
// that it allows, with a warning.

import * as v from "valibot";
import { UserError } from "../host/errors.ts";
import type { SandboxMode } from "../protocol/settings.ts";
import type { Config, Feature } from "./config.ts";
import { FeatureValueSchema } from "./features.ts";
import type { Layer } from "./layer.ts";
import { McpIdentitySchema } from "./mcp-server.ts";
import { PROFILE_OF_MODE, sandboxModeOf } from "./permissions.ts";
import { aboutKey } from "./place.ts";
import { APPROVALS_REVIEWERS, SANDBOX_MODES, WEB_SEARCH_MODES } from "./schema.ts";
import { isTable, table, tableOf } from "./table.ts";
import { droppedKeys, parseLayers } from "./validate.ts";

const listOf = <Item extends v.GenericSchema>(item: Item) => v.pipe(v.array(item), v.minLength(1));

const WordSchema = v.pipe(
  table({ token: v.optional(v.string()), any_of: v.optional(listOf(v.string())) }),
  v.check(({ token, any_of }) => (token === undefined) !== (any_of === undefined), "either a token or an any_of"),
  v.transform(({ token = "", any_of }) => any_of ?? [token]),
);

const RuleSchema = table({
  pattern: listOf(WordSchema),
  decision: v.picklist(["prompt", "forbidden"]),
  justification: v.optional(v.string()),
});

const RequirementsSchema = v.object({
  allowed_approval_policies: v.optional(
    listOf(v.picklist(["untrusted", "on-request", "on-failure", "never", "granular"])),
  ),
  allowed_approvals_reviewers: v.optional(listOf(v.picklist(APPROVALS_REVIEWERS))),
  allowed_sandbox_modes: v.optional(listOf(v.picklist([...SANDBOX_MODES, "external-sandbox"]))),
  allowed_permission_profiles: v.optional(v.union([v.array(v.string()), tableOf(v.boolean())])),
  allowed_web_search_modes: v.optional(v.array(v.picklist(WEB_SEARCH_MODES))),
  features: v.optional(tableOf(FeatureValueSchema), {}),
  hooks: v.optional(tableOf(v.unknown())),
  allow_managed_hooks_only: v.optional(v.boolean(), false),
  mcp_servers: v.optional(tableOf(McpIdentitySchema)),
  permissions: v.optional(
    table({ filesystem: v.optional(table({ deny_read: v.optional(v.array(v.string()), []) }), {}) }),
    {},
  ),
  rules: v.optional(table({ prefix_rules: v.optional(v.array(RuleSchema), []) }), {}),
});

type Requirements = v.InferOutput<typeof RequirementsSchema>;

/** The profiles that the requirements allow, the least powerful first. Undefined when they allow any. */
function allowedProfiles(config: Config, requirements: Requirements): string[] | undefined {
  const { allowed_permission_profiles: named, allowed_sandbox_modes: modes } = requirements;
  const needsSandbox = requirements.permissions.filesystem.deny_read.length > 0;
  if (!named && !modes && !needsSandbox) return undefined;
  const isNamed = (name: string) => (isTable(named) ? named[name] === true : (named?.includes(name) ?? true));
  const profiles = [...Object.values(PROFILE_OF_MODE), ...Object.keys(config.settings.permissions)].filter(isNamed);
  const ofMode = (mode: SandboxMode) => profiles.filter((name) => sandboxModeOf(name, config.settings) === mode);
  const allowed = SANDBOX_MODES.filter((mode) => modes?.includes(mode) ?? true).flatMap(ofMode);
  return allowed.filter((name) => !needsSandbox || name !== ":danger-full-access");
}

/** Changes `config` in place. */
export function enforceRequirements(config: Config, layer: Layer): void {
  const requirements = parseLayers(RequirementsSchema, [layer]);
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
  const searchModes = requirements.allowed_web_search_modes;
  const searches = searchModes && [
    ...WEB_SEARCH_MODES.filter((mode) => searchModes.includes(mode)),
    "disabled" as const,
  ];
  config.webSearch = limit("web search mode", webSearch, webSearch, searches);

  for (const name of Object.keys(config.features) as Feature[]) {
    config.features[name] = requirements.features[name] ?? config.features[name];
  }
  config.deniedReads = requirements.permissions.filesystem.deny_read;
  config.allowedMcpServers = requirements.mcp_servers;
  config.requiredRules = requirements.rules.prefix_rules;
  const { hooks, allow_managed_hooks_only: areExclusive } = requirements;
  if (hooks || areExclusive) config.requiredHooks = { layer, areExclusive };
  for (const path of droppedKeys(layer.values, requirements)) {
    config.warnings.push(aboutKey([layer], path, "is a requirement that codEx does not enforce."));
  }
}
