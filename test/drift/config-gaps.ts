// The keys of config.toml that Codex takes and codEx does not know, and the values that codEx would refuse. Codex has
// no list of either, but it shows a table's keys through its server, and names the choices when it refuses a value.
import * as v from "valibot";
import { FeaturesSchema } from "../../src/config/features.ts";
import { findUnknownKey } from "../../src/config/known-keys.ts";
import { SettingsSchema } from "../../src/config/schema.ts";
import { isTable, mergeTables, valueAt } from "../../src/config/table.ts";
import { droppedKeys } from "../../src/config/validate.ts";
import { ViewSchema } from "../../src/config/view.ts";

/** This stands for a name of the user's choosing, as of a provider. */
const NAME = "NAME";
/** Codex refuses these tables when they are empty. */
const SEEDS = [`model_providers.${NAME}.name="n"`, `mcp_servers.${NAME}.command="true"`];
const SEEDED = Bun.TOML.parse(SEEDS.join("\n"));

const withValue = (path, value) =>
  mergeTables(
    SEEDED,
    path.reduceRight((inner, name) => ({ [name]: inner }), value),
  );

function accepts(path, value) {
  const values = withValue(path, value);
  const settings = v.safeParse(SettingsSchema, values);
  return settings.success && settings.output.mcp_servers[NAME] !== undefined && v.is(ViewSchema, values);
}

/** A key that codEx acts on refuses a function, or else keeps it. The rest must be listed in known-keys.ts. */
function knows(path) {
  const nonsense = () => {};
  if (!accepts(path, nonsense)) return true;
  const values = withValue(path, nonsense);
  return droppedKeys(values, v.parse(SettingsSchema, values)).every((key) => {
    const unknown = findUnknownKey(key, valueAt(values, key));
    // A table of listed keys is known, though a function is no value for it.
    return !unknown || !findUnknownKey(path, {});
  });
}

async function* gapsAt(codex, path, shown) {
  const key = path.join(".");
  if (!knows(path)) return yield `key ${key}`;
  // What codEx ignores whole, it accepts whatever it holds.
  if (!findUnknownKey(path, { "?": 0 }) && accepts(path, 0)) return;
  const given = (value) => [...SEEDS, `${key}=${value}`];
  const complaint = await codex.complaint(given('"?"'));
  const choices = complaint.match(/unknown variant `\?`, expected (.*)/)?.[1] ?? "";
  for (const [, choice] of choices.matchAll(/`([^`]+)`/g)) {
    if (!accepts(path, choice) && !(await codex.complaint(given(`"${choice}"`)))) yield `value ${key} = ${choice}`;
  }
  if (complaint.includes("expected a map")) yield* gapsAt(codex, [...path, NAME], shown?.[NAME]);
  if (!complaint.includes("expected struct")) return;
  const table = isTable(shown) ? shown : valueAt(await codex.config(given("{}")), path);
  for (const [name, inner] of Object.entries(table ?? {})) yield* gapsAt(codex, [...path, name], inner);
}

export async function configGaps(codex) {
  const { features: _, ...config } = await codex.config(SEEDS);
  const gaps = [];
  for (const [name, shown] of Object.entries(config))
    gaps.push(...(await Array.fromAsync(gapsAt(codex, [name], shown))));
  const defaults = v.parse(FeaturesSchema, {});
  for (const { name, isOn } of await codex.features()) {
    if (!knows(["features", ...name.split(".")])) gaps.push(`key features.${name}`);
    if (isOn && !defaults[name]) gaps.push(`feature ${name}`);
  }
  return gaps;
}
