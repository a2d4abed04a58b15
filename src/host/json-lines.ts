// Files of one JSON value to a line. A damaged or torn line costs only itself.
import * as fs from "node:fs";
import * as v from "valibot";
import { endsMidLine, PRIVATE_FILE, readTextIfPresent } from "./files.ts";

export function readJsonLines<Schema extends v.GenericSchema>(path: string, schema: Schema): v.InferOutput<Schema>[] {
  const Line = v.pipe(v.string(), v.parseJson(), schema);
  const lines = (readTextIfPresent(path)?.split("\n") ?? []).map((line) => v.safeParse(Line, line));
  return lines.filter((line) => line.success).map((line) => line.output);
}

export function appendJsonLine(path: string, value: object): void {
  const fd = fs.openSync(path, "a+", PRIVATE_FILE);
  try {
    fs.writeFileSync(fd, `${endsMidLine(fd) ? "\n" : ""}${JSON.stringify(value)}\n`);
  } finally {
    fs.closeSync(fd);
  }
}
