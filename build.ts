// Builds codEx into dist/: a folder for each target, and the files of a release. docs/install.md lists the options.
import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { $ } from "bun";
import { version } from "./package.json";
import { localBwrap, staticBwrap } from "./src/build/bwrap.ts";
import { compile } from "./src/build/compile.ts";
import { enterProgram } from "./src/build/enter-program.ts";
import { licenses, textOf } from "./src/build/licenses.ts";
import { type PackageFile, program, writeArchive, writeFolder } from "./src/build/package.ts";
import { skillFiles } from "./src/build/skills.ts";
import { NATIVE, npmPackage, ROOT, TARGETS, type Target } from "./src/build/targets.ts";

const { values: options } = parseArgs({
  options: {
    target: { type: "string", default: NATIVE },
    all: { type: "boolean" },
    quick: { type: "boolean", default: false },
    out: { type: "string" },
    repository: { type: "string" },
  },
});

function githubAddress(remote: string): string | undefined {
  const name = remote.trim().match(/(?:^|[/@])github\.com[:/]([\w.-]+\/[\w.-]+?)(\.git)?\/?$/)?.[1];
  return name && `https://github.com/${name}`;
}

async function findRepository(): Promise<string | undefined> {
  if (options.repository === undefined) {
    // Inside someone's node_modules, Git would name their repository.
    if (!existsSync(join(ROOT, ".git"))) return undefined;
    return githubAddress(await $`git remote get-url origin`.cwd(ROOT).nothrow().text());
  }
  const address = githubAddress(options.repository);
  if (!address) throw new Error("--repository takes an address such as https://github.com/OWNER/NAME.");
  return address;
}

async function resourcesFor({ name, exe }: Target): Promise<PackageFile[]> {
  if (!exe) return [...(await (options.all || name !== NATIVE ? staticBwrap() : localBwrap())), enterProgram()];
  // pi-tui looks for this beside the executable. Without it, Shift+Tab reads as Tab.
  const addon = "native/win32/prebuilds/win32-x64/win32-platform.node";
  return [
    program(`bin/${addon}`, join(await npmPackage("@earendil-works/pi-tui"), addon)),
    program("codex-gitbash.sh", join(ROOT, "launchers/codex-gitbash.sh")),
    program("codex-path/apply_patch.cmd", join(ROOT, "launchers/apply_patch.cmd")),
  ];
}

async function packageFor(target: Target, repository: string | undefined): Promise<PackageFile[]> {
  const resources = await resourcesFor(target);
  const digests = Object.fromEntries(resources.map(({ name, data }) => [basename(name), Bun.SHA256.hash(data, "hex")]));
  const stamp = { repository, digests };
  const { executable, inputs } = await compile(target, stamp, options.quick);
  const ripgrep = await npmPackage(`@vscode/${target.ripgrep}`);
  const manifest = {
    ...{ layoutVersion: 1, version, target: target.name, variant: "codex" },
    ...{ entrypoint: executable.name, resourcesDir: "codex-resources", pathDir: "codex-path" },
  };
  return [
    executable,
    program(`codex-path/rg${target.exe}`, join(ripgrep, `bin/rg${target.exe}`)),
    program("codex-path/apply_patch", join(ROOT, "launchers/apply_patch")),
    ...resources,
    ...skillFiles(),
    ...(await licenses(inputs, ripgrep)),
    // Last, so that it marks a finished build.
    { name: "codex-package.json", data: `${JSON.stringify(manifest)}\n` },
  ];
}

async function build(): Promise<void> {
  const targets = TARGETS.filter(({ name }) => options.all || name === options.target);
  if (targets.length === 0) throw new Error(`--target takes one of ${TARGETS.map(({ name }) => name).join(", ")}.`);
  if (options.all && options.out) throw new Error("--out holds one target, so it cannot go with --all.");
  const repository = await findRepository();
  const dist = join(ROOT, "dist");
  for (const target of targets) {
    const files = await packageFor(target, repository);
    const folder = resolve(options.out ?? join(dist, target.name));
    writeFolder(folder, files);
    console.error(`Built ${folder}`);
    if (options.quick || options.out) continue;
    writeArchive(join(dist, `codex-${target.name}.tar.gz`), files);
    const installer = textOf(ROOT, "install.sh").replace('repository=""', `repository="${repository ?? ""}"`);
    writeFolder(dist, [{ name: "install.sh", data: installer, isProgram: true }]);
  }
}

try {
  await build();
} catch (error) {
  console.error(error instanceof $.ShellError ? error.stderr.toString() : `${error}`);
  process.exit(1);
}
