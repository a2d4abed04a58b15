// Unified diffs.
declare module "bun" {
  /** Bun has this function, but its type package does not yet. Without file names, `createPatch` gives the hunks alone. */
  const diff: {
    createPatch(before: string, after: string, options: { context: number }): string;
    arrays(before: string[], after: string[]): { value: string[]; added: boolean; removed: boolean }[];
  };
}

const CONTEXT_LINES = 3;
const BLOCK_BYTES = 4096;
const LF = 0x0a;

/** The hunks of a unified diff, without file headers. Empty when the texts are the same. */
export function unifiedDiff(before: string, after: string): string {
  return Bun.diff.createPatch(before, after, { context: CONTEXT_LINES });
}

/** How far two buffers agree, in whole blocks, and no further than `most`. */
function sharedLength(
  before: Buffer,
  after: Buffer,
  most: number,
  block: (bytes: Buffer, at: number) => Buffer,
): number {
  let at = 0;
  while (at + BLOCK_BYTES <= most && block(before, at).equals(block(after, at))) at += BLOCK_BYTES;
  return at;
}

/** A unified diff that does not decode what two files share at either end. For a small edit to a large file, that is nearly all. */
export function diffOfBytes(before: Buffer, after: Buffer): string {
  const most = Math.min(before.length, after.length);
  let head = sharedLength(before, after, most, (bytes, at) => bytes.subarray(at, at + BLOCK_BYTES));
  let tail = sharedLength(before, after, most - head, (bytes, at) =>
    bytes.subarray(-at - BLOCK_BYTES, -at || undefined),
  );
  // Each end gives back the line that it cuts, and the context.
  for (let line = 0; line <= CONTEXT_LINES; line++) {
    head = head > 1 ? before.lastIndexOf(LF, head - 2) + 1 : 0;
    tail = before.length - (before.indexOf(LF, before.length - tail) + 1 || before.length);
  }
  let skipped = 0;
  for (let at = 0; at < head; at = before.indexOf(LF, at) + 1) skipped++;
  const middle = (bytes: Buffer) => bytes.toString("utf8", head, bytes.length - tail);
  return unifiedDiff(middle(before), middle(after)).replace(
    /(?<=^|\n)@@ -(\d+)(\S*) \+(\d+)/g,
    (_, from: string, length: string, to: string) => `@@ -${Number(from) + skipped}${length} +${Number(to) + skipped}`,
  );
}

/** A file's name in the header of a diff, such as `a/name`, in quotes if it could be misread. */
export const headerName = (name: string): string => (/["\\\p{Cc}]/u.test(name) ? JSON.stringify(name) : name);
