import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { asUser } from "../support/as-user.ts";
import { Box } from "../support/box.ts";
import { Engine, restore, rewind, storeFiles, treeOf } from "../support/rewind.ts";

const idOf = (content) => Bun.SHA256.hash(content, "hex");
const source = (n, version = "old") => `export const ${version}${n} = compute(${n});\n`.repeat(100);
const noise = (bytes) => crypto.getRandomValues(Buffer.alloc(bytes));
const packsOf = (box) => storeFiles(box, "objects/packs/*.pack");
const bytesOf = (paths) => paths.reduce((sum, path) => sum + fs.statSync(path).size, 0);
const labelsOf = (box) => packsOf(box).flatMap((path) => box.read(path, "latin1").match(/[0-9a-f]{64} +\d+ +\d+/g));
const back = (box, number = 1) => restore(box, number, "--thread", "manual");

function writeSources(box, version, count = 100) {
  for (let n = 0; n < count; n++) box.write(`d${n % 4}/f${n}`, source(n, version));
}

async function packed(options) {
  const box = new Box(options);
  writeSources(box);
  await rewind(box, "snapshot");
  return { box, pack: packsOf(box)[0], index: storeFiles(box, "objects/packs/*.idx")[0], tree: treeOf(box.workspace) };
}

function overwrite(path, position, bytes) {
  const content = fs.readFileSync(path);
  content.set(bytes, position);
  fs.writeFileSync(path, content);
}

function damage(box, id) {
  const [, offset, length] = labelsOf(box)
    .find((label) => label.startsWith(id))
    .split(/ +/);
  overwrite(packsOf(box)[0], Number(offset) + Math.floor(length / 2), Buffer.from("damage"));
}

async function expectExport(box, number, tree) {
  const copy = box.path(`../${crypto.randomUUID()}`);
  await rewind(box, "export", number, copy, "--thread", "manual");
  expect(Bun.deepEquals(treeOf(copy), tree)).toBe(true);
}

test("files of every size come back from a pack, which holds each content once and compressed", async () => {
  const box = new Box();
  writeSources(box);
  const sizes = [0, 1, 16_383, 16_384, 2 ** 20 - 1, 2 ** 20, 2 ** 20 + 1, 3 * 2 ** 20];
  for (const size of sizes) {
    const content = noise(size);
    for (const name of ["one", "same"]) box.write(`${name}${size}`, content);
  }
  box.write("text", Array.from({ length: 6000 }, (_, n) => source(n)).join(""));
  await rewind(box, "snapshot");
  await expectExport(box, 1, treeOf(box.workspace));
  const files = storeFiles(box, "objects/**");
  expect(files).toHaveLength(2);
  expect(bytesOf(files)).toBeLessThan(sizes.reduce((sum, size) => sum + size) + 300_000);
  await Bun.$`find ${box.workspace} -type f -exec touch {} +`;
  await rewind(box, "snapshot");
  expect(bytesOf(storeFiles(box, "objects/**")) - bytesOf(files)).toBeLessThan(30_000);
});

test.each([
  ["missing", (index) => fs.rmSync(index)],
  ["cut short", (index) => fs.truncateSync(index, 1000)],
  ["zeroed in the middle", (index) => overwrite(index, 2000, Buffer.alloc(4000))],
  ["wrong about offsets", (index, whole) => fs.writeFileSync(index, whole.replace(/(?<=\n\w{64} +)\d/g, "9"))],
])("an index that is %s is rebuilt", async (_, harm) => {
  const { box, index, tree } = await packed();
  const whole = box.read(index);
  harm(index, whole);
  await expectExport(box, 1, tree);
  expect(box.read(index)).toBe(whole);
});

test("the labels inside a stored copy of a pack do not mislead a rebuild", async () => {
  const box = new Box();
  for (let n = 0; n < 60; n++) box.write(`f${n}`, noise(30_000));
  await rewind(box, "snapshot");
  box.write("copy", fs.readFileSync(packsOf(box)[0]));
  await rewind(box, "snapshot");
  const indexes = storeFiles(box, "objects/packs/*.idx");
  const whole = indexes.map((path) => box.read(path));
  for (const path of indexes) fs.rmSync(path);
  await rewind(box, "verify");
  expect(indexes.map((path) => box.read(path))).toEqual(whole);
});

test("damage in a pack stops a restore, verify names that object alone, and the next snapshot stores it afresh", async () => {
  const { box, pack, index, tree } = await packed();
  const name = `object ${idOf(source(7))} in ${pack}`;
  damage(box, idOf(source(7)));
  writeSources(box, "new");
  const edited = treeOf(box.workspace);
  const { stderr } = await box.run(["rewind", "restore", "1", "--thread", "manual", "-y"], { status: 1 });
  expect(stderr).toContain(`${name} has been altered`);
  expect(treeOf(box.workspace)).toEqual(edited);
  const { stdout } = await box.run(["rewind", "verify", "--json"], { status: 1 });
  expect(JSON.parse(stdout).damaged).toEqual([name]);
  fs.rmSync(index);
  box.write("d3/f7", source(7));
  await rewind(box, "snapshot");
  await back(box);
  expect(treeOf(box.workspace)).toEqual(tree);
});

test("after a pack is cut short, a snapshot stores what it lost", async () => {
  const { box, pack, tree } = await packed();
  fs.truncateSync(pack, bytesOf([pack]) >> 1);
  await rewind(box, "snapshot");
  await expectExport(box, 2, tree);
  expect((await rewind(box, "verify")).damaged).toEqual([]);
});

test.each([
  ["small", source(7, "newer")],
  ["large", source(7, "newer").repeat(1000)],
])(
  "a damaged %s object that is about to be overwritten is stored again, and gc keeps the whole copy",
  async (_, text) => {
    const box = new Box();
    await rewind(box, "snapshot");
    writeSources(box);
    box.write("file", text);
    await rewind(box, "snapshot");
    const tree = treeOf(box.workspace);
    damage(box, idOf(text));
    await back(box);
    await rewind(box, "gc");
    await rewind(box, "undo", "--yes");
    expect(Bun.deepEquals(treeOf(box.workspace), tree)).toBe(true);
  },
);

test("gc frees even one dead object of a pack, and counts what stays", async () => {
  const { box } = await packed({ config: "rewind_max_snapshots = 1" });
  box.write("d3/f7", "edited");
  await rewind(box, "snapshot");
  const { bytes } = await rewind(box, "gc");
  expect(labelsOf(box).filter((label) => label.startsWith(idOf(source(7))))).toEqual([]);
  const used = storeFiles(box).reduce((sum, path) => sum + fs.statSync(path).blocks * 512, 0);
  expect(Math.abs(bytes - used)).toBeLessThan(20_000);
  await expectExport(box, 2, treeOf(box.workspace));
});

test("packs are merged, so that there are never many", async () => {
  const { box, tree } = await packed();
  const engine = new Engine(box);
  for (let version = 0; version < 20; version++) {
    writeSources(box, `v${version}`, 50);
    await engine.run("snapshot", "");
    expect(packsOf(box).length).toBeLessThanOrEqual(6);
  }
  await expectExport(box, 1, tree);
  expect((await engine.run("verify")).damaged).toEqual([]);
});

test.each([
  ["loose", 10],
  ["packed", 100],
])("a cancelled capture removes its %s objects", async (_, count) => {
  const { box } = await packed();
  const before = storeFiles(box);
  writeSources(box, "new", count);
  const cancellation = new AbortController();
  const onProgress = (done) => done === count - 2 && cancellation.abort();
  const engine = new Engine(box, { signal: cancellation.signal, onProgress });
  await expect(engine.run("snapshot", "")).rejects.toThrow("aborted");
  expect(storeFiles(box)).toEqual(before);
});

test("on a small disk, a pack that does not fit leaves nothing, and one with no room to be pruned stays whole", async () => {
  const box = new Box({ config: "rewind_max_snapshots = 1" });
  const objects = "find ~/.codex/snapshots/*/objects -type f | sort | cksum";
  const fill = (name) => `for n in $(seq 60); do head -c 10000 /dev/urandom >${name}$n; done`;
  const { lines, stderr } = await asUser(
    box,
    `${fill("f")}; codex rewind snapshot >/dev/null; ${objects}
     ${fill("g")}; codex rewind snapshot; ${objects}
     rm g* f1; codex rewind snapshot >/dev/null; codex rewind gc >/dev/null; echo $?; codex rewind verify >/dev/null; echo $?`,
    ["--size", "1000000", "--tmpfs", `${box.codexHome}/snapshots`],
  );
  expect(stderr).toContain("The snapshot would fill the disk");
  expect(lines).toEqual([lines[0], lines[0], "0", "0"]);
});

test("a store of version 1 is pruned from another folder as it is, and becomes version 2 with its first pack", async () => {
  const box = new Box();
  await rewind(box, "snapshot");
  const [info] = storeFiles(box, "store.json");
  const version = () => JSON.parse(box.read(info)).version;
  box.write(info, JSON.stringify({ ...JSON.parse(box.read(info)), version: 1 }));
  const garbage = box.write(`${info}/../objects/ab/${"c".repeat(62)}`, "garbage");
  await box.run(["rewind", "gc"], { cwd: box.path(".git") });
  expect([box.has(garbage), version()]).toEqual([false, 1]);
  writeSources(box);
  let versionWhilePacking = 0;
  await new Engine(box, { onProgress: () => (versionWhilePacking = version()) }).run("snapshot", "");
  expect([versionWhilePacking, version()]).toEqual([2, 2]);
});

test.skipIf(!Bun.which("zstd"))("the documented commands get a file out of a pack", async () => {
  const box = new Box();
  const content = source(1).repeat(1000);
  writeSources(box);
  box.write("large", content);
  await rewind(box, "snapshot");
  const docs = fs.readFileSync(join(import.meta.dir, "../../docs/rewind.md"), "utf8");
  const [, commands] = docs.match(/```sh\n(grep [^`]*)```/);
  const { storeDir } = new Engine(box).workspace;
  await Bun.$`sh -c ${commands}`.cwd(storeDir).env({ PATH: process.env.PATH, ID: idOf(content) });
  expect(box.read(join(storeDir, "recovered")) === content).toBe(true);
});
