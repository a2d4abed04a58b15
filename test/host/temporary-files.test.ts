import { expect, test } from "bun:test";
import { utimesSync } from "node:fs";
import { writeAtomically } from "../../src/host/files.ts";
import { Box } from "../support/box.ts";

const leftBehind = (box, name) => box.write(`${box.codexHome}/${name}.${crypto.randomUUID()}.tmp`, "sk-left");

test.each([
  ["auth.json", ["logout"]],
  ["auth.json", ["login", "--with-api-key"]],
  [".credentials.json", ["mcp", "logout", "kit"]],
])("what a killed write left of %s goes with %j", async (name, args) => {
  const config = 'mcp_oauth_credentials_store = "file"\n[mcp_servers.kit]\nurl = ';
  const box = new Box();
  box.configure({ config: `${config}"${box.model.url}"` });
  const path = leftBehind(box, name);
  await box.run(args, { stdin: "sk-new" });
  expect(box.has(path)).toBe(false);
});

test("a start sweeps abandoned temporary files, but none that a write may be using or that a person made", async () => {
  const box = new Box();
  const paths = [
    leftBehind(box, "auth.json"),
    box.write(`${box.codexHome}/notes.tmp`, ""),
    leftBehind(box, "config.toml"),
  ];
  for (const path of paths.slice(0, 2)) utimesSync(path, 1, 1);
  await box.turn();
  expect(paths.map((path) => box.has(path))).toEqual([false, true, true]);
});

test("a write removes only its own file's abandoned temporary files", () => {
  const box = new Box();
  const [own, other] = ["config.toml", "download"].map((name) => leftBehind(box, name));
  for (const path of [own, other]) utimesSync(path, 0, 0);
  writeAtomically(`${box.codexHome}/config.toml`, "");
  expect([box.has(own), box.has(other)]).toEqual([false, true]);
});
