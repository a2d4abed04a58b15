import { expect, test } from "bun:test";
import { rmSync, symlinkSync } from "node:fs";
import { $ } from "bun";
import fc from "fast-check";
import { Box } from "../support/box.ts";
import { cleanUp } from "../support/cleanup.ts";
import { holds } from "../support/property.ts";
import { Engine, treeOf } from "../support/rewind.ts";

const FOLDERS = ["", "a/", "a/b/", "build/", "a/build/", "[x]/", "ü/", "a/b/build/"];
const FILES = ["f", "F", "f.log", "é", "a b", "#c", "!d", "..."];
const PIECES = [
  "a",
  "b",
  "build",
  "f",
  "*",
  "**",
  "*.log",
  "?",
  "??",
  "[a-f]",
  "[!f]",
  "é",
  "\\[x\\]",
  "a b",
  "\\#c",
  "\\!d",
  "f*",
  "...",
];

const pattern = fc
  .tuple(
    fc.constantFrom("", "", "!", "/", "!/", "#"),
    fc.array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 3 }),
    fc.constantFrom("", "", "/", " "),
  )
  .map(([start, pieces, end]) => start + pieces.join("/") + end);
const ignoreFile = fc.record({
  path: fc.constantFrom(
    ".git/info/exclude",
    "../home/.config/git/ignore",
    ...FOLDERS.map((folder) => `${folder}.gitignore`),
  ),
  patterns: fc.array(pattern, { minLength: 1, maxLength: 4 }),
  ending: fc.constantFrom("\n", "\r\n"),
  bom: fc.constantFrom("", "\ufeff"),
});

async function captured(box, cwd = box.workspace) {
  const engine = new Engine({ host: { ...box.host, cwd } });
  const { entry } = await engine.run("snapshot", "");
  const copy = box.path("../copy");
  rmSync(copy, { recursive: true, force: true });
  await engine.run("export", "manual", entry.sequence, copy);
  const files = Object.entries(treeOf(copy)).filter(([, what]) => what.startsWith("file"));
  return files.map(([path]) => Buffer.from(path, "latin1").toString()).sort();
}

async function listedByGit(box, cwd = box.workspace) {
  return (await $`git ls-files -z --others --exclude-standard`.cwd(cwd).env(box.env).text())
    .split("\0")
    .filter(Boolean)
    .sort();
}

test("a snapshot holds what `git ls-files` lists, as the rules change", async () => {
  const agrees = fc.asyncProperty(
    fc.array(fc.array(ignoreFile, { minLength: 1, maxLength: 3 }), { minLength: 3, maxLength: 3 }),
    async (rounds) => {
      const box = new Box();
      await $`git init -q`.cwd(box.workspace).env(box.env);
      for (const folder of FOLDERS) for (const name of FILES) box.write(folder + name, "");
      for (const files of rounds) {
        for (const { path, patterns, ending, bom } of files) box.write(path, bom + patterns.join(ending) + ending);
        // Only what is older than a tick of the clock is remembered from one capture to the next.
        await Bun.sleep(25);
        expect(await captured(box)).toEqual(await listedByGit(box));
      }
      const below = await listedByGit(box, box.path("a"));
      if (below.length > 0) expect(await captured(box, box.path("a"))).toEqual(below);
    },
  );
  await holds(agrees.afterEach(cleanUp), 25);
}, 600_000);

test("rules above the project's root do not count, nor do those that ignore the workspace itself", async () => {
  const box = new Box();
  box.write("../.gitignore", "*\n");
  box.write(".gitignore", "scratch\n");
  box.write("scratch/work", "");
  expect([await captured(box), await captured(box, box.path("scratch"))]).toEqual([[".gitignore"], ["work"]]);
});

test("as in Git, a linked .gitignore is not followed, and a last line may end in a carriage return", async () => {
  const box = new Box();
  await $`git init -q`.cwd(box.workspace).env(box.env);
  for (const path of ["a/one", "b/two"]) box.write(path, "");
  symlinkSync(box.write("rules", "one\n"), box.path("a/.gitignore"));
  box.write("b/.gitignore", "two\r");
  const regular = (await listedByGit(box)).filter((path) => path !== "a/.gitignore");
  expect([await captured(box), regular]).toEqual([regular, ["a/one", "b/.gitignore", "rules"]]);
});
