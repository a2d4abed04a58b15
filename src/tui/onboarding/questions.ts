// The questions that are asked once, and whose answers config.toml keeps.
import type { ModelOffer } from "../../protocol/account.ts";
import type { JsonObject } from "../../protocol/history.ts";
import type { ConfigRequest } from "../../protocol/settings.ts";
import { shortPath } from "../text.ts";
import type { Screen } from "../ui.ts";
import { choose } from "../views/menu.ts";

export async function askForTrust(
  screen: Screen,
  config: ConfigRequest,
  root: string,
  refusal: string,
): Promise<boolean> {
  const trusts = await choose(screen, {
    title: `Do you trust ${shortPath(root)}?`,
    subtitle:
      "In a trusted project the model may edit files without asking, and the project's own .codex settings and rules apply. Its files can steer the model, so trust only code whose source you know.",
    choices: [
      { label: "Trust and continue", value: true },
      { label: refusal, value: false },
    ],
    cancelLabel: refusal.toLowerCase(),
  });
  if (!trusts) return false;
  await screen.agent.request("config/trust", { config });
  const { tui } = await screen.agent.request("config/read", { config });
  screen.configure(tui);
  return true;
}

export async function askForUpgrade(screen: Screen, old: ModelOffer, successor: ModelOffer): Promise<void> {
  const upgrades = await choose(screen, {
    title: `${successor.displayName} takes the place of ${old.displayName}`,
    subtitle: "You are asked only once. /model changes it at any time.",
    choices: [
      { label: "Try new model", value: true },
      { label: "Use existing model", value: false },
    ],
    cancelLabel: "not now",
  });
  if (upgrades === undefined) return;
  const keys: JsonObject = upgrades ? { model: successor.model, model_reasoning_effort: successor.defaultEffort } : {};
  const edits = Object.entries(keys).map(([key, value = null]) => ({ keyPath: [key], value }));
  edits.push({ keyPath: ["notice", "model_migrations", old.model], value: successor.model });
  await screen.agent.request("config/batchWrite", { edits });
}
