// A sub-agent between its turns: a rollout, and the settings that it was started with.

import { PROFILE_OF_MODE, sandboxModeOf } from "../../config/permissions.ts";
import type { Role } from "../../config/roles.ts";
import { UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { describeModel } from "../../model/catalog/catalog.ts";
import type { SandboxMode } from "../../protocol/choices.ts";
import { SANDBOX_MODES } from "../../protocol/choices.ts";
import type { HistoryItem } from "../../protocol/history.ts";
import { compactedRecord, conversationOf } from "../../rollout/conversation.ts";
import { findThread } from "../../rollout/find.ts";
import { ThreadLog } from "../../rollout/log.ts";
import { subAgentSource } from "../../rollout/meta.ts";
import type { SubAgent } from "../../rollout/subagents.ts";
import { planningPolicy, sandboxPolicy } from "../../sandbox/policy.ts";
import type { ThreadSettings } from "../thread/settings.ts";
import { isFromPerson } from "../turn/context.ts";
import type { ParentTurn } from "../turn/parts.ts";
import { rolesOf } from "./briefing.ts";
import { deriveSettings } from "./delegation.ts";

export type Profile = Pick<SubAgent, "parent_id" | "root_id" | "path" | "role" | "model" | "effort" | "sandbox">;

export function narrowest(...modes: (SandboxMode | undefined)[]): SandboxMode | undefined {
  return SANDBOX_MODES.find((mode) => modes.includes(mode));
}

export function roleNamed({ config }: ThreadSettings, name = "default"): Role {
  const roles = rolesOf(config);
  const role = roles.find((each) => each.name === name);
  if (role) return role;
  throw new UserError(`There is no role "${name}". The roles are: ${roles.map((each) => each.name).join(", ")}.`);
}

/** The sandbox of a sub-agent, or of the root itself. A role can narrow it, and never widen it. */
export function modeOf({ config }: ThreadSettings, profile?: Profile): SandboxMode {
  const ofRoot = sandboxModeOf(config.permissionProfile, config.settings);
  return narrowest(ofRoot, profile?.sandbox) ?? ofRoot;
}

export function settingsFor(host: Host, root: ThreadSettings, profile: Profile, hasMail: boolean): ThreadSettings {
  const { config } = root;
  const { settings: ofRole, limits } = roleNamed(root, profile.role);
  const mode = modeOf(root, profile);
  const isNarrowed = mode !== modeOf(root);
  // A built-in profile in its place could read what this one denies.
  if (isNarrowed && config.permissionProfile !== PROFILE_OF_MODE[modeOf(root)]) {
    throw new UserError(
      `The role's sandbox_mode cannot be combined with the permission profile ${config.permissionProfile}.`,
    );
  }
  const agents = {
    ...config.settings.agents,
    enabled: hasMail && !describeModel(root.catalog, profile.model ?? "").unlisted,
  };
  const derived = deriveSettings(
    root,
    { ...ofRole, model: profile.model, model_reasoning_effort: profile.effort, agents },
    {
      // A limited agent has no sub-agents, which would have what it must do without.
      features: limits
        ? { ...limits.features, multi_agent: false, multi_agent_v2: false }
        : { multi_agent_v2: hasMail },
      webSearch: limits?.endsSearch ? "disabled" : config.webSearch,
      permissionProfile: isNarrowed ? PROFILE_OF_MODE[mode] : config.permissionProfile,
    },
  );
  const subagent = {
    kind: "collab_spawn",
    parentThreadId: profile.parent_id,
    rootThreadId: profile.root_id,
    path: profile.path,
  } as const;
  if (!isNarrowed) return { ...derived, subagent };
  const sandbox = (root.guard.isPlanning ? planningPolicy : sandboxPolicy)(
    derived.config,
    host,
    root.extensions.skillFolders,
  );
  return { ...derived, subagent, guard: { ...root.guard, sandbox, isNarrowedByRole: true } };
}

/** What was said in the parent's latest turns, without the tool calls. */
export function inheritedHistory({ log, settings }: ParentTurn, turns: number, heir: ThreadSettings): HistoryItem[] {
  if (turns === 0) return [];
  const { history } = log.conversation;
  const start = history.filter(isFromPerson).at(-turns);
  return history.slice(start ? history.indexOf(start) : 0).flatMap((item): HistoryItem[] => {
    if (item.type === "compaction") return settings.model.comp_hash === heir.model.comp_hash ? [item] : [];
    if (item.type !== "message") return [];
    return item.role === "assistant" || isFromPerson(item) ? [{ ...item, id: undefined }] : [];
  });
}

export function createLog({ host, log, settings }: ParentTurn, { parent_id, path, role }: Profile): ThreadLog {
  const origin = {
    cwd: settings.config.cwd,
    originator: settings.caller.originator,
    source: subAgentSource(parent_id, path, role),
    thread_source: "subagent",
    model_provider: settings.config.settings.model_provider,
  };
  return ThreadLog.create(host.codexHome, origin, !log.path);
}

/** The sub-agent forgets what it did in turns that have been rewound. `unstored` is its log, if that is only in memory. */
export function reopenLog(root: ParentTurn, { thread_id: id, length }: SubAgent, unstored?: ThreadLog): ThreadLog {
  const { codexHome } = root.host;
  const log =
    unstored ??
    ThreadLog.open(codexHome, findThread(codexHome, { idOrName: id }, root.settings.config.cwd), !root.log.path);
  if (log.records.length > length)
    log.append(compactedRecord("", conversationOf(log.records.slice(0, length)).history));
  return log;
}
