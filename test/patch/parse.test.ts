import { expect, test } from "bun:test";
import fc from "fast-check";
import { UserError } from "../../src/host/errors.ts";
import { parsePatch } from "../../src/patch/parse.ts";
import { patchInPowerShell, patchInScript } from "../../src/patch/shell-form.ts";
import { holds, textWith, unlessRefused } from "../support/property.ts";

const wrap = (body) => `*** Begin Patch\n${body}\n*** End Patch`;
const EDIT = wrap("*** Update File: a b\n@@\n one\n \n-two\n+2");

test("reads every kind of section", () => {
  const body =
    "*** Add File: a\n+x\n+\n*** Delete File: b\n*** Update File: c\n*** Move to: d\n@@ class C\n@@   def f\n-y";
  const hunk = { anchors: ["class C", "  def f"], lines: [{ mark: "-", text: "y" }], atEndOfFile: true };
  expect(parsePatch(wrap(`${body}\n*** End of File`))).toEqual([
    { type: "add", path: "a", lines: ["x", ""] },
    { type: "delete", path: "b" },
    { type: "update", path: "c", moveTo: "d", hunks: [hunk] },
  ]);
});

test.each([
  ["CRLF", EDIT.replaceAll("\n", "\r\n")],
  ["a byte order mark and outer space", `\ufeff\n  ${EDIT}  \n\n`],
  ["no first @@", EDIT.replace("@@\n", "")],
  ["blank context without its space", EDIT.replace("\n \n", "\n\n")],
  ["gaps around an indented header", EDIT.replace("*** Update File: a b", "\n  *** Update File: a b \n")],
  ["the end twice", `${EDIT}\n*** End Patch\n`],
  ["the beginning twice", `*** Begin Patch\n${EDIT}`],
  ["no beginning", EDIT.replace("*** Begin Patch\n", "")],
  ["an end with a plus", EDIT.replace("*** End", "+*** End")],
  ["stars after the markers", EDIT.replaceAll(" Patch", " Patch ***")],
  ["a code fence", `\`\`\`diff\n${EDIT}\n\`\`\`\n`],
  ["Git's headers under its own", EDIT.replace("@@", "diff --git a/a b b/a b\nindex 1..2\n--- a/a b\n+++ b/a b\n@@")],
  ["Git's headers in place of its own", EDIT.replace("*** Update File: a b", "--- a/a b\t\n+++ b/a b\t")],
  ["a note on the last newline", EDIT.replace(/two|\+2/g, "$&\n\\ No newline at end of file")],
  ["a heredoc", `<<'EOF'\n${EDIT}\nEOF\n`],
  ["the whole command", `apply_patch <<EOF\n${EDIT}\nEOF`],
])("forgives %s", (_, text) => {
  expect(parsePatch(text)).toEqual(parsePatch(EDIT));
});

test("reads two patches as one, and a bare diff as the patch that it stands for", () => {
  const sections = ["*** Add File: a\n+x\n+\n+y", "*** Delete File: b", "*** Update File: c\n@@\n--- d\n+++ e\n@@\n-f"];
  const whole = parsePatch(wrap(sections.join("\n")));
  const diff = [
    "diff --git a/a b/a\nnew file mode 100644\n--- /dev/null\n+++ b/a\n@@ -0,0 +1,3 @@\n+x\n\n+y",
    "--- a/b\n+++ /dev/null\n@@ -1 +0,0 @@\n-old",
    "--- a/c\n+++ b/c\n@@\n--- d\n+++ e\n@@\n-f",
  ];
  expect(whole[2].hunks[0].lines.map(({ text }) => text)).toEqual(["-- d", "++ e"]);
  expect(parsePatch(sections.map(wrap).join("\n\n"))).toEqual(whole);
  expect(parsePatch(diff.join("\n"))).toEqual(whole);
  expect(parsePatch(`\ufeff${diff.join("\n")}\n\n`.replaceAll("\n", "\r\n"))).toEqual(whole);
});

test.each([
  ["", "empty"],
  [wrap(""), "names no file"],
  ["--- a\n+++ b", /Line 1 .*Begin Patch/],
  ["*** Begin Patch\n*** Add File: a\n+cut", /Line 3 .*End Patch/],
  [wrap("*** Edit File: a"), /Line 2 .*expected/],
  [wrap("*** Add File:"), /Line 2 .*path is missing/],
  [wrap("*** Add File: a/"), /Line 2 .*path of a file/],
  [wrap("*** Add File: a\n+x\ny"), /Line 4 .*starts with "\+"/],
  [wrap("*** Add File: a\n+x\n*** End Patch\n+y"), /Line 5 .*expected/],
  [wrap("*** Update File: a\n-x\n\\ No newline at end of file\n+x"), /Line 4 .*last newline/],
  ["```\n*** Begin Patch\n*** Add File: a\n+cut\n```", /Line 4 .*End Patch/],
  ["diff --git a/a b/b\nrename from a\nrename to b\n--- a/a\n+++ b/b\n@@\n-x", /Line 1 .*Begin Patch/],
  [wrap("*** Delete File: a\n-x"), /Line 3 .*nothing goes/],
  [wrap("*** Update File: a\n@@"), /Line 2 .*at least one hunk/],
  [wrap("*** Update File: a\n-x\n@@ y"), /Line 4 .*no lines/],
  [wrap("*** Update File: a\n@@\n-x\nstray"), /Line 5 .*"stray"/],
  [wrap("*** Update File: a\n-x\n*** End of File\n+y"), /Line 5 .*last line/],
])("rejects %j", (text, message) => {
  expect(() => parsePatch(text)).toThrow(message);
});

test.each([
  ["apply_patch <<'EOF'\n$a\n EOF\nEOF\n", { patch: "$a\n EOF" }],
  ["\napplypatch<<X\n$a\nX", { patch: "$a" }],
  ["apply_patch <<-X\n\ta\n\tX", { patch: "a" }],
  [`cd 'a b'/c\\ d && apply_patch <<"X"\na\nX`, { patch: "a", workdir: "a b/c d" }],
  ["apply_patch 'it'\\''s\n$a'", { patch: "it's\n$a" }],
  ['apply_patch "\\"\\$a\\n"', { patch: '"$a\\n' }],
  ['apply_patch "$(cat a)"', undefined],
  ["cd $DIR && apply_patch <<X\na\nX", undefined],
  ["apply_patch <<X\na\nX\nrm b", undefined],
  ["apply_patch <<X\na\nX\nrm b\nX", undefined],
  ["apply_patch <<X && rm b\na\nX", undefined],
  ["apply_patches a", undefined],
  ["echo apply_patch a", undefined],
])("finds the patch in the script %j", (script, found) => {
  expect(patchInScript(script)).toEqual(found);
});

const MARKERS = ["*** End Patch", "*** Add File: a", "*** Update File: b", "*** Move to: c", "*** End of File", "@@"];
const line = textWith([...MARKERS, ..."+- \t'\"\\$`\u2028", "EOF"], { maxLength: 4 });
const filled = line.filter((text) => text.trim());
const path = filled.map((text) => `${text.trim()}x`);
const hunk = fc.record({
  anchors: fc.array(filled, { maxLength: 2 }),
  lines: fc.array(fc.record({ mark: fc.constantFrom(..." -+"), text: line }), { minLength: 1, maxLength: 4 }),
  atEndOfFile: fc.boolean(),
});
const section = fc.oneof(
  fc.record({ type: fc.constant("add"), path, lines: fc.array(line, { maxLength: 3 }) }),
  fc.record({ type: fc.constant("delete"), path }),
  fc.record({
    type: fc.constant("update"),
    path,
    moveTo: fc.option(path, { nil: undefined }),
    hunks: fc.array(hunk, { minLength: 1, maxLength: 3 }),
  }),
);
const patch = fc.array(section, { minLength: 1, maxLength: 3 });

function render(sections) {
  const ofHunk = ({ anchors, lines, atEndOfFile }) => [
    ...(anchors.length > 0 ? anchors.map((anchor) => `@@ ${anchor}`) : ["@@"]),
    ...lines.map(({ mark, text }) => mark + text),
    ...(atEndOfFile ? ["*** End of File"] : []),
  ];
  const ofSection = ({ type, path, moveTo, lines = [], hunks = [] }) => [
    `*** ${type[0].toUpperCase()}${type.slice(1)} File: ${path}`,
    ...(moveTo ? [`*** Move to: ${moveTo}`] : []),
    ...lines.map((text) => `+${text}`),
    ...hunks.flatMap(ofHunk),
  ];
  return wrap(sections.flatMap(ofSection).join("\n"));
}

test("any patch reads back as it was written, alone or inside a script", () => {
  const property = fc.property(patch, (sections) => {
    const text = render(sections);
    const found = [
      text.replaceAll("\n", "\r\n"),
      patchInScript(`apply_patch <<'EOF'\n${text}\nEOF`).patch,
      patchInScript(`apply_patch '${text.replaceAll("'", "'\\''")}'`).patch,
      patchInScript(`apply_patch "${text.replace(/["\\$`]/g, "\\$&")}"`).patch,
      patchInPowerShell(`@'\n${text}\n'@ | apply_patch`).patch,
      patchInPowerShell(`apply_patch '${text.replaceAll("'", "''")}'`).patch,
    ];
    for (const each of [text, ...found]) expect(parsePatch(each)).toEqual(sections);
  });
  holds(property, 200);
});

test("a damaged patch is refused, or loses none of its added and removed lines", () => {
  const changes = (text) => text.split("\n").filter((each) => /^[-+]/.test(each));
  const property = fc.property(
    patch,
    fc.nat(),
    fc.nat(2),
    fc.array(line, { maxLength: 2 }),
    (sections, at, cut, put) => {
      const lines = render(sections).split("\n");
      const text = lines.toSpliced(at % lines.length, cut, ...put).join("\n");
      const parsed = unlessRefused(UserError, () => parsePatch(text));
      if (parsed) expect(changes(render(parsed))).toEqual(changes(text));
    },
  );
  holds(property, 300);
});
