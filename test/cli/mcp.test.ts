import { expect, test } from "bun:test";
import { Box } from "../support/box.ts";

test("adding, replacing and removing a server leaves the rest of config.toml as it was", async () => {
  const box = new Box();
  const before = "\ufeff# mine\r\nmodel   = 'x'\r\n\r\n[mcp_servers.kept] # note\r\ncommand='x'\r\nlater = 1\r\n";
  const path = box.write(`${box.codexHome}/config.toml`, before);
  await box.run(["mcp", "add", "a.b", "--", "first", "--flag"]);
  expect((await box.run(["mcp", "add", "a.b", "--env", "K=hush=1", "--", "second"])).stdout).toStartWith("Replaced");
  expect(JSON.parse((await box.run(["mcp", "get", "a.b", "--json"])).stdout).transport).toEqual({
    type: "stdio",
    command: "second",
    args: [],
    env: { K: "hush=1" },
    env_vars: [],
    cwd: null,
  });
  expect((await box.run(["mcp", "get", "a.b"])).stdout).toBe("a.b (enabled)\n  command: second\n  env: K=*****\n");
  await box.run(["mcp", "remove", "a.b"]);
  expect(box.read(path)).toBe(before);
});

test.each([
  [["add", "x"], "either --url"],
  [["add", "two words", "--", "x"], "name is made of"],
  [["add", "x", "--url", "ftp://host"], "must start with http"],
  [["add", "x", "--env", "novalue", "--", "x"], "KEY=VALUE"],
  [["add", "x", "--bearer-token-env-var", "T", "--", "x"], "does not go with a command"],
])("%j is refused", async (args, message) => {
  expect((await new Box().run(["mcp", ...args], { status: 2 })).stderr).toContain(message);
});
