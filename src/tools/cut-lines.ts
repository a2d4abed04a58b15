// Cuts the middle out of a text that is too long for the model, at line ends, and says exactly what is missing.
import { BYTES_PER_TOKEN, estimateTokens } from "./truncate.ts";

const LF = 0x0a;
const MARK = /^…lines \d+-(\d+) of (\d+) truncated\. (.*)\n/m;

function countLineEnds(bytes: Buffer, from: number, to: number): number {
  let count = 0;
  for (let at = bytes.indexOf(LF, from); at >= 0 && at < to; at = bytes.indexOf(LF, at + 1)) count++;
  return count;
}

/** The number of lines from an offset to the end. */
function countLines(bytes: Buffer, from = 0): number {
  return countLineEnds(bytes, from, bytes.length) + Number(from < bytes.length && bytes.at(-1) !== LF);
}

/** Where the head ends and the tail starts. A line is split only if keeping it whole would waste half of the room. */
function cutPoints(bytes: Buffer, room: number): [number, number] {
  const isInCharacter = (at: number) => ((bytes[at] ?? 0) & 0xc0) === 0x80;
  let head = room;
  let tail = bytes.length - room;
  const lineEnd = bytes.subarray(0, head).lastIndexOf(LF) + 1;
  const lineStart = bytes.indexOf(LF, tail - 1) + 1 || bytes.length;
  if (head - lineEnd <= room / 2) head = lineEnd;
  if (lineStart - tail <= room / 2) tail = lineStart;
  while (isInCharacter(head)) head--;
  while (isInCharacter(tail)) tail++;
  return [head, tail];
}

/** A script may print a text that was cut for it. The numbers and the advice then stay those of the original. */
function earlierCut(bytes: Buffer, head: number, tail: number): { total: number; advice: string } | undefined {
  const at = bytes.indexOf("…lines ", head);
  if (at < 0 || at >= tail) return undefined;
  const end = bytes.indexOf(LF, at) + 1;
  const [, last, total, advice] = bytes.toString("utf8", at, end).match(MARK) ?? [];
  const isInPlace = bytes.toString("utf8", at, end).startsWith(`…lines ${countLineEnds(bytes, 0, at) + 1}-`);
  const isAlone = isInPlace && countLines(bytes, end) === Number(total) - Number(last);
  return advice && isAlone ? { total: Number(total), advice } : undefined;
}

/** `advise` says how to get the rest. It is called only if the text is cut. */
export function cutLines(text: string, maxTokens: number, advise: () => string): string {
  if (estimateTokens(text) <= maxTokens) return text;
  const bytes = Buffer.from(text);
  const [head, tail] = cutPoints(bytes, Math.floor((maxTokens * BYTES_PER_TOKEN) / 2));
  const splitsHead = head > 0 && bytes[head - 1] !== LF;
  const splitsTail = tail < bytes.length && bytes[tail - 1] !== LF;
  const earlier = splitsHead || splitsTail ? undefined : earlierCut(bytes, head, tail);
  const total = earlier?.total ?? countLines(bytes);
  const first = countLineEnds(bytes, 0, head) + 1;
  const last = total - countLines(bytes, tail) + Number(splitsTail);
  const inBytes = splitsHead || splitsTail ? ` in part: bytes ${head + 1}-${tail} of ${bytes.length}` : "";
  const mark = `…lines ${first}-${last} of ${total} truncated${inBytes}. ${earlier?.advice ?? advise()}`;
  return `${bytes.toString("utf8", 0, head)}${splitsHead ? "\n" : ""}${mark}\n${bytes.toString("utf8", tail)}`;
}
