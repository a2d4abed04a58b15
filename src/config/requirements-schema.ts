// The keys of requirements.toml that codEx enforces.
import * as v from "valibot";
import { APPROVALS_REVIEWERS, SANDBOX_MODES } from "../protocol/choices.ts";
import { FeatureValueSchema } from "./features.ts";
import { McpIdentitySchema } from "./mcp-server.ts";
import { RequiredNetworkSchema } from "./network.ts";
import { PermissionProfileSchema, ProviderSchema, SettingsSchema, WEB_SEARCH_MODES } from "./schema.ts";
import { table, tableOf } from "./table.ts";

const text = v.optional(v.string());
const texts = v.optional(v.array(v.string()));
const flag = v.optional(v.boolean());
const anyTable = v.optional(tableOf(v.unknown()));
const listOf = <Item extends v.GenericSchema>(item: Item) => v.pipe(v.array(item), v.minLength(1));
const sandboxModes = listOf(v.picklist([...SANDBOX_MODES, "external-sandbox"]));
const features = v.optional(tableOf(FeatureValueSchema), {});

const network = v.optional(RequiredNetworkSchema);

const WordSchema = v.pipe(
  table({ token: text, any_of: v.optional(listOf(v.string())) }),
  v.check(({ token, any_of }) => (token === undefined) !== (any_of === undefined), "either a token or an any_of"),
  v.transform(({ token = "", any_of }) => any_of ?? [token]),
);

const RuleSchema = table({
  pattern: listOf(WordSchema),
  decision: v.picklist(["prompt", "forbidden"]),
  justification: text,
});

/** Any other key defines a profile. */
const PermissionsSchema = v.pipe(
  tableOf(v.unknown()),
  v.objectWithRest(
    { filesystem: v.optional(table({ deny_read: v.optional(v.array(v.string()), []) }), {}), network },
    PermissionProfileSchema,
  ),
);

/** Each of these requirements replaces the setting that has its name. */
export const PINNED_SETTINGS = {
  allow_login_shell: flag,
  chatgpt_base_url: text,
  check_for_update_on_startup: flag,
  cli_auth_credentials_store: SettingsSchema.entries.cli_auth_credentials_store,
  model_catalog_json: text,
  model_provider: text,
};

export const RequirementsSchema = v.object({
  ...PINNED_SETTINGS,
  model_providers: v.optional(tableOf(ProviderSchema), {}),
  allowed_model_providers: texts,
  allowed_login_methods: v.optional(v.array(v.picklist(["chatgpt", "api"]))),
  allowed_chatgpt_workspaces: texts,
  enforce_residency: v.optional(v.picklist(["us"])),
  additional_developer_instructions: text,

  allowed_approval_policies: v.optional(
    listOf(v.picklist(["untrusted", "on-request", "on-failure", "never", "granular"])),
  ),
  allowed_approvals_reviewers: v.optional(listOf(v.picklist(APPROVALS_REVIEWERS))),
  guardian_policy_config: text,
  guardian_extra_policy: text,
  auto_review: v.optional(table({ required_on_models: texts, ignore_rules: texts }), {}),
  rules: v.optional(table({ prefix_rules: v.optional(v.array(RuleSchema), []) }), {}),

  allowed_sandbox_modes: v.optional(sandboxModes),
  remote_sandbox_config: v.optional(
    v.array(table({ hostname_patterns: v.array(v.string()), allowed_sandbox_modes: sandboxModes })),
    [],
  ),
  allowed_permission_profiles: v.optional(v.union([v.array(v.string()), tableOf(v.boolean())])),
  default_permissions: text,
  permissions: v.optional(PermissionsSchema, {}),
  network_proxy: network,
  experimental_network: network,
  windows: v.optional(
    table({ allowed_sandbox_implementations: v.optional(listOf(v.picklist(["unelevated", "elevated", "mxc"]))) }),
    {},
  ),
  allowed_web_search_modes: v.optional(v.array(v.picklist(WEB_SEARCH_MODES))),

  features,
  feature_requirements: features,
  hooks: anyTable,
  allow_managed_hooks_only: v.optional(v.boolean(), false),
  mcp_servers: v.optional(tableOf(McpIdentitySchema)),
  plugins: v.optional(tableOf(table({ mcp_servers: anyTable })), {}),
  marketplaces: v.optional(v.pipe(tableOf(v.unknown()), v.looseObject({ restrict_to_allowed_sources: flag })), {}),

  config_server: v.optional(v.unknown()),
  application: v.optional(table({ network: anyTable }), {}),
});

export type Requirements = v.InferOutput<typeof RequirementsSchema>;
