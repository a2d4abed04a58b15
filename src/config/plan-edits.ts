// Edits the text of a TOML file. Every other line stays, and an edit is refused unless it reads back as what was meant.
import { parse, patch } from "@decimalturn/toml-patch";
import { checkNesting, withUnixLineEnds } from "../host/documents.ts";
import { UserError } from "../host/errors.ts";
import type { ConfigEdit } from "../protocol/settings.ts";
import { tryParse } from "./layer.ts";
import { dottedKey, isTable, type KeyPath, type Table, valueAt } from "./table.ts";

/** Changes `values` in place. `null` removes the key. */
function setValue(values: Table, [name = "", ...rest]: KeyPath, value: unknown): Table {
  const inner = valueAt(values, [name]);
  if (rest.length > 0) values[name] = setValue(isTable(inner) ? inner : {}, rest, value);
  else if (value === null) delete values[name];
  else values[name] = value;
  return values;
}

const patched = (text: string, keyPath: KeyPath, value: unknown) => patch(text, setValue(parse(text), keyPath, value));

/** Cuts out the sections of a table and of those below it. Comments that end a section belong to the next one. */
function withoutSections(text: string, keyPath: KeyPath): string {
  return text.split(/^(?=[ \t]*\[)/m).reduce((kept, section) => {
    const [header = ""] = section.match(/^.*/) ?? [];
    if (valueAt(tryParse(header), keyPath) === undefined) return kept + section;
    const lines = section.split(/(?<=\n)/);
    const rest = lines.slice(lines.findLastIndex((line) => !/^\s*(#|$)/.test(line)) + 1).join("");
    return kept ? kept.replace(/(?<=\n)\n$/, "") + rest : rest.trimStart();
  }, "");
}

/** A table that had no header of its own goes when its last key does. */
function withoutEmpty(values: Table | undefined, [name = "", ...rest]: KeyPath): Table | undefined {
  const inner = valueAt(values, [name]);
  if (values && isTable(inner) && Object.keys(withoutEmpty(inner, rest) ?? {}).length === 0) delete values[name];
  return values;
}

/** Ways to make the edit, the tidiest first. */
function editStrategies(text: string, { keyPath, value }: ConfigEdit): (() => string)[] {
  const byLibrary = () => patched(text, keyPath, value);
  if (value === null) {
    // The library would take the comments above the key along with it.
    const mark = crypto.randomUUID();
    const byLine = () => patched(text, keyPath, mark).replace(new RegExp(`^.*${mark}.*\\n?`, "m"), "");
    return [() => withoutSections(text, keyPath), byLine, byLibrary];
  }
  const parentPath = keyPath.slice(0, -1);
  if (isTable(valueAt(tryParse(text), parentPath))) return [byLibrary];
  // The library would write a new table inline.
  const header = `${text && "\n"}[${dottedKey(parentPath)}]\n`;
  return [() => patched(text + header, keyPath, value), byLibrary];
}

/** The library trims lines and evens out their endings. This function restores the lines around the change. */
function restoreUnchangedLines(original: string, edited: string): string {
  const linesOf = (text: string): string[] => text.match(/[^\r\n]*(\r\n?|\n)|[^\r\n]+/g) ?? [];
  const trimmed = (line = "") => line.trimEnd() + (/[\r\n]$/.test(line) ? "\n" : "");
  const before = linesOf(original);
  const after = linesOf(edited);
  const most = Math.min(before.length, after.length);
  let head = 0;
  let tail = 0;
  while (head < most && trimmed(before[head]) === trimmed(after[head])) head++;
  while (head + tail < most && trimmed(before.at(-1 - tail)) === trimmed(after.at(-1 - tail))) tail++;
  const ending = original.match(/\r\n?|\n/)?.[0] ?? "\n";
  const changed = after.slice(head, after.length - tail).map((line) => line.replace("\n", ending));
  return [...before.slice(0, head), ...changed, ...before.slice(before.length - tail)].join("");
}

function planKey(original: string, edit: ConfigEdit): string {
  const { keyPath, value } = edit;
  checkNesting(
    keyPath.reduceRight((inner: unknown) => [inner], value),
    "The edit to config.toml",
  );
  const text = withUnixLineEnds(original);
  const present = tryParse(text) ?? {};
  if (Bun.deepEquals(valueAt(present, keyPath) ?? null, value)) return original;
  const expected = keyPath.includes("__proto__") ? undefined : setValue(present, keyPath, value);
  const normalised = (values: Table | undefined) => withoutEmpty(values, keyPath.slice(0, -1));
  for (const attempt of expected ? editStrategies(text, edit) : []) {
    try {
      const result = restoreUnchangedLines(original, attempt());
      if (Bun.deepEquals(normalised(tryParse(withUnixLineEnds(result))), normalised(expected))) return result;
    } catch {
      // A header cannot add to an inline table, for example. The next strategy may work.
    }
  }
  throw new UserError(`Cannot change ${dottedKey(keyPath)} in config.toml without harming the rest. Edit it by hand.`);
}

/** A table is taken apart key by key, or else the library would take the comments that follow it too. */
function planEdit(text: string, edit: ConfigEdit): string {
  const { keyPath, value } = edit;
  const old = valueAt(tryParse(withUnixLineEnds(text)), keyPath);
  if (value === null || !isTable(old)) return planKey(text, edit);
  const ofKey = (name: string) =>
    ({ keyPath: [...keyPath, name], value: valueAt(value, [name]) ?? null }) as ConfigEdit;
  const steps = isTable(value) ? Object.keys({ ...value, ...old }).map(ofKey) : [{ keyPath, value: null }];
  return planKey(steps.reduce(planEdit, text), edit);
}

/** The new content of the file, without its byte order mark. */
export function planEdits(text: string, edits: ConfigEdit[]): string {
  const planned = edits.reduce(planEdit, text);
  return planned && !text && !planned.endsWith("\n") ? `${planned}\n` : planned;
}
