// How a front end asks for a configuration, and what it is told of one.
import type { Json, JsonObject } from "./history.ts";

export type SandboxMode = "read-only" | "workspace-write" | "danger-full-access";

export interface GranularApproval {
  sandbox_approval: boolean;
  rules: boolean;
  mcp_elicitations: boolean;
  skill_approval?: boolean;
  request_permissions?: boolean;
}

export type ApprovalPolicy = "untrusted" | "on-request" | "never" | { granular: GranularApproval };

export interface ConfigRequest {
  /** The thread's folder, relative to the host's. */
  cwd?: string;
  /** `-p NAME`. */
  profile?: string;
  /** `-c KEY=VALUE`, in order. */
  overrides?: string[];
  /** Keys of config.toml that dedicated flags such as `-m` set. They win over every layer. */
  flags?: JsonObject;
  /** `--add-dir`, relative to the host's folder. */
  addDirs?: string[];
  /** Nobody is there to ask, so the approval policy is `never`, unless a model reviews the requests. */
  unattended?: boolean;
  /** The approval policy is `untrusted`, which config.toml cannot name. */
  untrusted?: boolean;
  /** Takes the place of the system prompt. */
  instructions?: string;
  strict?: boolean;
  /** Hooks run even if the person has not trusted them. */
  bypassHookTrust?: boolean;
  ignoreUserConfig?: boolean;
  ignoreRules?: boolean;
}

/** In `plan` the model explores, asks and proposes, and changes nothing. */
export type CollaborationMode = "default" | "plan";

/** The `[tui]` table, with its defaults filled in. Where a key may be absent, the terminal UI has the default. */
export interface TuiSettings {
  fullscreen_transcript: boolean;
  alternate_screen: "auto" | "always" | "never";
  animations: boolean;
  show_tooltips: boolean;
  raw_output_mode: boolean;
  /** What is switched off stays as it was written. */
  rendering: Record<"math" | "mermaid" | "tables" | "lists", boolean>;
  copy_on_select: "auto" | "always" | "never";
  theme?: string;
  status_line?: string[];
  status_line_use_colors: boolean;
  terminal_title?: string[];
  notifications: boolean | string[];
  notification_method: "auto" | "osc9" | "bel";
  notification_condition: "unfocused" | "always";
  vim_mode_default: boolean;
  disable_paste_burst: boolean;
  /** As written: by context, then by action. */
  keymap: JsonObject;
  session_picker_view: "dense" | "comfortable";
  resume_cwd?: "current" | "session";
}

export interface ConfigView {
  cwd: string;
  projectRoot: string;
  isRepository: boolean;
  trust: "trusted" | "untrusted" | null;
  /** The model that is configured by name, if one is. */
  model: string | null;
  tui: TuiSettings;
  /** Which notices the person has seen. */
  notice: { model_migrations: Record<string, string> };
  features: Record<string, boolean>;
  /** Lowest first, with the keys that each sets. Values are left out, since any could be a secret. */
  layers: { source: string; keys: string[] }[];
}

/** Sets one key of the user's config.toml, or with `null` removes it. */
export interface ConfigEdit {
  keyPath: string[];
  value: Json;
}
