// The keys of config.toml that codEx acts on, with their defaults.
import * as v from "valibot";

const text = v.optional(v.string());
const texts = v.optional(v.array(v.string()), []);
const textMap = v.optional(v.record(v.string(), v.string()), {});
const count = v.pipe(v.number(), v.integer(), v.minValue(0));
const flag = (fallback: boolean) => v.optional(v.boolean(), fallback);
const choice = <const T extends string[]>(...choices: T) => v.optional(v.picklist(choices));

export const SANDBOX_MODES = ["read-only", "workspace-write", "danger-full-access"] as const;

export const ProviderSchema = v.object({
  name: v.string(),
  base_url: text,
  env_key: text,
  env_key_instructions: text,
  experimental_bearer_token: text,
  auth: v.optional(v.object({ command: v.string(), args: texts, cwd: text, timeout_ms: v.optional(count, 5000) })),
  wire_api: v.optional(v.picklist(["responses"]), "responses"),
  query_params: textMap,
  http_headers: textMap,
  env_http_headers: textMap,
  requires_openai_auth: flag(false),
  request_max_retries: v.optional(count, 4),
  stream_max_retries: v.optional(count, 5),
  stream_idle_timeout_ms: v.optional(count, 300_000),
});

const access = v.picklist(["read", "write", "deny"]);

const PermissionProfileSchema = v.object({
  extends: text,
  network: v.optional(v.object({ enabled: v.optional(v.boolean()) }), {}),
  filesystem: v.optional(v.record(v.string(), v.union([access, v.record(v.string(), access)])), {}),
});

const GranularApprovalSchema = v.object({
  sandbox_approval: v.boolean(),
  rules: v.boolean(),
  mcp_elicitations: v.boolean(),
  skill_approval: flag(false),
  request_permissions: flag(false),
});

export const SettingsSchema = v.object({
  model: text,
  model_provider: v.optional(v.string(), "openai"),
  model_providers: v.optional(v.record(v.string(), ProviderSchema), {}),
  openai_base_url: text,
  model_catalog_json: text,
  model_reasoning_effort: text,
  model_reasoning_summary: choice("auto", "concise", "detailed", "none"),
  model_verbosity: choice("low", "medium", "high"),
  model_context_window: v.optional(count),
  model_auto_compact_token_limit: v.optional(count),
  service_tier: text,
  web_search: choice("disabled", "cached", "indexed", "live"),
  cli_auth_credentials_store: choice("file", "keyring", "auto", "ephemeral"),
  forced_login_method: choice("chatgpt", "api"),

  model_instructions_file: text,
  developer_instructions: text,
  compact_prompt: text,
  personality: choice("none", "friendly", "pragmatic"),
  project_doc_max_bytes: v.optional(count, 32_768),
  project_doc_fallback_filenames: texts,
  project_root_markers: v.optional(v.array(v.string()), [".git"]),
  projects: v.optional(v.record(v.string(), v.object({ trust_level: choice("trusted", "untrusted") })), {}),

  approval_policy: v.optional(
    v.union([v.picklist(["on-request", "on-failure", "never"]), v.object({ granular: GranularApprovalSchema })]),
  ),
  sandbox_mode: v.optional(v.picklist(SANDBOX_MODES)),
  sandbox_workspace_write: v.optional(
    v.object({
      writable_roots: texts,
      network_access: flag(false),
      exclude_slash_tmp: flag(false),
      exclude_tmpdir_env_var: flag(false),
    }),
    {},
  ),
  default_permissions: text,
  permissions: v.optional(v.record(v.string(), PermissionProfileSchema), {}),

  allow_login_shell: flag(true),
  background_terminal_max_timeout: v.optional(count, 300_000),
  tool_output_token_limit: v.optional(count),
  shell_environment_policy: v.optional(
    v.object({
      inherit: v.optional(v.picklist(["all", "core", "none"]), "all"),
      ignore_default_excludes: flag(true),
      exclude: texts,
      set: textMap,
      include_only: texts,
      filters: v.optional(v.record(v.string(), v.picklist(["include", "exclude"])), {}),
    }),
    {},
  ),
  tools: v.optional(v.object({ update_plan: v.optional(v.object({ enabled: flag(false) }), {}) }), {}),
  features: v.optional(v.record(v.string(), v.unknown()), {}),

  hide_agent_reasoning: flag(false),
  show_raw_agent_reasoning: flag(false),
});

export type Settings = v.InferOutput<typeof SettingsSchema>;
export type ProviderSettings = v.InferOutput<typeof ProviderSchema>;
