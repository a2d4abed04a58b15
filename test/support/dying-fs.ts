import * as realFs from "node:fs";

/** Kills this process before the Nth change to the disk by rewind's code. Returns a function that counts one more. */
export function dieAtChange(step) {
  let changes = 0;
  const count = () => {
    if (++changes === step) process.kill(process.pid, "SIGKILL");
  };

  const counting = (module, names) => ({
    ...module,
    ...Object.fromEntries(
      names.map((name) => [
        name,
        (...args) => {
          count();
          return module[name](...args);
        },
      ]),
    ),
  });

  const CHANGES = ["writeFile", "write", "rename", "rm", "rmdir", "unlink", "mkdir", "symlink", "fchmod"];
  const exports = {
    ...counting(
      realFs,
      CHANGES.map((name) => `${name}Sync`),
    ),
    promises: counting(realFs.promises, ["writeFile", "write", "rename"]),
  };

  Bun.plugin({
    name: "dying file system",
    setup(build) {
      build.module("dying:fs", () => ({ loader: "object", exports }));
      build.onLoad({ filter: /\/src\/rewind\/.*\.ts$/ }, ({ path }) => ({
        loader: "ts",
        contents: realFs.readFileSync(path, "utf8").replace('"node:fs"', '"dying:fs"'),
      }));
    },
  });

  return count;
}
