// Skills, hooks and plugins as a front end sees them. The shapes follow the app server's.
import type { JsonObject } from "./history.ts";
import type { ConfigRequest } from "./settings.ts";

export interface Skill {
  /** A plugin's skills are named `PLUGIN:SKILL`. */
  name: string;
  description: string;
  /** Its SKILL.md, with links resolved. */
  path: string;
  scope: "repo" | "user" | "system" | "admin";
  pluginId: string | null;
  enabled: boolean;
  /** False when the model is not told of it, so that only `$name` brings it in. */
  isListed: boolean;
}

export type HookEvent =
  | "SessionStart"
  | "UserPromptSubmit"
  | "PreToolUse"
  | "PermissionRequest"
  | "PostToolUse"
  | "PreCompact"
  | "PostCompact"
  | "SubagentStart"
  | "SubagentStop"
  | "Stop"
  | "Interrupt"
  | "SessionEnd";

export interface Hook {
  /** Names it under `[hooks.state]`. */
  key: string;
  eventName: HookEvent;
  matcher: string | null;
  /** For the shell. If there is an `mcpCall`, that runs instead, and this only describes it. */
  command: string;
  mcpCall: { server: string; tool: string; input: JsonObject } | null;
  /** In tokens. Longer context goes to a file; 0 is no limit. */
  contextLimit: number;
  timeoutSec: number;
  /** Nothing waits for it, so it can block nothing. */
  async: boolean;
  statusMessage: string | null;
  /** A file, or a flag. */
  sourcePath: string;
  pluginId: string | null;
  /** What it is given beyond the usual variables. */
  env: Record<string, string>;
  enabled: boolean;
  /** What `trusted_hash` must be for it to run. */
  currentHash: string;
  trustStatus: "managed" | "trusted" | "untrusted" | "modified";
}

export interface HookRun {
  id: string;
  eventName: HookEvent;
  statusMessage: string | null;
}

export type PluginSource =
  | { source: "local"; path: string }
  | { source: "git-subdir" | "url"; url: string; path?: string; ref?: string; sha?: string };

export interface PluginName {
  /** `NAME@MARKETPLACE`. */
  pluginId: string;
  name: string;
  marketplaceName: string;
}

export interface PluginOffer extends PluginName {
  version: string | null;
  description: string | null;
  installed: boolean;
  enabled: boolean;
  /** Null once its marketplace no longer lists it. */
  source: PluginSource | null;
  installPolicy: string;
}

export type InstalledCopy = PluginName & { version: string; installedPath: string };

export interface MarketplaceRequest {
  /** A folder, `owner/repo[@ref]` or a Git URL. */
  source: string;
  ref?: string;
  sparsePaths?: string[];
}

export interface AddedMarketplace {
  marketplaceName: string;
  installedRoot: string;
  alreadyAdded: boolean;
}

export interface UpgradedMarketplaces {
  selectedMarketplaces: string[];
  upgradedRoots: string[];
  errors: { marketplaceName: string; message: string }[];
}

type Method<Params, Result> = { params: Params & { config: ConfigRequest }; result: Result };

/** Loaded threads see a change after `thread/settings/update`. Hooks and plugins are switched by `config/batchWrite`. */
export interface ExtensionRequests {
  "skills/list": Method<unknown, { skills: Skill[]; warnings: string[] }>;
  "skills/config/write": Method<Pick<Skill, "name" | "path" | "enabled">, null>;
  "hooks/list": Method<unknown, { hooks: Hook[]; warnings: string[] }>;
  "plugin/list": Method<unknown, { plugins: PluginOffer[]; warnings: string[] }>;
  "plugin/install": Method<{ pluginId: string }, InstalledCopy>;
  "plugin/uninstall": Method<{ pluginId: string }, PluginName>;
  "marketplace/add": Method<MarketplaceRequest, AddedMarketplace>;
  /** Without a name, every Git marketplace. */
  "marketplace/upgrade": Method<{ marketplaceName?: string }, UpgradedMarketplaces>;
}
