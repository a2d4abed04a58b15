// The keys of config.toml that codEx acts on, with their defaults.

import * as v from "valibot";
import { maybe } from "../host/lenient.ts";
import { LONGEST_TIMER_MS } from "../host/waiting.ts";
import { APPROVALS_REVIEWERS, GRANULAR_APPROVAL, SANDBOX_MODES } from "../protocol/choices.ts";
import { FeaturesSchema } from "./features.ts";
import { McpServerSchema, port } from "./mcp-server.ts";
import { table, tableOf } from "./table.ts";

const text = v.optional(v.string());
const texts = v.optional(v.array(v.string()), []);
const textMap = v.optional(tableOf(v.string()), {});
const count = v.pipe(v.number(), v.integer(), v.minValue(0));
const positive = v.pipe(v.number(), v.integer(), v.minValue(1));
/** A timer that is set for longer than this, about 24 days, fires at once. */
const milliseconds = v.pipe(
  count,
  v.transform((given) => Math.min(given, LONGEST_TIMER_MS)),
);
const flag = (fallback: boolean) => v.optional(v.boolean(), fallback);
const choice = <const T extends string[]>(...choices: T) => v.optional(v.picklist(choices));

export const WEB_SEARCH_MODES = ["disabled", "cached", "indexed", "live"] as const;
export const LOCAL_PROVIDERS = ["ollama", "lmstudio", "llamacpp"];
export const HOSTED_PROVIDER_IDS = [
  "anthropic",
  "gemini",
  "openrouter",
  "deepseek",
  "mistral",
  "groq",
  "xai",
  "moonshot",
  "zai",
] as const;
export const CHATGPT_URL = "https://chatgpt.com/backend-api/";
export const BEDROCK = "amazon-bedrock";
/** The providers that config.toml cannot redefine. */
export const RESERVED_PROVIDERS = ["openai", "ollama", "lmstudio"];

export const ProviderSchema = table({
  /** Loading fills in the provider's key where this is empty. */
  name: v.optional(v.string(), ""),
  base_url: text,
  model_catalog_url: text,
  env_key: text,
  env_key_instructions: text,
  experimental_bearer_token: text,
  auth: v.optional(table({ command: v.string(), args: texts, cwd: text, timeout_ms: v.optional(milliseconds, 5000) })),
  wire_api: v.optional(v.picklist(["responses", "chat", "anthropic"]), "responses"),
  query_params: textMap,
  http_headers: textMap,
  env_http_headers: textMap,
  requires_openai_auth: flag(false),
  request_max_retries: v.optional(count, 4),
  stream_max_retries: v.optional(count, 5),
  stream_idle_timeout_ms: v.optional(milliseconds, 300_000),
  aws: v.optional(table({ region: text, profile: text })),
  supports_websockets: flag(false),
  websocket_connect_timeout_ms: v.optional(milliseconds, 15_000),
});

const access = v.pipe(
  v.picklist(["read", "write", "deny", "none"]),
  v.transform((access) => (access === "none" ? "deny" : access)),
);

/** Codex keeps one setting among the paths. */
const FilesystemSchema = v.pipe(
  tableOf(v.unknown()),
  v.transform(({ glob_scan_max_depth: _, ...paths }): unknown => paths),
  tableOf(v.union([access, tableOf(access)])),
);

export const NETWORK_KEYS = {
  enabled: v.optional(v.boolean()),
  mode: choice("limited", "full"),
  domains: v.optional(tableOf(v.picklist(["allow", "deny"])), {}),
};
export const NetworkSchema = table(NETWORK_KEYS);

export const PermissionProfileSchema = table({
  extends: text,
  workspace_roots: v.optional(tableOf(v.boolean()), {}),
  network: v.optional(NetworkSchema, {}),
  filesystem: v.optional(FilesystemSchema, {}),
});

/** A boolean here is an older switch, which `older-names.ts` reads. */
const WebSearchSchema = v.pipe(
  v.unknown(),
  v.transform((value) => (typeof value === "boolean" ? {} : value)),
  table({
    allowed_domains: v.optional(v.array(v.string())),
    context_size: choice("low", "medium", "high"),
    location: v.optional(table({ country: text, region: text, city: text, timezone: text })),
  }),
);

export const AGENT_KEYS = {
  enabled: v.optional(v.boolean()),
  max_concurrent_threads_per_session: v.optional(positive),
  max_threads: v.optional(positive),
  max_depth: v.optional(positive),
  default_subagent_model: text,
  default_subagent_reasoning_effort: text,
};

/** Any other key declares a role, which `roles.ts` checks. */
const AgentsSchema = v.pipe(tableOf(v.unknown()), v.looseObject(AGENT_KEYS));

const MemoriesSchema = table({
  use_memories: flag(true),
  generate_memories: flag(true),
  disable_on_external_context: flag(false),
  extract_model: text,
  consolidation_model: text,
  max_rollouts_per_startup: v.optional(count, 2),
  max_rollout_age_days: v.optional(count, 10),
  min_rollout_idle_hours: v.optional(count, 6),
  max_raw_memories_for_consolidation: v.optional(count, 256),
  min_rate_limit_remaining_percent: v.optional(count, 25),
});

export const SettingsSchema = v.object({
  model: text,
  review_model: text,
  model_provider: v.optional(v.string(), "openai"),
  model_providers: v.optional(tableOf(ProviderSchema), {}),
  oss_provider: text,
  openai_base_url: text,
  chatgpt_base_url: v.optional(v.string(), CHATGPT_URL),
  model_catalog_json: text,
  model_reasoning_effort: text,
  plan_mode_reasoning_effort: text,
  model_reasoning_summary: choice("auto", "concise", "detailed", "none"),
  model_verbosity: choice("low", "medium", "high"),
  model_context_window: v.optional(count),
  model_auto_compact_token_limit: v.optional(count),
  service_tier: text,
  web_search: choice(...WEB_SEARCH_MODES),
  cli_auth_credentials_store: choice("file", "keyring", "auto", "ephemeral"),
  forced_login_method: choice("chatgpt", "api"),
  forced_chatgpt_workspace_id: v.optional(v.union([v.string(), v.array(v.string())])),

  instructions: text,
  model_instructions_file: text,
  developer_instructions: text,
  compact_prompt: text,
  experimental_compact_prompt_file: text,
  include_collaboration_mode_instructions: flag(true),
  include_environment_context_time: flag(true),
  include_environment_context: flag(true),
  include_permissions_instructions: flag(true),
  personality: choice("none", "friendly", "pragmatic"),
  project_doc_max_bytes: v.optional(count, 32_768),
  project_doc_fallback_filenames: v.optional(v.array(v.string()), ["CLAUDE.md"]),
  project_root_markers: v.optional(v.array(v.string()), [".git"]),
  projects: v.optional(tableOf(table({ trust_level: choice("trusted", "untrusted") })), {}),

  approval_policy: v.optional(
    v.union([v.picklist(["on-request", "on-failure", "never"]), table({ granular: table(GRANULAR_APPROVAL) })]),
  ),
  approvals_reviewer: v.optional(v.picklist(APPROVALS_REVIEWERS), "user"),
  auto_review: v.optional(table({ policy: text, extra_policy: text, experimental_policy_template: text }), {}),
  sandbox_mode: v.optional(v.picklist(SANDBOX_MODES)),
  sandbox_workspace_write: v.optional(
    table({
      writable_roots: texts,
      network_access: flag(false),
      exclude_slash_tmp: flag(false),
      exclude_tmpdir_env_var: flag(false),
    }),
    {},
  ),
  default_permissions: text,
  permissions: v.optional(tableOf(PermissionProfileSchema), {}),

  allow_login_shell: flag(true),
  background_terminal_max_timeout: v.optional(milliseconds, 300_000),
  tool_output_token_limit: v.optional(count),
  shell_environment_policy: v.optional(
    table({
      inherit: v.optional(v.picklist(["all", "core", "none"]), "all"),
      ignore_default_excludes: flag(true),
      exclude: texts,
      set: textMap,
      include_only: texts,
      filters: v.optional(tableOf(v.picklist(["include", "exclude"])), {}),
    }),
    {},
  ),
  windows: v.optional(
    table({
      agent_shell: v.optional(v.picklist(["power-shell", "git-bash"]), "power-shell"),
      sandbox: choice("unelevated", "elevated", "mxc"),
      sandbox_private_desktop: flag(true),
    }),
    {},
  ),
  tools: v.optional(
    table({
      update_plan: v.optional(table({ enabled: flag(false) }), {}),
      experimental_request_user_input: v.optional(table({ enabled: flag(true) }), {}),
      web_search: v.optional(WebSearchSchema, {}),
    }),
    {},
  ),
  agents: v.optional(AgentsSchema, {}),
  goals: v.optional(table({ max_goal_token_budget: v.optional(positive) }), {}),
  memories: v.optional(MemoriesSchema, {}),
  features: v.optional(FeaturesSchema, {}),

  /** A malformed entry is undefined here, and is reported when the servers load. */
  mcp_servers: v.optional(tableOf(maybe(McpServerSchema)), {}),
  mcp_optional_startup_grace_ms: v.optional(milliseconds),
  mcp_oauth_credentials_store: v.optional(v.picklist(["auto", "file", "keyring", "disabled"]), "auto"),
  mcp_oauth_callback_port: port,
  mcp_oauth_callback_url: text,

  rewind_enabled: flag(true),
  rewind_respect_gitignore: flag(true),
  rewind_max_snapshots: v.optional(v.pipe(positive, v.maxValue(10_000)), 100),
  rewind_max_file_mb: v.optional(positive, 100),
  rewind_max_store_mb: v.optional(positive, 10_240),

  history: v.optional(
    table({ persistence: v.optional(v.picklist(["save-all", "none"]), "save-all"), max_bytes: v.optional(count) }),
    {},
  ),
  notify: texts,
  check_for_update_on_startup: flag(false),
  hide_agent_reasoning: flag(false),
  show_raw_agent_reasoning: flag(false),
});

/** The keys that hold a path or a list of paths. `*` stands for any name. */
export const PATH_KEYS = [
  ["model_instructions_file"],
  ["experimental_compact_prompt_file"],
  ["model_catalog_json"],
  ["agents", "*", "config_file"],
  ["sandbox_workspace_write", "writable_roots"],
  ["model_providers", "*", "auth", "cwd"],
];

export type Settings = v.InferOutput<typeof SettingsSchema> & {
  /** What only requirements.toml can set. */
  required?: { residency?: string; instructions?: string; refusedModels: string[] };
};
export type ProviderSettings = v.InferOutput<typeof ProviderSchema>;
