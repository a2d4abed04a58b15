// The configuration of one thread, with every layer, default and requirement applied.

import type { ApprovalPolicy } from "../protocol/settings.ts";
import type { Layer } from "./layer.ts";
import type { McpIdentity } from "./mcp-server.ts";
import type { Role } from "./roles.ts";
import type { Settings } from "./schema.ts";

export type Feature = keyof Settings["features"];

/** A `prefix_rules` entry of requirements.toml. Each word of the pattern lists its alternatives. */
interface RequiredRule {
  pattern: string[][];
  decision: "prompt" | "forbidden";
  justification?: string;
}

export interface HostFilter {
  /** A pattern is a name or an address, `*.name` for what is below it, `**.name` for the name too, or `*`. */
  allowed: string[];
  denied: string[];
  /** Only plain HTTP requests that read may pass, since the proxy cannot see into a tunnel. */
  onlyReads: boolean;
  /** An administrator asks for the filter, so no grant lifts it. */
  isRequired: boolean;
  /** Only the administrator's list counts, and the person cannot add to it. */
  isFixed: boolean;
}

export interface Config {
  /** The working folder, absolute and with links resolved. */
  cwd: string;
  projectRoot: string;
  trust: "trusted" | "untrusted" | undefined;
  /** Every path in here is absolute. For the sandbox, approvals and features, read the fields below instead. */
  settings: Settings;
  approvalPolicy: ApprovalPolicy;
  approvalsReviewer: "user" | "auto_review";
  /** The roles that the user has defined for sub-agents. */
  roles: Role[];
  /** The namespace of the tools by which sub-agents exchange mail. */
  teamNamespace: string;
  /** `:read-only`, `:workspace`, `:danger-full-access`, or a key of `settings.permissions`. */
  permissionProfile: string;
  /** The cwd, then each `--add-dir`, then those of the permission profile. */
  workspaceRoots: string[];
  webSearch: "disabled" | "cached" | "indexed" | "live";
  features: Record<Feature, boolean>;
  /** The `rules` folder beside each active layer, whether or not it exists. */
  ruleFolders: string[];
  requiredRules: RequiredRule[];
  /** $CODEX_HOME unless its configuration is ignored, then each trusted `.codex` from the project's root down. */
  configFolders: string[];
  /** The folders of skills that a front end has added. */
  addedSkillRoots?: string[];
  /** requirements.toml, if it speaks of hooks. With `areExclusive`, only an administrator's hooks run. */
  requiredHooks?: { layer: Layer; areExclusive: boolean };
  /** The only MCP servers that may run, if an administrator has listed any. */
  allowedMcpServers?: Record<string, McpIdentity>;
  /** The layers of settings, lowest first. */
  layers: Layer[];
  /** If this is set, a profile that opens the network opens only these hosts. */
  hostFilter?: HostFilter;
  /** Absolute paths or globs that an administrator has put out of the model's reach. */
  deniedReads: string[];
  /** Whether an administrator rules out full access, in which case no grant may widen the profile. */
  isProfileBinding?: boolean;
  warnings: string[];
}
