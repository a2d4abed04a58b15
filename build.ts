// Compiles codEx into dist/<target>/, in the layout that codex-package.json describes.
// Usage: bun build.ts [--quick] [--out DIR] [--repository URL]
import { chmodSync, copyFileSync, existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { $ } from "bun";
import { version } from "./package.json";

const target = "x86_64-unknown-linux-gnu";
const root = import.meta.dirname;
const { values: options } = parseArgs({
  options: { quick: { type: "boolean" }, out: { type: "string" }, repository: { type: "string" } },
});
const out = resolve(options.out ?? join(root, "dist", target));

function place(source: string, path: string, mode: number): void {
  const destination = join(out, path);
  mkdirSync(dirname(destination), { recursive: true });
  // A copy that is running cannot be overwritten, only replaced.
  rmSync(destination, { force: true });
  copyFileSync(source, destination);
  chmodSync(destination, mode);
}

async function servesAsBwrap(tree: string): Promise<boolean> {
  return (await $`${join(tree, "usr/bin/bwrap")} --help`.nothrow().text()).includes("--bind-fd");
}

/** The root of a tree that holds usr/bin/bwrap: the system's own, or the distribution's package unpacked without root. */
async function bubblewrapTree(): Promise<string> {
  const unpacked = join(root, "node_modules/.cache/bubblewrap");
  for (const tree of ["/", unpacked]) if (await servesAsBwrap(tree)) return tree;
  const advice = "The sandbox needs a /usr/bin/bwrap that has --bind-fd. Install bubblewrap 0.10 or later.";
  if (!Bun.which("apt-get")) throw new Error(advice);
  const scratch = mkdtempSync(join(tmpdir(), "bubblewrap-"));
  const apt = ["-qq", "-o", `Dir::State::Lists=${scratch}/lists`, "-o", `Dir::Cache=${scratch}/cache`];
  try {
    await $`mkdir -p lists/partial cache ${unpacked}`.cwd(scratch);
    await $`apt-get ${apt} update && apt-get ${apt} download bubblewrap`.cwd(scratch).quiet();
    await $`dpkg-deb --extract bubblewrap_*.deb ${unpacked}`.cwd(scratch);
  } finally {
    rmSync(scratch, { recursive: true });
  }
  if (await servesAsBwrap(unpacked)) return unpacked;
  throw new Error(advice);
}

async function githubOrigin(): Promise<string | undefined> {
  const origin = await $`git remote get-url origin`.cwd(root).nothrow().text();
  const name = origin.trim().match(/\bgithub\.com[:/]([\w.-]+\/[\w.-]+?)(\.git)?\/?$/)?.[1];
  return name && `https://github.com/${name}`;
}

const ripgrep = join(root, "node_modules/@vscode/ripgrep-linux-x64");
place(join(ripgrep, "bin/rg"), "codex-path/rg", 0o755);
place(join(ripgrep, "LICENSE"), "codex-resources/licenses/ripgrep", 0o644);
place(join(root, "launchers/apply_patch"), "codex-path/apply_patch", 0o755);
place(join(root, "LICENSE"), "codex-resources/licenses/codex", 0o644);

const bubblewrap = await bubblewrapTree();
place(join(bubblewrap, "usr/bin/bwrap"), "codex-resources/bwrap", 0o755);
const notice = ["usr/share/doc/bubblewrap/copyright", "usr/share/licenses/bubblewrap/COPYING"]
  .map((path) => join(bubblewrap, path))
  .find(existsSync);
if (notice) place(notice, "codex-resources/licenses/bubblewrap", 0o644);

const stamp = {
  repository: options.repository ?? (await githubOrigin()),
  bwrapDigest: Bun.SHA256.hash(await Bun.file(join(out, "codex-resources/bwrap")).bytes(), "hex"),
};
const flags = [
  ...["--compile", "--minify", "--format=esm", "--splitting"],
  // Machine code is faster to run and smaller in memory, and bytecode far faster to build. With bytecode, most runs
  // are over before the JIT would repay its work, so it is held back.
  ...(options.quick ? ["--bytecode", "--compile-jit-policy=8"] : ["--aot"]),
  // Without these the executable would run a repository's bunfig.toml preload and load its .env.
  ...["--no-compile-autoload-bunfig", "--no-compile-autoload-dotenv"],
  ...["--define", `BUILD_STAMP=${JSON.stringify(stamp)}`],
];
await $`${process.execPath} build ${flags} src/main.ts src/rewind/worker.ts --outfile ${join(out, "bin/codex")}`
  .cwd(root)
  .quiet();

// Written last, so that it marks a finished build.
const manifest = {
  layoutVersion: 1,
  version,
  target,
  variant: "codex",
  entrypoint: "bin/codex",
  resourcesDir: "codex-resources",
  pathDir: "codex-path",
};
await Bun.write(join(out, "codex-package.json"), `${JSON.stringify(manifest)}\n`);
console.error(`Built ${out}`);
