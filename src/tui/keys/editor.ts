// /keymap: changes an action's keys by pressing them, and saves each change at once.
import type { JsonObject } from "../../protocol/history.ts";
import { dialog, hints, indent, wrap } from "../text.ts";
import { style } from "../theme.ts";
import type { Screen } from "../ui.ts";
import { type Choice, choose } from "../views/menu.ts";
import { ActionList, humanize, keysOf } from "./action-list.ts";
import { type Binding, conflictOf, nameOf, resolveBindings } from "./bindings.ts";
import { strokeOf } from "./stroke.ts";

/** Resolves to a key, or a chord of two, that nothing else has. */
function capture(screen: Screen, binding: Binding, length: 1 | 2): Promise<string | undefined> {
  // People bind `interrupt_turn` to Esc, so for that action only Ctrl+C backs out.
  const cancel = nameOf(binding) === "chat.interrupt_turn" ? "ctrl+c" : "esc";
  let strokes: string[] = [];
  let problem: string | undefined;
  return screen.show<string>((close) => ({
    handleInput(data) {
      const stroke = strokeOf(data);
      if (stroke === cancel) return close();
      if (!stroke || strokes.push(stroke) < length) return;
      const key = strokes.join(" ");
      problem = conflictOf(binding, key, screen.keymap.bindings);
      strokes = [];
      if (!problem) close(key);
    },
    render(width) {
      const request = strokes[0]
        ? `${strokes[0]}, and then…`
        : length === 1
          ? "Press the new key."
          : "Press two keys, in turn.";
      const rows = [style.bold(humanize(binding.action)), style.dim(`Now: ${keysOf(binding)}`), "", request];
      if (problem) rows.push(...wrap(style.error(`${problem}. Try another.`), width - 4));
      return dialog(indent(rows, "  "), hints([cancel, "back"]), width);
    },
  }));
}

/** Resolves to the action's new keys, or to null for its defaults. */
async function askKeys(screen: Screen, binding: Binding): Promise<string[] | null | undefined> {
  const isBound = binding.keys.length > 0;
  const captured = (length: 1 | 2, kept: string[]) => async () => {
    const key = await capture(screen, binding, length);
    return key === undefined ? undefined : [...new Set([...kept, key])];
  };
  const choices: (Choice<() => Promise<string[] | null | undefined>> | false)[] = [
    { label: isBound ? "Replace with a key" : "Set a key", value: captured(1, []) },
    { label: isBound ? "Replace with a chord" : "Set a chord", value: captured(2, []) },
    isBound && { label: "Add another key", value: captured(1, binding.keys) },
    isBound && { label: "Add a chord", value: captured(2, binding.keys) },
    isBound && { label: "Unbind", value: async () => [] },
    binding.isCustom && { label: "Reset to the default", value: async () => null },
  ];
  const edit = await choose(screen, {
    title: `${humanize(binding.action)}: ${keysOf(binding)}`,
    subtitle: `Saved in config.toml as tui.keymap.${nameOf(binding)}`,
    choices: choices.filter((choice) => choice !== false),
  });
  return edit?.();
}

async function save(screen: Screen, binding: Binding, keys: string[] | null): Promise<string> {
  const { context, action } = binding;
  const edits = [{ keyPath: ["tui", "keymap", context, action], value: keys?.length === 1 ? (keys[0] ?? null) : keys }];
  const global = screen.settings.keymap.global as JsonObject | undefined;
  if (context === "composer" && global?.[action])
    edits.push({ keyPath: ["tui", "keymap", "global", action], value: null });
  await screen.agent.request("config/batchWrite", { edits });
  const { keymap } = (await screen.agent.request("config/read", { config: screen.config })).tui;
  const { bindings, warnings } = resolveBindings(keymap);
  const fresh = warnings.find((warning) => !screen.keymap.warnings.includes(warning));
  screen.configure({ keymap });
  const now = bindings.find((each) => nameOf(each) === nameOf(binding)) ?? binding;
  const isOverridden = keys ? !Bun.deepEquals(keys, now.keys) : now.isCustom;
  return (
    fresh ?? (isOverridden ? "Saved, but a profile, a project or -c sets it too, and wins." : `Saved: ${keysOf(now)}`)
  );
}

export async function editKeymap(screen: Screen): Promise<void> {
  const list = new ActionList(screen.keymap);
  for (;;) {
    const binding = await screen.show<Binding>((close) => list.view(close));
    if (!binding) return;
    const keys = await askKeys(screen, binding);
    if (keys !== undefined) list.status = await save(screen, binding, keys);
  }
}
