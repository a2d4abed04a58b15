// Edits the user's config.toml. Every other byte stays, and nothing is saved unless it reads back as what was meant.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse, patch } from "@decimalturn/toml-patch";
import { UserError } from "../host/errors.ts";
import { writeAtomically } from "../host/files.ts";
import type { Host } from "../host/host.ts";
import { waitForLock } from "../host/lock.ts";
import type { ConfigEdit } from "../protocol/settings.ts";
import { readLayer, tryParse } from "./layer.ts";
import { SettingsSchema } from "./schema.ts";
import { dottedKey, isTable, type KeyPath, type Table, valueAt } from "./table.ts";
import { parseLayers } from "./validate.ts";
import { checkView } from "./view.ts";

/** Changes `values` in place. `null` removes the key. */
function put(values: Table, [name = "", ...rest]: KeyPath, value: unknown): Table {
  const inner = valueAt(values, [name]);
  if (rest.length > 0) values[name] = put(isTable(inner) ? inner : {}, rest, value);
  else if (value === null) delete values[name];
  else values[name] = value;
  return values;
}

const patched = (text: string, keyPath: KeyPath, value: unknown) => patch(text, put(parse(text), keyPath, value));

/** Cuts out the sections of a table and of those below it. Comments that end a section belong to the next one. */
function withoutSections(text: string, keyPath: KeyPath): string {
  return text.split(/^(?=[ \t]*\[)/m).reduce((kept, section) => {
    const [header = ""] = section.match(/^.*/) ?? [];
    if (valueAt(tryParse(header), keyPath) === undefined) return kept + section;
    const lines = section.split(/(?<=\n)/);
    const rest = lines.slice(lines.findLastIndex((line) => !/^\s*(#|$)/.test(line)) + 1).join("");
    return kept ? kept.replace(/(?<=\n)\r?\n$/, "") + rest : rest.trimStart();
  }, "");
}

/** A table that had no header of its own goes when its last key does. */
function withoutEmpty(values: Table | undefined, [name = "", ...rest]: KeyPath): Table | undefined {
  const inner = valueAt(values, [name]);
  if (values && isTable(inner) && Object.keys(withoutEmpty(inner, rest) ?? {}).length === 0) delete values[name];
  return values;
}

/** Ways to make the edit, the tidiest first. */
function attempts(text: string, { keyPath, value }: ConfigEdit): (() => string)[] {
  const plainly = () => patched(text, keyPath, value);
  if (value === null) {
    // The library would take the comments above the key along with it.
    const mark = crypto.randomUUID();
    const byLine = () => patched(text, keyPath, mark).replace(new RegExp(`^.*${mark}.*\\r?\\n?`, "m"), "");
    return [() => withoutSections(text, keyPath), byLine, plainly];
  }
  const holder = keyPath.slice(0, -1);
  if (isTable(valueAt(tryParse(text), holder))) return [plainly];
  // And it would write a new table inline.
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const header = `${text && newline}[${dottedKey(holder)}]${newline}`;
  return [() => patched(text + header, keyPath, value), plainly];
}

function planEdit(text: string, edit: ConfigEdit): string {
  const { keyPath, value } = edit;
  const present = tryParse(text) ?? {};
  if (Bun.deepEquals(valueAt(present, keyPath) ?? null, value)) return text;
  const meant = keyPath.includes("__proto__") ? undefined : put(present, keyPath, value);
  const settled = (values: Table | undefined) => withoutEmpty(values, keyPath.slice(0, -1));
  for (const attempt of meant ? attempts(text, edit) : []) {
    try {
      const result = attempt();
      if (Bun.deepEquals(settled(tryParse(result)), settled(meant))) return result;
    } catch {
      // A header cannot add to an inline table, for one. The next way may work.
    }
  }
  throw new UserError(`Cannot change ${dottedKey(keyPath)} in config.toml without harming the rest. Edit it by hand.`);
}

/** The new content of the file, without its byte order mark. */
export function planEdits(text: string, edits: ConfigEdit[]): string {
  const planned = edits.reduce(planEdit, text);
  return planned && !text && !planned.endsWith("\n") ? `${planned}\n` : planned;
}

export async function editConfig({ codexHome }: Host, edits: ConfigEdit[]): Promise<void> {
  const path = join(codexHome, "config.toml");
  using _ = await waitForLock(join(codexHome, "locks", "config.lock"), "exclusive");
  const before = readLayer(path)?.text ?? "";
  const text = planEdits(before, edits);
  if (text === before) return;
  const layers = [{ source: path, folder: codexHome, values: tryParse(text) ?? {} }];
  parseLayers(SettingsSchema, layers);
  checkView(layers);
  const bytes = existsSync(path) ? readFileSync(path) : Buffer.alloc(0);
  const mark = bytes.toString().startsWith("\ufeff") ? "\ufeff" : "";
  if (!bytes.equals(Buffer.from(mark + before))) throw new UserError(`${path} is not UTF-8, so codEx cannot edit it.`);
  writeAtomically(path, mark + text);
}
