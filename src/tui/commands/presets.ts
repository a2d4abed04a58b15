// /presets: prompts and slash commands that are saved in `[tui.presets]`, each under a digit.
import * as v from "valibot";
import { UserError } from "../../host/errors.ts";
import { PresetInput } from "../../protocol/choices.ts";
import { typedText } from "../keys/stroke.ts";
import { save } from "../settings.ts";
import { DEFAULT_STATUS_LINE, DEFAULT_TITLE } from "../status/items.ts";
import { dialog, headingRows, hints, indent, oneLine, truncate } from "../text.ts";
import { style } from "../theme.ts";
import type { Ui, ViewFactory } from "../ui.ts";
import { clampIndex, firstShown, listStep } from "../views/list.ts";
import { choose, confirm } from "../views/menu.ts";
import { askText } from "../views/text-input.ts";

const SLOTS = [..."1234567890"];

type Preset = Ui["settings"]["presets"][string];
type Action = (ui: Ui, slot: string) => void | Promise<void>;

/** The input always shows, so that a label cannot hide what a preset does. */
const describe = (preset: Preset | undefined): string =>
  preset ? oneLine([preset.label, preset.input].filter(Boolean).join(" · ")) : "empty";

async function store(ui: Ui, slot: string, preset: Preset | null): Promise<void> {
  await save(ui, { [slot]: preset }, ["tui", "presets"]);
  const { presets } = (await ui.agent.request("config/read", { config: ui.config })).tui;
  ui.configure({ presets });
  if (presets[slot]?.input !== preset?.input)
    throw new UserError(`Preset ${slot} is set outside your config.toml, which /debug-config shows. Change it there.`);
  ui.notice(`${preset ? "Saved" : "Deleted"} preset ${slot}.`);
}

/** What is wrong with an input is said above it, so that nothing typed is lost. */
async function askInput(ui: Ui, title: string, initial: string): Promise<string | undefined> {
  for (let subtitle: string | undefined; ; ) {
    const input = await askText(ui, { title, subtitle, initial, placeholder: "A prompt or a slash command" });
    if (input === undefined) return undefined;
    const checked = v.safeParse(PresetInput, input);
    if (checked.success) return input;
    subtitle = `A preset must be ${checked.issues[0].message}.`;
    initial = input;
  }
}

async function create(ui: Ui, initial = ""): Promise<void> {
  const input = await askInput(ui, "New preset", initial);
  if (input === undefined) return;
  const { presets } = ui.settings;
  const choices = SLOTS.map((slot) => ({ label: truncate(describe(presets[slot]), 60), value: slot }));
  const initialIndex = Math.max(
    0,
    SLOTS.findIndex((slot) => !presets[slot]),
  );
  const shortcut = (data: string) =>
    typedText(data) === "0" ? (_: string, close: (slot: string) => void) => close("0") : undefined;
  for (;;) {
    const slot = await choose(ui, {
      title: "Save it under which digit?",
      subtitle: "The tenth is 0.",
      choices,
      initialIndex,
      shortcut,
    });
    if (slot === undefined) return;
    const question = { title: `Replace preset ${slot}?`, subtitle: describe(presets[slot]), yes: "Yes, replace it" };
    if (!presets[slot] || (await confirm(ui, question))) return store(ui, slot, { input, label: "" });
  }
}

async function createFromSettings(ui: Ui): Promise<void> {
  const { model, reasoningEffort, serviceTier, permissionProfile, approvalPolicy, approvalsReviewer } = ui.thread;
  const { terminal_title = DEFAULT_TITLE, status_line = DEFAULT_STATUS_LINE, status_line_use_colors } = ui.settings;
  const speed = `--speed=${serviceTier === "priority" ? "fast" : "default"}`;
  const policy = typeof approvalPolicy === "string" && `--approval-policy=${approvalPolicy}`;
  const commands = {
    Model: ["/model", model, reasoningEffort && `--reasoning=${reasoningEffort}`, speed],
    Permissions: ["/permissions", permissionProfile, policy, `--reviewer=${approvalsReviewer}`],
    "Terminal title": ["/title", ...terminal_title],
    "Status line": ["/statusline", ...status_line, status_line_use_colors ? "--colors" : "--no-colors"],
  };
  const choices = Object.entries(commands).map(([label, words]) => {
    const value = words.filter(Boolean).join(" ");
    return { label, description: value, value };
  });
  const input = await choose(ui, { title: "Start a preset from the present settings", choices });
  if (input) await create(ui, input);
}

const edit: Action = async (ui, slot) => {
  const preset = ui.settings.presets[slot];
  if (!preset) return;
  if (preset.input.includes("\n"))
    throw new UserError(`Preset ${slot} has several lines. Edit [tui.presets.${slot}] in config.toml.`);
  const input = await askInput(ui, `Edit preset ${slot}`, preset.input);
  if (input === undefined) return;
  const label = await askText(ui, { title: "Its label", placeholder: "None", initial: preset.label });
  if (label !== undefined) await store(ui, slot, { input, label });
};

const remove: Action = async (ui, slot) => {
  const preset = ui.settings.presets[slot];
  const question = { title: `Delete preset ${slot}?`, subtitle: describe(preset), yes: "Yes, delete it" };
  if (preset && (await confirm(ui, question))) await store(ui, slot, null);
};

const run: Action = (ui, slot) => ui.submitText(ui.settings.presets[slot]?.input ?? "");

const ACTIONS: Record<string, Action> = { n: (ui) => create(ui), s: createFromSettings, e: edit, d: remove };

export async function presets(ui: Ui): Promise<void> {
  const { keymap, settings } = ui;
  const slots = SLOTS.filter((slot) => settings.presets[slot]);
  let index = 0;
  let first = 0;
  const view: ViewFactory<[Action, string]> = (close) => ({
    handleInput(data) {
      const key = typedText(data) ?? "";
      const slot = slots[index];
      const listAction = keymap.action("list", data);
      if (slots.includes(key)) close([run, key]);
      else if (key.length === 1 && ACTIONS[key]) close([ACTIONS[key], slot ?? ""]);
      else if (listAction === "accept" && slot) close([run, slot]);
      else if (listAction === "cancel") close();
      else index = clampIndex(slots.length, index + (listStep(listAction, SLOTS.length) ?? 0));
    },
    render(width, height) {
      const count = Math.max(1, height - 7);
      first = firstShown(first, index, count);
      const rows = slots.slice(first, first + count).map((slot) => {
        const row = `${slot}. ${describe(settings.presets[slot])}`;
        return slot === slots[index] ? style.accent(`› ${row}`) : `  ${row}`;
      });
      const keys = hints(
        ["0-9", "run"],
        ["n", "new"],
        ["s", "from settings"],
        ["e", "edit"],
        ["d", "delete"],
        [keymap.label("list", "cancel"), "back"],
      );
      const list = rows.length > 0 ? rows : [style.dim("  There are none yet.")];
      return dialog([...indent(headingRows({ title: "Presets" }, width), "  "), "", ...list], keys, width);
    },
  });
  const picked = await ui.show(view);
  await picked?.[0](ui, picked[1]);
}
