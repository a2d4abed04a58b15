// /permissions. A choice lasts for this run, and is never saved.

import { effectiveFrom, override } from "../settings.ts";
import type { Ui } from "../ui.ts";
import { choose, confirm } from "../views/menu.ts";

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

async function applyPreset(ui: Ui, preset: Preset): Promise<void> {
  const warning = {
    title: "Give the model full access?",
    subtitle:
      "It could then change or send out any file that you can, without asking. Rewind covers only the workspace.",
    yes: "Yes, for this session",
  };
  if (preset.profile === ":danger-full-access" && !(await confirm(ui, warning))) return;
  await override(ui, preset.keys);
  if (isInForce(ui, preset)) ui.notice(`Permissions: ${preset.label}${effectiveFrom(ui)}`);
  else ui.notice(`Your administrator's requirements do not allow ${preset.label}.`, "error");
}

export async function choosePermissions(ui: Ui): Promise<void> {
  const choices = PRESETS.map((preset) => ({ ...preset, value: preset, current: isInForce(ui, preset) }));
  const preset = await choose(ui, { title: "What may the model do?", choices });
  if (preset) await applyPreset(ui, preset);
}
