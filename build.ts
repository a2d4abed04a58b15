// Compiles codEx into dist/<target>/, in the layout that codex-package.json describes.
// Usage: bun build.ts [--target NAME] [--quick] [--out DIR] [--repository URL]
import { chmodSync, copyFileSync, existsSync, mkdirSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { $ } from "bun";
import { bubblewrapTree } from "./launchers/build/bwrap.ts";
import { NATIVE, npmPackage, ROOT, TARGETS } from "./launchers/build/targets.ts";
import { version } from "./package.json";

const { values: options } = parseArgs({
  options: {
    target: { type: "string", default: NATIVE },
    quick: { type: "boolean" },
    out: { type: "string" },
    repository: { type: "string" },
  },
});
const target = TARGETS.find(({ name }) => name === options.target);
if (!target) throw new Error(`--target takes one of ${TARGETS.map(({ name }) => name).join(", ")}.`);
const out = resolve(options.out ?? join(ROOT, "dist", target.name));

function place(source: string, path: string, mode: number): void {
  const destination = join(out, path);
  mkdirSync(dirname(destination), { recursive: true });
  // A copy that is running cannot be overwritten, only replaced.
  rmSync(destination, { force: true });
  copyFileSync(source, destination);
  chmodSync(destination, mode);
}

async function githubOrigin(): Promise<string | undefined> {
  const origin = await $`git remote get-url origin`.cwd(ROOT).nothrow().text();
  const name = origin.trim().match(/\bgithub\.com[:/]([\w.-]+\/[\w.-]+?)(\.git)?\/?$/)?.[1];
  return name && `https://github.com/${name}`;
}

const ripgrep = await npmPackage(`@vscode/${target.ripgrep}`);
place(join(ripgrep, `bin/rg${target.exe}`), `codex-path/rg${target.exe}`, 0o755);
place(join(ripgrep, "LICENSE"), "codex-resources/licenses/ripgrep", 0o644);
place(join(ROOT, "launchers/apply_patch"), "codex-path/apply_patch", 0o755);
place(join(ROOT, "LICENSE"), "codex-resources/licenses/codex", 0o644);

let bwrapDigest: string | undefined;
if (target.exe) {
  // pi-tui looks for this beside the executable. Without it, Shift+Tab reads as Tab.
  const addon = "native/win32/prebuilds/win32-x64/win32-platform.node";
  place(join(await npmPackage("@earendil-works/pi-tui"), addon), `bin/${addon}`, 0o644);
  const launcher = join(ROOT, "launchers/codex-gitbash.sh");
  if (existsSync(launcher)) place(launcher, "codex-gitbash.sh", 0o755);
} else {
  const bubblewrap = await bubblewrapTree();
  place(join(bubblewrap, "usr/bin/bwrap"), "codex-resources/bwrap", 0o755);
  const notice = ["usr/share/doc/bubblewrap/copyright", "usr/share/licenses/bubblewrap/COPYING"]
    .map((path) => join(bubblewrap, path))
    .find(existsSync);
  if (notice) place(notice, "codex-resources/licenses/bubblewrap", 0o644);
  bwrapDigest = Bun.SHA256.hash(await Bun.file(join(out, "codex-resources/bwrap")).bytes(), "hex");
}

const stamp = { repository: options.repository ?? (await githubOrigin()), bwrapDigest };
const runtime = join(await npmPackage(`@oven/${target.bun}`), `bin/bun${target.exe}`);
// With bytecode, most runs are over before the JIT would repay its work, so it is held back.
const bytecode = ["--bytecode", "--compile-jit-policy=8"];
const flags = [
  ...["--compile", "--minify", "--format=esm", "--splitting"],
  ...(target.name === NATIVE ? [] : [`--target=${target.bun}`, `--compile-executable-path=${runtime}`]),
  // Machine code is faster to run and smaller in memory, and bytecode far faster to build.
  ...(options.quick ? bytecode : target.name === NATIVE && !target.exe ? ["--aot"] : [...bytecode, "--trim"]),
  // Without these the executable would run a repository's bunfig.toml preload and load its .env.
  ...["--no-compile-autoload-bunfig", "--no-compile-autoload-dotenv"],
  ...["--define", `BUILD_STAMP=${JSON.stringify(stamp)}`],
];
const entrypoint = `bin/codex${target.exe}`;
await $`${process.execPath} build ${flags} src/main.ts src/rewind/worker.ts --outfile ${join(out, entrypoint)}`
  .cwd(ROOT)
  .quiet();

// Written last, so that it marks a finished build.
const manifest = {
  layoutVersion: 1,
  version,
  target: target.name,
  variant: "codex",
  entrypoint,
  resourcesDir: "codex-resources",
  pathDir: "codex-path",
};
await Bun.write(join(out, "codex-package.json"), `${JSON.stringify(manifest)}\n`);
console.error(`Built ${out}`);
