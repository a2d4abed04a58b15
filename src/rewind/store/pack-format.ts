// The bytes of a pack. A pack is a valid zstd stream, in which each object is compressed alone, so that damage to one
// harms no other. An object is a frame for each chunk, and then a label. Lengths and labels are skippable frames.
import { CHUNK_BYTES, readAt } from "./chunks.ts";

/** Where an object's frames lie in a pack. */
export interface PackEntry {
  id: string;
  offset: number;
  length: number;
}

export const ID_LENGTH = 64;
const NUMBER_WIDTH = 13;
/** An entry is written as a line of fixed width, in its label and in the index. */
export const LINE_BYTES: number = ID_LENGTH + 2 * NUMBER_WIDTH + 1;

/** The start of a skippable frame: its magic number, and the size of what follows. */
const LENGTH_MARK = Buffer.from([0x50, 0x2a, 0x4d, 0x18, 4, 0, 0, 0]);
const LABEL_MARK = Buffer.from([0x51, 0x2a, 0x4d, 0x18, LINE_BYTES, 0, 0, 0]);
const LENGTH_BYTES = LENGTH_MARK.length + 4;
export const LABEL_BYTES: number = LABEL_MARK.length + LINE_BYTES;
const LONGEST_FRAME = 2 * CHUNK_BYTES;

export const COMPRESSION = { level: 1 };

export function formatEntry({ id, offset, length }: PackEntry): string {
  return `${id}${String(offset).padStart(NUMBER_WIDTH)}${String(length).padStart(NUMBER_WIDTH)}\n`;
}

export function parseEntry(text: string, start = 0): PackEntry {
  const numbers = start + ID_LENGTH;
  return {
    id: text.slice(start, numbers),
    offset: Number(text.slice(numbers, numbers + NUMBER_WIDTH)),
    length: Number(text.slice(numbers + NUMBER_WIDTH, start + LINE_BYTES)),
  };
}

export function lengthPrefixOf(frame: Uint8Array): Buffer {
  const prefix = Buffer.allocUnsafe(LENGTH_BYTES);
  prefix.set(LENGTH_MARK);
  prefix.writeUInt32LE(frame.length, LENGTH_MARK.length);
  return prefix;
}

export function labelOf(entry: PackEntry): Buffer {
  const label = Buffer.allocUnsafe(LABEL_BYTES);
  label.set(LABEL_MARK);
  label.write(formatEntry(entry), LABEL_MARK.length, "latin1");
  return label;
}

function decompress(frame: Buffer): Buffer | undefined {
  try {
    return Bun.zstdDecompressSync(frame);
  } catch {
    return undefined;
  }
}

/** Stops at the first frame that is damaged. The caller notices, since the content then lacks its hash. */
export function* unpack(fd: number, { offset, length }: PackEntry): Generator<Buffer> {
  if (!Number.isSafeInteger(offset) || offset < 0) return;
  for (let position = offset; position < offset + length; ) {
    const prefix = readAt(fd, position, LENGTH_BYTES);
    const frameBytes = prefix.length === LENGTH_BYTES ? prefix.readUInt32LE(LENGTH_MARK.length) : Infinity;
    const chunk = frameBytes <= LONGEST_FRAME && decompress(readAt(fd, position + LENGTH_BYTES, frameBytes));
    if (!chunk) return;
    yield chunk;
    position += LENGTH_BYTES + frameBytes;
  }
}

/** Searches the whole pack, so that damage hides no label behind it. */
export function* findLabels(fd: number): Generator<PackEntry> {
  for (let start = 0; ; start += CHUNK_BYTES) {
    const window = readAt(fd, start, CHUNK_BYTES + LABEL_BYTES - 1);
    if (window.length < LABEL_BYTES) return;
    for (let at = window.indexOf(LABEL_MARK); at >= 0; at = window.indexOf(LABEL_MARK, at + 1)) {
      if (at + LABEL_BYTES > window.length) break;
      const entry = parseEntry(window.toString("latin1", at + LABEL_MARK.length, at + LABEL_BYTES));
      // A stored file may itself be a pack, but its labels then lie elsewhere than they say.
      if (entry.offset + entry.length === start + at && /^[0-9a-f]+$/.test(entry.id)) yield entry;
    }
  }
}
