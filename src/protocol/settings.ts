// How a front end asks for a configuration.
import type { JsonObject } from "./history.ts";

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
  /** Nobody is there to ask, so the approval policy is `never`. */
  unattended?: boolean;
  strict?: boolean;
  ignoreUserConfig?: boolean;
  ignoreRules?: boolean;
}
