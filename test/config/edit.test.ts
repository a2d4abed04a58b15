import { expect, test } from "bun:test";
import { lstatSync, rmSync, symlinkSync } from "node:fs";
import { editConfig } from "../../src/config/edit.ts";
import { planEdits } from "../../src/config/plan-edits.ts";
import { TestFrontEnd } from "../support/agent.ts";
import { Box } from "../support/box.ts";

test.each([
  ["", ["model"], "x", 'model = "x"\n'],
  ['# why\nmodel = "a" # note\nf = 1.0\n', ["model"], "b", '# why\nmodel = "b" # note\nf = 1.0\n'],
  ["[own]\nk = 1\n", ["model"], "x", 'model = "x"\n\n[own]\nk = 1\n'],
  ["a = 1\r\n", ["tui", "theme"], "x", 'a = 1\r\n\r\n[tui]\r\ntheme = "x"\r\n'],
  ["a = 1", ["projects", '/a "b".c', "k"], true, 'a = 1\n[projects."/a \\"b\\".c"]\nk = true\n'],
  ["tui = {a = 1}\n", ["tui", "k", "x"], 2, "tui = {a = 1, k = {x = 2}}\n"],
  ["# stays\na = [\n  1,\n]\nb = 2\n", ["a"], null, "# stays\nb = 2\n"],
  ["t = {a = 1, b = 2}\n", ["t", "a"], null, "t = {b = 2}\n"],
  [
    "a = 1\r\n\r\n[t.x]\r\nk = 1\r\n[t.x.y]\r\nk = 2\r\n\r\n# of u\r\n[u]\r\n",
    ["t", "x"],
    null,
    "a = 1\r\n\r\n# of u\r\n[u]\r\n",
  ],
  ["[t.x]\nk = 1\n\n[t.y] # stays\nk = 2\n", ["t", "x"], null, "[t.y] # stays\nk = 2\n"],
  ["a = 1 \r\n \nb = 2\nc = 3\t\r\n", ["b"], 4, "a = 1 \r\n \nb = 4\r\nc = 3\t\r\n"],
  ["[t]\n\n[t.a]\nk = 1\n# stays\n", ["t"], { b: 2 }, "[t]\nb = 2\n# stays\n"],
  ["a = 1\n", ["t", "absent"], null, "a = 1\n"],
])("%j with %j = %j", (text, keyPath, value, expected) => {
  expect(planEdits(text, [{ keyPath, value }])).toBe(expected);
});

test("a linked file with a byte order mark stays so, and edits at once all land", async () => {
  const box = new Box();
  const [link, target] = [`${box.codexHome}/config.toml`, box.write("../dotfiles/codex.toml", "\ufeff# mine\n")];
  rmSync(link);
  symlinkSync(target, link);
  await Promise.all(["a", "b", "c"].map((key) => editConfig(box.host, [{ keyPath: [key], value: 1 }])));
  expect([lstatSync(link).isSymbolicLink(), box.read(target)]).toEqual([true, "\ufeff# mine\na = 1\nb = 1\nc = 1\n"]);
});

test.each([
  ["a = \n", "gpt", "config.toml:1"],
  ["a = 1\n", 5, "model must be a string"],
  [Buffer.from("# caf\xe9\n", "latin1"), "gpt", "not UTF-8"],
])("a bad file or value changes nothing: %j", async (content, value, message) => {
  const box = new Box();
  const path = box.write(`${box.codexHome}/config.toml`, content);
  await expect(editConfig(box.host, [{ keyPath: ["model"], value }])).rejects.toThrow(message);
  expect(box.read(path, null)).toEqual(Buffer.from(content));
});

test("trust goes to the project's root, and the view names keys but no values", async () => {
  const box = new Box({ provider: 'experimental_bearer_token = "SECRET"' });
  box.write("sub/.codex/config.toml", "tui.animations = false");
  const { agent } = new TestFrontEnd(box);
  const params = { config: { cwd: "sub" } };
  expect(await agent.request("config/read", params)).toMatchObject({ trust: null, tui: { animations: true } });
  await agent.request("config/trust", params);
  const view = await agent.request("config/read", params);
  expect(view).toMatchObject({ trust: "trusted", projectRoot: box.workspace, tui: { animations: false } });
  expect(view.layers[1].keys).toEqual(["tui.animations"]);
  expect(JSON.stringify(view)).not.toContain("SECRET");
});
