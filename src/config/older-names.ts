// Settings as earlier releases of Codex spelled them. Each layer is respelled by itself, so an older name has the same
// rank and the same limits as the current one.
import type { Layer } from "./layer.ts";
import type { Settings } from "./schema.ts";
import { isTable, mergeTables, type Table, valueAt } from "./table.ts";

const FEATURE_NAMES = new Map([
  ["codex_hooks", "hooks"],
  ["collab", "multi_agent"],
  ["enable_experimental_windows_sandbox", "experimental_windows_sandbox"],
  ["memory_tool", "memories"],
  ["web_search", "web_search_request"],
]);

/** An older switch, the value at which it restricts, and what that means today. Of two that differ, the first wins. */
const SWITCHES: [key: string, value: boolean, meaning: Table][] = [
  ["tools.web_search", false, { web_search: "disabled" }],
  ["tools.view_image", false, { features: { view_image: false } }],
  ["memories.no_memories_if_mcp_or_web_search", true, { memories: { disable_on_external_context: true } }],
  ["features.elevated_windows_sandbox", true, { windows: { sandbox: "elevated" } }],
  ["features.experimental_windows_sandbox", true, { windows: { sandbox: "unelevated" } }],
];

export const currentFeatureName = (name: string): string => FEATURE_NAMES.get(name) ?? name;

/** Where a table has both names, the current one wins, as in Codex. */
export function renameFeatures<Value>(features: Record<string, Value>): Record<string, Value> {
  const kept = Object.entries(features).filter(
    ([name]) => !FEATURE_NAMES.has(name) || !Object.hasOwn(features, currentFeatureName(name)),
  );
  return Object.fromEntries(kept.map(([name, value]) => [currentFeatureName(name), value]));
}

export function withCurrentNames(layer: Layer): Layer {
  const { features } = layer.values;
  let values = isTable(features) ? { ...layer.values, features: renameFeatures(features) } : layer.values;
  for (const [key, value, meaning] of SWITCHES) {
    if (valueAt(values, key.split(".")) === value) values = mergeTables(meaning, values);
  }
  return { ...layer, values };
}

/** Older features chose the kind of search before there was `web_search`, which wins over them from any layer. */
export const SEARCH_FEATURES = ["web_search_cached", "web_search_request"];

export function olderSearchMode(layers: Layer[]): Settings["web_search"] {
  const last = (name: string) =>
    layers.map(({ values }) => valueAt(values, ["features", name])).findLast((value) => value !== undefined);
  const [isCached, isRequested] = SEARCH_FEATURES.map(last);
  if (isCached === true) return "cached";
  if (typeof isRequested !== "boolean") return undefined;
  return isRequested ? "live" : "disabled";
}
