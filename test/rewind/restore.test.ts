import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { Box, until } from "../support/box.ts";
import { js, patch, say, sh } from "../support/model.ts";
import { meanwhile, outcome, restore, rewind, treeOf } from "../support/rewind.ts";

const LINES = Array.from({ length: 30 }, (_, n) => `line ${n}\r\n`).join("");
const edit = (box, path, from, to) =>
  box.write(path, Buffer.from(box.read(path, "latin1").replace(from, to), "latin1"));

test("whatever a script's commands did is undone, with modes, outside Git", async () => {
  const box = new Box({ model: null });
  fs.rmSync(box.path(".git"), { recursive: true });
  fs.writeFileSync(Buffer.concat([Buffer.from(box.path("caf")), Buffer.of(0xe9)]), "not UTF-8");
  box.write("big", Buffer.alloc(3_000_000, "ab"));
  box.write("dir/é/file", "x");
  box.write("run", "old", 0o750);
  fs.symlinkSync("run", box.path("link"));
  fs.mkdirSync(box.path("hollow"), 0o700);
  const before = treeOf(box.workspace);
  const cmd = "rm -r caf* dir hollow link; touch dir; mkdir -p link/a; echo x >> run; chmod 600 run; mv big moved";
  await box.turn([[js(`await tools.exec_command({ cmd: "${cmd}" })`)]], { args: ["--skip-git-repo-check"] });
  const after = treeOf(box.workspace);
  expect(await restore(box, 1)).toEqual(
    outcome({ restored: ["big", "caf\ufffd", "dir/é/file", "link", "run"], deleted: ["dir", "moved"] }),
  );
  expect(treeOf(box.workspace)).toEqual(before);
  await rewind(box, "undo", "--yes");
  expect(treeOf(box.workspace)).toEqual(after);
});

test("later edits are kept, merged in any encoding, or named as conflicts", async () => {
  const box = new Box();
  for (const name of ["apart", "clash"]) box.write(name, Buffer.from(`caf\xe9\r\n${LINES}`, "latin1"));
  const original = box.read("apart", "latin1");
  await box.turn([[sh("sed -i 's/^line 2\\r/agent\\r/' apart clash; mkdir new; touch new/agent")]]);
  edit(box, "apart", "line 25", "mine");
  edit(box, "clash", "agent", "mine");
  box.write("new/mine", "");
  const clash = box.read("clash", "latin1");
  const expected = { restored: ["apart"], deleted: ["new/agent"], kept: ["apart", "new/mine"], conflicts: ["clash"] };
  expect(await restore(box, 1, "--dry-run")).toEqual(expected);
  expect(await restore(box, 1, "--scope", "files")).toEqual(expected);
  expect([box.read("apart", "latin1"), box.read("clash", "latin1")]).toEqual([
    original.replace("line 25", "mine"),
    clash,
  ]);
  await restore(box, 1, "--all");
  expect(treeOf(box.workspace)).toEqual({ apart: `file 644 ${original}`, clash: `file 644 ${original}` });
});

test("what a person saves while the model is thinking is theirs, even in a file that the turn patches", async () => {
  const box = new Box();
  box.write("both", LINES);
  await box.turn([
    [sh("touch agent")],
    meanwhile(
      () => edit(box, "both", "line 1\r", "early\r"),
      [patch("*** Update File: both", "@@", "-line 10", "+agent")],
    ),
    meanwhile(() => [edit(box, "both", "line 20", "late"), box.write("mine", "")], [say("ok")]),
  ]);
  expect((await rewind(box, "list"))[0].changed).toBe(2);
  expect(await restore(box, 1)).toEqual(outcome({ restored: ["both"], deleted: ["agent"], kept: ["both", "mine"] }));
  expect(box.read("both")).toBe(LINES.replace("line 1\r", "early\r").replace("line 20", "late"));
});

test("after a crash, work done since is not taken for the turn's", async () => {
  const box = new Box();
  box.model.replies = [[sh("touch agent; sleep 600", { yield_time_ms: 30_000 })]];
  const child = box.start(["exec", "-s", "workspace-write", "go"]);
  await until(() => box.has("agent"));
  expect((await box.run(["rewind", "restore", "1", "--scope", "files", "-y"], { status: 1 })).stderr).toContain(
    "is running",
  );
  child.kill("SIGKILL");
  await child.exited;
  await Bun.sleep(700);
  box.write("mine", "");
  expect(await restore(box, 1)).toEqual(outcome({ deleted: ["agent"], kept: ["mine"] }));
});

test.each([[[]], [["--all"]]])("with %j, ignored files are never lost", async (args) => {
  const box = new Box();
  box.write(".gitignore", ".env\nsecret\ngone\n*.log\n");
  for (const name of [".env", "secret", "gone"]) box.write(name, name);
  box.write("dir/tracked", "old");
  await Bun.sleep(20);
  await box.turn([[sh("mv .env config.env; rm gone; echo dir > .gitignore; echo new > dir/tracked; touch new.log")]]);
  expect(await restore(box, 1, ...args)).toEqual({
    ...outcome({ restored: [".env", ".gitignore", "dir/tracked", "gone"], kept: ["config.env", "new.log"] }),
  });
  expect([box.read("config.env"), box.read("secret"), box.read("dir/tracked")]).toEqual([".env", "secret", "old"]);
  await rewind(box, "undo", "--yes");
  expect(box.read("dir/tracked")).toBe("new\n");
});

test("an oversized file is reported once, and is neither overwritten nor deleted", async () => {
  const box = new Box({ config: "rewind_max_file_mb = 1" });
  box.write("huge", Buffer.alloc(2 ** 20 + 1));
  box.write("grows", "small");
  expect((await box.turn([[sh("cp huge made")]])).stderr).toContain(
    "Rewind does not cover huge (over rewind_max_file_mb)",
  );
  expect((await box.nextTurn([[sh("cp huge grows")]])).stderr).not.toContain("cover huge");
  expect((await rewind(box, "list")).map((point) => point.skipped)).toEqual([["huge"], ["huge", "made"]]);
  expect(await restore(box, 1)).toEqual(outcome({ kept: ["made"], conflicts: ["grows"] }));
});

test("a nested repository and a $CODEX_HOME in the workspace are left alone", async () => {
  const box = new Box();
  box.env.CODEX_HOME = box.path("state");
  box.write("state/config.toml", box.read(`${box.codexHome}/config.toml`));
  await box.turn([[sh("mkdir -p sub/.git; touch sub/.git/HEAD sub/file")]]);
  expect(await restore(box, 1, "--all")).toMatchObject(outcome({}));
  expect(["sub/.git/HEAD", "sub/file", "state/sessions"].filter((path) => !box.has(path))).toEqual([]);
});

test("the home folder is not captured, and one line says so", async () => {
  const box = new Box();
  const { stderr } = await box.turn([], { cwd: box.home, args: ["--skip-git-repo-check"] });
  expect(stderr.match(/warning: .*/g)).toEqual([
    `warning: Rewind cannot restore files here: ${box.home} is your home folder`,
  ]);
  await box.run(["rewind", "restore", "1", "--scope", "conversation", "--yes"], { cwd: box.home });
});

test("diff, export and list", async () => {
  const box = new Box();
  box.write("a", "old\n");
  const before = treeOf(box.workspace);
  await box.turn([[sh("echo new > a; printf '\\0' > b")]], { prompt: "change\n\x1b[31m it" });
  expect((await box.run(["rewind", "diff", "1"])).stdout).toBe(
    "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-new\n+old\n" +
      "diff --git a/b b/b\ndeleted file mode 100644\nBinary files a/b and /dev/null differ\n",
  );
  expect((await box.run(["rewind", "list"])).stdout).toMatch(
    /\n {2}1 {2}[\d :-]{16} {2}2 files +change \\x1b\[31m it\n$/,
  );
  await rewind(box, "export", 1, "../copy");
  expect(treeOf(box.path("../copy"))).toEqual(before);
  for (const [args, message] of [
    [["export", "1", "."], "is not empty"],
    [["restore", "7", "-y"], "no point 7"],
    [["undo", "-y"], "no rewind to undo"],
    [["list", "--thread", "../.."], "No stored thread"],
  ]) {
    expect((await box.run(["rewind", ...args], { status: 1 })).stderr).toContain(message);
  }
});

test("a file that was ignored at the point goes back to the first state that a snapshot saw", async () => {
  const box = new Box();
  box.write(".gitignore", "*.env\n");
  for (const name of ["edited.env", "removed.env"]) box.write(name, "secret");
  const before = treeOf(box.workspace);
  await box.turn([[sh("rm .gitignore")]]);
  await box.nextTurn([[sh("echo >edited.env; rm removed.env")]]);
  await restore(box, 1);
  expect(treeOf(box.workspace)).toEqual(before);
});

test("a remembered file is seen to change though its size and mtime stay the same", async () => {
  const box = new Box();
  box.write("dir/é", "old");
  // Only what is older than a tick of the clock is remembered.
  await Bun.sleep(30);
  await box.turn([[sh("touch -r dir/é stamp; printf new > dir/é; touch -r stamp dir/é")]]);
  await restore(box, 1);
  expect(box.read("dir/é")).toBe("old");
});
