// TOML tables as plain data. Only own keys count, so a key named `__proto__` is a key like any other.
import * as v from "valibot";

export type Table = Record<string, unknown>;
export type KeyPath = string[];

export function isTable(value: unknown): value is Table {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Date);
}

export function valueAt(value: unknown, path: KeyPath): unknown {
  return path.reduce((at, name) => (isTable(at) && Object.hasOwn(at, name) ? at[name] : undefined), value);
}

/** Tables merge by key, and any other value replaces. */
export function mergeTables(lower: Table, upper: Table): Table {
  const merged: Table = Object.assign(Object.create(null), lower);
  for (const [name, value] of Object.entries(upper)) {
    const below = merged[name];
    if (value !== undefined) merged[name] = isTable(below) && isTable(value) ? mergeTables(below, value) : value;
  }
  return merged;
}

/** A key as TOML spells it. */
export function dottedKey(path: KeyPath): string {
  return path.map((name) => (/^[\w-]+$/.test(name) ? name : JSON.stringify(name))).join(".");
}

// On their own, valibot's objects and records take a list for a table.
const anyTable = v.custom<Table>(isTable);

export function table<const Entries extends v.ObjectEntries>(entries: Entries) {
  return v.pipe(anyTable as v.GenericSchema, v.object(entries));
}

/** A table whose keys are names of the user's choosing. */
export function tableOf<Value extends v.GenericSchema>(value: Value) {
  return v.pipe(anyTable as v.GenericSchema, v.record(v.string(), value));
}
