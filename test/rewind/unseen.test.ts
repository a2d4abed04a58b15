import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { Box } from "../support/box.ts";
import { patch, sh } from "../support/model.ts";
import { Engine, outcome, restore, rewind, storeFiles, treeOf } from "../support/rewind.ts";

const LINES = "1\n2\n3\n4\n5\n";
const holders = (box, text) => storeFiles(box).filter((path) => box.read(path).includes(text));

function ignoringBox(options) {
  const box = new Box(options);
  box.write(".gitignore", "*.env\nvendor/\n");
  return box;
}

test.each([
  ["ignored files", (name) => `${name}.env`, []],
  ["ignored files, exactly", (name) => `${name}.env`, ["--all"]],
  ["files in an ignored folder", (name) => `vendor/é/${name}`, []],
  ["files outside the folder", (name) => `../extra/${name}`, []],
  ["files outside the folder, exactly", (name) => `../extra/${name}`, ["--all"]],
])("what patches do to %s is taken back, and put forward again", async (_, at, args) => {
  const box = ignoringBox();
  fs.mkdirSync(box.path("../extra"));
  for (const name of ["added", "updated", "deleted", "source", "target"]) box.write(at(name), `${name}\n`, 0o600);
  box.write(at("alone"), "LEFT-ALONE");
  fs.symlinkSync("nowhere", box.path(at("link")));
  const trees = () => [treeOf(box.workspace), treeOf(box.path("../extra"))];
  const before = trees();
  const sections = [
    ...[`*** Add File: ${at("added")}`, "+x", `*** Add File: ${at("new/deep/file")}`, "+x"],
    ...[`*** Update File: ${at("updated")}`, "+more", `*** Delete File: ${at("deleted")}`],
    ...[`*** Update File: ${at("source")}`, `*** Move to: ${at("target")}`, "+more", `*** Delete File: ${at("link")}`],
  ];
  const options = { sandbox: "danger-full-access" };
  await box.turn([[patch(...sections)], [patch(`*** Add File: ${at("added")}`, "+y")]], options);
  await box.nextTurn([[patch(`*** Add File: ${at("added")}`, "+z")]], options);
  const after = trees();
  expect(box.read(at("added"))).toBe("z\n");
  await rewind(box, "gc");
  const { restored, deleted, ...rest } = await restore(box, 1, ...args);
  expect([restored.length, deleted.length, rest]).toEqual([6, 1, { kept: [], conflicts: [] }]);
  expect(trees()).toEqual(before);
  await rewind(box, "gc");
  await rewind(box, "undo", "--yes");
  expect(trees()).toEqual(after);
  expect([holders(box, "LEFT-ALONE"), (await rewind(box, "verify")).damaged]).toEqual([[], []]);
});

test("a file that is too large for a snapshot comes back, with the present time", async () => {
  const box = new Box({ config: "rewind_max_file_mb = 1" });
  const content = "line\n".repeat(300_000);
  for (const name of ["shrunk", "grown"]) fs.utimesSync(box.write(name, content), 1, 1);
  await box.turn([[patch("*** Add File: shrunk", "+x", "*** Update File: grown", "+x")]]);
  expect(await restore(box, 1)).toEqual(outcome({ restored: ["grown", "shrunk"] }));
  expect([box.read("shrunk") === content, box.read("grown") === content]).toEqual([true, true]);
  expect(fs.statSync(box.path("grown")).mtimeMs).toBeGreaterThan(1000);
});

test("later edits to a patched ignored file are merged or left, and the turn's own commands are taken back", async () => {
  const box = ignoringBox();
  const names = ["apart.env", "clash.env", "command.env"];
  for (const name of names) box.write(name, LINES);
  await box.turn([
    [patch(...names.flatMap((name) => [`*** Update File: ${name}`, "-1", "+agent"]))],
    [sh("echo formatted > command.env")],
  ]);
  box.write("apart.env", box.read("apart.env").replace("5", "mine"));
  box.write("clash.env", "mine\n");
  expect(await restore(box, 1)).toMatchObject({ restored: ["apart.env", "command.env"], conflicts: ["clash.env"] });
  expect(names.map((name) => box.read(name))).toEqual([LINES.replace("5", "mine"), "mine\n", LINES]);
});

test.each([[[]], [["--all"]]])("with %j, a file that was moved into view and then patched comes back", async (args) => {
  const box = ignoringBox();
  box.write("my.env", "MINE");
  await Bun.sleep(20);
  await box.turn([[sh("mv my.env settings")], [patch("*** Add File: settings", "+x")]]);
  await restore(box, 1, ...args);
  expect(box.read("settings")).toBe("MINE");
});

test("a patch that fails stores nothing, and one that is killed can be taken back", async () => {
  const box = ignoringBox();
  const [alone, cut] = [box.write("alone.env", "LEFT-ALONE"), box.write("cut.env", "old")];
  const engine = new Engine(box);
  const tracker = await engine.open();
  const refuse = () => {
    throw new Error("refused");
  };
  await expect(tracker.patch([alone], refuse)).rejects.toThrow("refused");
  await engine.close(tracker);
  const [log, logAtKill] = await (await engine.open()).patch([cut], () => {
    box.write("cut.env", "new");
    const [path] = storeFiles(box, "threads/*/2/log");
    return [path, box.read(path)];
  });
  box.write(log, logAtKill);
  await new Engine(box).run("openTurn", "thread", "next", "prompt");
  await engine.run("restore", { thread: "thread", goal: { thread: "thread", to: 2 }, facts: { kind: "restore" } });
  expect([box.read("cut.env"), holders(box, "LEFT-ALONE")]).toEqual(["old", []]);
});

test("a patched file of Git's is named, and never restored", async () => {
  const box = new Box();
  await box.turn([[patch("*** Add File: .git/description", "+x")]], { sandbox: "danger-full-access" });
  expect(await restore(box, 1)).toEqual({ ...outcome({}), unprotected: [".git/description"] });
});

test("a patched ignored file that a later command rewrites, keeping its size and time, is followed", async () => {
  const box = ignoringBox();
  box.write("vendor/a", "one\n");
  const rewrite = sh("touch -r vendor/a stamp; echo six > vendor/a; touch -r stamp vendor/a");
  await box.turn([[patch("*** Update File: vendor/a", "@@", "-one", "+two")], [sh("sleep 0.05; touch x")], [rewrite]]);
  await restore(box, "1.3");
  expect(box.read("vendor/a")).toBe("two\n");
  await restore(box, 1);
  expect(box.read("vendor/a")).toBe("one\n");
});

test("of several settings of the global ignore file, the last counts, as in Git", async () => {
  const box = new Box();
  box.write(`${box.home}/.config/git/config`, "[core]\nexcludesFile = ~/first\n");
  box.write(`${box.home}/.gitconfig`, "[core]\nexcludesFile = ~/second\n[core]\nexcludesFile = ~/third\n");
  box.write(`${box.home}/third`, "secret\n");
  box.write("secret", "HIDDEN");
  box.write("plain", "SHOWN");
  await rewind(box, "snapshot");
  expect([holders(box, "HIDDEN").length, holders(box, "SHOWN").length]).toEqual([0, 1]);
});
