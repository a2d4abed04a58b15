import { expect, test } from "bun:test";
import fc from "fast-check";
import { diffOfBytes, unifiedDiff } from "../../src/patch/diff.ts";
import { holds } from "../support/property.ts";

test("leaving out the shared ends of a large file changes nothing in its diff", () => {
  const edit = fc.record({ at: fc.nat(), removed: fc.nat(3), added: fc.nat(3) });
  const shape = fc.record({
    length: fc.nat(400),
    width: fc.constantFrom(0, 58, 61, 700),
    end: fc.constantFrom("", "\n"),
  });
  const property = fc.property(shape, fc.array(edit, { maxLength: 3 }), ({ length, width, end }, edits) => {
    let serial = 0;
    const linesOf = (length) => Array.from({ length }, () => `é${serial++}`.padEnd(width + 1, "."));
    const before = linesOf(length);
    const after = [...before];
    for (const { at, removed, added } of edits) after.splice(at % (length + 1), removed, ...linesOf(added));
    const texts = [before, after].map((lines) => lines.join("\n") + end);
    expect(diffOfBytes(...texts.map((text) => Buffer.from(text)))).toBe(unifiedDiff(...texts));
  });
  holds(property, 300);
});
