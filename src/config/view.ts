// A configuration as a front end sees it. The keys that only the terminal UI reads are checked here, so that a mistake
// in them stops nothing else.
import * as v from "valibot";
import type { JsonObject } from "../protocol/history.ts";
import type { ConfigView } from "../protocol/settings.ts";
import type { Config } from "./config.ts";
import { dottedKey, isTable, type KeyPath, table, tableOf } from "./table.ts";
import { parseLayers } from "./validate.ts";

const flag = (fallback: boolean) => v.optional(v.boolean(), fallback);
const words = v.array(v.string());
/** The first choice is the default. */
const choice = <const T extends [string, ...string[]]>(...choices: T) => v.optional(v.picklist(choices), choices[0]);

const TuiSchema = table({
  fullscreen_transcript: flag(true),
  alternate_screen: choice("auto", "always", "never"),
  animations: flag(true),
  show_tooltips: flag(true),
  raw_output_mode: flag(false),
  rendering: v.optional(table({ math: flag(true), mermaid: flag(true), tables: flag(true), lists: flag(true) }), {}),
  copy_on_select: choice("auto", "always", "never"),
  theme: v.optional(v.string()),
  status_line: v.optional(words),
  status_line_use_colors: flag(true),
  terminal_title: v.optional(words),
  notifications: v.optional(v.union([v.boolean(), words]), true),
  notification_method: choice("auto", "osc9", "bel"),
  notification_condition: choice("unfocused", "always"),
  vim_mode_default: flag(false),
  disable_paste_burst: v.optional(v.boolean()),
  keymap: v.optional(v.custom<JsonObject>(isTable), {}),
  session_picker_view: choice("dense", "comfortable"),
  resume_cwd: v.optional(v.picklist(["current", "session"])),
});

export const TUI_KEYS: string[] = Object.keys(TuiSchema.pipe[1].entries);

export const ViewSchema = v.object({
  tui: v.optional(TuiSchema, {}),
  disable_paste_burst: flag(false),
  notice: v.optional(table({ model_migrations: v.optional(tableOf(v.string()), {}) }), {}),
});

function keysOf(value: unknown, path: KeyPath = []): string[] {
  if (!isTable(value)) return value === undefined ? [] : [dottedKey(path)];
  return Object.entries(value).flatMap(([name, inner]) => keysOf(inner, [...path, name]));
}

export function viewOf({
  cwd,
  projectRoot,
  trust,
  settings,
  features,
  layers,
}: Config): Omit<ConfigView, "isRepository"> {
  const { tui, notice, disable_paste_burst } = parseLayers(ViewSchema, layers);
  return {
    cwd,
    projectRoot,
    trust: trust ?? null,
    model: settings.model ?? null,
    tui: { ...tui, disable_paste_burst: tui.disable_paste_burst ?? disable_paste_burst },
    notice,
    features,
    layers: layers.map(({ source, values }) => ({ source, keys: keysOf(values) })),
  };
}

/** Throws if the terminal UI could not start with these layers. */
export function checkView(layers: Config["layers"]): void {
  parseLayers(ViewSchema, layers);
}
