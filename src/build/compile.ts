// Compiles the source into one executable.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { $ } from "bun";
import type { STAMP } from "../host/identity.ts";
import { WORKERS } from "../rewind/workers.ts";
import type { PackageFile } from "./package.ts";
import { NATIVE, npmPackage, ROOT, type Target } from "./targets.ts";

const ENTRY_POINTS = ["src/main.ts", ...WORKERS.map((file) => `src/rewind/${file}`)];
/** With bytecode, most runs are over before the JIT would repay its work, so it is held back. */
const BYTECODE = ["--bytecode", "--compile-jit-policy=8"];

async function flagsFor(target: Target, quick: boolean): Promise<string[]> {
  // Machine code is faster to run and smaller in memory, but slow to build, and only for the machine that builds it.
  if (target.name === NATIVE && !target.exe) return quick ? BYTECODE : ["--aot"];
  const runtime =
    target.name === NATIVE ? process.execPath : join(await npmPackage(`@oven/${target.bun}`), `bin/bun${target.exe}`);
  return [`--target=${target.bun}`, `--compile-executable-path=${runtime}`, ...BYTECODE, ...(quick ? [] : ["--trim"])];
}

/**
 * When Bun crashes on Windows, it has PowerShell upload a report. Only a variable that is set before it starts turns
 * that off, so the command is overwritten with one that does nothing. The link for reporting by hand is still printed.
 */
export function disarmCrashUpload(executable: Buffer): void {
  const upload = "Invoke-RestMethod -Uri";
  const at = executable.indexOf(Buffer.from(upload, "utf16le"));
  if (at < 0) throw new Error("This Bun uploads its crashes in another way. Update disarmCrashUpload.");
  executable.write("Write-Output".padEnd(upload.length), at, "utf16le");
}

/** `inputs` are the absolute paths of the source files that went in. */
export async function compile(
  target: Target,
  stamp: typeof STAMP,
  quick: boolean,
): Promise<{ executable: PackageFile; inputs: string[] }> {
  using cleanup = new DisposableStack();
  const scratch = cleanup.adopt(mkdtempSync(join(tmpdir(), "codex-build-")), (path) =>
    rmSync(path, { recursive: true }),
  );
  const outfile = join(scratch, `codex${target.exe}`);
  const metafile = join(scratch, "meta.json");
  const flags = [
    // The workers are found by their paths under src/. Left to itself, Bun picks another root inside node_modules.
    "--root=src",
    ...["--compile", "--minify", "--format=esm", "--splitting", ...(await flagsFor(target, quick))],
    // Without these the executable would run a repository's bunfig.toml preload and load its .env.
    ...["--no-compile-autoload-bunfig", "--no-compile-autoload-dotenv"],
    ...["--define", `BUILD_STAMP=${JSON.stringify(stamp)}`, `--outfile=${outfile}`, `--metafile=${metafile}`],
  ];
  await $`${process.execPath} build ${flags} ${ENTRY_POINTS}`.cwd(ROOT).quiet();
  const { inputs } = JSON.parse(readFileSync(metafile, "utf8"));
  const data = readFileSync(outfile);
  if (target.exe) disarmCrashUpload(data);
  return {
    executable: { name: `bin/codex${target.exe}`, data, isProgram: true },
    inputs: Object.keys(inputs).map((input) => resolve(ROOT, input)),
  };
}
