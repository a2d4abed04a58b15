// One `[mcp_servers.NAME]` table.
import * as v from "valibot";
import { table, tableOf } from "./table.ts";

const text = v.optional(v.string());
const texts = v.optional(v.array(v.string()));
const textMap = v.optional(tableOf(v.string()));
/** A timer cannot wait much longer than this many seconds. */
const LONGEST_WAIT = 2_000_000;
const seconds = v.optional(
  v.pipe(
    v.number(),
    v.minValue(0),
    v.transform((given) => Math.min(given, LONGEST_WAIT)),
  ),
);
const tokens = v.optional(v.pipe(v.number(), v.integer(), v.minValue(1)));
export const port = v.optional(v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(65_535)));
const approvalMode = v.optional(v.picklist(["auto", "writes", "prompt", "approve"]));

export const McpServerSchema = table({
  command: text,
  args: v.optional(v.array(v.string()), []),
  cwd: text,
  env: textMap,
  env_vars: v.optional(v.array(v.union([v.string(), table({ name: v.string() })])), []),
  /** A server that was meant for another machine must not start on this one. */
  environment_id: v.optional(v.picklist(["local"])),

  url: text,
  bearer_token_env_var: text,
  http_headers: textMap,
  env_http_headers: textMap,
  scopes: texts,
  oauth_resource: text,
  oauth: v.optional(table({ client_id: text, client_secret: text, callback_url: text, callback_port: port }), {}),

  enabled: v.optional(v.boolean(), true),
  required: v.optional(v.boolean(), false),
  startup_timeout_sec: seconds,
  startup_timeout_ms: seconds,
  tool_timeout_sec: seconds,
  supports_parallel_tool_calls: v.optional(v.boolean(), false),
  enabled_tools: texts,
  disabled_tools: texts,
  omit_tools_from: v.optional(v.array(v.picklist(["direct", "deferred", "code_mode"])), []),
  default_tools_approval_mode: approvalMode,
  tools: v.optional(tableOf(table({ approval_mode: approvalMode, output_token_limit: tokens })), {}),
});

export type McpServerSettings = v.InferOutput<typeof McpServerSchema>;

/** What requirements.toml demands of a server of this name. */
export const McpIdentitySchema = table({ identity: table({ command: text, url: text }) });

export type McpIdentity = v.InferOutput<typeof McpIdentitySchema>;
