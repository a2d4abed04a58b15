// Plants imports in a scratch copy of the linter's settings, and compares what Biome refuses with the architecture page.
import { expect, test } from "bun:test";
import { copyFileSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, posix } from "node:path";
import { afterTest } from "./support/cleanup.ts";

const ROOT = join(import.meta.dirname, "..");
const page = readFileSync(join(ROOT, "docs/architecture.md"), "utf8");
const LAYERS = [
  ...page
    .split("## Folders")[1]
    .split("\n## ")[0]
    .matchAll(/^\| `(\w+)\/` \|/gm),
].map(([, name]) => name);
const FOLDERS = [...LAYERS, "build"];
const FRONT_ENDS = ["tui", "server", "exec"];

function lint(files, rule) {
  const scratch = mkdtempSync(join(tmpdir(), "codex-layers-"));
  afterTest(() => rmSync(scratch, { recursive: true }));
  for (const name of ["biome.json", ".gitignore"]) copyFileSync(join(ROOT, name), join(scratch, name));
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(dirname(join(scratch, "src", file)), { recursive: true });
    writeFileSync(join(scratch, "src", file), text);
  }
  const biome = [process.execPath, join(ROOT, "node_modules/@biomejs/biome/bin/biome")];
  const run = Bun.spawnSync([...biome, "lint", "--reporter=github", "--max-diagnostics=none", "src"], { cwd: scratch });
  expect(run.exitCode).toBe(1);
  const errors = run.stdout.toString().matchAll(/^::error title=lint\/\w+\/(\w+),file=.*?src\/([^,]+),line=(\d+)/gm);
  return [...errors].filter(([, name]) => name === rule).map(([, , file, line]) => ({ file, line: Number(line) }));
}

/** Each case is a file, the file that it imports, and whether it may. */
function expectRefusals(cases, write = (path) => `import "${path}";`) {
  const byFile = Object.groupBy(cases, ([file]) => file);
  const importOf = ([file, target]) => write(posix.relative(dirname(file), target).replace(/^(?!\.)/, "./"));
  const files = Object.entries(byFile).map(([file, own]) => [file, own.map(importOf).join("\n")]);
  const refused = lint(Object.fromEntries(files), "noRestrictedImports").map(
    ({ file, line }) => byFile[file][line - 1],
  );
  const names = (list) => list.map(([file, target]) => `${file} imports ${target}`).sort();
  expect(names(refused)).toEqual(names(cases.filter(([, , isAllowed]) => !isAllowed)));
}

function mayImport(from, to) {
  if (from === to || from === "build") return true;
  if (from === "cli" || FRONT_ENDS.includes(from)) return [...FRONT_ENDS, "host", "protocol"].includes(to);
  return LAYERS.indexOf(to) > LAYERS.indexOf(from);
}

test("the architecture page places every folder of the source", () => {
  const folders = readdirSync(join(ROOT, "src"), { withFileTypes: true }).filter((entry) => entry.isDirectory());
  expect(folders.map(({ name }) => name).sort()).toEqual(FOLDERS.toSorted());
});

test("imports point down the layers and never past the agent, at any depth", () => {
  const places = ["file.ts", "a/file.ts", "a/b/c/file.ts"];
  const between = (from, to) =>
    places.flatMap((file) => places.map((target) => [`${from}/${file}`, `${to}/${target}`, mayImport(from, to)]));
  expectRefusals(FOLDERS.flatMap((from) => FOLDERS.flatMap((to) => between(from, to))));
});

test("an exception opens only what it names", () => {
  expectRefusals([
    ["main.ts", "cli/root.ts", true],
    ["main.ts", "build/compile.ts", false],
    ["cli/login.ts", "agent/threadless.ts", true],
    ["cli/login.ts", "agent/requests/account.ts", false],
    ["cli/login.ts", "model/auth/login.ts", false],
    ["cli/plugin.ts", "extensions/plugins/install.ts", false],
    ["cli/rewind/points.ts", "rewind/operations.ts", false],
    ["cli/rewind/maintenance.ts", "rewind/operations.ts", true],
    ["cli/doctor/checks.ts", "model/connection.ts", true],
    ["cli/doctor/checks.ts", "build/targets.ts", false],
    ["server/methods/config.ts", "config/table.ts", true],
    ["server/methods/config.ts", "config/load.ts", false],
    ["server/methods/config.ts", "agent/agent.ts", false],
    ["server/daemon/program.ts", "install/layout.ts", true],
    ["server/daemon/program.ts", "config/load.ts", false],
    ["server/daemon/serve.ts", "install/layout.ts", false],
    ["tui/commands/index.ts", "tui/restore/commands.ts", true],
    ["tui/commands/index.ts", "rewind/rewind.ts", false],
  ]);
});

test.each(['import type { T } from "PATH";', 'export { value } from "PATH";', 'await import("PATH");'])(
  "the rule holds for %s",
  (form) => {
    expectRefusals([["host/file.ts", "agent/agent.ts", false]], (path) => form.replace("PATH", path));
  },
);

test("a cycle is refused, even one of types", () => {
  const files = {
    "host/a.ts": 'import type { B } from "./b.ts";\nexport type A = B[];',
    "host/b.ts": 'import type { A } from "./a.ts";\nexport type B = { a: A };',
  };
  expect(lint(files, "noImportCycles")).toHaveLength(2);
});
