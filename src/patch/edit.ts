// Applies hunks to a file's bytes. Hunks are matched against the text as the model sees it, but whatever they keep is
// copied from the bytes, so endings, a byte order mark and legacy encodings survive.
import { isUtf8 } from "node:buffer";
import { UserError } from "../host/errors.ts";
import { locateHunks } from "./locate.ts";
import type { Hunk } from "./parse.ts";

const LF = 0x0a;
const CR = 0x0d;

/** The offset of each line's start, and then of the end. */
function lineOffsets(bytes: Buffer, start: number): number[] {
  const offsets = [start];
  for (let offset = start; offset < bytes.length; offsets.push(offset)) {
    offset = bytes.indexOf(LF, offset) + 1 || bytes.length;
  }
  return offsets;
}

function checkEncoding(bytes: Buffer, hunks: Hunk[]): void {
  if (["fffe", "feff"].includes(bytes.toString("hex", 0, 2))) {
    throw new UserError("it is UTF-16, which a patch cannot edit. Use a command that keeps its encoding.");
  }
  const copiesDamage = hunks.some(({ lines }) =>
    lines.some(({ mark, text }) => mark === "+" && text.includes("\ufffd")),
  );
  if (copiesDamage && !isUtf8(bytes)) {
    throw new UserError(
      "it is not UTF-8, and a new line holds \ufffd in place of a real character. Edit it by command.",
    );
  }
}

/** `guesses` tells of the hunks that fit in more than one place. */
export function applyHunks(bytes: Buffer, hunks: Hunk[]): { bytes: Buffer; guesses: string[] } {
  if (hunks.length === 0) return { bytes, guesses: [] };
  checkEncoding(bytes, hunks);
  const start = bytes.toString("hex", 0, 3) === "efbbbf" ? 3 : 0;
  const offsets = lineOffsets(bytes, start);
  const file = bytes.toString("utf8", start).split(/\r?\n/, offsets.length - 1);
  const endsOpen = file.length > 0 && bytes.at(-1) !== LF;

  const endingOf = (line: number): string => {
    const end = offsets[Math.min(Math.max(line, 0) + 1, file.length - Number(endsOpen))] ?? 0;
    return bytes[end - 2] === CR ? "\r\n" : "\n";
  };

  const pieces: Buffer[] = [bytes.subarray(0, start)];
  let next = 0;
  // The ending of the last line written, held back so that a file with no final newline does not gain one.
  let owed = "";
  const copyUpTo = (line: number): void => {
    if (line === next) return;
    pieces.push(Buffer.from(owed), bytes.subarray(offsets[next], offsets[line]));
    owed = endsOpen && line === file.length ? endingOf(line) : "";
    next = line;
  };

  const { placed, guesses } = locateHunks(file, hunks);
  for (const hunk of placed) {
    copyUpTo(hunk.start);
    for (const { mark, text } of hunk.lines) {
      if (mark === " ") copyUpTo(next + 1);
      else if (mark === "-") next++;
      else {
        pieces.push(Buffer.from(owed + text));
        owed = endingOf(next - 1);
      }
    }
  }
  copyUpTo(file.length);
  return { bytes: Buffer.concat(endsOpen ? pieces : [...pieces, Buffer.from(owed)]), guesses };
}
