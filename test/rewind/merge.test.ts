import { expect, test } from "bun:test";
import fc from "fast-check";
import { unmerge } from "../../src/rewind/restore/merge.ts";
import { Objects } from "../../src/rewind/store/objects.ts";
import { Box } from "../support/box.ts";
import { holds } from "../support/property.ts";

/** `present` without the change from `from` to `to`, or undefined. */
function unmerged(box, ...texts) {
  const objects = new Objects(box.path("objects"));
  const files = texts.map((text) => ({ kind: "file", object: objects.put(text), size: text.length, mode: 0o644 }));
  const result = unmerge(objects, ...files);
  return result && objects.read(result.object).toString();
}

test("merges agree with git merge-file", () => {
  const box = new Box();
  const fate = fc.constantFrom(...Array(9).fill("keep"), "drop", "change", "insert");
  const version = (fates) =>
    fates.map((each, n) => ({ keep: `${n}\n`, drop: "", change: `c${n}\n`, insert: `i${n}\n${n}\n` })[each]).join("");
  const fates = fc.array(fate, { minLength: 8, maxLength: 8 });
  const agrees = (ours, theirs) => {
    const [present, from, to] = [ours, theirs, Array(8).fill("keep")].map(version);
    const paths = Object.entries({ present, to, from }).map(([name, text]) => box.write(name, text));
    const git = Bun.spawnSync(["git", "merge-file", "--diff3", "-p", ...paths]);
    expect(unmerged(box, present, from, to)).toBe(git.success ? git.stdout.toString() : undefined);
  };
  holds(fc.property(fates, fates, agrees), 200);
});

test("a turn that reordered 50,000 lines is taken out from under a later edit", () => {
  const lines = Array.from({ length: 50_000 }, (_, n) => [`function f${n}() {\n`, "  return;\n", "}\n", "\n"][n % 4]);
  const reordered = lines.map((_, n) => lines[(n * 7919) % lines.length]);
  const [from, to] = [lines, reordered].map((each) => `first\n${each.join("")}`);
  expect(unmerged(new Box(), `mine\n${to}`, from, to) === `mine\n${from}`).toBe(true);
});
