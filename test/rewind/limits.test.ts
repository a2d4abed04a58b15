import { expect, test } from "bun:test";
import { rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { Box } from "../support/box.ts";
import { sh } from "../support/model.ts";
import { Engine, outcome, restore, rewind, storeFiles } from "../support/rewind.ts";

const bytesIn = (box) => storeFiles(box).reduce((sum, path) => sum + statSync(path).blocks * 512, 0);
const scribble = [[sh("head -c 1000000 /dev/urandom >blob")]];

test("only the newest points are kept, with their numbers, and another conversation keeps its own", async () => {
  const box = new Box({ config: "rewind_max_snapshots = 2" });
  await box.turn();
  const other = box.request.body.prompt_cache_key;
  await box.turn(scribble);
  for (let turn = 2; turn <= 5; turn++) await box.nextTurn(scribble);
  expect((await rewind(box, "list")).map((point) => point.number)).toEqual([4, 5]);
  expect(await rewind(box, "list", "--thread", other)).toHaveLength(1);
  expect(bytesIn(box)).toBeLessThan(3_300_000);
  expect((await box.run(["rewind", "restore", "2", "-y"], { status: 1 })).stderr).toContain("--scope conversation");
});

test("over the limit, the conversations idle longest go, in any folder, but no manual snapshot and not the last undo", async () => {
  const box = new Box({ config: "rewind_max_store_mb = 4" });
  await box.turn(scribble);
  const undone = box.read("blob", "latin1");
  await restore(box, 1);
  box.write("by hand", Buffer.alloc(1_000_000));
  await rewind(box, "snapshot");
  const folders = ["one", "two", "three"].map((name) => dirname(box.write(`../${name}/blob`, "")));
  for (const cwd of folders) await box.turn(scribble, { cwd, args: ["--skip-git-repo-check"] });

  const counts = [];
  for (const cwd of folders)
    counts.push(JSON.parse((await box.run(["rewind", "list", "--json"], { cwd })).stdout).length);
  expect(counts).toEqual([0, 1, 1]);
  const { totalBytes, limitBytes } = await rewind(box, "gc");
  expect(Math.abs(totalBytes - bytesIn(box))).toBeLessThan(100_000);
  expect(totalBytes).toBeLessThanOrEqual(limitBytes);
  expect(await rewind(box, "list", "--thread", "manual")).toHaveLength(1);
  await rewind(box, "undo", "--yes");
  expect(box.read("blob", "latin1") === undone).toBe(true);
});

test("a workspace larger than the whole store is refused before it is copied", async () => {
  const box = new Box({ config: "rewind_max_store_mb = 1" });
  box.write("a", Buffer.alloc(2_000_000));
  expect((await box.turn()).stderr).toContain("holds 2 MB, more than rewind_max_store_mb");
  expect(storeFiles(box, "objects/**")).toEqual([]);
});

test("an edit in a folder of thousands costs about what it changed", async () => {
  const box = new Box();
  const engine = new Engine(box);
  for (let n = 0; n < 3000; n++) box.write(`f${n}`, "");
  await engine.turn(() => {});
  const before = bytesIn(box);
  await engine.turn(() => box.write("f7", "edited"));
  expect(bytesIn(box) - before).toBeLessThan(60_000);
});

test("everything in the store is private", async () => {
  const box = new Box();
  await box.turn(scribble);
  const paths = storeFiles(box).flatMap((path) => [path, dirname(path)]);
  expect(paths.filter((path) => statSync(path).mode & 0o077)).toEqual([]);
});

test("a turn that makes the folder too large leaves the conversation to rewind, and its files once there is room", async () => {
  const box = new Box({ config: "rewind_max_store_mb = 1" });
  await box.turn([[sh("touch a")]]);
  await box.nextTurn([[sh("touch b; head -c 2000000 /dev/zero >big")]]);
  expect((await box.run(["rewind", "restore", "2", "-y"], { status: 1 })).stderr).toContain("rewind_max_store_mb");
  await rewind(box, "gc");
  await restore(box, 2, "--scope", "conversation");
  rmSync(box.path("big"));
  expect((await restore(box, 1)).deleted).toEqual(["a", "b"]);
});

test("a capture of large files can be called off between them", async () => {
  const box = new Box();
  for (let n = 0; n < 8; n++) box.write(`f${n}`, Buffer.alloc(2 ** 20 + 1, n));
  const cancellation = new AbortController();
  const onProgress = () => setImmediate(() => cancellation.abort());
  await expect(new Engine(box, { signal: cancellation.signal, onProgress }).run("snapshot", "")).rejects.toThrow(
    "aborted",
  );
  expect(storeFiles(box, "objects/**").length).toBeLessThan(4);
});

test("what lies over 100 folders deep is reported, and stays", async () => {
  const box = new Box();
  const [deepest, beyond] = ["d/".repeat(100), "d/".repeat(101)];
  await box.turn([[sh(`mkdir -p ${beyond}; touch ${deepest}f ${beyond}f`)]]);
  expect((await box.nextTurn()).stderr).toContain("d/d (over 100 folders deep)");
  expect(await restore(box, 1)).toEqual(outcome({ deleted: [`${deepest}f`], kept: [beyond.slice(0, -1)] }));
  expect(box.has(`${beyond}f`)).toBe(true);
});
