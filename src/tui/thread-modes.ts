// Changes that one key makes to the thread on show. They last for this run, and config.toml is left alone.
import type { CollaborationMode } from "../protocol/settings.ts";
import { effortKey, override } from "./commands/settings.ts";
import { permissionsOf } from "./status/items.ts";
import type { Ui } from "./ui.ts";

export async function setMode(ui: Ui, mode: CollaborationMode): Promise<void> {
  ui.thread = await ui.agent.request("thread/settings/update", { threadId: ui.thread.id, mode });
  if (ui.busy) ui.flash("the mode changes with the next turn");
}

export async function stepEffort(ui: Ui, by: 1 | -1): Promise<void> {
  const offers = await ui.agent.request("model/list", { config: ui.config });
  const { efforts = [], defaultEffort } = offers.find(({ model }) => model === ui.thread.model) ?? {};
  const effort = efforts[efforts.indexOf(ui.thread.reasoningEffort ?? defaultEffort ?? "") + by];
  if (effort) await override(ui, { [effortKey(ui)]: effort });
  ui.flash(effort ? `reasoning effort: ${effort}` : `this model has no ${by > 0 ? "higher" : "lower"} effort`);
}

/** Between reading and writing the workspace. Full access is never a single key away. */
export async function togglePermissions(ui: Ui): Promise<void> {
  const mode = ui.thread.permissionProfile === ":read-only" ? "workspace-write" : "read-only";
  await override(ui, { sandbox_mode: mode });
  ui.flash(`permissions: ${permissionsOf(ui.thread)}${ui.busy ? ", from the next turn on" : ""}`);
}
