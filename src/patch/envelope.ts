// Takes the lines of a patch out of what models wrap them in, and turns the file headers of a unified diff into a
// patch's own. A patch that may have been cut short is refused.
import { UserError } from "../host/errors.ts";

export interface Line {
  number: number;
  text: string;
}

export const HEADER = /^\*\*\* (Add|Delete|Update) File:(.*)$/s;
const BEGIN = /^\*\*\* Begin Patch( \*\*\*)?\s*$/;
const END = /^\*\*\* End Patch( \*\*\*)?\s*$/;
const GIT_PREAMBLE = /^(diff --git |index \w+\.\.\w+|(new|deleted) file mode 100644)/;
const NO_FILE = "/dev/null";

export const isBlank = (line: Line): boolean => line.text.trim() === "";

export function parseError(line: Line, problem: string): UserError {
  return new UserError(`Line ${line.number} of the patch, ${JSON.stringify(line.text.slice(0, 200))}: ${problem}.`);
}

export function trimBlanks(lines: Line[]): Line[] {
  const isFilled = (line: Line): boolean => !isBlank(line);
  return lines.slice(lines.findIndex(isFilled), lines.findLastIndex(isFilled) + 1);
}

/** Removes any heredocs and code fences around the lines. */
function unwrap(given: Line[]): Line[] {
  let lines = trimBlanks(given);
  for (let depth = 0; depth < 2; depth++) {
    const opening = lines[0]?.text.trim() ?? "";
    const closing =
      opening.match(/^(?:apply_?patch *)?<< *(['"]?)(\w+)\1$/)?.[2] ?? opening.match(/^(`{3,}|~{3,})/)?.[1];
    if (closing && lines.at(-1)?.text.trim() === closing) lines = trimBlanks(lines.slice(1, -1));
  }
  return lines;
}

/** The paths in a `---` line and a `+++` line at `index`. Without an `@@` after them, they are lines of a hunk. */
function diffPathsAt(lines: Line[], index: number): [string, string] | undefined {
  const pathAfter = (mark: string, line?: Line) => line?.text.startsWith(mark) && line.text.slice(4).split("\t")[0];
  const from = pathAfter("--- ", lines[index]);
  const to = from && pathAfter("+++ ", lines[index + 1]);
  return from && to && lines[index + 2]?.text.startsWith("@@") ? [from, to] : undefined;
}

/** The header that Git's paths stand for, if they name one file. */
function headerFor([from, to]: [string, string]): string | undefined {
  if (from === NO_FILE) return to.startsWith("b/") ? `*** Add File: ${to.slice(2)}` : undefined;
  if (!from.startsWith("a/")) return undefined;
  if (to === NO_FILE) return `*** Delete File: ${from.slice(2)}`;
  return to === `b/${from.slice(2)}` ? `*** Update File: ${from.slice(2)}` : undefined;
}

function withoutDiffHeaders(lines: Line[]): Line[] {
  const kept: Line[] = [];
  let skipsRemovals = false;
  let resumeAt = 0;
  for (const [index, line] of lines.entries()) {
    if (index < resumeAt) continue;
    const paths = diffPathsAt(lines, index);
    if (!paths) {
      skipsRemovals &&= /^[-\\]/.test(line.text);
      if (!skipsRemovals) kept.push(line);
      continue;
    }
    const preambleAt = kept.findLastIndex(({ text }) => !GIT_PREAMBLE.test(text)) + 1;
    const named = kept[preambleAt - 1]?.text.trim().match(HEADER)?.[2]?.trim();
    const repeatsHeader = named && paths.some((path) => named.endsWith(path.replace(/^[ab]\//, "")));
    const header = repeatsHeader ? kept[preambleAt - 1]?.text : headerFor(paths);
    if (!header) {
      kept.push(line);
      continue;
    }
    kept.length = preambleAt;
    if (!repeatsHeader) kept.push({ ...line, text: header });
    skipsRemovals = header.includes("*** Delete File:");
    resumeAt = index + (header.includes("*** Update File:") ? 2 : 3);
  }
  return kept;
}

/** The lines between Begin Patch and End Patch. Markers that are repeated, as between two patches, are dropped. */
export function bodyOf(text: string): Line[] {
  const given = unwrap(
    text
      .replace(/^\ufeff/, "")
      .split(/\r?\n/)
      .map((text, index) => ({ number: index + 1, text })),
  );
  const lines = withoutDiffHeaders(given);
  const first = lines[0];
  const last = lines.at(-1);
  if (!first || !last) throw new UserError("The patch is empty.");
  const hasBeginning = BEGIN.test(first.text.trim());
  if (!hasBeginning && !HEADER.test(first.text.trim())) {
    throw parseError(first, 'a patch starts with "*** Begin Patch"');
  }
  const hasEnd = END.test(last.text.trim().replace(/^\+/, ""));
  const isBareDiff = first !== given[0];
  if (!hasEnd && !isBareDiff) throw parseError(last, 'a patch ends with "*** End Patch"');
  const body = lines.slice(Number(hasBeginning), hasEnd ? -1 : undefined);
  let isOutside = false;
  return body.filter((line) => {
    const isMarker = BEGIN.test(line.text) || END.test(line.text);
    if (isOutside && !isMarker && !isBlank(line) && !HEADER.test(line.text)) {
      throw parseError(line, 'expected "*** Add File:", "*** Update File:" or "*** Delete File:"');
    }
    isOutside = isMarker || (isOutside && isBlank(line));
    return !isOutside;
  });
}
