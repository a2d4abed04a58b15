// A package on disk, and what it says of itself.
import { rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { UserError } from "../host/errors.ts";
import { parseJson, readText, readTextIfPresent } from "../host/files.ts";

export const MANIFEST = "codex-package.json";
/** The digest of the archive that a package came from. It is written last, so it also marks a staged one as whole. */
export const RECEIPT = "codex-archive.sha256";

const ManifestSchema = v.object({
  layoutVersion: v.literal(1),
  version: v.string(),
  target: v.string(),
  entrypoint: v.string(),
});

export type Manifest = v.InferOutput<typeof ManifestSchema>;

export interface Installed extends Manifest {
  folder: string;
  /** The digest is absent if a person unpacked the archive. */
  digest?: string;
}

export function parseManifest(text: string, where: string): Manifest {
  const { success, output } = v.safeParse(ManifestSchema, parseJson(text, where));
  if (!success) throw new UserError(`${where} describes a package that this codEx does not know. Use install.sh.`);
  return output;
}

export function readInstalled(folder: string): Installed {
  const path = join(folder, MANIFEST);
  return { ...parseManifest(readText(path), path), folder, digest: readTextIfPresent(join(folder, RECEIPT))?.trim() };
}

/** Whether install.sh, or a person following it, put the package there. */
export function isStandalone(folder: string): boolean {
  return /[\\/]standalone[\\/]releases[\\/][^\\/]+$/i.test(folder);
}

/** install.sh takes the same lock. */
export function installLock(folder: string): string {
  return join(folder, "../../install.lock");
}

export function discard(folder: string): void {
  rmSync(join(folder, RECEIPT), { force: true });
  rmSync(folder, { recursive: true, force: true });
}
