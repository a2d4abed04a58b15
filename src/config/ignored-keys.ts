// The settings that have no effect. Whatever nothing reads counts, so a key of a later Codex is never missed.
import type { Config } from "./config.ts";
import { type SortedKey, sortKeys } from "./known-keys.ts";
import type { Layer } from "./layer.ts";
import { ROLE_KEYS } from "./roles.ts";
import { AGENT_KEYS, NETWORK_KEYS, type Settings } from "./schema.ts";
import { dottedKey, isTable, type KeyPath, valueAt } from "./table.ts";
import { droppedKeys } from "./validate.ts";

/** The options that work, of the features that have any beside `enabled`. */
const FEATURE_OPTIONS = new Map([
  ["network_proxy", Object.keys(NETWORK_KEYS)],
  ["multi_agent_v2", ["tool_namespace"]],
]);

/** These keys lie in a table that the chat takes whole. */
const IGNORED_BINDINGS = "agents global.open_agents approval.open_thread chat.toggle_voice";

/** codEx always does what these features name. Any other feature that it lacks is as good as off. */
const ALWAYS_ON = `apply_patch_freeform code_mode_host code_mode_host_output_truncation code_mode_interrupt
  collaboration_modes compaction_image_budget experimental_use_unified_exec_tool instant_interrupt item_ids
  mcp_oauth_refresh_coordination model_catalog_lookup personality plugin_hooks remote_models request_rule
  resize_all_images steer terminal_resize_reflow tool_call_mcp_elicitation tool_search undo unified_exec
  unified_image_budget use_linux_sandbox_bwrap`;

/** The value that says what codEx does anyway, by the last name of a key that has no effect. */
const PRESENT_BEHAVIOUR = new Map<string | undefined, unknown>(
  Object.entries({
    allow_symlinked_codex_home: true,
    auto_update: false,
    dangerously_allow_all_unix_sockets: false,
    dangerously_allow_non_loopback_proxy: false,
    dedicated_tools: false,
    dual_write: false,
    enable_socks5: true,
    enable_socks5_udp: false,
    enabled: false,
    experimental_use_unified_exec_tool: true,
    exporter: "none",
    file_opener: "none",
    include_apps_instructions: false,
    log_agent_responses: false,
    log_guardian_assessments: false,
    log_sse_deltas: false,
    log_user_prompt: false,
    metrics_exporter: "none",
    show_server_version_notice: false,
    suppress_unstable_features_warning: true,
    trace_exporter: "none",
  }),
);

function saysWhatHappens(path: KeyPath, value: unknown): boolean {
  const [table, feature = ""] = path;
  const isOn = valueAt(value, ["enabled"]) ?? value;
  if (table === "features" && path.length === 2 && typeof isOn === "boolean") {
    return isOn === ALWAYS_ON.split(/\s+/).includes(feature);
  }
  if (!isTable(value)) return value === PRESENT_BEHAVIOUR.get(path.at(-1));
  return isOn === false || Object.entries(value).every(([name, inner]) => saysWhatHappens([...path, name], inner));
}

/** Parsing keeps these keys, or the tables that hold them, and so does not show that they go unused. */
function unusedInKeptTables({ values }: Layer, { features }: Settings): KeyPath[] {
  const entriesAt = (...path: KeyPath) => {
    const table = valueAt(values, path);
    return isTable(table) ? Object.entries(table) : [];
  };
  const options = Object.keys(features).flatMap((feature) =>
    entriesAt("features", feature)
      .filter(([name]) => name !== "enabled" && !FEATURE_OPTIONS.get(feature)?.includes(name))
      .map(([name]) => ["features", feature, name]),
  );
  const ofAgents = entriesAt("agents").flatMap(([name, value]) => {
    if (!isTable(value)) return Object.hasOwn(AGENT_KEYS, name) ? [] : [["agents", name]];
    const unused = Object.keys(value).filter((key) => !Object.hasOwn(ROLE_KEYS, key));
    return unused.map((key) => ["agents", name, key]);
  });
  const bindings = IGNORED_BINDINGS.split(" ").map((name) => ["tui", "keymap", ...name.split(".")]);
  return [...options, ...ofAgents, ...bindings.filter((path) => valueAt(values, path) !== undefined)];
}

/** Each key that asks for something and has no effect. An unknown key in `-c` has a warning of its own. */
export function ignoredKeys({ layers, settings }: Config): KeyPath[] {
  const latest = new Map<string, Omit<SortedKey, "kind">>();
  for (const layer of layers) {
    const { values, text } = layer;
    const dropped = droppedKeys(values, settings)
      .flatMap((path) => sortKeys(path, valueAt(values, path)))
      .filter(({ kind }) => kind === "ignored" || (kind === "unknown" && text !== undefined));
    const kept = unusedInKeptTables(layer, settings).map((path) => ({ path, value: valueAt(values, path) }));
    for (const key of [...dropped, ...kept]) latest.set(dottedKey(key.path), key);
  }
  return [...latest.values()].filter(({ path, value }) => !saysWhatHappens(path, value)).map(({ path }) => path);
}
