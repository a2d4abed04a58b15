// Reads a package's archive. What comes out is plain files, all of them inside the package.
import { gunzipSync } from "node:zlib";
import { type ParsedTarFileItem, parseTar } from "nanotar";
import { codeOf, messageOf, UserError } from "../host/errors.ts";

export interface ArchivedFile {
  name: string;
  data: Uint8Array;
  isProgram: boolean;
}

const MAX_UNPACKED_MB = 512;
const MAX_ENTRIES = 10_000;
const BLOCK = 512;

/** The name as it was stored. nanotar drops `..`, a leading slash and the ustar prefix without a word. */
function storedName(tar: Buffer, header: number): string {
  const field = (start: number, end: number) => tar.toString("utf8", header + start, header + end).split("\0")[0];
  return [field(345, 500), field(0, 100)].filter(Boolean).join("/");
}

function unpack(archive: Uint8Array): { tar: Buffer; entries: ParsedTarFileItem[] } {
  try {
    const bytes = gunzipSync(archive, { maxOutputLength: MAX_UNPACKED_MB * 2 ** 20 });
    // nanotar reads all of the memory behind a view.
    const tar = bytes.length === bytes.buffer.byteLength ? bytes : Buffer.from(Uint8Array.from(bytes).buffer);
    return { tar, entries: parseTar(tar) };
  } catch (error) {
    if (codeOf(error) === "ERR_BUFFER_TOO_LARGE")
      throw new UserError(`The archive unpacks to over ${MAX_UNPACKED_MB} MB.`);
    throw new UserError(`The archive cannot be read: ${messageOf(error)}`);
  }
}

export function readArchive(archive: Uint8Array): ArchivedFile[] {
  const { tar, entries } = unpack(archive);
  if (entries.length > MAX_ENTRIES) throw new UserError(`The archive holds over ${MAX_ENTRIES} files.`);
  const files: ArchivedFile[] = [];
  let header = 0;
  for (const { name, type, size, attrs, data = new Uint8Array() } of entries) {
    const stored = storedName(tar, header);
    const isPlain = type === "directory" || (type === "file" && !/(^|\/)\.?$/.test(name));
    if (stored !== name || name.includes(":") || size !== data.length || !isPlain) {
      throw new UserError(`The archive holds ${stored}, which is not a plain file inside the package.`);
    }
    header += BLOCK + Math.ceil(size / BLOCK) * BLOCK;
    const isProgram = (Number.parseInt(attrs?.mode ?? "0", 8) & 0o100) !== 0;
    if (type === "file") files.push({ name: name.replace(/^\.\//, ""), data, isProgram });
  }
  return files;
}
