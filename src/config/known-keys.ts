// The keys that config.toml may hold beyond those in schema.ts, by what becomes of them. With the schema, they are
// what --strict-config lets pass.
import { FORK_KEYS, FORK_TABLE } from "./fork-defaults.ts";
import { isTable, type KeyPath } from "./table.ts";
import { TUI_KEYS } from "./view.ts";

const HOOK_EVENTS = `SessionStart UserPromptSubmit PreToolUse PermissionRequest PostToolUse PreCompact PostCompact
  SubagentStart SubagentStop Stop Interrupt SessionEnd`.split(/\s+/);
const HOOK_KEYS = "additionalContextLimit async command commandWindows input server statusMessage timeout tool type";

/** Keys by table, where `*` stands for any name. What lies below a listed key is not checked. */
type KeysByTable = Record<string, string>;

/** The chat, hooks, skills, plugins, `fork-defaults.ts` and `older-names.ts` read these keys for themselves. */
const READ_ELSEWHERE: KeysByTable = {
  "": "disable_paste_burst sqlite_home",
  [FORK_TABLE]: FORK_KEYS.join(" "),
  features: "elevated_windows_sandbox experimental_windows_sandbox web_search_cached web_search_request",
  "hooks.state.*": "enabled trusted_hash",
  ...Object.fromEntries(HOOK_EVENTS.map((event) => [`hooks.${event}`, "matcher"])),
  ...Object.fromEntries(HOOK_EVENTS.map((event) => [`hooks.${event}.hooks`, HOOK_KEYS])),
  "marketplaces.*": "ref source source_type sparse_paths",
  memories: "no_memories_if_mcp_or_web_search",
  "plugins.*": "enabled mcp_servers",
  skills: "bundled config include_instructions max_context_tokens",
  tools: "view_image",
  tui: TUI_KEYS.join(" "),
};

/** These keys ask for nothing: they are labels, or state that Codex writes by itself. */
const NOT_SETTINGS: KeysByTable = {
  "": "desktop notice windows_wsl_setup_acknowledged",
  "marketplaces.*": "last_revision last_updated",
  "mcp_servers.*": "name",
  "permissions.*": "description",
  tui: "model_availability_nux screen_reader_detection_done",
};

const WITHOUT_EFFECT: KeysByTable = {
  "": `allow_symlinked_codex_home apps apps_mcp_product_sku browser_use code_mode computer_use daybreak
    experimental_realtime_start_instructions
    experimental_realtime_webrtc_call_base_url experimental_realtime_ws_backend_prompt
    experimental_realtime_ws_base_url experimental_realtime_ws_model experimental_realtime_ws_startup_context
    experimental_thread_store experimental_thread_store_endpoint experimental_use_unified_exec_tool file_opener
    include_apps_instructions
    js_repl_node_module_dirs js_repl_node_path log_dir mcp_enterprise_managed_auth
    model_auto_compact_token_limit_scope model_post_turn_compact_threshold_percent profiles responses
    responses_api_metadata rollout_trace suppress_unstable_features_warning thread_unload_delay_secs`,
  features: `agent_message_board agent_message_board_mcp analytics_plan_history api_key_cyber_access_programs
    app_server_websocket_compression apply_patch_freeform apply_patch_preserve_line_endings
    apply_patch_streaming_events apps apps_early_resource_discovery apps_mcp_path_override artifact async_compaction
    async_compaction_root_only auth_elicitation background_paginated_rollout_migration bedrock_setup_wizard
    browser_annotation_api browser_use browser_use_external browser_use_full_cdp_access catalog_apps_instructions
    chronicle cli_daybreak cli_resume_account_check code_mode_all_tools_schema code_mode_buffered_exec code_mode_host
    code_mode_host_grpc code_mode_host_output_truncation code_mode_interrupt code_mode_mcp_result_dedup
    code_mode_only_strict_3p_tools code_mode_prewarm code_mode_schema_composition code_mode_tool_description_first
    code_mode_tool_search codex_apps_mcp_2026_07_28 codex_git_commit collaboration_modes command_sessions_world_state
    compact_filesystem_context compaction_image_budget compress_skill_paths computer_use
    concurrent_reasoning_summaries config_tools connector_tool_result_passthrough connectors content_item_kinds
    context_management credential_masking critical_path_timing current_time_reminder cwd_relative_turn_diffs
    daemon_auto_start daemon_updates daybreak_program_propagation defer_async_user_messaging defer_current_time_tool
    defer_environment_context defer_goal_tools defer_image_generation defer_mailbox_preemption deferred_executor
    deferred_tool_world_state enable_fanout
    enable_mcp_apps exec_permission_approvals executed_tool_call_metadata executor_capability_discovery
    executor_capability_discovery_v2 experimental_use_unified_exec_tool
    external_agent_memory_import external_migration file_backed_tool_audio gateway_setup_wizard gcp_setup_wizard
    guardian_audio_transcription guardian_conversation_history_tools guardian_denial_reconsideration
    guardian_enhanced_node_repl_transcripts guardian_ext guardian_include_additional_context
    guardian_native_action_framing guardian_native_multi_agent_history guardian_nested_approval_context
    guardian_node_repl_transcript_images guardian_recorded_items guardian_reuse_parent_compaction
    guardian_root_handoff_context guardian_trust_orchestrator_connectors guardianv2 guardianv2_decisions_comparison
    guardianv3 hide_model_catalog_in_context image_detail_original image_generation_animation
    image_resize_notice imagegenext in_app_browser in_app_chat in_app_dictation in_app_local_automation in_app_updates
    in_app_voice incremental_exec_tools incremental_tools incremental_tools_legacy incremental_tools_legacy_gcp
    instant_interrupt interrupt_on_cancel item_ids js_repl js_repl_tools_only local_thread_store_compression
    local_thread_store_shared_compression login_shell_package_path mcp_2026_07_28 mcp_connection_sharing
    mcp_lazy_stdio_startup mcp_oauth_refresh_coordination mcp_refresh_reason_telemetry mcp_shared_repl_cwd
    mcp_tool_list_changed mentions_v2 model_catalog_in_context model_catalog_lookup
    multi_agent_mode multi_agent_v2_dynamic_tools multi_env_copy_file multi_environment_mcp
    non_prefixed_mcp_tool_names nonfatal_clock_read_errors omit_app_server_notification_media omit_skill_descriptions
    omit_tool_namespace_descriptions output_token_replay per_environment_context personality pets pets_creation
    plugin_discovery_prefetch plugin_hooks plugin_sharing powershell_shell_version prediction_preserve_parent_tools
    prefer_mxc prevent_idle_sleep psp realtime_conversation realtime_frames_local reasoning_effort_override
    recommended_plugins remote_compaction_v2 remote_control remote_models remote_plugin request_permissions
    request_rule resize_all_images respect_system_proxy responses_websockets responses_websockets_v2
    restored_history_prewarm retain_client_developer_messages retain_client_tool_outputs rollout_budget
    runtime_agent_instances runtime_metrics safe_image_decoder search_tool secret_auth_storage send_async_message
    shell_snapshot_v2 shell_zsh_fork simplified_selection_hints skill_catalog_deltas skill_env_var_dependency_prompt
    skill_mcp_dependency_install skill_search skip_host_skill_discovery sqlite stable_environment_tools
    standalone_web_search statsig_gates steer step_model_switching subagent_default_context_limits
    subagent_thread_environments suppress_model_change_announcements system_proxy_fallback telepathy
    terminal_resize_reflow terminal_visualization_instructions token_budget tool_call_mcp_elicitation tool_registry
    tool_search tool_search_always_defer_mcp_tools tool_suggest transcript_v2 tui_app_server tui_dots
    tui_extensions_statusline tui_multi_backend tui_workspace ultrafast_mode unavailable_dummy_tools undo unified_exec
    unified_exec_zsh_fork unified_image_budget untrusted_as_tool_output use_agent_identity use_legacy_landlock
    use_linux_sandbox_bwrap use_xaa utc_environment_date wake_on_agent_messages
    web_search_indexed_default windows_sandbox_service workspace_dependencies
    workspace_owner_usage_nudge`,
  agents: "interrupt_message job_max_runtime_seconds",
  analytics: "enabled",
  audio: "microphone microphone_channel speaker",
  auto_review: `circuit_break_action conversation_history_max_output_tokens experimental_conversation_history_prompt
    timeout_ms`,
  cloud: "skills",
  feedback: "enabled",
  ghost_snapshot: `disable_warnings ignore_large_untracked_dirs ignore_large_untracked_files
    ignore_untracked_files_over_bytes large_untracked_dir_warning_threshold`,
  hooks: "managed_dir windows_managed_dir",
  "marketplaces.*": "auto_update",
  "mcp_servers.*": `auth bearer_token http_headers_helper startup_readiness
    tool_input_schema_max_bytes`,
  memories: "consolidation_service_tier dedicated_tools dual_write max_unused_days version",
  "model_providers.*": `capabilities credential_file gateway_oauth location project_id
    supports_standalone_web_search usage_url`,
  "model_providers.*.auth": "refresh_interval_ms",
  orchestrator: "mcp skills",
  otel: `environment exporter headers_helper headers_helper_refresh_interval_ms log_agent_responses
    log_guardian_assessments log_sse_deltas log_user_prompt metrics_exporter span_attributes tool_result
    trace_exporter tracestate`,
  "permissions.*.filesystem": "glob_scan_max_depth",
  "permissions.*.network": `allow_local_binding allow_upstream_proxy dangerously_allow_all_unix_sockets
    dangerously_allow_non_loopback_proxy enable_socks5 enable_socks5_udp mitm proxy_url socks_url
    unix_sockets`,
  realtime: "transport type version voice",
  shell_environment_policy: "experimental_use_profile",
  tool_suggest: "disabled_tools discoverables",
  tui: `agents_overview_grouping collapse_turn_details copy_on_select_clear_selection
    default_cloud_environments default_hosts effects max_conversation_width mouse_scroll_speed
    pet pet_anchor question_esc_back right_click_paste show_server_version_notice
    sidebar_width_percent status_line_provider terminal_resize_reflow_max_rows`,
  windows: "allow_mxc",
};

export const KNOWN_KEYS = { read: READ_ELSEWHERE, notSetting: NOT_SETTINGS, ignored: WITHOUT_EFFECT };

export interface SortedKey {
  path: KeyPath;
  value: unknown;
  kind: keyof typeof KNOWN_KEYS | "unknown";
}

/** Given a key that the schema lacks, tells what becomes of it, or of each key below it. */
export function sortKeys(path: KeyPath, value: unknown): SortedKey[] {
  let holdsListedKeys = false;
  for (const kind of ["read", "notSetting", "ignored"] as const) {
    for (const [table, names] of Object.entries(KNOWN_KEYS[kind])) {
      // Each thread's start comes through here, so other tables are passed over before any text is split.
      if (table && !table.startsWith(path[0] ?? "")) continue;
      const steps = table ? table.split(".") : [];
      if (!steps.every((step, index) => step === "*" || step === (path[index] ?? step))) continue;
      if (steps.length >= path.length) holdsListedKeys = true;
      const isListed = steps.length === path.length - 1 && names.split(/\s+/).some((name) => name === path.at(-1));
      if (isListed) return [{ path, value, kind }];
    }
  }
  const tables = [value].flat();
  if (!holdsListedKeys || !tables.every(isTable)) return [{ path, value, kind: "unknown" }];
  return tables.flatMap((table) => Object.entries(table)).flatMap(([name, inner]) => sortKeys([...path, name], inner));
}

/** Given a key that the schema lacks, returns that key or the first one below it that is not listed here either. */
export function findUnknownKey(path: KeyPath, value: unknown): KeyPath | undefined {
  return sortKeys(path, value).find(({ kind }) => kind === "unknown")?.path;
}
