import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { asUser } from "../support/as-user.ts";
import { Box, until } from "../support/box.ts";
import { sh } from "../support/model.ts";
import { Engine, objectPath, outcome, restore, rewind, storeFiles, treeOf } from "../support/rewind.ts";

const BACK = "codex rewind restore 1 --thread manual --yes --json";

const smallDisk = (path) => ["--size", "1000000", "--tmpfs", path];

test("for an ordinary user, read-only files and folders are restored and unreadable ones left alone", async () => {
  const box = new Box();
  for (const name of ["locked/file", "secret", "closed/file"]) box.write(name, "old");
  const { lines, stderr } = await asUser(
    box,
    `chmod 444 locked/file; chmod 555 locked; chmod 0 secret closed; codex rewind snapshot >/dev/null
     chmod u+w locked locked/file; echo new | tee locked/file >locked/made; chmod 444 locked/*; chmod 555 locked
     ${BACK}; stat -c %a locked locked/file secret; chmod 700 locked secret closed`,
  );
  expect(stderr).toBe("warning: Skipped closed (unreadable).\nwarning: Skipped secret (unreadable).\n");
  expect(JSON.parse(lines[0])).toEqual(outcome({ restored: ["locked/file"], deleted: ["locked/made"] }));
  expect([lines.slice(1), box.read("locked/file"), box.read("closed/file")]).toEqual([
    ["555", "444", "0"],
    "old",
    "old",
  ]);
});

test("when the store's disk is full, the turn goes on and a restore changes nothing", async () => {
  const box = new Box();
  box.write("a", "old");
  box.model.replies = [[sh("touch made")]];
  const { lines, stderr } = await asUser(
    box,
    `codex rewind snapshot >/dev/null; head -c 2000000 /dev/urandom >big; echo new >a
     codex exec -s danger-full-access go; ${BACK}; echo $? $(cat a)
     rm big; ${BACK}`,
    smallDisk(`${box.codexHome}/snapshots`),
  );
  expect(stderr).toMatch(/warning: Rewind cannot restore files to before this turn: The snapshot would fill the disk/);
  expect(lines).toEqual(["done", "1 new", JSON.stringify(outcome({ restored: ["a"], deleted: ["made"] }))]);
});

test.each([
  ["many files", "for n in $(seq 30); do head -c 50000 /dev/urandom >f$n; done"],
  ["one file", "head -c 900000 /dev/urandom >f"],
])("a snapshot of %s that does not fit leaves nothing, and earlier points stay whole", async (_, fill) => {
  const box = new Box();
  box.write("a", "old");
  const objects = "find ~/.codex/snapshots/*/objects | sort | cksum";
  const { lines, stderr } = await asUser(
    box,
    `codex rewind snapshot >/dev/null; ${objects}; ${fill}; codex rewind snapshot; ${objects}
     rm f*; echo new >a; ${BACK} >/dev/null; cat a`,
    smallDisk(`${box.codexHome}/snapshots`),
  );
  expect(stderr).toContain("The snapshot would fill the disk");
  expect(lines).toEqual([lines[0], lines[0], "old"]);
});

test("gc frees and counts what a killed snapshot left, in another folder's store too", async () => {
  const box = new Box();
  await rewind(box, "snapshot");
  const [info] = storeFiles(box, "store.json");
  const leftovers = [
    `objects/ab/${"c".repeat(62)}`,
    `objects/ab/${"d".repeat(62)}.tmp`,
    "objects/packs/pack.tmp",
    "memo.tmp",
  ];
  const paths = leftovers.map((name) => box.write(`${info}/../${name}`, Buffer.alloc(2 ** 20)));
  const { stdout } = await box.run(["rewind", "gc"], { cwd: box.path(".git") });
  expect([stdout.split("\n")[0], paths.filter((path) => box.has(path))]).toEqual(["Freed 4.0 MB.", []]);
});

test("when the workspace's disk fills during a restore, no file is half written and undo goes back", async () => {
  const box = new Box();
  box.write("disk/.keep", "");
  const { lines, stderr } = await asUser(
    box,
    `echo old >disk/a; head -c 600000 /dev/zero >disk/b; echo filler >.gitignore; codex rewind snapshot >/dev/null
     echo new | tee disk/a >disk/b; head -c 600000 /dev/zero >disk/filler
     ${BACK}; echo $? $(cat disk/a disk/b) $(ls -A disk)
     codex rewind undo --yes >/dev/null; echo $? $(cat disk/a disk/b)`,
    smallDisk(box.path("disk")),
  );
  expect(stderr).toContain("Cannot restore disk/b: ENOSPC. The restore stopped partway.");
  expect(lines).toEqual(["1 old new a b filler", "0 new new"]);
});

async function editedOnce() {
  const box = new Box();
  for (const name of ["a", "b"]) box.write(name, `old ${name}`);
  await box.turn([[sh("printf 'new a' >a; printf 'new b' >b")]]);
  return box;
}

const refused = async (box, ...args) => {
  const before = treeOf(box.workspace);
  const { stderr } = await box.run(["rewind", "restore", "1", "--yes", ...args], { status: 1 });
  expect(treeOf(box.workspace)).toEqual(before);
  return stderr;
};

test("a damaged object stops a restore before it changes anything, and verify names it", async () => {
  const box = await editedOnce();
  const path = objectPath(box, "old b");
  fs.writeFileSync(path, "old c");
  expect(await refused(box)).toContain(`${path} has been altered`);
  expect((await box.run(["rewind", "verify"], { status: 1 })).stdout).toContain(`damaged: ${path}`);
  expect(await rewind(box, "list")).toHaveLength(1);
});

test("a damaged copy of what is about to be overwritten is stored again first", async () => {
  const box = await editedOnce();
  fs.writeFileSync(objectPath(box, "new a"), "bad a");
  await restore(box, 1);
  await rewind(box, "undo", "--yes");
  expect(box.read("a")).toBe("new a");
});

test("with its objects or its cache gone, the store goes on taking whole snapshots", async () => {
  const box = await editedOnce();
  for (const pattern of ["objects/**", "memo"]) {
    // Once the files' times have aged, the cache vouches for the whole folder.
    await Bun.sleep(50);
    await rewind(box, "snapshot");
    for (const path of storeFiles(box, pattern)) fs.truncateSync(path, 3);
    await box.nextTurn([[sh("rm a")]]);
    await restore(box, 2);
    expect(box.read("a")).toBe("new a");
  }
});

test("a manifest saved by Notepad reads the same; a broken one is named, and keeps gc from collecting", async () => {
  const box = await editedOnce();
  await box.nextTurn([[sh("printf 'third' >a")]]);
  const [first, second] = storeFiles(box, "threads/*/*/manifest.json");
  box.write(first, `\ufeff${box.read(first).replaceAll("\n", "\r\n")}`);
  box.write(second, "{");
  expect(await refused(box)).toContain(`${second} is damaged`);
  box.write("a", "fourth");
  await restore(box, 1, "--all");
  await rewind(box, "gc");
  expect([box.read("a"), box.read(objectPath(box, "third"))]).toEqual(["old a", "third"]);
});

test.each(["..", "../escaped", ".git"])("a listing edited to hold %s is refused", async (name) => {
  const box = await editedOnce();
  const [manifest] = storeFiles(box, "threads/*/1/manifest.json");
  const put = (entries) => {
    const content = JSON.stringify({ entries });
    const id = Bun.SHA256.hash(content, "hex");
    box.write(`${manifest}/../../../../objects/${id.slice(0, 2)}/${id.slice(2)}`, content);
    return id;
  };
  const before = put([["sub", { kind: "folder", mode: 0o755, object: put([[name, { kind: "link", target: "x" }]]) }]]);
  box.write(manifest, JSON.stringify({ ...JSON.parse(box.read(manifest)), before }));
  expect(await refused(box, "--all")).toMatch(/not a valid listing|never touches/);
});

test("stores of another format are neither used nor collected", async () => {
  const box = await editedOnce();
  const [info] = storeFiles(box, "store.json");
  box.write(info, JSON.stringify({ version: 3, bytes: 2 ** 40 }));
  box.write(`${box.codexHome}/snapshots/0123abcd/files/a`, "the Rust codEx's");
  const before = storeFiles(box);
  expect(await refused(box)).toContain("newer codEx");
  await box.run(["rewind", "gc"], { cwd: box.path(".git") });
  expect(storeFiles(box)).toEqual(expect.arrayContaining(before));
});

test("turns, snapshots and pruning in several processes at once leave a whole store", async () => {
  const box = new Box({ config: "rewind_max_snapshots = 2" });
  for (let n = 0; n < 200; n++) box.write(`d${n % 9}/f${n}`, String(n));
  const reply = (body) => (body.input.at(-1).role === "user" ? [sh("head -c 99999 /dev/urandom >d1/f$RANDOM")] : []);
  box.model.replies = Array(99).fill(reply);
  const thrice = async (args) => {
    for (let round = 0; round < 3; round++) expect((await box.run(args)).stderr).not.toContain("warning");
  };
  const turn = ["exec", "-s", "workspace-write", "go"];
  await Promise.all([turn, turn, ["rewind", "snapshot"], ["rewind", "snapshot"], ["rewind", "gc"]].map(thrice));
  expect((await rewind(box, "verify")).damaged).toEqual([]);
  expect((await rewind(box, "list", "--thread", "manual")).map((point) => point.number)).toEqual([5, 6]);
});

test("files that change during captures leave true objects, and their last state is seen", async () => {
  const box = new Box();
  const engine = new Engine(box);
  const churn =
    "until [ -e ../stop ]; do for n in 100 3000000; do head -c $n /dev/urandom >f$n; mkdir d; echo >d/x; rm -r d; done; done";
  const writer = Bun.spawn(["sh", "-c", churn], { cwd: box.workspace, timeout: 25_000 });
  await until(() => box.has("f3000000"));
  for (let round = 0; round < 15; round++) await engine.run("snapshot", "");
  box.write("../stop", "");
  await writer.exited;
  await engine.run("export", "manual", (await engine.run("snapshot", "")).entry.sequence, box.path("../copy"));
  expect(Bun.deepEquals(treeOf(box.path("../copy")), treeOf(box.workspace))).toBe(true);
  expect((await engine.run("verify")).damaged).toEqual([]);
});
