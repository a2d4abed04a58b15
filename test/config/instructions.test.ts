import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { loadInstructions } from "../../src/config/instructions.ts";
import { loadConfig } from "../../src/config/load.ts";
import { Box } from "../support/box.ts";

const load = (box, overrides = [], cwd = ".") => loadInstructions(box.host, loadConfig(box.host, { cwd, overrides }));
const trust = (box, level) => [`projects."${box.workspace}".trust_level=${level}`];

test("files stack from the user's own down to the working folder", () => {
  const box = new Box();
  expect(load(box)).toMatchObject({ text: undefined, files: [], warnings: [] });
  box.write(join(box.codexHome, "AGENTS.override.md"), " \n");
  box.write("a/AGENTS.md", "hidden");
  box.write("../AGENTS.md", "above");
  const files = [
    box.write(join(box.codexHome, "AGENTS.md"), "global\n"),
    box.write("AGENTS.md", "\ufeffone\r\ntwo\r\n"),
    box.write("a/AGENTS.override.md", "override"),
    box.write("a/b/TEAM.md", "fallback"),
  ];
  const body = "global\n\n--- project-doc ---\n\none\ntwo\n\noverride\n\nfallback";
  expect(load(box, ['project_doc_fallback_filenames=["TEAM.md"]'], "a/b")).toMatchObject({
    text: `# AGENTS.md instructions for ${box.path("a/b")}\n\n<INSTRUCTIONS>\n${body}\n</INSTRUCTIONS>`,
    files,
    warnings: [],
  });
  expect(load(box, trust(box, "untrusted")).files).toEqual([files[0]]);
});

test("the nearest file is cut first, between characters and with a warning", () => {
  const box = new Box();
  box.write("AGENTS.md", "root");
  fs.truncateSync(box.write("a/AGENTS.md", "ééé"), 2 ** 33);
  box.write("a/b/AGENTS.md", "lost");
  const { text, warnings } = load(box, ["project_doc_max_bytes=9"], "a/b");
  expect(text).toMatch(/\nroot\n\néé\n\n\[.*a\/AGENTS.md is too long/);
  expect(warnings).toEqual([
    expect.stringMatching(/a\/AGENTS.md is cut after 5 bytes.*project_doc_max_bytes/),
    expect.stringMatching(/b\/AGENTS.md is left out.*project_doc_max_bytes/),
  ]);
});

test.each([
  ["docs/CLAUDE.md", undefined, true],
  ["../shared.md", "trusted", true],
  ["../shared.md", undefined, false],
  ["../home/.ssh/id_rsa", "trusted", false],
  [".env", "trusted", false],
])("a link to %s, with trust %s, is followed: %s", (target, level, isFollowed) => {
  const box = new Box();
  fs.symlinkSync(box.write(target, "content"), box.path("AGENTS.md"));
  const { text = "", warnings } = load(box, level ? trust(box, level) : []);
  expect([text.includes("content"), warnings.length]).toEqual([isFollowed, isFollowed ? 0 : 1]);
});

test("a FIFO is left out, not waited for", async () => {
  const box = new Box();
  await Bun.$`mkfifo ${box.path("AGENTS.md")}`;
  expect(load(box)).toMatchObject({
    text: undefined,
    files: [],
    warnings: [expect.stringContaining("not a regular file")],
  });
});

test("a folder without AGENTS.md has its CLAUDE.md read, unless other names are set", () => {
  const box = new Box();
  for (const path of ["AGENTS.md", "CLAUDE.md", "a/CLAUDE.md"]) box.write(path, path);
  expect(load(box, [], "a").files).toEqual([box.path("AGENTS.md"), box.path("a/CLAUDE.md")]);
  expect(load(box, ["project_doc_fallback_filenames=[]"], "a").files).toEqual([box.path("AGENTS.md")]);
});
