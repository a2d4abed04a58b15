// Which program the daemon runs: the command line's own, so that it follows updates, unless a copy has been pinned.
import { cpSync, existsSync, readFileSync, realpathSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { UserError } from "../../host/errors.ts";
import { listFolder, makePrivateFolder, parseJson, readTextIfPresent, writeAtomically } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";
import { VERSION } from "../../host/identity.ts";
import { isStandalone, MANIFEST, readInstalled } from "../../install/installed.ts";
import { packageFolder } from "../../install/layout.ts";
import { proveStarts } from "../../install/stage.ts";

export interface Program {
  path: string;
  version: string;
}

const PinSchema = v.object({ version: v.literal(1), release: v.pipe(v.string(), v.regex(/^local-[\w-]+$/)) });

// Codex keeps its own daemon's program beside this folder, and that one must never be started or removed.
const pinnedFolder = ({ codexHome }: Host): string => join(codexHome, "packages", "app-server-daemon", "pinned");

function pinnedRelease(host: Host): string | undefined {
  const path = join(pinnedFolder(host), "pin.json");
  const text = readTextIfPresent(path);
  if (text === undefined) return undefined;
  const { success, output } = v.safeParse(PinSchema, parseJson(text, path));
  if (!success) throw new UserError(`${path} is damaged, or a newer codEx wrote it. Remove its folder to unpin.`);
  return output.release;
}

/** install.sh puts a new release in a new folder, so a standalone install is best known by its `current` link. */
function ownProgram(host: Host): string {
  const current = join(packageFolder(host), "../../current/bin/codex");
  const isCurrent =
    isStandalone(packageFolder(host)) && existsSync(current) && realpathSync(current) === host.executable;
  return isCurrent ? current : host.executable;
}

export function managedProgram(host: Host): Program {
  const release = pinnedRelease(host);
  if (!release) return { path: ownProgram(host), version: VERSION };
  const { folder, entrypoint, version } = readInstalled(join(pinnedFolder(host), release));
  return { path: join(folder, entrypoint), version };
}

/** The pin moves only once the copy is whole and has run. */
export async function pinOwnPackage(host: Host): Promise<void> {
  const source = packageFolder(host);
  if (!existsSync(join(source, MANIFEST))) {
    throw new UserError(`${host.executable} is not part of a package, so there is none to copy. Use install.sh.`);
  }
  const { target, entrypoint } = readInstalled(source);
  const release = `local-${Bun.SHA256.hash(readFileSync(host.executable), "hex").slice(0, 16)}-${target}`;
  const folder = join(pinnedFolder(host), release);
  if (!existsSync(folder)) {
    const staged = `${folder}.new`;
    makePrivateFolder(pinnedFolder(host));
    rmSync(staged, { recursive: true, force: true });
    cpSync(source, staged, { recursive: true });
    await proveStarts(join(staged, entrypoint), VERSION, host.env);
    renameSync(staged, folder);
  }
  writeAtomically(join(pinnedFolder(host), "pin.json"), `${JSON.stringify({ version: 1, release })}\n`);
}

export function discardUnpinned(host: Host): void {
  const release = pinnedRelease(host);
  const unpinned = listFolder(pinnedFolder(host)).filter((name) => name.startsWith("local-") && name !== release);
  for (const name of unpinned) rmSync(join(pinnedFolder(host), name), { recursive: true });
}
