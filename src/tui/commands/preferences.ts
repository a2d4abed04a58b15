// The commands that edit config.toml: how the screen looks, and which features are on.
import { UserError } from "../../host/errors.ts";
import { effectiveFrom, reconfigure, save } from "../settings.ts";
import { DEFAULT_STATUS_LINE, DEFAULT_TITLE, STATUS_ITEMS, TITLE_ITEMS, title } from "../status/items.ts";
import { defaultTheme, THEME_NAMES } from "../syntax-themes.ts";
import { highlight } from "../transcript/highlight.ts";
import type { Ui } from "../ui.ts";
import { type Checklist, chooseMany } from "../views/checklist.ts";
import { choose } from "../views/menu.ts";

const SAMPLE = `// Counts the words.
function count(text: string, least = 1): number {
  return Math.max(least, text.split(" ").length);
}`;

const EXPERIMENTS = {
  code_mode: { description: "Any model may call tools from scripts" },
  default_mode_request_user_input: { description: "The model may ask outside Plan mode" },
  request_permissions_tool: { description: "The model may ask for a wider sandbox" },
};

async function editItems(
  ui: Ui,
  key: "status_line" | "terminal_title",
  checklist: Checklist,
  typed: string[],
): Promise<void> {
  const unknown = typed.find((name) => !Object.hasOwn(checklist.items, name) && !checklist.checked.includes(name));
  if (unknown)
    throw new UserError(`There is no item ${unknown}. The items are ${Object.keys(checklist.items).join(", ")}.`);
  const names = typed.length > 0 ? typed : await chooseMany(ui, checklist);
  if (!names) return;
  ui.configure({ [key]: names });
  await save(ui, { [key]: names }, ["tui"]);
}

export async function editStatusLine(ui: Ui, text: string): Promise<void> {
  const words: string[] = text.match(/\S+/g) ?? [];
  const isSwitch = (word: string) => word === "--colors" || word === "--no-colors";
  const checked = ui.settings.status_line ?? DEFAULT_STATUS_LINE;
  const preview = (names: string[]) => ui.statusLine(names);
  const checklist = { title: "What the status line shows", items: STATUS_ITEMS, checked, preview };
  const names = words.filter((word) => !isSwitch(word));
  const colors = words.findLast(isSwitch);
  if (names.length > 0 || !colors) await editItems(ui, "status_line", checklist, names);
  if (!colors) return;
  const change = { status_line_use_colors: colors === "--colors" };
  ui.configure(change);
  await save(ui, change, ["tui"]);
}

export function editTitle(ui: Ui, text: string): Promise<void> {
  const checked = ui.settings.terminal_title ?? DEFAULT_TITLE;
  const preview = (names: string[]) =>
    title(names, { thread: ui.thread, state: "Working", plan: [], raw: false, spinner: "⠋" });
  const checklist = { title: "What the terminal's title shows", items: TITLE_ITEMS, checked, preview };
  return editItems(ui, "terminal_title", checklist, text.match(/\S+/g) ?? []);
}

export async function chooseTheme(ui: Ui): Promise<void> {
  const before = ui.settings.theme;
  const theme = await choose(ui, {
    title: "Colours for code",
    body: (_, room) => highlight(SAMPLE, "ts").slice(0, room),
    choices: THEME_NAMES.map((name) => ({
      label: name,
      value: name,
      current: name === (before ?? defaultTheme(ui.isLight)),
    })),
    onHighlight: (theme) => ui.configure({ theme }),
  });
  ui.configure({ theme: theme ?? before });
  if (theme) await save(ui, { theme }, ["tui"]);
}

export async function chooseScreenMode(ui: Ui): Promise<void> {
  const { tui } = await ui.agent.request("config/read", { config: ui.config });
  const choices = [
    { label: "Scrollback", description: "Your terminal scrolls, finds and copies", value: false },
    { label: "Fullscreen", description: "codEx does, and the composer stays in view", value: true },
  ].map((choice) => ({ ...choice, current: choice.value === tui.fullscreen_transcript }));
  const fullscreen_transcript = await choose(ui, { title: "The screen, from the next launch on", choices });
  if (fullscreen_transcript === undefined) return;
  await save(ui, { fullscreen_transcript }, ["tui"]);
  ui.notice(`codEx will start in ${fullscreen_transcript ? "fullscreen" : "scrollback"} mode.`);
}

export async function editExperiments(ui: Ui): Promise<void> {
  const { features, layers } = await ui.agent.request("config/read", { config: ui.config });
  const names = Object.keys(EXPERIMENTS);
  const checked = names.filter((name) => features[name]);
  const wanted = await chooseMany(ui, { title: "Experimental features", items: EXPERIMENTS, checked });
  const changed = names.filter((name) => wanted && wanted.includes(name) !== features[name]);
  if (changed.length === 0) return;
  const edits = changed.map((name) => {
    const hasOptions = layers.some(({ keys }) => keys.some((key) => key.startsWith(`features.${name}.`)));
    return { keyPath: ["features", name, ...(hasOptions ? ["enabled"] : [])], value: !features[name] };
  });
  await ui.agent.request("config/batchWrite", { edits });
  await reconfigure(ui);
  ui.notice(`Saved ${changed.join(", ")}${effectiveFrom(ui)}`);
}
