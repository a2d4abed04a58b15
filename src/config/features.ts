// The flags in [features] that codEx acts on, with their defaults.
import * as v from "valibot";
import { table } from "./table.ts";

/** Some of Codex's flags may be a table of options, with `enabled` among them. */
export const FeatureValueSchema = v.pipe(
  v.union([v.boolean(), table({ enabled: v.optional(v.boolean()) })]),
  v.transform((value) => (typeof value === "boolean" ? value : value.enabled)),
);

const feature = (fallback: boolean) =>
  v.optional(
    v.pipe(
      FeatureValueSchema,
      v.transform((enabled) => enabled ?? fallback),
    ),
    fallback,
  );

export const FeaturesSchema = table({
  shell_tool: feature(true),
  unified_exec_tty: feature(true),
  write_stdin_approval: feature(true),
  view_image: feature(true),
  image_generation: feature(true),
  hooks: feature(true),
  plugins: feature(true),
  sleep_tool: feature(true),
  shell_snapshot: feature(true),
  enable_request_compression: feature(true),
  send_message_to_user_async: feature(true),
  worktrees: feature(true),
  guardian_approval: feature(true),
  goals: feature(true),
  multi_agent: feature(true),
  multi_agent_v2: feature(false),
  api_key_model_discovery: feature(true),
  fast_mode: feature(true),
  code_mode: feature(false),
  code_mode_only: feature(false),
  default_mode_request_user_input: feature(false),
  memories: feature(false),
  network_proxy: feature(false),
  request_permissions_tool: feature(false),
  unbounded_connection_retries: feature(true),
});

export const isFeature = (name: string): boolean => Object.hasOwn(v.parse(FeaturesSchema, {}), name);
