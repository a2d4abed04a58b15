// The settings that /config lists, by group. Each change is saved in config.toml.
import { isTable } from "../../config/table.ts";
import type { JsonObject } from "../../protocol/history.ts";
import type { TuiSettings } from "../../protocol/settings.ts";
import { editKeymap } from "../keys/editor.ts";
import { override, save } from "../settings.ts";
import type { Ui } from "../ui.ts";
import { choose } from "../views/menu.ts";
import { chooseTheme, editStatusLine, editTitle } from "./preferences.ts";

export interface Setting {
  label: string;
  description: string;
  value(): string;
  change(): Promise<void>;
}

/** `config` holds the values of every layer together, and follows the changes that are made here. */
export function settingGroups(ui: Ui, config: JsonObject): Record<string, Setting[]> {
  async function setTui(key: keyof TuiSettings, value: string | boolean | null): Promise<void> {
    await save(ui, { [key]: value }, ["tui"]);
    ui.configure({ [key]: value ?? undefined });
  }

  function toggle(label: string, description: string, key: keyof TuiSettings, isInverted = false): Setting {
    const value = () => (Boolean(ui.settings[key]) !== isInverted ? "on" : "off");
    return { label, description, value, change: () => setTui(key, !ui.settings[key]) };
  }

  function oneOf(about: Omit<Setting, "change">, values: string[], set: (value: string) => Promise<void>): Setting {
    async function change(): Promise<void> {
      const choices = values.map((value) => ({ label: value, value, current: value === about.value() }));
      const chosen = await choose(ui, { title: about.label, subtitle: about.description, choices });
      if (chosen) await set(chosen);
    }
    return { ...about, change };
  }

  /** The value `ask` stands for a key that is not set. */
  function tuiChoice(label: string, description: string, key: keyof TuiSettings, values: string[]): Setting {
    const value = () => String(ui.settings[key] ?? "ask");
    return oneOf({ label, description, value }, values, (chosen) => setTui(key, chosen === "ask" ? null : chosen));
  }

  /** The first of `values` is the default. `keep` gives what the open thread runs under from now on. */
  function rootChoice(
    label: string,
    description: string,
    key: string,
    values: string[],
    keep: (chosen: string) => JsonObject,
  ): Setting {
    return oneOf({ label, description, value: () => String(config[key] ?? values[0]) }, values, async (chosen) => {
      await override(ui, keep(chosen));
      await save(ui, { [key]: chosen });
      config[key] = chosen;
    });
  }

  function opens(label: string, description: string, open: (ui: Ui, text: string) => Promise<void>): Setting {
    return { label, description, value: () => "…", change: () => open(ui, "") };
  }

  const declared = isTable(config.model_providers) ? Object.keys(config.model_providers) : [];
  const providers = [...new Set(["openai", "ollama", "lmstudio", ...declared])];
  const summaries = ["auto", "concise", "detailed", "none"];
  return {
    Appearance: [
      { ...opens("Theme", "The colours of code", chooseTheme), value: () => ui.settings.theme ?? "automatic" },
      toggle("Animations", "The spinner and its shimmer", "animations"),
      toggle("Tips", "A tip on the first screen", "show_tooltips"),
      toggle("Status line colours", "Without them, the line is dim", "status_line_use_colors"),
      opens("Status line", "What shows below the composer", editStatusLine),
      opens("Terminal title", "What shows in the tab or window", editTitle),
    ],
    Notifications: [
      toggle("Notifications", "When a turn ends or needs you", "notifications"),
      tuiChoice("Notify when", "Only while you are away, or always", "notification_condition", ["unfocused", "always"]),
    ],
    Input: [
      opens("Keyboard shortcuts", "The key of each action", editKeymap),
      toggle("Vim mode", "Vim editing in the composer", "vim_mode_default"),
      toggle("Paste detection", "A burst of keys counts as a paste", "disable_paste_burst", true),
    ],
    Sessions: [
      toggle("Automatic recaps", "After you have been away for 30 minutes", "auto_recap"),
      tuiChoice("Thread picker", "The layout of /resume", "session_picker_view", ["dense", "comfortable"]),
      tuiChoice("Resume folder", "Where a thread from elsewhere goes on", "resume_cwd", ["ask", "current", "session"]),
      // The open thread keeps its provider, or its conversation would go to another one unasked.
      rootChoice("Model provider", "From the next launch on", "model_provider", providers, () => ({
        model_provider: ui.thread.modelProvider,
      })),
      rootChoice(
        "Reasoning summary",
        "How much reasoning is shown",
        "model_reasoning_summary",
        summaries,
        (chosen) => ({ model_reasoning_summary: chosen }),
      ),
    ],
    Selection: [
      tuiChoice("Copy on select", "Dragging over text copies it", "copy_on_select", ["auto", "always", "never"]),
    ],
  };
}
