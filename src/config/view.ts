// A configuration as a front end sees it. The keys that only the terminal UI reads are checked here, so that a mistake
// in them stops nothing else.
import * as v from "valibot";
import { TUI_RENDERING, TUI_SETTINGS } from "../protocol/choices.ts";
import type { JsonObject } from "../protocol/history.ts";
import type { ConfigView } from "../protocol/settings.ts";
import type { Config } from "./config.ts";
import { dottedKey, isTable, type KeyPath, table, tableOf } from "./table.ts";
import { parseLayers } from "./validate.ts";

const TuiSchema = table({
  ...TUI_SETTINGS,
  rendering: v.optional(table(TUI_RENDERING), {}),
  keymap: v.optional(v.custom<JsonObject>(isTable), {}),
});

export const TUI_KEYS: string[] = Object.keys(TuiSchema.pipe[1].entries);

export const ViewSchema = v.object({
  tui: v.optional(TuiSchema, {}),
  disable_paste_burst: v.optional(v.boolean(), false),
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
