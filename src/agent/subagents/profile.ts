// A sub-agent between its turns: a rollout, and the settings that it was started with.

import { PROFILE_OF_MODE, sandboxModeOf } from "../../config/permissions.ts";
import type { Role } from "../../config/roles.ts";
import { SANDBOX_MODES } from "../../config/schema.ts";
import { UserError } from "../../host/errors.ts";
import { describeModel } from "../../model/catalog/catalog.ts";
import type { HistoryItem } from "../../protocol/history.ts";
import type { SandboxMode } from "../../protocol/settings.ts";
import { compactedRecord, conversationOf } from "../../rollout/conversation.ts";
import { findThread } from "../../rollout/find.ts";
import { ThreadLog } from "../../rollout/log.ts";
import type { SubAgent } from "../../rollout/subagents.ts";
import { sandboxPolicy } from "../../sandbox/policy.ts";
import type { Setup } from "../thread/settings.ts";
import { isFromPerson } from "../turn/context.ts";
import type { Turn } from "../turn/turn.ts";
import { rolesOf } from "./briefing.ts";
import { derivedSetup } from "./delegation.ts";

export type Profile = Pick<SubAgent, "parent_id" | "path" | "role" | "model" | "effort" | "sandbox">;

/** The logs of the sub-agents of threads that are not stored, by their root's log. */
const unstored = new WeakMap<ThreadLog, Map<string, ThreadLog>>();

export function narrowest(...modes: (SandboxMode | undefined)[]): SandboxMode | undefined {
  return SANDBOX_MODES.find((mode) => modes.includes(mode));
}

export function roleNamed({ config }: Setup, name = "default"): Role {
  const roles = rolesOf(config);
  const role = roles.find((each) => each.name === name);
  if (role) return role;
  throw new UserError(`There is no role "${name}". The roles are: ${roles.map((each) => each.name).join(", ")}.`);
}

/** The sandbox of a sub-agent, or of the root itself. A role can narrow it, and never widen it. */
export function modeOf({ setup: { config } }: Turn, profile?: Profile): SandboxMode {
  const ofRoot = sandboxModeOf(config.permissionProfile, config.settings);
  return narrowest(ofRoot, profile?.sandbox) ?? ofRoot;
}

export function setupFor(root: Turn, profile: Profile, hasMail: boolean): Setup {
  const { settings, permissionProfile } = root.setup.config;
  const changes = {
    ...roleNamed(root.setup, profile.role).settings,
    model: profile.model,
    model_reasoning_effort: profile.effort,
    agents: {
      ...settings.agents,
      enabled: hasMail && !describeModel(root.setup.catalog, profile.model ?? "").unlisted,
    },
  };
  const { limits } = roleNamed(root.setup, profile.role);
  // Its own sub-agents would have what it must do without.
  const limited = limits && { ...limits.features, multi_agent: false, multi_agent_v2: false };
  const setup = derivedSetup(root.setup, changes, { multi_agent_v2: hasMail, ...limited });
  if (limits?.endsSearch) setup.config.webSearch = "disabled";
  setup.subagent = { kind: "collab_spawn", parentThreadId: profile.parent_id, path: profile.path };
  const present = modeOf(root);
  const mode = modeOf(root, profile);
  if (mode === present) return setup;
  // A built-in profile in its place could read what this one denies.
  if (permissionProfile !== PROFILE_OF_MODE[present]) {
    throw new UserError(`The role's sandbox_mode cannot be combined with the permission profile ${permissionProfile}.`);
  }
  setup.config.permissionProfile = PROFILE_OF_MODE[mode];
  const sandbox = sandboxPolicy(setup.config, root.bench.host, setup.extensions.skillFolders);
  return { ...setup, guard: { ...setup.guard, sandbox, isNarrowedByRole: true } };
}

/** What was said in the latest turns, without the tool calls. */
export function inheritance({ bench, setup }: Turn, turns: number, heir: Setup): HistoryItem[] {
  if (turns === 0) return [];
  const { history } = bench.log.conversation;
  const start = history.filter(isFromPerson).at(-turns);
  return history.slice(start ? history.indexOf(start) : 0).flatMap((item): HistoryItem[] => {
    if (item.type === "compaction") return setup.model.comp_hash === heir.model.comp_hash ? [item] : [];
    if (item.type !== "message") return [];
    return item.role === "assistant" || isFromPerson(item) ? [{ ...item, id: undefined }] : [];
  });
}

export function createLog({ bench, setup }: Turn, { parent_id, path, role }: Profile): ThreadLog {
  const depth = path.split("/").length - 2;
  const origin = {
    cwd: setup.config.cwd,
    originator: bench.frontEnd.originator,
    source: { subagent: { thread_spawn: { parent_thread_id: parent_id, depth, agent_path: path, agent_role: role } } },
    thread_source: "subagent",
    model_provider: setup.config.settings.model_provider,
  };
  const log = ThreadLog.create(bench.host.codexHome, origin, !bench.log.path);
  if (!log.path) unstored.getOrInsertComputed(bench.log, () => new Map()).set(log.meta.id, log);
  return log;
}

/** The sub-agent forgets what it did in turns that have been rewound. */
export function reopenLog({ bench, setup }: Turn, { thread_id: id, length }: SubAgent): ThreadLog {
  const { codexHome } = bench.host;
  const log =
    unstored.get(bench.log)?.get(id) ??
    ThreadLog.open(codexHome, findThread(codexHome, { idOrName: id }, setup.config.cwd), !bench.log.path);
  if (log.records.length > length)
    log.append(compactedRecord("", conversationOf(log.records.slice(0, length)).history));
  return log;
}
