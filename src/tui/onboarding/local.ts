// The first run's offer of the model servers that are running on this machine.
import { UserError } from "../../host/errors.ts";
import type { LocalServer } from "../../protocol/account.ts";
import { save } from "../settings.ts";
import type { Screen } from "../ui.ts";
import { type Choice, choose } from "../views/menu.ts";

async function withServer(screen: Screen, { provider, name, models, toAddModel }: LocalServer): Promise<boolean> {
  if (models.length === 0) throw new UserError(`${name} has no model. ${toAddModel}`);
  const model = await choose(screen, {
    title: `Choose one of ${name}'s models`,
    subtitle: "It is saved in config.toml as your default. /model changes it.",
    choices: models.map((value) => ({ label: value, value })),
  });
  if (!model) return false;
  const keys = { model_provider: provider, model };
  await save(screen, keys);
  // A profile or a flag may name another model.
  screen.config = { ...screen.config, flags: { ...screen.config.flags, ...keys } };
  return true;
}

export async function localWays({ agent, config }: Screen): Promise<Choice<(screen: Screen) => Promise<boolean>>[]> {
  return (await agent.request("model/localServers", { config })).map((server) => ({
    label: `Use ${server.name}`,
    description: "Running on this machine; no account needed",
    value: (screen) => withServer(screen, server),
  }));
}
