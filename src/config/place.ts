// Where a key was set, for an error about it. No line of a file is quoted, because it may hold a secret.
import { type Layer, tryParse } from "./layer.ts";
import { dottedKey, isTable, type KeyPath, valueAt } from "./table.ts";

/** The parser keeps no positions. So each mention of the key's name is marked with its line, and the text read again. */
function lineOf(text: string, path: KeyPath): number | undefined {
  const name = path.at(-1);
  if (!name) return undefined;
  const mention = new RegExp(String.raw`(?<![\w-])${RegExp.escape(name)}(?=["']?\s*[=.\]])`, "g");
  const marked = text.split("\n").map((line, index) => line.replace(mention, `$&--line-${index + 1}`));
  let found: [key: string, value: unknown][] = [["", tryParse(marked.join("\n"))]];
  for (const step of path) {
    const entries = found.flatMap(([, value]) => (isTable(value) ? Object.entries(value) : []));
    found = entries.filter(([key]) => key.replace(/--line-\d+/g, "") === step);
  }
  return Number(found[0]?.[0].match(/--line-(\d+)$/)?.[1]) || lineOf(text, path.slice(0, -1));
}

/** The last layer that sets a key, or else its table, as `FILE:LINE` or a flag. */
export function placeOf(layers: Layer[], path: KeyPath): string {
  const layer = layers.findLast(({ values }) => valueAt(values, path) !== undefined);
  if (!layer) return path.length ? placeOf(layers, path.slice(0, -1)) : "config.toml";
  const line = layer.text ? lineOf(layer.text, path) : layer.lineOf?.(path);
  return line ? `${layer.source}:${line}` : layer.source;
}

/** `problem` continues a sentence that starts with the key. */
export function aboutKey(layers: Layer[], path: KeyPath, problem: string): string {
  return `${placeOf(layers, path)}: ${dottedKey(path)} ${problem}`;
}
