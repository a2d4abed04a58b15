// What Codex has that codEx leaves out on purpose, and why. `*` stands for any text, and `{a,b}` for either.
// docs/compatibility.md tells users the same.
export const OMISSIONS = {
  "codEx uses none of OpenAI's services but its models": [
    "command {cloud,apply,remote-control}",
    "command app-server daemon {enable,disable}-remote-control",
    "flag app-server daemon bootstrap --remote-control",
    "method {remoteControl,plugin/share,thread/realtime,userVerification}/*",
    "method {feedback/*,plugin/search,plugin/reconcile,plugin/skill/read,mcpServer/event/stream/*,account/voiceSettings/*}",
    "flag *--{cloud,env}",
    "flag app-server --cloud-skills-snapshot",
    "feature {apps,auth_elicitation,plugin_sharing,remote_plugin,tool_suggest}",
    "fact include_apps_usage_instructions",
  ],
  "Billing and workspace notices are left to ChatGPT's own site": [
    "method account/{rateLimitResetCredit/consume,usage/read,workspaceMessages/read,sendAddCreditsNudgeEmail}",
    "method account/securitySetup/read",
  ],
  "A gateway or Bedrock is set up as a provider in config.toml": [
    "method account/{bedrock,gatewayOAuth,gcp}/*",
    "feature {bedrock,gateway,gcp}_setup_wizard",
  ],
  "Commands and scripts run on the machine that the agent runs on, under its permission profile": [
    "command exec-server",
    "flag app-server --code-mode-host",
    "flag sandbox --sandbox-state-*",
    "method {environment/*,thread/environment/attach}",
  ],
  "The sandbox always obeys managed config, and needs no setup on Windows": [
    "flag sandbox --include-managed-config",
    "method windowsSandbox/*",
    "command sandbox uninstall",
  ],
  "A thread is its rollout, in plain text: there is no database to migrate, and nothing to compress": [
    "command migrate-{rollouts,nfs-db}",
    "method rollout/compress",
  ],
  "codEx does not record which turns a person has read": ["method thread/readState/update"],
  "A turn keeps the settings that it began with, and thread/settings/update changes the next one's": [
    "method turn/settings/update",
  ],
  "A command has no time limit for a client's question to pause": ["method thread/{increment,decrement}_elicitation"],
  "codEx's reviewer gives no risk scores, and keeps no denial to be overruled": [
    "method thread/{guardianReview,approveGuardianDeniedAction}",
  ],
  "codEx neither predicts nor samples a turn, and has no prompt for handing a plan over: a client forks the thread": [
    "method thread/{sample,sample/cancel,prediction/request,prepareApprovedPlan}",
  ],
  "These serve the development of Codex itself": ["command debug app-server", "method {mock/*,server/diagnostics}"],
  "The generated types are one file, for any formatter to take": ["flag app-server generate-ts --prettier"],
  "The report of doctor is always short and plain": ["flag doctor --{summary,all,no-color,ascii}"],
  "These commands start no thread, so a thread's settings would change nothing": [
    "flag {archive,unarchive,delete,queue} --worktree",
    "flag queue --{model,oss,local-provider,profile,sandbox,approve-for-me,dangerously-*,cd,add-dir,strict-config}",
    "flag {queue,update,app-server proxy,app-server daemon*,app-server generate-*} --{config,enable,disable}",
  ],
  "These serve Codex's desktop app": [
    "feature {browser_annotation_api,browser_use,browser_use_external,browser_use_full_cdp_access,computer_use}",
    "feature {in_app_*,workspace_dependencies}",
    "fact node_repl_*",
    "flag app-server --{startup-sign-out,startup-oauth,startup-client-info,print-startup-config}",
    "method accountSession/*",
  ],
  "A Daybreak model is chosen by name, with no access program": [
    "flag exec*--cyber-access-program",
    "feature {api_key_cyber_access_programs,cli_daybreak}",
    "fact model_specialty",
  ],
  "Programs and codEx itself find a proxy only by its variables": [
    "flag sandbox --transparent-tcp",
    "feature system_proxy_fallback",
  ],
  "No hook runs around a model request": ["key hooks.{Pre,Post}ModelRequest"],
  "A profile is chosen with --profile": ["key profile"],
  "A goal keeps the model at work, in place of the persistent effort": [
    "model * supported_reasoning_levels has persistent",
  ],
  "A service tier is used only when config.toml or /fast asks for it": [
    "fact {additional_speed_tiers,default_service_tier}",
    "feature ultrafast_mode",
  ],
  "codEx has prompts and screens of its own": [
    "model * description has *",
    "fact {availability_nux,include_skills_usage_instructions,include_plugin_usage_instructions}",
    "feature {mentions_v2,pets,pets_creation,tui_workspace,omit_skill_descriptions}",
    "feature {model_catalog_in_context,hide_model_catalog_in_context,command_sessions_world_state}",
    "feature {guardian_include_additional_context,guardian_reuse_parent_compaction,untrusted_as_tool_output}",
  ],
  "Each request states its tools and its effort whole, and no built-in tool is deferred": [
    "feature {incremental_tools,incremental_tools_legacy,incremental_tools_legacy_gcp,reasoning_effort_override}",
    "feature {defer_async_user_messaging,defer_goal_tools,deferred_tool_world_state}",
    "feature {content_item_kinds,prediction_preserve_parent_tools,retain_client_tool_outputs}",
    "fact supports_{reasoning_effort_updates,experimental_context}",
    "tool goals__{create,get,update}_goal",
  ],
  "These tools are offered only where there is someone to ask or something to find": [
    "tool {message_user__request_user_input,tool_search}",
    "tool {list_mcp_resources,list_mcp_resource_templates,read_mcp_resource}",
  ],
  "codEx does this in its own way, with no switch": [
    "feature {unified_exec,instant_interrupt,model_catalog_lookup}",
    "feature {code_mode_host,code_mode_host_output_truncation,code_mode_interrupt}",
    "feature {compaction_image_budget,unified_image_budget,mcp_oauth_refresh_coordination,tool_call_mcp_elicitation}",
    "fact shell_type",
  ],
  "Reasoning summaries are streamed in the API's default order": ["feature concurrent_reasoning_summaries"],
  "The daemon starts and is updated only on request": ["feature daemon_{auto_start,updates}"],
  "Each thread starts the MCP servers of its own config, and a skill installs none": [
    "feature {mcp_connection_sharing,mcp_lazy_stdio_startup,mcp_shared_repl_cwd,skill_mcp_dependency_install}",
  ],
};

/** Undefined if nobody has decided to leave it out. */
export function reasonFor(gap) {
  // A glob's `*` would stop at a slash.
  const matches = (pattern) => new Bun.Glob(pattern.replaceAll("/", ":")).match(gap.replaceAll("/", ":"));
  return Object.keys(OMISSIONS).find((reason) => OMISSIONS[reason].some(matches));
}
