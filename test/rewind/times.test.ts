import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { Box } from "../support/box.ts";
import { patch, sh } from "../support/model.ts";
import { restore, rewind } from "../support/rewind.ts";

const LONG_AGO = 1_000_000_500;
const timeOf = (box, path) => fs.statSync(box.path(path)).mtimeMs;

function writeOld(box, path, content, time = LONG_AGO) {
  fs.utimesSync(box.write(path, content), time / 1000, time / 1000);
}

test("new content gets the present time in a restore and an undo, however it comes back", async () => {
  const box = new Box();
  const names = ["edited", "merged", "renamed", "moved"];
  for (const name of [...names, "mode"]) writeOld(box, name, "a\nb\nc\n");
  await box.turn([
    [sh("sed -i s/a/A/ edited merged; mv renamed renamed2; chmod +x mode")],
    [patch("*** Update File: moved", "*** Move to: moved2", "-a", "+A")],
  ]);
  writeOld(box, "merged", "A\nb\nmine\n");
  const stale = (paths, since) => paths.filter((path) => timeOf(box, path) < since);
  expect(stale(["moved2"], LONG_AGO + 1)).toEqual([]);
  const restoredAt = Date.now() - 1;
  await restore(box, 1, "--scope", "files");
  expect([stale(names, restoredAt), timeOf(box, "mode")]).toEqual([[], LONG_AGO]);
  const undoneAt = Date.now() - 1;
  await rewind(box, "undo", "--yes");
  expect(stale(["edited", "merged", "renamed2", "moved2"], undoneAt)).toEqual([]);
  await rewind(box, "export", 1, "../copy");
  expect(timeOf(box, "../copy/edited")).toBe(LONG_AGO);
});

test("an output that was stale stays older than its source, and an ignored one keeps its time", async () => {
  const box = new Box({ config: "rewind_respect_gitignore = false" });
  box.write(".gitignore", "*.o\n");
  writeOld(box, "main.o", "old");
  writeOld(box, "output", "old");
  writeOld(box, "main.c", "old", LONG_AGO + 1000);
  await box.turn([[sh("echo new | tee main.c main.o output")]]);
  await restore(box, 1);
  expect([box.read("main.o"), timeOf(box, "main.o")]).toEqual(["old", LONG_AGO]);
  expect(timeOf(box, "output")).toBeLessThan(timeOf(box, "main.c"));
});
