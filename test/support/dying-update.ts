// A program that runs one half of an update and is killed at its Nth change to the disk.
// Usage: bun dying-update.ts N linux|windows FOLDER
import * as realFs from "node:fs";

const [step, system, folder] = process.argv.slice(2);
const real = { ...realFs };
let changes = 0;

const dying =
  (name) =>
  (...args) => {
    if (++changes === Number(step)) process.kill(process.pid, "SIGKILL");
    return real[name](...args);
  };
const CHANGES = ["writeFileSync", "renameSync", "rmSync", "mkdirSync", "cpSync"];
const exports = { ...real, ...Object.fromEntries(CHANGES.map((name) => [name, dying(name)])) };

Bun.plugin({
  name: "dying file system",
  setup(build) {
    build.module("dying:fs", () => ({ loader: "object", exports }));
    build.onLoad({ filter: /\/src\/install\/.*\.ts$/ }, ({ path }) => ({
      loader: "ts",
      contents: realFs.readFileSync(path, "utf8").replace('"node:fs"', '"dying:fs"'),
    }));
  },
});

if (system === "windows") await (await import("../../src/install/swap-windows.ts")).swapFiles(folder, `${folder}.new`);
else {
  const host = { platform: "linux", env: process.env, executable: `${folder}/bin/codex` };
  await (await import("../../src/install/update.ts")).update(host, {
    say() {},
    downloading: (_, download) => download(),
  });
}
