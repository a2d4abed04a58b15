// A key that no test names could stop working unnoticed. The tables beside this file are the place for its effect.
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { KNOWN_KEYS } from "../../src/config/known-keys.ts";
import { RequirementsSchema } from "../../src/config/requirements-schema.ts";
import { SettingsSchema } from "../../src/config/schema.ts";
import { ViewSchema } from "../../src/config/view.ts";

function* namesIn(schema) {
  if (!schema) return;
  for (const [name, entry] of Object.entries(schema.entries ?? {})) yield* [name, ...namesIn(entry)];
  const { wrapped, item, value, rest, pipe = [], options = [] } = schema;
  for (const inner of [wrapped, item, value, rest, ...pipe, ...options]) yield* namesIn(inner);
}

const folder = join(import.meta.dir, "..");
const tests = [...new Bun.Glob("**/*.test.ts").scanSync({ cwd: folder, absolute: true })]
  .filter((path) => path !== import.meta.path)
  .map((path) => readFileSync(path, "utf8"))
  .join("\n");

test.each([
  ["config.toml", SettingsSchema, "exclude_slash_tmp"],
  ["the chat's settings", ViewSchema, "mermaid"],
  ["requirements.toml", RequirementsSchema, "any_of"],
])("some test sets each key of %s", (_, schema, nested) => {
  const names = [...new Set(namesIn(schema))];
  expect(names).toContain(nested);
  const isSet = (name) => new RegExp(String.raw`\b${name}"?(\s*[=:]|[.\]])`).test(tests);
  expect(names.filter((name) => !isSet(name))).toEqual([]);
});

test("each key that escapes the notice of ignored settings is read somewhere", () => {
  const declarations = /(known-keys|ignored-keys|config.schema|config.features)\.ts$/;
  const source = [...new Bun.Glob("**/*.ts").scanSync({ cwd: join(folder, "../src"), absolute: true })]
    .filter((path) => !declarations.test(path))
    .map((path) => readFileSync(path, "utf8"))
    .join("\n");
  const words = new Set(source.match(/\w+/g));
  const names = [...namesIn(SettingsSchema), ...Object.values(KNOWN_KEYS.read).flatMap((names) => names.split(" "))];
  // The location of a web search is sent whole.
  expect(names.filter((name) => !words.has(name) && !["country", "city"].includes(name))).toEqual([]);
});
