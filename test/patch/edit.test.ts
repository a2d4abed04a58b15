import { expect, test } from "bun:test";
import fc from "fast-check";
import { unifiedDiff } from "../../src/patch/diff.ts";
import { applyHunks } from "../../src/patch/edit.ts";
import { parsePatch } from "../../src/patch/parse.ts";
import { holds } from "../support/property.ts";

/** Files are written one character to a byte. */
function apply(file, hunks) {
  const [section] = parsePatch(`*** Begin Patch\n*** Update File: a\n${hunks}\n*** End Patch`);
  return applyHunks(Buffer.from(file, "latin1"), section.hunks);
}
const edit = (file, hunks) => apply(file, hunks).bytes.toString("latin1");
const utf8 = (text) => Buffer.from(text).toString("latin1");

test.each([
  ["stacked anchors", "A\nf\nx\nB\nx\nf\nx\n", "@@ B\n@@ f\n-x\n+y", "A\nf\nx\nB\nx\nf\ny\n"],
  ["an anchor repeated as context", "f\nx\n", "@@ f\n f\n-x\n+y", "f\ny\n"],
  ["an anchor that is part of its line", "f_2()\nx\ndef f():\nx\n", "@@ def f\n-x\n+y", "f_2()\nx\ndef f():\ny\n"],
  ["a part that is not a whole word", "def f_2():\nx\ndef f():\nx\n", "@@ def f\n-x", "def f_2():\nx\ndef f():\n"],
  ["an anchor closed as in a diff", "x\nf\nx\n", "@@ f @@\n-x\n+y", "x\nf\ny\n"],
  ["dots for an anchor", "x\n", "@@ ... @@\n-x\n+y", "y\n"],
  ["one anchor over two hunks", "x\nf\na\nx\n", "@@ f\n-a\n@@ f\n-x\n+y", "x\nf\ny\n"],
  ["wrong line numbers", "a\nx\n", "@@ -70,7 +70,7 @@ gone\n-x\n+y", "a\ny\n"],
  ["line numbers that choose a place", "x\na\nx\n", "@@ -3 +3 @@\n-x\n+y", "x\na\ny\n"],
  ["an addition by line number", "a\nb\n", "@@ -1,0 +2 @@\n+new", "a\nnew\nb\n"],
  ["hunks out of order", "a\nb\nc\n", "-c\n+C\n@@\n-a\n+A", "A\nb\nC\n"],
  ["hunks that share context", "a\nb\nc\n", "-a\n+A\n b\n@@\n b\n-c\n+C", "A\nb\nC\n"],
  ["the end of the file", "x\ny\nx\n", "-x\n+z\n*** End of File", "x\ny\nz\n"],
  ["an exact match before a loose one", " x\nx\n", "-x\n+y", " x\ny\n"],
  ["loose context, kept as it was", utf8("\tit’s – ok \nx\n"), " it's - ok\n-x", utf8("\tit’s – ok \n")],
  ["a pure addition", "a\n\nb\n", "@@\n+end\n\n@@\n-a\n+A", "A\n\nb\nend\n"],
  ["a pure addition under an anchor", "a\nb\n", "@@ a\n+new", "a\nnew\nb\n"],
  ["an empty file", "", "+a", "a\n"],
  ["an imagined blank last line", "a\n", "-a\n+b\n", "b\n"],
  ["an addition after an imagined blank line", "a\n", " a\n \n+b", "a\n\nb\n"],
  [
    "markers as context",
    "*** End Patch\n*** Add File: b\nx\n",
    " *** End Patch\n *** Add File: b\n-x",
    "*** End Patch\n*** Add File: b\n",
  ],
  ["mixed endings", "a\r\nb\nc\r\nd\n", " a\n+1\n-b\n+2\n c\n+3", "a\r\n1\r\n2\nc\r\n3\r\nd\n"],
  ["a line above a byte order mark's", "\xef\xbb\xbfa\r\n", "+0\n a", "\xef\xbb\xbf0\r\na\r\n"],
  ["Latin-1 context", "caf\xe9\nx\n", " caf\ufffd\n-x\n+y", "caf\xe9\ny\n"],
  ["a replaced open last line", "a\r\nb", "-b\n+c\n+d", "a\r\nc\r\nd"],
  ["an addition after an open last line", "a\r\nb", "+c", "a\r\nb\r\nc"],
  ["a removed open last line", "a\nb", "-b", "a\n"],
])("handles %s", (_, file, hunks, expected) => {
  expect(edit(file, hunks)).toBe(expected);
});

test.each([
  ["a\n", "-absent\n-too", /Nothing in the file is like it.*\nabsent$/],
  ["a\n", "@@ nowhere\n-a", /@@ line.*\nnowhere$/],
  ["a\na\nb\n", "-b\n@@\n-a", /hunk 2 .*at line 1.*order/],
  ["a\nf\nb\n", "@@ f\n-a", /at line 1.*below their @@ lines/],
  ["a\nb\n", "-a\n+A\n@@\n-a\n+B", "overlaps an earlier hunk at line 1"],
  ["a\nlet sum = cost(x);\n", "-let sum = price(x);", /\n2\|let sum = cost\(x\);\nAt line 2 .*\nlet sum = price/],
  ["a\nnew\n", " a\n-old\n+new", "new text is at line 1 already"],
  ["a\nb\n", "-one\n@@\n-a\n@@\n-two", /hunk 1 .*hunk 3 /s],
  ["a\nb\n", "-a\n*** End of File", "at the end"],
  ["\xff\xfea\0\n\0", "+b", "UTF-16"],
  ["caf\xe9 = 1\n", "-caf\ufffd = 1\n+caf\ufffd = 2", "not UTF-8"],
])("refuses %j with %j", (file, hunks, message) => {
  expect(() => edit(file, hunks)).toThrow(message);
});

test.each([
  ["x\na\nx\n", "-x\n+y\n+z", ["hunk 1 was applied at line 1, but it also fits at line 4."]],
  ["f\nx\nf\nx\n", "@@ f\n-x\n+y", ["hunk 1 was applied at line 2, but it also fits at line 4."]],
  ["f(1)\nf(2)\n", "@@ f\n+y", ["hunk 1 was applied at line 2, but it also fits at line 4."]],
  ["f\nx\ng\nx\n", "@@ f\n-x\n+y", []],
  ["x\na\nx\n", "-x\n+y\n@@\n-x\n+z", []],
  ["x\n x\n", "-x\n+y", []],
  ["x\nx\n", "@@ -2 +2 @@\n-x\n+y", []],
])("in %j, the place of %j is a guess only if another fits as well", (file, hunks, guesses) => {
  expect(apply(file, hunks).guesses).toEqual(guesses);
});

const text = fc.oneof(fc.string({ unit: "grapheme", maxLength: 6 }), fc.constantFrom("@@", "*** End Patch", " ", "+"));

test("a diff between two texts, sent as a patch, turns one into the other", () => {
  const rows = fc.array(fc.tuple(fc.constantFrom(" ", " ", " ", " ", " ", "-", "+"), text), {
    minLength: 1,
    size: "medium",
  });
  const property = fc.property(
    rows,
    fc.constantFrom("\n", "\r\n"),
    fc.constantFrom("", "\ufeff"),
    (rows, ending, bom) => {
      const without = (mark) =>
        `top\n${rows.map((row, index) => (row[0] === mark ? "" : `${row[1]}#${index}\n`)).join("")}`;
      const [before, after] = [without("+"), without("-")];
      fc.pre(before !== after);
      const saved = (content) => utf8(bom + content.replaceAll("\n", ending));
      expect(edit(saved(before), unifiedDiff(before, after).replace(/^@@.*/gm, "@@").slice(0, -1))).toBe(saved(after));
    },
  );
  holds(property, 300);
});

test("replacing one line changes no other byte, whatever the file holds", () => {
  const noise = fc.array(fc.constantFrom("\n", "\r\n", "\r", "\0", "\xe9", "\xf0\x9f", "\xef\xbb\xbf", " ", "a"));
  const property = fc.property(noise, noise, fc.constantFrom("\n", "\r\n"), text, (above, below, ending, line) => {
    const around = (middle) => `${above.join("")}\n${middle}${ending}${below.join("")}`;
    expect(edit(around("old"), `-old\n+${line}`)).toBe(around(utf8(line)));
  });
  holds(property, 500);
});
