import { expect } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { patch, sh } from "../support/model.ts";
import { restore, rewind, treeOf } from "../support/rewind.ts";
import { WindowsBox, windowsPath, windowsTest } from "../support/wine.ts";

/** Without modes, which Wine makes up from a file's permissions. */
const contentsOf = (box) => JSON.parse(JSON.stringify(treeOf(box.workspace)).replace(/"(file|folder) \d+/g, '"$1'));
const add = (path) => patch(`*** Add File: ${path}`, "+new");

windowsTest("a patch finds one file under every spelling, and no spelling evades the policy", async () => {
  const box = new WindowsBox({
    config: "[sandbox_workspace_write]\nexclude_tmpdir_env_var = true",
  });
  const native = windowsPath(box.workspace);
  const msys = `/${native[0].toLowerCase()}${native.slice(2).replaceAll("\\", "/")}`;
  box.write("same.txt", "old\n");
  const allowed = [add(`${msys}/a`), add(`${native.toUpperCase()}\\b`), add(`\\\\?\\${native}\\c`)];
  const replace = patch("*** Delete File: SAME.txt", "*** Add File: same.TXT", "+new");
  const refused = [".GIT/config", ".Codex\\config.toml", "..\\outside", ".git./x", "a:stream", "nul"].map(add);
  const half = patch("*** Add File: deep/er/x", "+x", "*** Add File: a/under-a-file", "+x");
  await box.turn([[...allowed, replace, ...refused, half]]);
  expect(box.outputs.map((text) => text.startsWith("Success"))).toEqual([
    ...Array(4).fill(true),
    ...Array(7).fill(false),
  ]);
  expect(fs.readdirSync(box.workspace).sort()).toEqual([".git", "a", "b", "c", "same.txt"]);
  expect([box.read("same.txt"), box.has(".git/config"), box.has("../outside")]).toEqual(["new\n", false, false]);
});

windowsTest("rewind takes a turn back, and undo brings it again", async () => {
  const box = new WindowsBox();
  box.write(".gitignore", "build/\r\n");
  box.write("src/日本 é.txt", "one\r\ntwo\r\n");
  box.write("Gone/deep/file.txt", "precious");
  box.write("case.txt", "case");
  const before = contentsOf(box);
  const edit = patch("*** Update File: SRC/日本 é.txt", "@@", "-two", "+three", "*** Add File: new/ü.txt", "+new");
  const script = "del Gone\\deep\\file.txt\nrd Gone\\deep\nren case.txt x\nren x CASE.txt\nmd build\necho x>build\\out";
  const { stderr } = await box.turn([[edit], [sh(script, { shell: "cmd", yield_time_ms: 30_000 })]], {
    sandbox: "danger-full-access",
  });
  expect(stderr).not.toContain("warning");
  const after = contentsOf(box);
  expect(Object.keys(after)).toContain("CASE.txt");
  box.write("mine.txt", "saved meanwhile");
  const { "mine.txt": mine, build, "build/out": out } = contentsOf(box);

  await restore(box, 1);
  expect(contentsOf(box)).toEqual({ ...before, "mine.txt": mine, build, "build/out": out });
  await rewind(box, "undo", "--yes");
  expect(contentsOf(box)).toEqual({ ...after, "mine.txt": mine });
  await box.run(["rewind", "verify"]);
});

windowsTest(
  "a step, an added folder and a deleted ignored file come back from packs that are then pruned",
  async () => {
    const box = new WindowsBox({ config: "rewind_max_snapshots = 1" });
    box.write(".gitignore", ".env\r\n");
    for (const name of [".env", "../added/file", ...Array.from({ length: 60 }, (_, n) => `src/${n}`)])
      box.write(name, name);
    const scripts = ["echo 1 > first", "del .env\ndel src\\7\necho new > ..\\added\\file"];
    const steps = scripts.map((script) => [sh(script, { shell: "cmd", yield_time_ms: 30_000 })]);
    await box.turn(steps, { sandbox: "danger-full-access", args: ["--add-dir", "..\\added"] });
    await restore(box, "1.2");
    const names = [".env", "src/7", "../added/file"];
    expect([box.has("first"), ...names.map((name) => box.read(name))]).toEqual([true, ...names]);
    fs.rmSync(box.path("src"), { recursive: true });
    await box.nextTurn();
    await rewind(box, "gc");
    await box.run(["rewind", "verify"]);
  },
);

windowsTest("a thread resumes, but not while another process has it open", async () => {
  const box = new WindowsBox();
  const tryMeanwhile = async () => {
    const { stderr } = await box.run(["exec", "resume", "--last", "too"], { status: 1 });
    box.write("../refusal", stderr);
    return [add("a")];
  };
  await box.turn([tryMeanwhile], { prompt: "the first prompt" });
  expect(fs.readFileSync(join(box.root, "refusal"), "utf8")).toContain("open in another process");
  await box.nextTurn();
  expect(box.request.raw).toContain("the first prompt");
});

windowsTest(
  "patches to ignored and outside files are rewound, and deleting the thread removes its prompts",
  async () => {
    const box = new WindowsBox();
    box.write(".gitignore", "build/\r\n");
    const paths = ["build/a", "../outside/b"];
    for (const path of paths) box.write(path, "old");
    await box.turn([paths.map(add)], { sandbox: "danger-full-access" });
    const [{ thread }] = await rewind(box, "list");
    await restore(box, 1);
    expect(paths.map((path) => box.read(path))).toEqual(["old", "old"]);
    await rewind(box, "undo", "--yes");
    expect(paths.map((path) => box.read(path))).toEqual(["new\n", "new\n"]);
    const history = box.write(join(box.codexHome, "history.jsonl"), `{"session_id":"${thread}","text":"go"}\n`);
    await box.run(["delete", "--force", thread]);
    expect(box.read(history)).toBe("");
  },
);
