// /hooks: the hooks by event. Here, and only after seeing its whole command, a person trusts a hook.
import type { Hook } from "../../protocol/extensions.ts";
import { reconfigure, save } from "../settings.ts";
import { clean, oneLine, shortPath, wrap } from "../text.ts";
import type { Ui } from "../ui.ts";
import { choose } from "../views/menu.ts";
import { showPager } from "../views/pager.ts";

const COMMAND_SHOWN = 60;
const STATUS = { managed: "managed", trusted: "on", untrusted: "not trusted", modified: "changed, not trusted" };

const statusOf = ({ enabled, trustStatus }: Hook): string => (enabled ? STATUS[trustStatus] : "off");

async function review(ui: Ui, hook: Hook): Promise<void> {
  const { key, eventName, matcher, command, enabled, trustStatus, currentHash } = hook;
  const source = hook.pluginId ?? shortPath(hook.sourcePath, ui.thread.cwd);
  const title = `${eventName}${matcher ? ` (${matcher})` : ""}, from ${source}`;
  const commandRows = (width: number) => wrap(clean(command), width);
  if (trustStatus === "managed")
    return showPager(ui, { title: `${title}, which an administrator set`, rows: commandRows });

  const isTrusted = trustStatus === "trusted";
  // A command that may not fit above the choices is shown whole first.
  if (!isTrusted && (command.length > 300 || command.split("\n").length > 4))
    await showPager(ui, { title, rows: commandRows });
  const change = await choose(ui, {
    title,
    subtitle: "A hook runs outside the sandbox, with all of your rights.",
    body: (width, room) => commandRows(width).slice(0, room),
    choices: [
      { label: "Go back", value: undefined },
      ...(isTrusted ? [] : [{ label: "Trust it", value: { trusted_hash: currentHash, enabled: null } }]),
      { label: enabled ? "Turn it off" : "Turn it on", value: { enabled: enabled ? false : null } },
    ],
  });
  if (!change) return;
  await save(ui, change, ["hooks", "state", key]);
  await reconfigure(ui);
}

export async function browseHooks(ui: Ui): Promise<void> {
  for (let selected = 0; ; ) {
    const listed = await ui.agent.request("hooks/list", { config: ui.config });
    ui.warnOnce(listed.warnings);
    const hooks = listed.hooks.toSorted((a, b) => a.eventName.localeCompare(b.eventName));
    if (hooks.length === 0) return ui.notice("There are no hooks. They go in hooks.json, beside config.toml.");
    const choices = hooks.map((hook) => ({
      label: `${hook.eventName} (${statusOf(hook)})`,
      description: oneLine(hook.command).slice(0, COMMAND_SHOWN),
      value: hook,
    }));
    const hook = await choose(ui, { title: "Hooks", choices, initialIndex: Math.min(selected, hooks.length - 1) });
    if (!hook) return;
    selected = hooks.indexOf(hook);
    await review(ui, hook);
  }
}
