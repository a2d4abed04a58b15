// Codex will not start with a `model_provider` that it lacks. So the choice of such a provider is saved in a table that
// Codex passes over, and each program keeps its own model on a shared home.
import type { ConfigEdit } from "../protocol/settings.ts";
import type { Layer } from "./layer.ts";
import { HOSTED_PROVIDER_IDS, type Settings } from "./schema.ts";
import { isTable, type Table, valueAt } from "./table.ts";

export const FORK_TABLE = "codex_fork";
export const FORK_KEYS = ["model_provider", "model", "model_reasoning_effort"];

const isUnknownToCodex = (id: unknown): id is string => [...HOSTED_PROVIDER_IDS, "llamacpp"].some((own) => own === id);

/** Puts the table's keys just above the file that holds it, unless a higher layer chooses another provider. */
export function withForkDefaults(layers: Layer[], user: Layer | undefined): Layer[] {
  const table = user?.values[FORK_TABLE];
  if (!user || !isTable(table)) return layers;
  const above = layers.findIndex(({ source }) => source === user.source) + 1;
  const chosen = layers.slice(above).findLast(({ values }) => values.model_provider)?.values.model_provider;
  if (chosen && chosen !== table.model_provider) return layers;
  const values = Object.fromEntries(Object.entries(table).filter(([key]) => FORK_KEYS.includes(key)));
  return layers.toSpliced(above, 0, { source: `[${FORK_TABLE}] in ${user.source}`, values, folder: user.folder });
}

/** A model that was set for one provider is not asked of the built-in provider that a higher layer chooses. */
export function dropModelOfOtherProvider(layers: Layer[], settings: Settings): void {
  const { model_provider: chosen, model_providers: own } = settings;
  if (!isUnknownToCodex(chosen) || own[chosen]) return;
  const firstChoice = layers.findIndex(({ values }) => values.model_provider === chosen);
  if (layers.findLastIndex(({ values }) => values.model) < firstChoice) settings.model = undefined;
}

/** Sends edits of the provider, the model and its effort to the place that holds them. `saved` is the present file. */
export function placeEdits(saved: Table, edits: ConfigEdit[]): ConfigEdit[] {
  const isOf = (keys: string[], { keyPath }: ConfigEdit) => keyPath.length === 1 && keys.includes(keyPath[0] ?? "");
  const before = valueAt(saved, [FORK_TABLE, "model_provider"]);
  const change = edits.findLast((edit) => isOf(["model_provider"], edit));
  const provider = change ? change.value : before;
  const removal = before !== undefined && provider !== before ? [{ keyPath: [FORK_TABLE], value: null }] : [];
  const isDefined = (id: string) =>
    valueAt(saved, ["model_providers", id]) || edits.some(({ keyPath }) => keyPath[0] === "model_providers");
  const staysInTable = provider === before ? before !== undefined : isUnknownToCodex(provider) && !isDefined(provider);
  const placed = edits.map((edit) =>
    staysInTable && isOf(FORK_KEYS, edit) ? { ...edit, keyPath: [FORK_TABLE, ...edit.keyPath] } : edit,
  );
  return [...removal, ...placed];
}
