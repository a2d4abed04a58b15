// A layer is one source of settings: a file or a flag. An error quotes no line of a file, because it may hold a secret.
import { dirname, resolve } from "node:path";
import { parseTOML } from "confbox/toml";
import { checkNesting, readDocumentIfPresent, tooDeep } from "../host/documents.ts";
import { messageOf, UserError } from "../host/errors.ts";
import { expandHome } from "../host/paths.ts";
import { dottedKey, isTable, type KeyPath, type Table } from "./table.ts";

export interface Layer {
  /** A file's path, or a flag. */
  source: string;
  values: Table;
  /** Where relative paths start. */
  folder: string;
  /** A file's content. */
  text?: string;
  /** Finds a value's line in a file that is not TOML. */
  lineOf?(path: (string | number)[]): number | undefined;
}

export function parseLayer(text: string, path: string): Layer {
  try {
    return { source: path, values: checkNesting(parseTOML<Table>(text), path), folder: dirname(path), text };
  } catch (error) {
    if (error instanceof UserError) throw error;
    const { line, column } = error as { line: number; column: number };
    const reason = messageOf(error).replace(/^Invalid TOML document: |\n.*/gs, "");
    if (reason.includes("excessively nested")) throw tooDeep(path);
    if (reason.includes("losslessly")) {
      throw new UserError(
        `${path}:${line}:${column}: this number is too large. The most is ${Number.MAX_SAFE_INTEGER}.`,
      );
    }
    throw new UserError(`${path}:${line}:${column}: this is not valid TOML: ${reason}.`);
  }
}

export function readLayer(path: string): Layer | undefined {
  const text = readDocumentIfPresent(path);
  return text === undefined ? undefined : parseLayer(text, path);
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
  return { source: `-c ${dottedKey(path)}`, values: checkNesting(values, `-c ${path[0]}`), folder };
}

/** Makes the paths under `key` absolute, in place. */
export function anchorPaths(values: unknown, [name = "", ...rest]: KeyPath, folder: string, home: string): void {
  if (!isTable(values)) return;
  const anchor = (path: unknown) => (typeof path === "string" ? resolve(folder, expandHome(path, home)) : path);
  for (const key of name === "*" ? Object.keys(values) : [name]) {
    const value = values[key];
    if (rest.length) anchorPaths(value, rest, folder, home);
    else if (value !== undefined) values[key] = Array.isArray(value) ? value.map(anchor) : anchor(value);
  }
}
