// /plugins: what the marketplaces offer, and what is installed.
import type { PluginOffer } from "../../protocol/extensions.ts";
import { reconfigure, save } from "../settings.ts";
import { plural } from "../text.ts";
import type { Ui } from "../ui.ts";
import { type Choice, choose } from "../views/menu.ts";
import { askText } from "../views/text-input.ts";

/** An action resolves to the notice for its change, or to undefined if it changed nothing. */
type Action = () => Promise<string | undefined>;

async function manage(ui: Ui, { pluginId, installed, enabled, source, description }: PluginOffer): ReturnType<Action> {
  const request = (method: "plugin/install" | "plugin/uninstall", state: string): Action => {
    return () => ui.agent.request(method, { config: ui.config, pluginId }).then(() => `${pluginId} is ${state}.`);
  };
  const toggle: Action = async () => {
    await save(ui, { enabled: !enabled }, ["plugins", pluginId]);
    return `${pluginId} is ${enabled ? "off" : "on"}.`;
  };
  const choices: Choice<Action>[] = [];
  if (installed) choices.push({ label: enabled ? "Turn it off" : "Turn it on", value: toggle });
  if (source) {
    const label = installed ? "Install it afresh" : "Install it";
    const warning = "Its MCP servers run outside the sandbox";
    choices.push({ label, description: warning, value: request("plugin/install", "installed") });
  }
  if (installed || !source) choices.push({ label: "Remove it", value: request("plugin/uninstall", "removed") });
  return (await choose(ui, { title: pluginId, subtitle: description?.slice(0, 300), choices }))?.();
}

async function addMarketplace(ui: Ui): ReturnType<Action> {
  const source = await askText(ui, { title: "Add a marketplace", placeholder: "A folder, owner/repo or a Git URL" });
  if (!source) return undefined;
  ui.flash("Adding…");
  const { marketplaceName } = await ui.agent.request("marketplace/add", { config: ui.config, source });
  return `The marketplace ${marketplaceName} is added.`;
}

async function upgrade(ui: Ui): ReturnType<Action> {
  ui.flash("Fetching…");
  const { upgradedRoots, errors } = await ui.agent.request("marketplace/upgrade", { config: ui.config });
  for (const { marketplaceName, message } of errors) ui.notice(`${marketplaceName}: ${message}`, "error");
  return `Upgraded ${plural(upgradedRoots.length, "Git marketplace")}.`;
}

function choiceOf(ui: Ui, plugin: PluginOffer): Choice<Action> {
  const { pluginId, installed, enabled, version, description } = plugin;
  const facts = [installed ? (enabled ? "on" : "off") : "not installed", version, description?.slice(0, 80)];
  return { label: pluginId, description: facts.filter(Boolean).join(" · "), value: () => manage(ui, plugin) };
}

export async function browsePlugins(ui: Ui): Promise<void> {
  for (;;) {
    const { plugins, warnings } = await ui.agent.request("plugin/list", { config: ui.config });
    ui.warnOnce(warnings);
    const action = await choose<Action>(ui, {
      title: "Plugins",
      choices: [
        ...plugins.toSorted((a, b) => Number(b.installed) - Number(a.installed)).map((plugin) => choiceOf(ui, plugin)),
        { label: "Add a marketplace", value: () => addMarketplace(ui) },
        { label: "Upgrade Git marketplaces", value: () => upgrade(ui) },
      ],
    });
    if (!action) return;
    const outcome = await action();
    if (!outcome) continue;
    await reconfigure(ui);
    ui.notice(outcome);
  }
}
