import { expect, test } from "bun:test";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { Layout } from "../../../src/tui/composer/layout.ts";
import { scratchFolder, until } from "../../support/box.ts";
import { Typist } from "../../support/composer.ts";
import { PNG } from "../../support/images.ts";
import { holds } from "../../support/property.ts";

const prompt = (text, ...images) => ({ type: "prompt", input: [...images, { type: "text", text }] });

test.each([
  ["one two<ctrl-w><ctrl-a><ctrl-y>", "two|one"],
  ["src/a_b<ctrl-w><ctrl-w>", "src|"],
  ["one<ctrl-j>two<ctrl-u><ctrl-u>", "one|"],
  ["one<ctrl-j>two<ctrl-a><ctrl-a><ctrl-k><ctrl-k>", "|two"],
  ["long line<ctrl-j>x<ctrl-j>long line<up><up>", "long line|\nx\nlong line"],
  ["a👩‍👩‍👧e\u0301<backspace><backspace>", "a|"],
  ["one two<alt-z>", "one |"],
  ["one two<ctrl-u><alt-z>", "one two|"],
  ["one<ctrl-c><alt-z>", "one|"],
  ["what?", "what?|"],
])("%s leaves %j", async (keys, expected) => {
  expect((await new Typist().type(keys)).draft).toBe(expected);
});

test("Enter sends and Tab queues, and with nothing to act on the screen gets the key", async () => {
  const typist = await new Typist().type("one<enter>two<tab><enter><esc><ctrl-c><ctrl-d><ctrl-t>");
  expect(typist.sent).toEqual([prompt("one"), { ...prompt("two"), queue: true }]);
  expect(typist.passed).toEqual(["enter", "esc", "ctrl-c", "ctrl-d", "ctrl-t"]);
});

test("once submit has another key, Enter starts a line", async () => {
  const typist = await new Typist({ keymap: { global: { submit: "ctrl-x ctrl-s" } } }).type(
    "a<enter>b<ctrl-x><ctrl-s>",
  );
  expect(typist.sent).toEqual([prompt("a\nb")]);
});

test("a long paste is one unit that can be cut and put back, and is sent whole", async () => {
  const typist = new Typist({ width: 100 });
  typist.paste(`$&${"a\r\n".repeat(600)}`);
  typist.paste("b".repeat(1202));
  expect(typist.draft).toBe("[Pasted Content 1202 chars][Pasted Content 1202 chars] #2|");
  await typist.type("<left><ctrl-k><ctrl-a><ctrl-y><enter>");
  expect(typist.sent).toEqual([prompt(`${"b".repeat(1202)}$&${"a\n".repeat(600).trimEnd()}`)]);
});

test("a pasted path attaches its image, and the numbers follow deletions", async () => {
  const cwd = scratchFolder();
  for (const name of ["a b.png", "c.png"]) writeFileSync(join(cwd, name), "");
  const typist = new Typist({ cwd });
  for (const text of [`${cwd}/a\\ b.png`, `file://${cwd}/c.png`, "missing.png"]) typist.paste(text);
  expect(typist.draft).toBe("[Image #1] [Image #2] missing.png|");
  await typist.type("<ctrl-a><ctrl-d><ctrl-d><enter>");
  expect(typist.sent).toEqual([prompt("[Image #1] missing.png", { type: "localImage", path: join(cwd, "c.png") })]);
  typist.composer.setDraft(typist.sent[0].input);
  expect((await typist.type("<enter>")).sent[1]).toEqual(typist.sent[0]);
});

test("history steps through this run and then the stored one, and never replaces an edited draft", async () => {
  const typist = await new Typist({ history: ["!ls", "old"] }).type("new<enter>/quit<enter>secret<ctrl-c>");
  expect(typist.stored).toEqual(["new"]);
  const seen = [];
  for (let step = 0; step < 5; step++) seen.push((await typist.type("<up>")).rows[1]);
  expect(seen).toEqual(["› secret|", "› /quit |", "› new|", "› old|", "! ls|"]);
  expect((await typist.type("<down>er<up><up>")).draft).toBe("|older");
});

test("Ctrl+R finds older matches, Esc gives the draft back, and Enter accepts without sending", async () => {
  const typist = await new Typist({ history: ["fix (a)", "other", "Fix (b)"] }).type("draft<ctrl-r>fix (");
  expect(typist.draft).toBe("Fix (b)");
  expect((await typist.type("<esc>")).draft).toBe("draft|");
  expect((await typist.type("<ctrl-r>fix<ctrl-r><enter>")).draft).toBe("fix (a)|");
  expect(typist.sent).toEqual([]);
});

test("a slash starts a command only when it names one", async () => {
  const typist = await new Typist().type("/re<down><enter>/ren<tab>a b<enter>/usr/bin/x<enter> /no<enter>/no<enter>");
  expect(typist.sent).toEqual([
    { type: "command", name: "resume", args: "", input: [] },
    { type: "command", name: "rename", args: "a b", input: [{ type: "text", text: "a b" }] },
    prompt("/usr/bin/x"),
    prompt(" /no"),
  ]);
  expect(typist.errors).toEqual([expect.stringContaining("no command /no")]);
  expect(typist.draft).toBe("/no|");
});

test("a picked file is one word, and in a shell command cannot run", async () => {
  const typist = await new Typist({ files: ["my docs/$(x).md"] }).type("see @doc<tab><enter>!cat @doc<tab><enter>");
  expect(typist.sent).toEqual([prompt('see "my docs/$(x).md"'), { type: "shell", command: "cat 'my docs/$(x).md'" }]);
});

test("text that merely starts with ! is not run", async () => {
  const typist = await new Typist().type("a!rm<ctrl-a><ctrl-d><enter>");
  typist.paste("!rm\n-rf");
  await typist.type("<enter>");
  typist.composer.setDraft([{ type: "text", text: "!important" }]);
  await typist.type("<enter>");
  expect(typist.sent).toEqual([prompt("!rm"), prompt("!rm\n-rf"), prompt("!important")]);
});

test("a queued shell command comes back as one", async () => {
  const typist = await new Typist().type("!make <tab>");
  typist.composer.restore([{ type: "text", text: "!make" }]);
  expect((await typist.type("<enter>")).sent[1]).toEqual({ type: "shell", command: "make" });
});

test("Ctrl+V attaches what the clipboard's program gives, or names the program that is missing", async () => {
  const cwd = scratchFolder();
  const typist = await new Typist({ env: { PATH: cwd } }).type("<ctrl-v>");
  expect(typist.errors).toEqual([expect.stringContaining("needs xclip")]);
  writeFileSync(join(cwd, "image"), PNG);
  writeFileSync(join(cwd, "xclip"), `#!/bin/sh\n/bin/cat ${cwd}/image`, { mode: 0o755 });
  await typist.type("<ctrl-v>");
  await until(() => typist.draft === "[Image #1] |");
  await typist.type("<enter>");
  expect(typist.sent).toEqual([
    prompt("[Image #1]", { type: "image", url: expect.stringMatching(/^data:image\/png/) }),
  ]);
});

test("the external editor gets the pastes written out, and a failure keeps the draft", async () => {
  const cwd = scratchFolder();
  const env = { PATH: "/usr/bin:/bin", EDITOR: "sed -i 's/a\\{1001\\}/\\xef\\xbb\\xbfshort\\r\\nlines\\r\\n/'" };
  const typist = new Typist({ cwd, env });
  typist.paste("a".repeat(1001));
  await typist.type("<ctrl-g>");
  await until(() => typist.draft === "short\nlines|");
  env.EDITOR = "false";
  await typist.type("<ctrl-g>");
  await until(() => typist.errors.length > 0);
  expect([typist.draft, readdirSync(join(cwd, "editor"))]).toEqual(["short\nlines|", []]);
});

test("any text at any width stays text, stays inside the width, and has one cursor", () => {
  const pieces = fc.constantFrom("word", " ", "\n", "\t", "世界", "👩‍👩‍👧", "e\u0301", "\x1b]2;x\x07", "\u202e");
  holds(
    fc.property(fc.array(pieces, { maxLength: 12 }), fc.integer({ min: 10, max: 40 }), (parts, width) => {
      const typist = new Typist({ width });
      typist.paste(`a${parts.join("")}`);
      const shown = typist.rows.join("\n");
      expect(shown.split("|")).toHaveLength(2);
      expect(shown.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e…]/u);
    }),
    100,
  );
});

test("a draft that was edited wraps as it would afresh", () => {
  const pieces = fc.array(fc.constantFrom("a", "longword", " ", "\n", "世", "👩‍👩‍👧"), { maxLength: 8 });
  const edits = fc.array(fc.record({ at: fc.nat(40), cut: fc.nat(3), pieces, row: fc.nat(20) }), { minLength: 5 });
  holds(
    fc.property(edits, fc.integer({ min: 2, max: 14 }), (steps, width) => {
      const [kept, parts] = [new Layout(), []];
      for (const { at, cut, pieces, row } of steps) {
        parts.splice(at % (parts.length + 1), cut, ...pieces);
        const fresh = new Layout();
        for (const layout of [kept, fresh]) layout.update(parts.join(""), new Map(), width);
        for (let index = 0; index <= row; index++) expect(kept.row(index)).toEqual(fresh.row(index));
      }
    }),
    200,
  );
});

test("files show while the folder is being listed, and the chosen one stays chosen", async () => {
  const answers = [Promise.withResolvers(), Promise.withResolvers()];
  const waiting = answers.values();
  const typist = await new Typist({ searchFiles: () => waiting.next().value.promise }).type("@");
  const answer = (index, paths, isPartial) => {
    answers[index].resolve({ matches: paths.map((path) => ({ path })), isPartial });
    return new Promise(setImmediate);
  };
  await answer(0, ["b", "c"], true);
  await typist.type("<down>");
  await answer(1, ["a", "b", "c"], false);
  expect(typist.rows.slice(0, 3)).toEqual(["  a", "  b", "› c"]);
});
