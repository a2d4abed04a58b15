// What the scripts in package.json run. It needs only Node: it installs the pinned packages (Bun among
// them) and builds, each only when its inputs have changed.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, realpathSync, statSync, unlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { constants } from "node:os";
import { basename, join, relative } from "node:path";

const root = join(import.meta.dirname, "..");
const isWindows = process.platform === "win32";
const dist = join(root, isWindows ? "dist/x86_64-pc-windows-msvc" : "dist/x86_64-unknown-linux-gnu");
/** npm leaves the lockfile out of a package. */
const isCheckout = existsSync(join(root, "package-lock.json"));

/** Bun's install script, where it runs, moves the program from the first place to the second. */
function findBun() {
  const places = [isWindows ? "@oven/bun-windows-x64/bin/bun.exe" : "@oven/bun-linux-x64/bin/bun", "bun/bin/bun.exe"];
  const folders = isCheckout ? [join(root, "node_modules")] : createRequire(import.meta.url).resolve.paths("bun");
  return folders.flatMap((folder) => places.map((place) => join(folder, place))).find(existsSync);
}

function run(program, args, options) {
  const { status, signal, error } = spawnSync(program, args, { cwd: root, stdio: "inherit", ...options });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 128 + constants.signals[signal]);
}

function changedAt(path) {
  const stat = statSync(path);
  const children = stat.isDirectory() ? readdirSync(path).map((name) => changedAt(join(path, name))) : [];
  return Math.max(stat.mtimeMs, ...children);
}

function isStale(output, inputs) {
  return !existsSync(output) || inputs.some((input) => changedAt(join(root, input)) > changedAt(output));
}

/**
 * To install a Git address, npm runs a second npm in a temporary clone. That one inherits --global, and so puts a link to
 * the clone where the first is about to unpack. This makes the place a folder again. The bundleDependencies entry in
 * package.json bundles nothing: it makes the first npm wait for the second before it unpacks any dependency there.
 */
function undoLinkToClone() {
  const place = join(process.env.npm_config_global_prefix, "lib/node_modules", process.env.npm_package_name);
  if (!isCheckout || !existsSync(place) || realpathSync(place) !== root) return;
  unlinkSync(place);
  mkdirSync(place);
}

const [task, ...args] = process.argv.slice(2);
// Setting up must neither read the program's stdin nor write to its stdout.
const aside = { stdio: ["ignore", 2, 2] };

const isPreparingClone = Boolean(process.env._PACOTE_NO_PREPARE_);
if (task === "postinstall" && isPreparingClone) undoLinkToClone();
if (task === "postinstall" && (isCheckout || isPreparingClone)) process.exit(0);
if (isCheckout && (!findBun() || isStale(join(root, "node_modules/.package-lock.json"), ["package-lock.json"]))) {
  run("npm", ["ci", "--include=dev", "--include=optional"], { ...aside, shell: isWindows });
}
const bun = findBun();
const manifest = join(dist, "codex-package.json");
const needsBuild = () => isStale(manifest, ["src", "launchers", "build.ts", "package-lock.json"]);
/** Only a release build goes on to write an archive. */
const isRelease = () => !isStale(join(root, `dist/codex-${basename(dist)}.tar.gz`), [relative(root, manifest)]);
if (task === "build") run(bun, ["build.ts", ...args]);
else if (task === "install" || task === "postinstall") run(bun, ["build.ts", "--out", dist]);
else if (task === "bench" && (needsBuild() || !isRelease())) run(bun, ["build.ts"], aside);
else if (needsBuild()) run(bun, ["build.ts", "--quick"], aside);
if (task === "test") run(bun, ["test", "--timeout=30000", ...args]);
if (task === "bench") run(bun, [`test/bench/${args[0]}.ts`, ...args.slice(1)]);
if (task === "catalog") run(bun, ["src/build/update-catalog.ts", ...args]);
if (task === "drift") run(bun, ["test/drift/index.ts", ...args]);
if (task === "start") {
  // Ctrl+C reaches codEx too, and is for it to handle.
  process.on("SIGINT", () => {});
  run(join(dist, "bin/codex"), args, { cwd: process.env.INIT_CWD });
}
