// What Codex has that codEx leaves out on purpose, and why. `*` stands for any text, and `{a,b}` for either.
// docs/compatibility.md tells users the same.
export const OMISSIONS = {
  "codEx uses none of OpenAI's services but its models": [
    "command {cloud,apply,remote-control}",
    "command app-server daemon {enable,disable}-remote-control",
    "flag app-server daemon bootstrap --remote-control",
    "method {remoteControl,app,plugin/share,thread/realtime,userVerification}/*",
    "method {feedback/upload,plugin/search,plugin/skill/read}",
  ],
  "Billing and workspace notices are left to ChatGPT's own site": [
    "method account/{rateLimitResetCredit/consume,usage/read,workspaceMessages/read,sendAddCreditsNudgeEmail}",
  ],
  "A gateway or Bedrock is set up as a provider in config.toml": ["method account/{bedrock,gatewayOAuth}/*"],
  "Commands and scripts run on the machine that the agent runs on, under its permission profile": [
    "command exec-server",
    "flag app-server --code-mode-host",
    "flag sandbox --sandbox-state-*",
    "method environment/*",
  ],
  "The sandbox always obeys managed config, and needs no setup on Windows": [
    "flag sandbox --include-managed-config",
    "method windowsSandbox/*",
  ],
  "The server runs threads, and is no remote shell, file system or MCP proxy": [
    "method {fs,process}/*",
    "method command/exec*",
    "method mcpServer/{resource/read,tool/call,event/stream/*}",
  ],
  "A thread is its rollout: there is no database to migrate, or to hold projects, sections and memories": [
    "command migrate-rollouts",
    "method {project,threadSection,memory,thread/attachment}/*",
    "method {rollout/compress,thread/metadata/update,thread/section/move,thread/memoryMode/set}",
  ],
  "The command line or config.toml does this": [
    "method {marketplace,experimentalFeature}/*",
    "method plugin/{list,installed,reconcile,read,install,uninstall}",
    "method {mcpServer/oauth/login,permissionProfile/list,skills/extraRoots/set}",
  ],
  "A plainer method serves: thread/list, thread/items/list, fuzzyFileSearch, model/list, thread/settings/update": [
    "method thread/{search,searchOccurrences,timeline/list}",
    "method {fuzzyFileSearch/session*,modelProvider/capabilities/read,turn/settings/update}",
  ],
  "A client can add to a thread's queue and stop all its terminals, but has no finer control of a thread": [
    "method thread/queue/{list,update,delete,reorder,start}",
    "method thread/backgroundTerminals/{list,terminate}",
    "method thread/{inject_items,increment_elicitation,decrement_elicitation,approveGuardianDeniedAction}",
  ],
  "codEx reads no other agent's settings": ["method externalAgentConfig/*"],
  "These serve the development of Codex itself": ["command debug app-server", "method {mock/*,server/diagnostics}"],
  "The generated types are one file, for any formatter to take": ["flag app-server generate-ts --prettier"],
  "The report of doctor is always short and plain": ["flag doctor --{summary,all,no-color,ascii}"],
  "These commands start no thread, so a thread's settings would change nothing": [
    "flag {archive,unarchive,delete,queue} --worktree",
    "flag queue --{model,oss,local-provider,profile,sandbox,approve-for-me,dangerously-*,cd,add-dir,strict-config}",
    "flag {queue,update,app-server proxy,app-server daemon*,app-server generate-*} --{config,enable,disable}",
  ],
};

/** Undefined if nobody has decided to leave it out. */
export function reasonFor(gap) {
  // A glob's `*` would stop at a slash.
  const matches = (pattern) => new Bun.Glob(pattern.replaceAll("/", ":")).match(gap.replaceAll("/", ":"));
  return Object.keys(OMISSIONS).find((reason) => OMISSIONS[reason].some(matches));
}
