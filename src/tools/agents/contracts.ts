// What the agent hands down to the tools for sub-agents and goals.
import type { Config } from "../../config/config.ts";
import { hasLittleRoom, type ModelInfo } from "../../model/catalog/catalog.ts";
import { wireAbilities } from "../../model/wires/index.ts";
import type { Goal, GoalChange } from "../../protocol/threads.ts";
import type { SubAgent } from "../../rollout/subagents.ts";

/** What one agent writes to another. A sealed text is the provider's ciphertext, which only a model can read. */
export interface Payload {
  text: string;
  isSealed?: boolean;
}

export interface Assignment {
  message: Payload;
  /** A sub-agent without a name is numbered. */
  name?: string;
  /** How many of the caller's latest turns the sub-agent knows. */
  turns: number;
  role?: string;
  model?: string;
  effort?: string;
}

/** A thread's sub-agents, as one of its agents sees them. A `target` is a thread id, a path, or a name below the caller. */
export interface Team {
  spawn(assignment: Assignment): Promise<SubAgent>;
  find(target: string): SubAgent;
  list(): SubAgent[];
  /** Sending a message starts no turn. */
  send(target: string, message: Payload): Promise<void>;
  /** Joins the target's turn, or starts one. */
  assign(target: string, message: Payload): Promise<void>;
  interrupt(target: string): Promise<void>;
  setClosed(target: string, closed: boolean): Promise<void>;
  /** Whether the caller has mail, or none of the others is running. */
  hasNews(): boolean;
  /** Resolves to false if the time ran out. Any message ends the wait. */
  wait(until: () => boolean, timeoutMs: number | undefined, signal: AbortSignal): Promise<boolean>;
}

export interface Goals {
  get(): Goal | null;
  set(change: GoalChange): Goal;
}

/**
 * Which tools for sub-agents a model gets. One with little room gets them only on request.
 * The mail of `v2` exists only in the Responses API.
 */
export function teamVersion(config: Config, model: ModelInfo): "v1" | "v2" | undefined {
  const { settings, features, roles } = config;
  const isEnabled = settings.agents.enabled ?? (roles.length > 0 || !hasLittleRoom(model));
  if (!isEnabled || !(features.multi_agent || features.multi_agent_v2)) return undefined;
  const hasMail = !model.unlisted && wireAbilities(settings).carriesAgentMail;
  return hasMail && (features.multi_agent_v2 || model.multi_agent_version === "v2") ? "v2" : "v1";
}
