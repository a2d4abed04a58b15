// The requirements that replace or narrow settings. They apply before anything is derived from the settings.
import { UserError } from "../host/errors.ts";
import type { Layer } from "./layer.ts";
import { aboutKey } from "./place.ts";
import { PINNED_SETTINGS, type Requirements } from "./requirements-schema.ts";
import type { Settings } from "./schema.ts";
import type { Table } from "./table.ts";

/** Codex would fetch more requirements, or filter its own requests. Going on would ignore them. */
function refuseUnenforceable({ config_server, application }: Requirements, layer: Layer): void {
  const path = config_server ? ["config_server"] : isFiltering(application.network) && ["application", "network"];
  if (path) throw new UserError(aboutKey([layer], path, "is a limit that codEx cannot enforce, so it does not run."));
}

export function isFiltering<Network extends Table>(network: Network | undefined): network is Network {
  return network !== undefined && Object.keys(network).length > 0 && network.enabled !== false;
}

function limitSignIn(settings: Settings, requirements: Requirements, layer: Layer): void {
  const { allowed_login_methods: allowed = ["chatgpt", "api"], allowed_chatgpt_workspaces: workspaces } = requirements;
  const own = [settings.forced_chatgpt_workspace_id ?? []].flat().filter(Boolean);
  const shared = workspaces?.filter((id) => id && (own.length === 0 || own.includes(id)));
  const methods = new Set(allowed.filter((method) => method === (settings.forced_login_method ?? method)));
  if (shared?.length === 0) methods.delete("chatgpt");
  if (methods.size === 0) {
    const advice = "Check forced_login_method and forced_chatgpt_workspace_id in config.toml.";
    throw new UserError(`${layer.source} allows no sign-in that your settings allow too. ${advice}`);
  }
  if (methods.size === 1) [settings.forced_login_method] = methods;
  if (shared) settings.forced_chatgpt_workspace_id = shared;
}

/** Changes `settings` in place. */
export function requireSettings(settings: Settings, requirements: Requirements, layer: Layer): void {
  refuseUnenforceable(requirements, layer);
  const pinned = Object.entries(requirements).filter(([key, value]) => key in PINNED_SETTINGS && value !== undefined);
  Object.assign(settings, Object.fromEntries(pinned));
  // A provider or a profile is replaced whole, so that no key of the user's can redirect or widen it.
  const { filesystem: _, network: __, ...profiles } = requirements.permissions;
  settings.permissions = { ...settings.permissions, ...profiles };
  settings.model_providers = { ...settings.model_providers, ...requirements.model_providers };
  settings.default_permissions ??= requirements.default_permissions;

  const { allowed_model_providers: providers, guardian_policy_config: policy, auto_review: review } = requirements;
  if (providers && !providers.includes(settings.model_provider)) {
    const problem = `does not include "${settings.model_provider}". Set model_provider to one that it lists.`;
    throw new UserError(aboutKey([layer], ["allowed_model_providers"], problem));
  }
  limitSignIn(settings, requirements, layer);

  const sandboxes = requirements.windows.allowed_sandbox_implementations;
  if (sandboxes && !sandboxes.includes(settings.windows.sandbox ?? "unelevated"))
    settings.windows.sandbox = sandboxes[0];
  // The user's own words for the reviewer could undo an administrator's.
  if (policy?.trim() || requirements.guardian_extra_policy?.trim()) {
    settings.auto_review = { policy, extra_policy: requirements.guardian_extra_policy };
  }
  settings.required = {
    residency: requirements.enforce_residency,
    instructions: requirements.additional_developer_instructions,
    refusedModels: [...(review.required_on_models ?? []), ...(review.ignore_rules ?? [])],
  };
}
