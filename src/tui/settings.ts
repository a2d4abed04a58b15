// Changing the thread's settings, and saving them as defaults.
import type { JsonObject } from "../protocol/history.ts";
import type { ConfigRequest } from "../protocol/settings.ts";
import type { Screen, Ui } from "./ui.ts";

/** Changes the thread's settings from the next turn on. Without `change`, it reads the config files again. */
export async function reconfigure(ui: Ui, change?: ConfigRequest): Promise<void> {
  const known = ui.thread.warnings;
  ui.thread = await ui.agent.request("thread/settings/update", { threadId: ui.thread.id, config: change });
  for (const warning of ui.thread.warnings) if (!known.includes(warning)) ui.notice(warning, "warning");
}

/** Sets keys of config.toml for this run, as a flag would. A key that is null is unset. */
export function override(ui: Ui, flags: JsonObject): Promise<void> {
  return reconfigure(ui, { flags });
}

export async function save(screen: Screen, keys: JsonObject, table: string[] = []): Promise<void> {
  const edits = Object.entries(keys).map(([key, value = null]) => ({ keyPath: [...table, key], value }));
  await screen.agent.request("config/batchWrite", { edits });
}

/** Plan mode has an effort of its own. */
export const effortKey = ({ thread }: Ui): string =>
  thread.mode === "plan" ? "plan_mode_reasoning_effort" : "model_reasoning_effort";

/** The end of a notice about a changed setting, which a running turn does not see. */
export const effectiveFrom = (ui: Ui): string => (ui.busy ? ", from the next turn on." : ".");
