// /permissions. A choice lasts for this run, and is never saved.

import { APPROVALS_REVIEWERS } from "../../protocol/choices.ts";
import { effectiveFrom, reconfigure } from "../settings.ts";
import type { Ui } from "../ui.ts";
import { choose, confirm } from "../views/menu.ts";
import { parseArguments } from "./arguments.ts";

const PRESETS = [
  {
    label: "Ask for approval",
    description: "Edits and commands stay in the workspace. The network and other folders need your yes",
    profile: ":workspace",
    keys: { sandbox_mode: "workspace-write", approval_policy: "on-request", approvals_reviewer: "user" },
  },
  {
    label: "Read only",
    description: "Every change needs your yes",
    profile: ":read-only",
    keys: { sandbox_mode: "read-only", approval_policy: "on-request", approvals_reviewer: "user" },
  },
  {
    label: "Full access",
    description: "No sandbox and no questions",
    profile: ":danger-full-access",
    keys: { sandbox_mode: "danger-full-access", approval_policy: "never", approvals_reviewer: "user" },
  },
  {
    label: "Approve for me",
    description: "As the first, but a second model judges each request in your place",
    profile: ":workspace",
    keys: { sandbox_mode: "workspace-write", approval_policy: "on-request", approvals_reviewer: "auto_review" },
  },
];
type Preset = (typeof PRESETS)[number];

const isInForce = ({ thread }: Ui, { profile, keys }: Preset): boolean =>
  thread.permissionProfile === profile &&
  thread.approvalPolicy === keys.approval_policy &&
  thread.approvalsReviewer === keys.approvals_reviewer;

/** Resolves to false if the profile is Full access, and the person declines it. */
async function isAgreed(ui: Ui, profile: string): Promise<boolean> {
  const warning = {
    title: "Give the model full access?",
    subtitle:
      "It could then change or send out any file that you can, without asking. Rewind covers only the workspace.",
    yes: "Yes, for this session",
  };
  return profile !== ":danger-full-access" || confirm(ui, warning);
}

async function applyPreset(ui: Ui, preset: Preset): Promise<void> {
  if (!(await isAgreed(ui, preset.profile))) return;
  await reconfigure(ui, { flags: preset.keys, untrusted: false });
  if (isInForce(ui, preset)) ui.notice(`Permissions: ${preset.label}${effectiveFrom(ui)}`);
  else ui.notice(`Your administrator's requirements do not allow ${preset.label}.`, "error");
}

async function useTypedPermissions(ui: Ui, text: string): Promise<void> {
  const usage = "/permissions PROFILE [--approval-policy=on-request|untrusted|never] [--reviewer=user|auto_review]";
  const options = { "approval-policy": ["on-request", "untrusted", "never"], reviewer: APPROVALS_REVIEWERS };
  const { word: profile, values } = parseArguments(text, usage, options);
  if (!(await isAgreed(ui, profile))) return;
  const { "approval-policy": policy, reviewer } = values;
  const flags = {
    default_permissions: profile,
    ...(policy && { approval_policy: policy === "untrusted" ? "on-request" : policy }),
    ...(reviewer && { approvals_reviewer: reviewer }),
  };
  await reconfigure(ui, { flags, ...(policy && { untrusted: policy === "untrusted" }) });
  const { permissionProfile, approvalPolicy, approvalsReviewer } = ui.thread;
  const asks = typeof approvalPolicy === "string" ? approvalPolicy : "granular";
  ui.notice(`Permissions: ${permissionProfile}, approval ${asks}, reviewer ${approvalsReviewer}${effectiveFrom(ui)}`);
}

export async function choosePermissions(ui: Ui, text: string): Promise<void> {
  if (text) return useTypedPermissions(ui, text);
  const choices = PRESETS.map((preset) => ({ ...preset, value: preset, current: isInForce(ui, preset) }));
  const preset = await choose(ui, { title: "What may the model do?", choices });
  if (preset) await applyPreset(ui, preset);
}
