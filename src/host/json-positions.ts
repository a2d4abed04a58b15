// Finds lines in JSON text, which the runtime's parser does not tell. This loads only when there is a fault to report.
import { findNodeAtLocation, type ParseError, parseTree } from "jsonc-parser/lib/esm/main.js";

export interface JsonLines {
  /** The line of the first syntax error, if there is one. */
  errorLine: number | undefined;
  /** The line of a value, or else of the nearest one around it. */
  lineOf(path: (string | number)[]): number;
}

export function jsonLines(text: string): JsonLines {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { disallowComments: true });
  const lineAt = (offset: number) => text.slice(0, offset).split("\n").length;
  const lineOf: JsonLines["lineOf"] = (path) => {
    const node = tree && findNodeAtLocation(tree, path);
    return node || path.length === 0 ? lineAt(node?.offset ?? 0) : lineOf(path.slice(0, -1));
  };
  return { errorLine: errors[0] && lineAt(errors[0].offset), lineOf };
}
