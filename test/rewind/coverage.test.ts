// What snapshots cover beyond the workspace's plain files, and what a restore names because it stays.
import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { TestFrontEnd } from "../support/agent.ts";
import { Box, until } from "../support/box.ts";
import { patch, sh } from "../support/model.ts";
import { Engine, realRepository, restore, rewind, storeFiles, treeOf } from "../support/rewind.ts";

const FULL = { sandbox: "danger-full-access" };
const holders = (box, text) => storeFiles(box).filter((path) => box.read(path).includes(text));

async function restoreFiles(box, choice = {}) {
  const request = { config: {}, number: 1, scope: "files", ...choice };
  return (await new TestFrontEnd(box).request("rewind/restore", request)).files;
}

test("what Git tracks is restored with the present time, and an outer repository's rules stop at a nested one", async () => {
  const box = new Box();
  box.write(".gitignore", "build/\n*.gen\n");
  for (const name of ["build/deep/tracked", "build/untracked", "nested/a.gen", "nested/own.log"])
    box.write(name, "old");
  const git = realRepository(box);
  git(
    "git add -f build/deep/tracked; cd nested; git init -q; echo '*.log' > .git/info/exclude; touch -d 2001-01-01 ../build/deep/tracked",
  );
  await box.turn([[sh("echo new | tee build/deep/tracked build/untracked nested/a.gen nested/own.log")]]);
  expect(await restoreFiles(box)).toMatchObject({
    restored: ["build/deep/tracked", "nested/a.gen"],
    overwritten: ["build/untracked", "nested/own.log"],
  });
  expect(fs.statSync(box.path("build/deep/tracked")).mtime.getFullYear()).toBeGreaterThan(2001);
});

test("a file that is added to Git between two snapshots is in the second, and leaves once it is removed", async () => {
  const box = new Box();
  box.write(".gitignore", "*.gen\n");
  box.write("a.gen", "content");
  const git = realRepository(box);
  const isHeld = async (script, number) => {
    git(script);
    await Bun.sleep(30);
    await rewind(box, "snapshot");
    await rewind(box, "export", number, `../${number}`, "--thread", "manual");
    return box.has(`../${number}/a.gen`);
  };
  expect([
    await isHeld(":", 1),
    await isHeld("git add -f a.gen", 2),
    await isHeld("git rm -q --cached a.gen", 3),
  ]).toEqual([false, true, false]);
});

test("added folders and configured writable roots are covered, but not caches", async () => {
  const box = new Box();
  const names = ["../added/file", "../configured/file", "../home/.cache/tool/file"];
  for (const name of [...names, "../added/gone/deep", "../added/mine"]) box.write(name, "old");
  const roots = JSON.stringify([box.path("../configured"), box.path("../home/.cache/tool")]);
  box.configure({ config: `[sandbox_workspace_write]\nwritable_roots = ${roots}` });
  const before = treeOf(box.path("../added"));
  const script = `echo new | tee ${names.join(" ")}; rm -r ../added/gone; mkdir ../added/made; touch ../added/made/file`;
  await box.turn([[sh(script)]], { args: ["--add-dir", "../added"] });
  const after = treeOf(box.path("../added"));
  await rewind(box, "gc");
  await restore(box, 1);
  expect([treeOf(box.path("../added")), ...names.map((name) => box.read(name))]).toEqual([
    before,
    "old",
    "old",
    "new\n",
  ]);
  await rewind(box, "undo", "--yes");
  expect(treeOf(box.path("../added"))).toEqual(after);
});

test("a file that a command moves between covered folders is moved back", async () => {
  const box = new Box();
  for (const name of ["leaves", "../added/arrives"]) box.write(name, name);
  const trees = () => [treeOf(box.workspace), treeOf(box.path("../added"))];
  const before = trees();
  const script = "mv leaves ../added; mv ../added/arrives .";
  await box.turn([[sh(script)]], { ...FULL, args: ["--add-dir", "../added"] });
  await restore(box, 1);
  expect(trees()).toEqual(before);
});

test("in a watched workspace, ignored files are followed through folders that change places", async () => {
  const box = new Box();
  box.write(".gitignore", ".env\n");
  for (let n = 0; n < 2100; n++) box.write(`many/${n}`, "");
  for (const name of ["live/deep/.env", "spare/deep/.env"]) box.write(name, name);
  await box.turn([[sh("touch first")], [sh("rm many/0; mv live ../gone; mv spare live")]], FULL);
  expect(await restoreFiles(box)).toMatchObject({
    restored: ["many/0", "spare/deep/.env"],
    overwritten: ["live/deep/.env"],
  });
});

test("an added folder may hold the workspace", async () => {
  const box = new Box();
  box.workspace = box.path("packages/app");
  box.write("a", "old");
  box.write("../library/a", "old");
  await box.turn([[sh("echo new | tee a ../library/a")]], { args: ["--add-dir", ".."] });
  expect((await restore(box, 1)).restored).toEqual([box.path("../library/a"), "a"]);
});

test("small ignored files: a deleted one comes back, an overwritten one when chosen, and the rest are named", async () => {
  const box = new Box();
  box.write(".gitignore", "*.env\n*.db\nvendor/\nout/\n");
  for (const name of ["deleted.env", "twice.env", "chosen.env", "left.env", "dir/inner.env", "vendor/file"])
    box.write(name, name, 0o600);
  box.write("alone.env", "LEFT-ALONE");
  box.write("large.db", Buffer.alloc(2 ** 20 + 1));
  await box.turn([
    [sh("echo x | tee twice.env chosen.env left.env large.db made.env brief.env; mkdir out; touch alone.env")],
    [sh("rm -r deleted.env twice.env dir vendor brief.env; echo y > made.env")],
  ]);
  await rewind(box, "gc");
  expect(await restoreFiles(box, { also: ["chosen.env"] })).toMatchObject({
    restored: ["chosen.env", "deleted.env", "dir/inner.env", "twice.env"],
    deleted: [],
    overwritten: ["left.env"],
    unprotected: ["large.db", "vendor"],
    leftBehind: ["made.env", "out"],
  });
  const contents = () => ["twice.env", "chosen.env", "left.env"].map((name) => box.has(name) && box.read(name));
  expect([contents(), fs.statSync(box.path("twice.env")).mode & 0o777]).toEqual([
    ["twice.env", "chosen.env", "x\n"],
    0o600,
  ]);
  expect(await restoreFiles(box)).toMatchObject({ restored: [], deleted: [], overwritten: ["left.env"] });
  await rewind(box, "undo", "--yes");
  expect([contents(), holders(box, "LEFT-ALONE")]).toEqual([[false, "x\n", "x\n"], []]);
});

test("an ignored file is held though a build's outputs exceed the memory for them", async () => {
  const box = new Box();
  box.write(".gitignore", "*.o\n*.db\n");
  for (let n = 0; n < 40; n++) box.write(`${n}.o`, Buffer.alloc(2 ** 20));
  box.write("zz.db", Buffer.alloc(2 ** 20, 1));
  await box.turn([[sh("rm zz.db")]]);
  expect((await restore(box, 1)).restored).toEqual(["zz.db"]);
});

test("what a restore leaves and no longer ignores is named", async () => {
  const box = new Box();
  box.write(".gitignore", "*.log\n");
  await box.turn([[sh("printf '.env\\nnode_modules/\\n' >> .gitignore; mkdir -p a/node_modules; touch .env x.log")]]);
  expect((await restoreFiles(box)).unignored).toEqual([".env", "a/node_modules"]);
});

test("a file that a turn merely stops ignoring is not stored, until a later turn starts with it", async () => {
  const box = new Box();
  box.write(".gitignore", ".env\n");
  box.write(".env", "LEFT-ALONE");
  await box.turn([[sh("echo node_modules > .gitignore")], [sh("touch made; mkfifo pipe")]]);
  expect(await restoreFiles(box)).toMatchObject({ restored: [".gitignore"], deleted: ["made"], leftBehind: ["pipe"] });
  expect([box.read(".env"), holders(box, "LEFT-ALONE")]).toEqual(["LEFT-ALONE", []]);
  await box.nextTurn([[sh("rm .gitignore")]]);
  await box.nextTurn([[sh("echo new > .env")]]);
  expect((await restoreFiles(box, { number: 3 })).restored).toEqual([".env"]);
});

test("rules that ignore nearly everything are named once in the conversation, and in each preview", async () => {
  const box = new Box();
  box.write(".gitignore", "/*\n!/debian/\n");
  for (const name of ["kernel/a", "mm/a", "debian/a"]) box.write(name, "old");
  const told = async (turn) => (await turn).stderr.includes("does not cover most of this folder");
  expect([await told(box.turn([[sh("touch kernel/b")]])), await told(box.nextTurn())]).toEqual([true, false]);
  expect((await restoreFiles(box)).warnings).toEqual([expect.stringContaining("rewind_respect_gitignore")]);
});

test.each([[false], [true]])("a cloned repository stays whole, with all = %p", async (all) => {
  const box = new Box();
  box.write("file", "content");
  fs.mkdirSync(box.path("empty"));
  realRepository(box);
  await box.turn([[sh("git clone -q . deep/clone; git clone -q . empty; touch made")]], FULL);
  expect(await restoreFiles(box, { all })).toMatchObject({
    deleted: ["made"],
    kept: [],
    leftBehind: ["deep/clone", "empty"],
  });
  expect([box.read("deep/clone/file"), box.read("empty/file")]).toEqual(["content", "content"]);
});

test("what a person stages while a sandboxed command runs is not the turn's, and Git can be left alone", async () => {
  const box = new Box();
  box.write("file", "old");
  const git = realRepository(box);
  const stage = async () => git("touch mine; git add mine") || [sh("echo new > file")];
  await box.turn([[sh("touch made")], stage]);
  expect((await restoreFiles(box)).git).toBeNull();
  await box.nextTurn([[sh("echo new > file; git commit -qam new")]], FULL);
  expect((await restoreFiles(box, { number: 2, git: false })).git).toBeNull();
  expect(git("git log --format=%s")).toBe("new\nbase\n");
  await restoreFiles(box, { number: 2 });
  expect(git("git log --format=%s; git status --short")).toBe("base\nA  mine\n");
});

test("points are found from a subfolder", async () => {
  const box = new Box();
  box.write("sub/a", "old");
  await box.turn([[sh("echo new | tee a sub/a")]]);
  expect(await restoreFiles(box, { config: { cwd: "sub" }, paths: [box.path("sub/a")] })).toMatchObject({
    restored: ["sub/a"],
    deleted: [],
  });
});

test.each(["renamed", "moved to another disk"])(
  "points follow a project that is %s, and a copy takes none",
  async (how) => {
    const box = new Box();
    box.write("a", "old");
    await box.turn([[patch("*** Add File: a", "+new")]]);
    const [{ thread }] = await rewind(box, "list");
    const [old, copy, renamed] = [box.workspace, box.path("../copy"), box.path("../renamed")];
    fs.cpSync(old, copy, { recursive: true });
    await box.run(["rewind", "restore", "1", "--thread", thread, "--yes"], { cwd: copy, status: 1 });
    fs.renameSync(how === "renamed" ? old : copy, renamed);
    fs.rmSync(old, { recursive: true, force: true });
    box.workspace = box.path("../unrelated");
    box.write("other", "");
    await box.run(["rewind", "restore", "1", "--thread", thread, "--yes"], { status: 1 });
    box.workspace = renamed;
    await box.turn([[sh("touch b")]], { args: ["resume", thread] });
    await restore(box, 1);
    expect([box.read("a"), box.has("b"), fs.existsSync(new Engine(box).workspace.storeDir)]).toEqual([
      "old",
      false,
      true,
    ]);
  },
);

test("ignored files that a command destroyed come back after a crash, and no copy of the others stays", async () => {
  const box = new Box();
  box.write(".gitignore", "*.env\n");
  for (const name of ["deleted.env", "overwritten.env", "alone.env", "mine.env"]) box.write(name, `KEY=${name}`);
  const removeMine = async () => {
    fs.rmSync(box.path("mine.env"));
    return [sh("rm deleted.env; echo new > overwritten.env; touch running; sleep 600", { yield_time_ms: 30_000 })];
  };
  box.model.replies = [[sh("touch first")], removeMine];
  const child = box.start(["exec", "-s", "workspace-write", "go"]);
  await until(() => box.has("running"));
  child.kill("SIGKILL");
  await child.exited;
  expect((await restore(box, 1, "--also", "overwritten.env")).restored).toEqual(["deleted.env", "overwritten.env"]);
  expect([box.read("deleted.env"), box.read("overwritten.env")]).toEqual(["KEY=deleted.env", "KEY=overwritten.env"]);
  expect([holders(box, "KEY=alone"), storeFiles(box, "threads/*/*/ignored")]).toEqual([[], []]);
});
