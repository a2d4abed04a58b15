// File search, prompt history and diffs.
import { expect, test } from "bun:test";
import { statSync, symlinkSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { TestFrontEnd } from "../support/agent.ts";
import { Box } from "../support/box.ts";

test("file search puts names first, and skips .git and what is ignored", async () => {
  const box = new Box();
  box.write(".gitignore", "build/\n");
  for (const path of ["pics/a.txt", "deep/er/Pic.png", "src/pi_calc.py", ".hidden/epic", "build/pic", ".git/hooks/pic"])
    box.write(path, "");
  const search = async (query) =>
    (await new TestFrontEnd(box).agent.request("fuzzyFileSearch", { cwd: box.workspace, query })).matches;
  const found = await search("pic");
  expect(found.map(({ path }) => path)).toEqual([
    "pics",
    "deep/er/Pic.png",
    ".hidden/epic",
    "pics/a.txt",
    "src/pi_calc.py",
  ]);
  expect(found[1]).toEqual({ path: "deep/er/Pic.png", isFolder: false, indices: [8, 9, 10] });
  expect((await search("")).map(({ path }) => path)).toEqual(["deep", "pics", "src", ".gitignore", ".hidden"]);
});

test("history is private, survives a torn line and keeps to its limit", async () => {
  const box = new Box({ config: "history.max_bytes = 400" });
  const path = box.write(`${box.codexHome}/history.jsonl`, '\ufeff{"text":"old"}\r\n\r\n{"text":"to', 0o600);
  const ui = await new TestFrontEnd(box).open();
  await ui.request("history/append", { text: "two\nlines" });
  expect(await ui.request("history/list")).toEqual({
    prompts: ["old", "two\nlines"],
    warnings: [expect.stringContaining(`${path}: line 3.`)],
  });
  for (const text of ["a", "b", "c", "d", "e"]) await ui.request("history/append", { text });
  expect((await ui.request("history/list")).prompts.join("")).toEndWith("cde");
  expect([statSync(path).size <= 400, statSync(path).mode & 0o777]).toEqual([true, 0o600]);
  await ui.request("history/append", { text: "x".repeat(500) });
  expect(await ui.request("history/list")).toEqual({ prompts: ["x".repeat(500)], warnings: [] });
});

test("history.persistence = none writes nothing", async () => {
  const box = new Box({ config: 'history.persistence = "none"' });
  await (await new TestFrontEnd(box).open()).request("history/append", { text: "secret" });
  expect(box.has(`${box.codexHome}/history.jsonl`)).toBe(false);
});

test("the diff has all three kinds of change, and the repository's programs can do nothing", async () => {
  const box = new Box();
  const git = (...words) => Bun.spawnSync(["git", ...words], { cwd: box.workspace, env: box.env });
  git("init");
  box.write("a", "one\n");
  git("add", "a");
  box.write("a", "two\n");
  box.write("é new", "three\n");
  symlinkSync(box.write("../secret", "SECRET"), box.path("link"));
  box.write(".git/info/attributes", "* filter=own\n");
  for (const key of ["filter.own.clean", "core.fsmonitor", "diff.external"]) git("config", key, "touch ~/ran ran; cat");

  const config = { flags: { sandbox_mode: "danger-full-access" } };
  const ui = await new TestFrontEnd(box).open("thread/start", { config });
  const { staged, unstaged, untracked } = await ui.request("diff/uncommitted");
  expect(staged).toEndWith("+++ b/a\n@@ -0,0 +1 @@\n+one\n");
  expect(unstaged).toMatch(/^diff --git.*-one\n\+two\n$/s);
  expect(untracked).toMatch(/120000\n.*secret\n.*b\/é new\n@@.*\n\+three\n$/s);
  expect([box.has(`${box.home}/ran`), box.has("ran"), untracked.includes("SECRET")]).toEqual([false, false, false]);
});

test("a long history is read in pages from its end, with no prompt lost, however long one is", async () => {
  const box = new Box();
  const prompts = Array.from({ length: 3000 }, (_, n) => `é${n} ${"word ".repeat(n === 1500 ? 300_000 : 100)}`);
  const lines = prompts.map((text) => JSON.stringify({ text })).toSpliced(2900, 0, "damaged");
  box.write(`${box.codexHome}/history.jsonl`, `\ufeff${lines.join("\r\n")}`);
  const ui = new TestFrontEnd(box);
  const pages = [await ui.request("history/list")];
  while (pages[0].earlier) pages.unshift(await ui.request("history/list", { before: pages[0].earlier }));
  expect(pages.length).toBeGreaterThan(3);
  expect(pages.flatMap((page) => page.prompts)).toEqual(prompts);
  expect(pages.flatMap((page) => page.warnings)).toEqual([expect.stringContaining("line 2901.")]);
});

test("a search that may not wait answers in part until the folder has been listed", async () => {
  const box = new Box();
  box.write("a.txt", "");
  // ripgrep cannot go on before it has read the ignore rules, which here come through a pipe.
  Bun.spawnSync(["mkfifo", box.path(".ignore")]);
  const { agent } = new TestFrontEnd(box);
  const search = (waitMs) => agent.request("fuzzyFileSearch", { cwd: box.workspace, query: "a.txt", waitMs });
  expect(await search(1)).toEqual({ matches: [], isPartial: true });
  await writeFile(box.path(".ignore"), "");
  expect(await search()).toMatchObject({ matches: [{ path: "a.txt" }], isPartial: false });
});
