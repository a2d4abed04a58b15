import { expect, test } from "bun:test";
import fc from "fast-check";
import { explorationsOf } from "../../../src/host/explorations.ts";
import { Palette } from "../../../src/tui/screen/palette.ts";
import { THEME_NAMES } from "../../../src/tui/syntax-themes.ts";
import { style } from "../../../src/tui/theme.ts";
import { renderUnifiedDiff } from "../../../src/tui/transcript/diff.ts";
import { highlight } from "../../../src/tui/transcript/highlight.ts";
import { renderMarkdown } from "../../../src/tui/transcript/markdown.ts";
import { MarkdownStream } from "../../../src/tui/transcript/markdown-stream.ts";
import { paintScript } from "../../../src/tui/transcript/scripts.ts";
import { holds } from "../../support/property.ts";

const page = { width: 40, cwd: "/project", rendering: { math: true, mermaid: true, tables: true, lists: true } };
const plain = (rows) => rows.map((row) => Bun.stripANSI(row).trimEnd()).join("\n");

const BLOCKS = [
  "# Title",
  "Some **bold**, `code`, a [link](https://example.com) and [a.ts](/project/src/a.ts:2).",
  "Math \\(x^2 + \\alpha\\), but $5 and $HOME, <T> &amp; ~one~ stay.",
  "1. first\n2. second\n   - nested, and long enough that it has to wrap",
  "- [x] done\n- [ ] open",
  "* loose\n\n* list\n\n  with more",
  "> quoted\n> twice",
  "```ts\nconst a = 1;\n\n  indented();\n```",
  "| Name | Value |\n|---|--:|\n| a | 1 |\n| bbb | 22 |",
  "```mermaid\ngraph LR\nA[Start] --> B[End]\n```",
  "---",
];

test("every kind of block", () => {
  expect(plain(renderMarkdown(BLOCKS.join("\n\n"), page))).toMatchSnapshot();
});

test("a table that cannot fit becomes records", () => {
  const table = "| Name | Place | Note |\n|-|-|-|\n| a long first name | a long place | a long note |";
  expect(plain(renderMarkdown(table, { ...page, width: 26 }))).toBe(
    "Name: a long first name\nPlace: a long place\nNote: a long note",
  );
});

test("however a reply is cut into pieces, it ends up as if it had come whole", () => {
  const sources = fc.array(fc.constantFrom(...BLOCKS), { maxLength: 6 }).map((blocks) => blocks.join("\n\n"));
  holds(
    fc.property(sources, fc.integer({ min: 1, max: 40 }), (source, step) => {
      const stream = new MarkdownStream(page);
      for (let end = step; end < source.length; end += step) stream.render(source.slice(0, end));
      const [streamed, whole] = [stream.render(source, false), renderMarkdown(source, page)];
      expect(stream.isExact ? streamed : plain(streamed)).toEqual(stream.isExact ? whole : plain(whole));
    }),
    100,
  );
});

const numbered = (line) => Array.from({ length: 300 }, (_, n) => line(n + 100)).join("\n");

test.each([
  ["code", `\`\`\`js\n${numbered((n) => ["", "/* a", "if", "b */", `call(${n});`, "", ""][n % 7])}\n\`\`\``],
  ["code in a longer fence", `\`\`\`\`\n${numbered((n) => (n % 50 ? `line ${n}` : "```"))}\n\`\`\`\``],
  ["a table", `| a | b |\n|-|-:|\n${numbered((n) => `| **row ${n}** | ${n} |`)}`],
  [
    "a nested list",
    `1. top\n${numbered((n) => `${" ".repeat(n % 3 ? 5 : 3).slice(0, n === 100 ? 3 : 5)}- item ${n}`)}\n2. next`,
  ],
  ["a quotation", numbered((n) => `> line ${n}`)],
  ["a paragraph", numbered((n) => `line *${n}*`)],
])("%s that streams in many pieces shows as the whole would", (_, block) => {
  const source = `before\n\n${block}\n\nafter`;
  for (const step of [7, 53, 900]) {
    const stream = new MarkdownStream(page);
    for (let end = 0; end < source.length; end += step) stream.render(source.slice(0, end));
    expect(stream.render(source, false)).toEqual(renderMarkdown(source, page));
    expect(stream.isExact).toBe(false);
  }
});

test("no encoding in Markdown becomes a control character", () => {
  const source = "&#27;]2;x&#7; [a](/tmp/%1b%5d2;x%07) [b](file:///tmp/%1b%0a) <https://a.b/%1b>";
  const rows = renderMarkdown(source, page).join("");
  const withoutOwnCodes = rows.replaceAll("\x1b[", "").replaceAll("\x1b]8;;", "").replaceAll("\x1b\\", "");
  expect(withoutOwnCodes).not.toMatch(/\p{Cc}/u);
});

test("a unified diff names each file, with or without hunks", () => {
  const edit =
    "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -9,2 +9,2 @@\n x\n--- y\n+z\n@@ -20 +20 @@\n-a\n+b\n";
  const binary = "diff --git a/p.png b/p.png\nBinary files a/p.png and b/p.png differ\n";
  expect(plain(renderUnifiedDiff(edit + binary, 60))).toMatchSnapshot();
});

test.each(["cat a > b", "cat $(rm x)", "find . -delete", "sed -i s/a/b/ f", "ls; rm x", "rg --pre ./x a", "ls &"])(
  "%s does not pass for exploring",
  (script) => expect(explorationsOf(script)).toBeUndefined(),
);

test("colouring a script keeps every character", () => {
  holds(
    fc.property(fc.string(), (script) => Bun.stripANSI(paintScript(script)) === script),
    100,
  );
});

test("a diff without Git's headers keeps its files apart", () => {
  const files = [
    "--- a/edit\n+++ b/edit\n@@ -1 +1 @@\n--- a/text\n+++ b/text\n",
    "--- /dev/null\n+++ b/empty\n",
    "Binary files a/old.png and /dev/null differ\n",
    "old mode 644\nnew mode 755\n--- a/run\n+++ b/run\n",
    "--- /dev/null\n+++ b/big\nNot shown: 9 bytes\n",
  ];
  expect(plain(renderUnifiedDiff(files.join(""), 60))).toMatchSnapshot();
});

test("a paragraph too long to parse quickly shows as it was written", () => {
  const rows = renderMarkdown(`**bold** ${"*a ".repeat(2000)}\n\n**bold**`, page).map((row) => Bun.stripANSI(row));
  expect([rows[0].slice(0, 11), rows.at(-1)]).toEqual(["**bold** *a", "bold"]);
});

/** Draws with the styles of a terminal whose background is unknown. */
function styled(draw) {
  return new Palette({ colors: "truecolor", hyperlinks: true }).apply(draw().join("\n"));
}

test("a diff marks the words that changed, in an edited line only, and keeps its syntax colours", () => {
  const diff =
    "--- a/a.ts\n+++ b/a.ts\n@@ -1,2 +1,2 @@\n-const 名 = price * 2;\n-gone();\n+const 名 = cost * 3;\n+other words\n";
  const rows = styled(() => renderUnifiedDiff(diff, 60));
  const marked = rows
    .split("\x1b[7m")
    .slice(1)
    .map((part) => Bun.stripANSI(part.split("\x1b[27m")[0]));
  expect(marked).toEqual(["price", "2", "cost", "3"]);
  expect(rows).toMatch(/38;2;[\d;]+mconst/);
  expect(Bun.stripANSI(rows)).toContain("+const 名 = cost * 3;");
});

test("each row of a wrapped link leads to its address, and only web pages and files are links", () => {
  const address = `https://example.com/${"part/".repeat(30)}`;
  const source = `[a](${address}) [b](./src/a%20b.ts#L3) [c](vscode://run) [d](https://a.b/%1b)`;
  const targets = styled(() => renderMarkdown(source, { ...page, cwd: "/work" })).match(/(?<=\]8;;)\w[!-~]+/g);
  expect(new Set(targets)).toEqual(new Set([address, "file:///work/src/a%20b.ts", "https://a.b/%1b"]));
  expect(targets.filter((target) => target === address).length).toBeGreaterThan(2);
});

test("a line of code shows once it is whole or long, or when the reply ends in it", () => {
  const shown = (rest, isGrowing) =>
    plain(new MarkdownStream(page).render(`\`\`\`ts\nfirst();\n${rest}`, isGrowing)).replaceAll("\n", "");
  expect(shown("second(")).toBe("first();");
  expect(shown("second(", false)).toBe("first();second(");
  expect(shown("x".repeat(200))).toBe(`first();${"x".repeat(200)}`);
  expect(shown("```\nProse")).toBe("first();Prose");
});

test.each([
  ["[a.ts](a.ts:13)", "a.ts:13", "file:///project/a.ts"],
  ["[the parser](src/a.ts#L2)", "the parser (src/a.ts:2)", "file:///project/src/a.ts"],
  ["[a.ts](/project/a.ts:3-4)", "a.ts:3-4", "file:///project/a.ts"],
  ["[top](#top)", "#top", undefined],
  ["[share](//host/share)", "//host/share", undefined],
])("the link %s shows as %s", (source, text, target) => {
  const [row] = renderMarkdown(source, page);
  expect([plain([row]), row.match(/(?<=\]8;;)\w[!-~]+/)?.[0]]).toEqual([text, target]);
});

test("a program's operators, calls and types have colours, and those of prose have none", () => {
  const { operator, type, function: call } = style.syntax;
  const [row] = highlight("x = Parser.read(a) <= b", "py");
  expect(row).toBe(`x ${operator("=")} ${type("Parser")}.${call("read")}(a) ${operator("<=")} b`);
  expect(highlight("Well-known read(a)", "md")).toEqual(["Well-known read(a)"]);
});

test.each(THEME_NAMES)("every colour of %s can be read on a white background", (theme) => {
  const palette = new Palette({ colors: "truecolor", background: { r: 255, g: 255, b: 255 }, theme });
  for (const [role, paint] of Object.entries(style.syntax)) {
    const channels = palette
      .apply(paint("x"))
      .match(/38;2;(\d+);(\d+);(\d+)/)
      .slice(1);
    const [r, g, b] = channels.map((value) => ((value / 255 + 0.055) / 1.055) ** 2.4);
    expect(1.05 / (0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05), role).toBeGreaterThan(4.3);
  }
});
