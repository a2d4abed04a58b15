import { expect, test } from "bun:test";
import { lstatSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { writeAtomically } from "../../src/host/files.ts";
import { findRepository } from "../../src/host/git.ts";
import { tryLock } from "../../src/host/lock.ts";
import { resolveLinks } from "../../src/host/paths.ts";
import { Box } from "../support/box.ts";

test("an atomic write keeps a link and a mode, and leaves nothing behind", () => {
  const box = new Box();
  box.write("dir/real", "old", 0o640);
  symlinkSync("real", box.path("dir/link"));
  writeAtomically(box.path("dir/link"), "new");
  expect([box.read("dir/real"), statSync(box.path("dir/real")).mode & 0o777]).toEqual(["new", 0o640]);
  expect([lstatSync(box.path("dir/link")).isSymbolicLink(), readdirSync(box.path("dir")).length]).toEqual([true, 2]);
});

test("links resolve as the kernel resolves them, dangling ones too", () => {
  const box = new Box();
  box.write("a/b/file", "");
  symlinkSync("a/b", box.path("deep"));
  symlinkSync("deep/../absent", box.path("dangling"));
  symlinkSync("loop", box.path("loop"));
  expect(resolveLinks(box.path("dangling/new"))).toBe(box.path("a/absent/new"));
  expect(() => resolveLinks(box.path("loop"))).toThrow("loop of symbolic links");
});

test("a worktree belongs to a repository only if that repository names it", () => {
  const box = new Box();
  box.write(".git/worktrees/w/gitdir", `${box.path("../real/.git")}\n`);
  for (const name of ["real", "impostor"]) box.write(`../${name}/.git`, `gitdir: ${box.path(".git/worktrees/w")}\r\n`);
  expect(findRepository(box.path("../real")).mainRoot).toBe(box.workspace);
  expect(findRepository(box.path("../impostor")).mainRoot).toBe(box.path("../impostor"));
});

test("shared locks exclude only an exclusive one", () => {
  const path = new Box().path("lock");
  const readers = [tryLock(path, "shared"), tryLock(path, "shared")];
  expect(tryLock(path)).toBeUndefined();
  for (const reader of readers) reader[Symbol.dispose]();
  using writer = tryLock(path);
  expect([Boolean(writer), tryLock(path, "shared")]).toEqual([true, undefined]);
});
