// Lays one request for a configuration over another: a client's over the server's flags, or a change over a thread's
// settings. Doing so twice gives the same as doing it once.

import type { JsonObject } from "../protocol/history.ts";
import type { ConfigRequest } from "../protocol/settings.ts";
import { overrideLayer } from "./layer.ts";
import { mergeTables, type Table } from "./table.ts";

/** TOML has no null, and JSON has no undefined. */
export const withoutNulls = (table: Table): JsonObject =>
  JSON.parse(JSON.stringify(table, (_, value) => value ?? undefined));

export function mergeRequests(base: ConfigRequest, change: ConfigRequest): ConfigRequest {
  const { overrides = [], flags: changed = {} } = change;
  const flags = mergeTables(base.flags ?? {}, changed);
  // Of these two spellings of one choice a profile would win, even over a stricter mode that came later.
  if (changed.sandbox_mode && !changed.default_permissions) delete flags.default_permissions;
  const kept = (base.overrides ?? []).filter((override) => !overrides.includes(override));
  return { ...base, ...withoutNulls(change), overrides: [...kept, ...overrides], flags: withoutNulls(flags) };
}

/** Splits a key of config.toml that is written as for `-c`. */
export function keyPathOf(dotted: string): string[] {
  const path: string[] = [];
  for (let at: unknown = overrideLayer(`${dotted}=0`, "").values; at instanceof Object; at = Object.values(at)[0]) {
    path.push(...Object.keys(at));
  }
  return path;
}
