import { expect, test } from "bun:test";
import { Terminal } from "@xterm/headless";
import fc from "fast-check";
import { terminalText } from "../../src/shell/terminal-text.ts";
import { holds } from "../support/property.ts";

test.each([
  ["a progress bar", "10%\r50%\r100%\ndone\n", "100%\ndone\n"],
  ["colours and a terminal's line ends", "\x1b[1;31merror\x1b[0m\r\n\tnext\r\r\n", "error\n\tnext\n"],
  ["lines that are drawn again", "a 1\nb 1\n\x1b[2A\x1b[2Ka 2\n\x1b[2Kb 2\n", "a 2\nb 2\n"],
  ["a link, a title and a hidden cursor", "\x1b[?25l\x1b]0;t\x07\x1b]8;;file:///a\x1b\\a\x1b]8;;\x1b\\\x1b(B", "a"],
  ["a manual's bold letters", "N\bNA\bA", "NA"],
  ["a title that never ends", "\x1b]0;t\nnext", "0;t\nnext"],
  ["a jump far to the right", "\x1b[999999999Cx", `${" ".repeat(256)}x`],
  ["binary data", "a\0b\rc", "a\0b\rc"],
])("shows %s", (_, output, shown) => {
  expect(terminalText(output)).toBe(shown);
});

test("agrees with a real terminal", async () => {
  const moves = ["A", "2B", "3C", "2D", "E", "F", "4G", "H", "3;2H", "K", "1K", "2K", "J", "2J", "31m"];
  const piece = fc.constantFrom("ab", "c", "\r", "\n", "\n".repeat(9), "\b", ...moves.map((move) => `\x1b[${move}`));
  const outputs = [];
  holds(
    fc.property(fc.array(piece, { maxLength: 25, size: "max" }), (pieces) => void outputs.push(pieces.join(""))),
    200,
  );
  const trimmed = (text) => text.replace(/ +$/gm, "").trimEnd();
  for (const output of outputs) {
    const terminal = new Terminal({ cols: 200, rows: 24, convertEol: true, allowProposedApi: true });
    await new Promise((resolve) => terminal.write(output, resolve));
    const { active } = terminal.buffer;
    const rows = Array.from({ length: active.length }, (_, row) => active.getLine(row).translateToString());
    expect(trimmed(terminalText(output)), JSON.stringify(output)).toBe(trimmed(rows.join("\n")));
    terminal.dispose();
  }
});
