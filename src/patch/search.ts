// Finds lines in a file: those that match, by the strictest comparison that matches anywhere, or else the most alike.

/** Whether a line of the file is the one that is wanted. */
type Comparison = (wanted: string) => (line: string) => boolean;

function asciiPunctuation(line: string): string {
  if (!/[^\t-~]/.test(line)) return line;
  return line
    .replace(/[\u2010-\u2015\u2212]/g, "-")
    .replace(/[\u2018-\u201b]/g, "'")
    .replace(/[\u201c-\u201f]/g, '"')
    .replace(/[\u00a0\u2002-\u200a\u202f\u205f\u3000]/g, " ");
}

function sameAfter(spell: (line: string) => string): Comparison {
  return (wanted) => {
    const spelt = spell(wanted);
    return (line) => spell(line) === spelt;
  };
}

/** `def total` is part of `def total(items):`, and not of `def total_cost():`. */
function holdsWords(start: string): Comparison {
  return (wanted) => {
    const part = wanted.trim();
    const pattern = new RegExp(
      `${/^\w/.test(part) ? start : ""}${RegExp.escape(part)}${/\w$/.test(part) ? "\\b" : ""}`,
    );
    return (line) => pattern.test(line);
  };
}

const WHOLE_LINES: Comparison[] = [
  sameAfter((line) => line),
  sameAfter((line) => line.trimEnd()),
  sameAfter((line) => line.trim()),
  sameAfter((line) => asciiPunctuation(line.trim())),
];
const ANCHORS: Comparison[] = [...WHOLE_LINES, holdsWords("^\\s*"), holdsWords("\\b")];

/** Yields the index of each match that starts from `from` and before `to`. */
function* matches(comparisons: Comparison[], file: string[], sought: string[], from: number, to: number) {
  const end = Math.min(to, file.length - sought.length + 1);
  for (const comparison of comparisons) {
    const tests = sought.map(comparison);
    let isFound = false;
    for (let start = Math.max(from, 0); start < end; start++) {
      let matched = 0;
      while (tests[matched]?.(file[start + matched] ?? "")) matched++;
      if (matched < tests.length) continue;
      isFound = true;
      yield start;
    }
    if (isFound) return;
  }
}

export function findLines(file: string[], sought: string[], from = 0, to: number = file.length): Generator<number> {
  return matches(WHOLE_LINES, file, sought, from, to);
}

/** An anchor may be only a part of its line. */
export function findAnchor(file: string[], anchor: string, from = 0, to: number = file.length): Generator<number> {
  return matches(ANCHORS, file, [anchor], from, to);
}

/** A word that is all over a hunk says little about its place, and counting each use would take quadratic time. */
const MOST_USES_OF_A_TERM = 4;
const LEAST_SHARE_OF_TERMS = 1 / 3;

/** A line's words, and the line itself. */
const termsOf = (line: string): Set<string> => new Set(line.match(/[\p{L}\p{N}]+/gu)).add(`\n${line.trim()}`);

/** The start of the lines that share the most with `sought`, if any are alike. Of equals, one after `from` wins. */
export function findNearest(file: string[], sought: string[], from: number): number | undefined {
  const uses = new Map<string, number[]>();
  let terms = 0;
  for (const [offset, line] of sought.entries()) {
    for (const term of line.trim() ? termsOf(line) : []) {
      const offsets = uses.getOrInsert(term, []);
      if (offsets.length === MOST_USES_OF_A_TERM) continue;
      offsets.push(offset);
      terms++;
    }
  }
  const votes = new Uint32Array(file.length);
  for (const [index, line] of file.entries()) {
    for (const term of termsOf(line)) {
      for (const offset of uses.get(term) ?? []) {
        const start = Math.max(index - offset, 0);
        votes[start] = (votes[start] ?? 0) + 1;
      }
    }
  }
  const most = votes.reduce((a, b) => Math.max(a, b), 0);
  // A missing or an added line splits the votes of a long hunk between two starts.
  if (most === 0 || most < Math.min(terms * LEAST_SHARE_OF_TERMS, 10)) return undefined;
  return votes.includes(most, from) ? votes.indexOf(most, from) : votes.indexOf(most);
}
