// A layer is one source of settings: a file or a flag. An error about a key names the place that set it, and quotes
// no line of the file, because the line may hold a secret.
import { dirname, resolve } from "node:path";
import { parseTOML } from "confbox/toml";
import { messageOf, UserError } from "../host/errors.ts";
import { readTextIfPresent } from "../host/files.ts";
import { dottedKey, isTable, type KeyPath, type Table, valueAt } from "./table.ts";

export interface Layer {
  /** A file's path, or a flag. */
  source: string;
  values: Table;
  /** Where relative paths start. */
  folder: string;
  /** A file's content. */
  text?: string;
}

export function readLayer(path: string): Layer | undefined {
  const text = readTextIfPresent(path);
  if (text === undefined) return undefined;
  try {
    return { source: path, values: parseTOML<Table>(text.replaceAll("\r\n", "\n")), folder: dirname(path), text };
  } catch (error) {
    const { line, column } = error as { line: number; column: number };
    const reason = messageOf(error).replace(/^Invalid TOML document: |\n.*/gs, "");
    throw new UserError(`${path}:${line}:${column}: this is not valid TOML: ${reason}.`);
  }
}

export function tryParse(text: string): Table | undefined {
  try {
    return parseTOML<Table>(text);
  } catch {
    return undefined;
  }
}

/** The layer of one `-c KEY=VALUE`. The value is TOML if it can be read so, and else plain text. */
export function overrideLayer(override: string, folder: string): Layer {
  const [, key = "", given = ""] = override.match(/^((?:"[^"]*"|[^="])+)=(.*)$/s) ?? [];
  const path = (key.trim().match(/"[^"]*"|'[^']*'|[^.]+/g) ?? []).map((name) => name.replace(/^(["'])(.*)\1$/, "$2"));
  if (!path.length) throw new UserError(`-c ${override.match(/^[\w.-]*/)}: write KEY=VALUE, as in -c model=gpt-5.5.`);
  const { value, ...more } = tryParse(`value = ${given}`) ?? {};
  const isToml = value !== undefined && !Object.keys(more).length;
  const leaf = isToml ? value : given.trim().replace(/^(["'])(.*)\1$/s, "$2");
  const values = path.reduceRight((inner: unknown, name) => ({ [name]: inner }), leaf) as Table;
  return { source: `-c ${dottedKey(path)}`, values, folder };
}

/** Makes the paths under `key` absolute, in place. */
export function anchorPaths(values: unknown, [name = "", ...rest]: KeyPath, folder: string, home: string): void {
  if (!isTable(values)) return;
  const anchor = (path: unknown) =>
    typeof path === "string"
      ? resolve(
          folder,
          path.replace(/^~(?=$|[/\\])/, () => home),
        )
      : path;
  for (const key of name === "*" ? Object.keys(values) : [name]) {
    const value = values[key];
    if (rest.length) anchorPaths(value, rest, folder, home);
    else if (value !== undefined) values[key] = Array.isArray(value) ? value.map(anchor) : anchor(value);
  }
}

/** The parser keeps no positions. So each mention of the name is renamed in turn, until the key itself moves. */
function lineOf(text: string, path: KeyPath): number | undefined {
  const name = path.at(-1);
  if (!name) return undefined;
  const parent = path.slice(0, -1);
  for (let at = text.indexOf(name); at >= 0; at = text.indexOf(name, at + 1)) {
    const renamed = tryParse(`${text.slice(0, at)}sought-${text.slice(at)}`);
    if (valueAt(renamed, [...parent, `sought-${name}`]) !== undefined) return text.slice(0, at).split("\n").length;
  }
  return lineOf(text, parent);
}

/** The last layer that sets a key, or else its table, as `FILE:LINE` or a flag. */
export function placeOf(layers: Layer[], path: KeyPath): string {
  const layer = layers.findLast(({ values }) => valueAt(values, path) !== undefined);
  if (!layer) return path.length ? placeOf(layers, path.slice(0, -1)) : "config.toml";
  const line = layer.text && lineOf(layer.text, path);
  return line ? `${layer.source}:${line}` : layer.source;
}

/** `problem` continues a sentence that starts with the key. */
export function aboutKey(layers: Layer[], path: KeyPath, problem: string): string {
  return `${placeOf(layers, path)}: ${dottedKey(path)} ${problem}`;
}
