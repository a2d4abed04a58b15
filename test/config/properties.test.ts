// Bun's own TOML parser, which the source does not use, is the judge of what a file means.
import { expect, test } from "bun:test";
import fc from "fast-check";
import { overrideLayer, parseLayer } from "../../src/config/layer.ts";
import { placeOf } from "../../src/config/place.ts";
import { planEdits } from "../../src/config/plan-edits.ts";
import { UserError } from "../../src/host/errors.ts";
import { Box } from "../support/box.ts";
import { holds, textWith, unlessRefused } from "../support/property.ts";

const name = fc.constantFrom("a", "b", "c-d", "x.y", "a b", "/é", "k=v", "#", "it's");
const text = textWith([..."\"'\\\n\t#=[] $", "$&", "[a]"], { maxLength: 5 });
const scalar = fc.oneof(text, fc.boolean(), fc.integer());
const leaf = fc.oneof(scalar, fc.array(scalar, { maxLength: 3 }));
const keyPath = fc.array(name, { minLength: 1, maxLength: 3 });
const { table } = fc.letrec((tie) => ({
  table: fc.dictionary(name, fc.oneof({ maxDepth: 2 }, leaf, tie("table")), { minKeys: 1, maxKeys: 3 }),
}));

const isTable = (value) => typeof value === "object" && !Array.isArray(value);
const spell = (path) => path.map((step) => (/^[\w-]+$/.test(step) ? step : `"${step}"`)).join(".");
const inline = (value) =>
  isTable(value)
    ? `{ ${Object.entries(value).map(([key, inner]) => `${spell([key])} = ${inline(inner)}`)} }`
    : JSON.stringify(value);
const leavesOf = (value, path = []) =>
  isTable(value) ? Object.entries(value).flatMap(([key, inner]) => leavesOf(inner, [...path, key])) : [[path, value]];
const read = (file) => Object.fromEntries(leavesOf(Bun.TOML.parse(file)).map(([path, value]) => [spell(path), value]));

/** Three ways to write one table, each as lines. */
const STYLES = {
  inline: (values) => Object.entries(values).map(([key, value]) => `${spell([key])} = ${inline(value)}`),
  dotted: (values) => leavesOf(values).map(([path, value]) => `${spell(path)} = ${inline(value)}`),
  headers: (values, above = []) => [
    ...STYLES.inline(Object.fromEntries(Object.entries(values).filter(([, value]) => !isTable(value)))),
    ...Object.entries(values)
      .filter(([, value]) => isTable(value))
      .flatMap(([key, value]) => ["", `[${spell([...above, key])}]`, ...STYLES.headers(value, [...above, key])]),
  ],
};
const lines = fc.tuple(table, fc.constantFrom(...Object.values(STYLES))).map(([values, style]) => style(values));

test("an edit sets its key, and leaves every other key and comment", () => {
  const file = fc
    .tuple(lines, fc.constantFrom("\n", "\r\n", " \n"), fc.boolean())
    .map(([all, ending, isEnded]) => ["# first", ...all, "# last"].join(ending) + (isEnded ? ending : ""));
  const property = fc.property(file, keyPath, fc.option(fc.oneof(leaf, table), { freq: 3 }), (before, path, value) => {
    const after = planEdits(before, [{ keyPath: path, value }]);
    const isWithin = (key, outer) => `${key}.`.startsWith(`${outer}.`);
    const isReplaced = (key) => isWithin(key, spell(path)) || (value !== null && isWithin(spell(path), key));
    const kept = Object.entries(read(before)).filter(([key]) => !isReplaced(key));
    const added = value === null ? [] : leavesOf(value, path).map(([path, value]) => [spell(path), value]);
    expect(read(after)).toEqual(Object.fromEntries([...kept, ...added]));
    expect(after.match(/# (first|last)/g)).toEqual(["# first", "# last"]);
    expect(after).not.toMatch(before.includes("\r") ? /[^\r]\n/ : /\r/);
  });
  holds(property, 200);
});

test("an error about a key names the line that sets it", () => {
  const property = fc.property(table, (values) => {
    const layer = parseLayer(STYLES.dotted(values).join("\n"), "file");
    for (const [index, [path]] of leavesOf(values).entries()) expect(placeOf([layer], path)).toBe(`file:${index + 1}`);
  });
  holds(property, 100);
});

test("-c sets the key that it names, to TOML or else to plain text", () => {
  const plain = text.map((rest) => [`w${rest}.`, `w${rest}.`]);
  const given = fc.oneof(
    plain,
    fc.oneof(leaf, table).map((value) => [inline(value), value]),
  );
  const property = fc.property(keyPath, fc.constantFrom("=", " = "), given, (path, equals, [written, value]) => {
    const { values } = overrideLayer(spell(path) + equals + written, "/");
    expect(leavesOf(values)).toEqual(leavesOf(value, path));
  });
  holds(property, 300);
});

test("any -c gives a layer or a clear error, and changes no other object", () => {
  const property = fc.property(textWith([..."a.=\"'[]{}\n ", "__proto__.", "constructor.", "a=1"]), (override) => {
    unlessRefused(UserError, () => overrideLayer(override, "/"));
    expect([{}.a, Object.a]).toEqual([undefined, undefined]);
  });
  holds(property, 500);
});

test(".env gives its variables however they are written, and none that starts with CODEX_", () => {
  const box = new Box();
  const value = fc.oneof(
    textWith([...'#= $\\"a'])
      .filter((each) => !/'|\\$/.test(each))
      .map((each) => [`'${each}'`, each]),
    textWith([..."#= $'\na"])
      .filter((each) => !/["\\]/.test(each))
      .map((each) => [`"${each}"`, each]),
    fc.stringMatching(/^[\w=/:.+-]*$/).map((each) => [each, each]),
  );
  const entry = fc.tuple(
    fc.constantFrom("A", "B_1", "c", "CODEX_X"),
    value,
    fc.constantFrom("", "export ", "\n# it's\n  "),
  );
  const saved = fc.tuple(fc.constantFrom("", "\ufeff"), fc.constantFrom("\n", "\r\n"), fc.constantFrom("", "\n"));
  const property = fc.property(fc.array(entry), saved, (entries, [mark, ending, last]) => {
    const file = entries.map(([name, [written], lead]) => `${lead}${name}=${written}`).join("\n") + last;
    box.write(`${box.codexHome}/.env`, mark + file.replaceAll("\n", ending));
    const meant = entries.filter(([name]) => name !== "CODEX_X").map(([name, [, value]]) => [name, value]);
    expect(box.host.env).toEqual({ ...box.env, ...Object.fromEntries(meant) });
  });
  holds(property, 200);
});
