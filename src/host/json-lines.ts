// Files of one JSON value to a line. A damaged or torn line costs only itself.
import * as fs from "node:fs";
import * as v from "valibot";
import { endsMidLine, PRIVATE_FILE, readTextIfPresent } from "./files.ts";

export function readJsonLines<Schema extends v.GenericSchema>(
  path: string,
  schema: Schema,
  onDamaged?: (line: number) => void,
): v.InferOutput<Schema>[] {
  return parseJsonLines(readTextIfPresent(path) ?? "", schema, onDamaged);
}

/** `onDamaged` is given the number of each line that is left out, unless it is blank. */
export function parseJsonLines<Schema extends v.GenericSchema>(
  content: string,
  schema: Schema,
  onDamaged?: (line: number) => void,
): v.InferOutput<Schema>[] {
  const Line = v.pipe(v.string(), v.parseJson(), schema);
  return content.split("\n").flatMap((text, index) => {
    const line = v.safeParse(Line, text);
    if (!line.success && text.trim()) onDamaged?.(index + 1);
    return line.success ? [line.output] : [];
  });
}

export function appendJsonLines(path: string, values: object[]): void {
  const text = values.map((value) => `${JSON.stringify(value)}\n`).join("");
  const fd = fs.openSync(path, "a+", PRIVATE_FILE);
  try {
    fs.writeFileSync(fd, endsMidLine(fd) ? `\n${text}` : text);
  } finally {
    fs.closeSync(fd);
  }
}
