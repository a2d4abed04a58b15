// A program that runs one snapshot operation and is killed at its Nth change to the disk.
// Usage: bun dying.ts N WORKSPACE_JSON OPERATION_JSON
import * as realFs from "node:fs";

const [step, workspace, operation] = process.argv.slice(2).map((word) => JSON.parse(word));
let changes = 0;

const counting = (module, names) => ({
  ...module,
  ...Object.fromEntries(
    names.map((name) => [
      name,
      (...args) => {
        if (++changes === step) process.kill(process.pid, "SIGKILL");
        return module[name](...args);
      },
    ]),
  ),
});

const CHANGES = ["writeFile", "rename", "rm", "rmdir", "unlink", "mkdir", "symlink", "fchmod"];
const exports = {
  ...counting(
    realFs,
    CHANGES.map((name) => `${name}Sync`),
  ),
  promises: counting(realFs.promises, ["writeFile", "rename"]),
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

const { snapshotsOf } = await import("../../src/rewind/operations.ts");
await snapshotsOf(workspace, {})(...operation);
