// Puts a new package beside the installed one, and proves that it runs.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf, UserError } from "../host/errors.ts";
import { decodeText } from "../host/files.ts";
import type { Env } from "../host/host.ts";
import type { ArchivedFile } from "./archive.ts";
import { type Installed, MANIFEST, parseManifest, RECEIPT } from "./installed.ts";
import type { Release } from "./releases.ts";

const START_MS = 60_000;

function checkManifest(files: ArchivedFile[], { version }: Release, { target, entrypoint }: Installed): void {
  const file = files.findLast(({ name }) => name === MANIFEST);
  if (!file) throw new UserError(`The archive holds no ${MANIFEST}. Install that release with its install.sh.`);
  const manifest = parseManifest(decodeText(file.data), `The archive's ${MANIFEST}`);
  for (const [key, wanted] of Object.entries({ version, target, entrypoint })) {
    const given = manifest[key as keyof typeof manifest];
    if (given !== wanted) throw new UserError(`The archive's ${key} is ${given}, where ${wanted} was expected.`);
  }
}

export async function proveStarts(program: string, version: string, env: Env): Promise<void> {
  try {
    const options = { env, stdin: "ignore", stderr: "pipe", timeout: START_MS, killSignal: "SIGKILL" } as const;
    const child = Bun.spawn([program, "--version"], options);
    const [stdout, stderr, status] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
    if (status !== 0) throw new Error(stderr.trim() || `it ended with status ${status}.`);
    if (!stdout.split(/\s/).includes(version)) throw new Error(`it says "${stdout.trim()}".`);
  } catch (error) {
    throw new UserError(`The new program does not start as version ${version}: ${messageOf(error)}`);
  }
}

export async function stage(
  folder: string,
  files: ArchivedFile[],
  release: Release,
  installed: Installed,
  env: Env,
): Promise<void> {
  checkManifest(files, release, installed);
  for (const { name, data, isProgram } of files) {
    const path = join(folder, name);
    try {
      mkdirSync(dirname(path), { recursive: true });
      // Each file is flushed, so that a power cut after the swap cannot leave an empty program.
      writeFileSync(path, data, { mode: isProgram ? 0o755 : 0o644, flush: true });
    } catch (error) {
      throw new UserError(`Cannot write ${path}: ${messageOf(error)}`);
    }
  }
  await proveStarts(join(folder, installed.entrypoint), release.version, env);
  writeFileSync(join(folder, RECEIPT), `${release.digest}\n`, { flush: true });
}
