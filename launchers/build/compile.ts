// Compiles the source into one executable.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { $ } from "bun";
import type { STAMP } from "../../src/host/identity.ts";
import { type PackageFile, program } from "./package.ts";
import { NATIVE, npmPackage, ROOT, type Target } from "./targets.ts";

const ENTRY_POINTS = ["src/main.ts", "src/rewind/worker.ts"];
/** With bytecode, most runs are over before the JIT would repay its work, so it is held back. */
const BYTECODE = ["--bytecode", "--compile-jit-policy=8"];

async function flagsFor(target: Target, quick: boolean): Promise<string[]> {
  // Machine code is faster to run and smaller in memory, but slow to build, and only for the machine that builds it.
  if (target.name === NATIVE && !target.exe) return quick ? BYTECODE : ["--aot"];
  const runtime =
    target.name === NATIVE ? process.execPath : join(await npmPackage(`@oven/${target.bun}`), `bin/bun${target.exe}`);
  return [`--target=${target.bun}`, `--compile-executable-path=${runtime}`, ...BYTECODE, ...(quick ? [] : ["--trim"])];
}

/** `inputs` are the source files that went in. */
export async function compile(
  target: Target,
  stamp: typeof STAMP,
  quick: boolean,
): Promise<{ executable: PackageFile; inputs: string[] }> {
  using cleanup = new DisposableStack();
  const scratch = cleanup.adopt(mkdtempSync(join(tmpdir(), "codex-build-")), (path) =>
    rmSync(path, { recursive: true }),
  );
  const [outfile, metafile] = [join(scratch, `codex${target.exe}`), join(scratch, "meta.json")];
  const flags = [
    ...["--compile", "--minify", "--format=esm", "--splitting", ...(await flagsFor(target, quick))],
    // Without these the executable would run a repository's bunfig.toml preload and load its .env.
    ...["--no-compile-autoload-bunfig", "--no-compile-autoload-dotenv"],
    ...["--define", `BUILD_STAMP=${JSON.stringify(stamp)}`, `--outfile=${outfile}`, `--metafile=${metafile}`],
  ];
  await $`${process.execPath} build ${flags} ${ENTRY_POINTS}`.cwd(ROOT).quiet();
  const { inputs } = JSON.parse(readFileSync(metafile, "utf8"));
  return { executable: program(`bin/codex${target.exe}`, outfile), inputs: Object.keys(inputs) };
}
