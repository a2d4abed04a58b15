// The settings that a client may give with a thread or a turn, as a request for a configuration, and what it is told back.
import * as v from "valibot";
import { keyPathOf, mergeRequests, withoutNulls } from "../config/request.ts";
import { mergeTables, type Table } from "../config/table.ts";
import type { Host } from "../host/host.ts";
import type { Agent } from "../protocol/agent.ts";
import { APPROVALS_REVIEWERS, SANDBOX_MODES } from "../protocol/choices.ts";
import { text } from "../protocol/fields.ts";
import { type ConfigRequest, CollaborationMode as Mode } from "../protocol/settings.ts";
import { ThreadInfo } from "../protocol/threads.ts";
import { localEnvironment, maybeText } from "./shapes.ts";

const flag = v.optional(v.boolean());

const ApprovalPolicy = v.union([
  v.picklist(["untrusted", "on-failure", "on-request", "never"]),
  v.object({ granular: v.record(text, v.boolean()) }),
]);

const SandboxPolicy = v.variant("type", [
  v.object({ type: v.picklist(["dangerFullAccess", "externalSandbox"]) }),
  v.object({ type: v.literal("readOnly"), networkAccess: flag }),
  v.object({
    type: v.literal("workspaceWrite"),
    writableRoots: v.optional(v.array(text)),
    networkAccess: flag,
    excludeTmpdirEnvVar: flag,
    excludeSlashTmp: flag,
  }),
]);

const CollaborationMode = v.object({
  mode: Mode,
  settings: v.object({ model: text, reasoning_effort: maybeText, developer_instructions: maybeText }),
});

const Common = {
  model: maybeText,
  cwd: maybeText,
  runtimeWorkspaceRoots: v.nullish(v.array(text)),
  approvalPolicy: v.nullish(ApprovalPolicy),
  approvalsReviewer: v.nullish(v.picklist(APPROVALS_REVIEWERS)),
  permissions: maybeText,
  serviceTier: maybeText,
  personality: maybeText,
};

export const ThreadSettings = {
  ...Common,
  modelProvider: maybeText,
  sandbox: v.nullish(v.picklist(SANDBOX_MODES)),
  config: v.nullish(v.record(text, v.unknown())),
  baseInstructions: maybeText,
  developerInstructions: maybeText,
};

export const TurnSettings = {
  ...Common,
  sandboxPolicy: v.nullish(SandboxPolicy),
  effort: maybeText,
  summary: maybeText,
  collaborationMode: v.nullish(CollaborationMode),
};

type Given = v.InferOutput<v.ObjectSchema<typeof ThreadSettings & typeof TurnSettings, undefined>>;

function sandboxKeys(policy: v.InferOutput<typeof SandboxPolicy>): Table {
  if (policy.type === "readOnly") return { sandbox_mode: "read-only" };
  if (policy.type !== "workspaceWrite") return { sandbox_mode: "danger-full-access" };
  const sandbox_workspace_write = {
    writable_roots: policy.writableRoots ?? [],
    network_access: policy.networkAccess ?? false,
    exclude_tmpdir_env_var: policy.excludeTmpdirEnvVar ?? false,
    exclude_slash_tmp: policy.excludeSlashTmp ?? false,
  };
  return { sandbox_mode: "workspace-write", sandbox_workspace_write };
}

/** What a client gives, as a change to the settings of a thread in `presentFolder`. Null means "as it is". */
export function changeFrom(given: Given, presentFolder?: string): ConfigRequest {
  const { approvalPolicy, sandboxPolicy, collaborationMode, serviceTier } = given;
  const keyed = Object.entries(given.config ?? {}).map(
    ([key, value]) => keyPathOf(key).reduceRight((inner, name) => ({ [name]: inner }), value) as Table,
  );
  const named = {
    model: collaborationMode?.settings.model ?? given.model,
    model_provider: given.modelProvider,
    model_reasoning_effort: collaborationMode?.settings.reasoning_effort ?? given.effort,
    model_reasoning_summary: given.summary,
    service_tier: serviceTier,
    personality: given.personality,
    developer_instructions: given.developerInstructions,
    approval_policy: approvalPolicy === "untrusted" ? "on-request" : approvalPolicy,
    approvals_reviewer: given.approvalsReviewer,
    default_permissions: given.permissions,
    sandbox_mode: given.sandbox,
    ...(sandboxPolicy && sandboxKeys(sandboxPolicy)),
  };
  const flags = withoutNulls([...keyed, named].map(withoutNulls).reduce<Table>(mergeTables, {}));
  // A profile would win over the mode that is named beside it.
  if (named.sandbox_mode) delete flags.default_permissions;
  if (serviceTier === null) flags.service_tier = null;
  return {
    flags,
    cwd: given.cwd ?? undefined,
    // The folder is a root anyway, and must not stay one when the thread moves.
    addDirs: given.runtimeWorkspaceRoots?.filter((root) => root !== (given.cwd ?? presentFolder)),
    instructions: given.baseInstructions ?? undefined,
    untrusted: approvalPolicy ? approvalPolicy === "untrusted" : undefined,
  };
}

export const ActiveSettings = {
  ...v.pick(ThreadInfo, ["model", "modelProvider", "serviceTier", "cwd", "approvalPolicy", "approvalsReviewer"])
    .entries,
  activePermissionProfile: v.object({ id: text }),
  collaborationMode: CollaborationMode,
};
export const OpenedSettings = {
  ...ActiveSettings,
  sandbox: SandboxPolicy,
  reasoningEffort: maybeText,
  instructionSources: v.array(text),
  runtimeWorkspaceRoots: v.array(text),
};

function policyOf({ env }: Host, info: ThreadInfo): v.InferOutput<typeof SandboxPolicy> {
  const { permissionProfile, writableRoots: roots, networkAccess, cwd } = info;
  if (permissionProfile === ":danger-full-access") return { type: "dangerFullAccess" };
  if (roots.length === 0) return { type: "readOnly", networkAccess };
  const tmpdir = env.TMPDIR ?? env.TEMP;
  return {
    type: "workspaceWrite",
    writableRoots: roots.filter((root) => ![cwd, "/tmp", tmpdir].includes(root)),
    networkAccess,
    excludeTmpdirEnvVar: tmpdir !== undefined && !roots.includes(tmpdir),
    excludeSlashTmp: !roots.includes("/tmp"),
  };
}

export function settingsOf(host: Host, info: ThreadInfo) {
  const { model, modelProvider, serviceTier, cwd, approvalPolicy, approvalsReviewer, reasoningEffort, mode } = info;
  return {
    ...{ model, modelProvider, serviceTier, cwd, approvalPolicy, approvalsReviewer, reasoningEffort },
    activePermissionProfile: { id: info.permissionProfile },
    collaborationMode: {
      mode,
      settings: {
        model,
        reasoning_effort: reasoningEffort,
        developer_instructions: info.config.modeInstructions?.[mode] ?? null,
      },
    },
    sandbox: policyOf(host, info),
    instructionSources: info.instructionFiles,
    runtimeWorkspaceRoots: localEnvironment(info).runtimeWorkspaceRoots,
  };
}

/** Settings given with a turn hold for the later ones too. A client repeats them each time, which changes nothing. */
export async function applySettings(agent: Agent, info: ThreadInfo | undefined, given: Given): Promise<void> {
  if (!info) return;
  const change = changeFrom(given, info.config.cwd);
  const { collaborationMode: asked } = given;
  const instructions = asked?.settings.developer_instructions;
  if (asked && (instructions || info.config.modeInstructions)) change.modeInstructions = { [asked.mode]: instructions };
  const mode = given.collaborationMode?.mode ?? info.mode;
  if (mode === info.mode && Bun.deepEquals(mergeRequests(info.config, change), info.config)) return;
  await agent.request("thread/settings/update", { threadId: info.id, config: change, mode });
}
