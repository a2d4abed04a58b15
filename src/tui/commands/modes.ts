// The mode, side conversation, raw output, effort and permissions, as a command or a key switches them.
// Each change lasts for this run, and config.toml is left alone.
import { UserError } from "../../host/errors.ts";
import type { UserInput } from "../../protocol/items.ts";
import type { CollaborationMode } from "../../protocol/settings.ts";
import { effortKey, override } from "../settings.ts";
import { permissionsOf } from "../status/items.ts";
import type { Ui } from "../ui.ts";

export async function plan(ui: Ui, text: string, input: UserInput[]): Promise<void> {
  await setMode(ui, "plan");
  if (text) ui.submit(input);
}

export async function side(ui: Ui, text: string, input: UserInput[]): Promise<void> {
  await ui.openSide();
  if (text) ui.submit(input);
}

export function raw(ui: Ui, text: string): void {
  if (!/^(on|off|)$/.test(text)) throw new UserError("/raw takes on, off or nothing.");
  const isOn = text ? text === "on" : !ui.settings.raw_output_mode;
  ui.configure({ raw_output_mode: isOn });
  ui.flash(isOn ? "raw output: text shows as it was written" : "raw output is off");
}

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

/** Switches between read-only and workspace-write. Full access is never a single key away. */
export async function togglePermissions(ui: Ui): Promise<void> {
  const mode = ui.thread.permissionProfile === ":read-only" ? "workspace-write" : "read-only";
  await override(ui, { sandbox_mode: mode });
  ui.flash(`permissions: ${permissionsOf(ui.thread)}${ui.busy ? ", from the next turn on" : ""}`);
}
