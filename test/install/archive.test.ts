import { expect, test } from "bun:test";
import { posix, win32 } from "node:path";
import fc from "fast-check";
import { UserError } from "../../src/host/errors.ts";
import { readArchive } from "../../src/install/archive.ts";
import { holds, textWith, unlessRefused } from "../support/property.ts";
import { archiveOf, tarOf } from "../support/releases.ts";

const step = textWith([..."a. -"], { maxLength: 3 })
  .map((text) => `f${text}`)
  .filter((text) => !/[:/\\]/.test(text));
const name = fc.array(step, { minLength: 1, maxLength: 3 }).map((steps) => steps.join("/"));
const data = fc.constantFrom(0, 1, 511, 512, 513).chain((size) => fc.nat(255).map((byte) => Buffer.alloc(size, byte)));
const files = fc.dictionary(name, data, { minKeys: 1, maxKeys: 4 });

test("an archive gives back the files that were put in it", () => {
  const property = fc.property(files, (packed) => {
    const unpacked = readArchive(archiveOf(packed)).map(({ name, data }) => [name, Buffer.from(data)]);
    expect(unpacked).toEqual(Object.entries(packed));
  });
  holds(property, 100);
});

test("a changed archive is refused, or stays inside the folder on both systems", () => {
  // The name, the size, the type and the prefix.
  const field = fc.constantFrom(0, 1, 2, 124, 133, 156, 345);
  const bytes = textWith([..."/\\.\0 x-19LKg5", "../", "..\\", "C:", "-1000\0", "20 path=../escaped\n"], {
    maxLength: 4,
  });
  const change = fc.tuple(fc.nat(4), fc.oneof(field, fc.nat(511)), bytes);
  const property = fc.property(files, fc.array(change, { minLength: 1, maxLength: 4 }), (packed, changes) => {
    const tar = tarOf(packed);
    for (const [block, offset, text] of changes) tar.write(text, block * 512 + offset);
    for (const { name } of unlessRefused(UserError, () => readArchive(Bun.gzipSync(tar))) ?? []) {
      expect(posix.join("/package", name)).toStartWith("/package/");
      expect(win32.join("C:\\package", name)).toStartWith("C:\\package\\");
    }
  });
  holds(property, 500);
});

test("a file cannot take the name of the package's own folder", () => {
  expect(() => readArchive(archiveOf({ "./": "x" }))).toThrow("not a plain file inside the package");
});
