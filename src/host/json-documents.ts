// The JSON files that people write. A syntax error names its line.
import { checkNesting } from "./documents.ts";
import { messageOf, UserError } from "./errors.ts";
import type { JsonLines } from "./json-positions.ts";

export const linesOfJson = (text: string): JsonLines =>
  (require("./json-positions.ts") as typeof import("./json-positions.ts")).jsonLines(text);

function errorLineIn(text: string): number | undefined {
  try {
    return linesOfJson(text).errorLine;
  } catch {
    // The text is nested too deeply for that parser.
    return undefined;
  }
}

export function parseJsonDocument(text: string, path: string): unknown {
  try {
    return checkNesting(JSON.parse(text), path);
  } catch (error) {
    if (error instanceof UserError) throw error;
    const line = errorLineIn(text);
    throw new UserError(`${line ? `${path}:${line}` : path} is not valid JSON: ${messageOf(error)}`);
  }
}
