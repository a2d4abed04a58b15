// A package is a list of files, written out as a folder or as an archive. The same list always gives the same archive.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { createTar } from "nanotar";

export interface PackageFile {
  name: string;
  data: Uint8Array | string;
  isProgram?: boolean;
}

/** nanotar cuts longer names short. */
const MAX_NAME_BYTES = 100;

export function program(name: string, source: string): PackageFile {
  return { name, data: readFileSync(source), isProgram: true };
}

export function writeFolder(folder: string, files: PackageFile[]): void {
  for (const { name, data, isProgram } of files) {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    // A copy that is running cannot be overwritten, only replaced.
    rmSync(path, { force: true });
    writeFileSync(path, data, { mode: isProgram ? 0o755 : 0o644 });
  }
}

/** Writes the archive, and its checksum beside it in the form that `sha256sum -c` reads. */
export function writeArchive(path: string, files: PackageFile[]): void {
  const entries = files.map(({ name, data, isProgram }) => {
    if (Buffer.byteLength(name) > MAX_NAME_BYTES) throw new Error(`The name ${name} is too long for the archive.`);
    return { name, data, attrs: { mode: isProgram ? "755" : "644", uid: 0, gid: 0, mtime: 0 } };
  });
  const archive = Bun.gzipSync(createTar(entries) as Uint8Array<ArrayBuffer>, { library: "libdeflate" });
  writeFileSync(path, archive);
  writeFileSync(`${path}.sha256`, `${Bun.SHA256.hash(archive, "hex")}  ${basename(path)}\n`);
}
