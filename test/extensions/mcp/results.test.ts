// What reaches a server, and what the model and its scripts get back.
import { expect, test } from "bun:test";
import { Box } from "../../support/box.ts";
import { ODD_SERVER, odd, stdioServer, use } from "../../support/mcp.ts";
import { js } from "../../support/model.ts";

const bodyOf = (output) => output.split("Output:\n")[1];
const CODE_MODE = ["-m", "gpt-6.1-sol"];

test("text stands beside structured content, unless it only repeats it", async () => {
  const box = new Box({ config: odd() });
  const cases = [
    [["the body"], { count: 1 }, 'the body\n{"count":1}'],
    [['{\n "b": 2, "a": 1}', "a note"], { a: 1, b: 2 }, 'a note\n{"a":1,"b":2}'],
    [["word"], { result: "word" }, '{"result":"word"}'],
    [["a", '{"b": 1}'], { result: ["a", { b: 1 }] }, '{"result":["a",{"b":1}]}'],
    [['{"a": 2}'], { a: 1 }, '{"a": 2}\n{"a":1}'],
  ];
  const echo = ([texts, structuredContent]) =>
    use("odd", "echo", { content: texts.map((text) => ({ type: "text", text })), structuredContent });
  await box.turn([cases.map(echo)]);
  expect(box.outputs.map(bodyOf)).toEqual(cases.map((each) => each[2]));
});

test("a result of 12 MB is cut for the model and whole for a script, and the server keeps running", async () => {
  const box = new Box({ config: odd() });
  const script = js("text((await tools.mcp__odd__deluge({ mb: 12 })).content[0].text.length)");
  const replies = [use("odd", "pid"), use("odd", "deluge", { mb: 12 }), script, use("odd", "pid")];
  const { stdout } = await box.turn(
    replies.map((reply) => [reply]),
    { args: [...CODE_MODE, "--json"] },
  );
  const [before, cut, length, after] = box.outputs;
  expect(cut).toMatch(/xxx\n.*\nxxx/);
  expect(cut.length).toBeLessThan(60_000);
  expect(length).toContain(String(12 * 2 ** 20));
  expect(bodyOf(after)).toBe(bodyOf(before));
  expect(stdout.length).toBeLessThan(3 * 2 ** 20);
});

test("a program gets the proxy and certificate variables, and no others", async () => {
  const box = new Box({ config: odd('env = { no_proxy = "its own" }') });
  const passed = { HTTPS_PROXY: "http://127.0.0.1:9", NODE_EXTRA_CA_CERTS: box.write("ca.pem", "") };
  const env = { ...box.env, ...passed, REQUESTS_CA_BUNDLE: "ca.pem", no_proxy: "ours", OTHER: "secret" };
  await box.turn([[use("odd", "variables")]], { env });
  const seen = JSON.parse(bodyOf(box.outputs[0]));
  expect(seen).toMatchObject({ ...passed, REQUESTS_CA_BUNDLE: box.path("ca.pem"), no_proxy: "its own" });
  expect(seen).not.toHaveProperty("OTHER");
});

test.each([
  ["a model that cannot search", "", ["-m", "test-model"]],
  ["a grace period of 0", "mcp_optional_startup_grace_ms = 0", []],
])("exec waits for a slow server, given %s", async (_, setting, args) => {
  const script = ["-c", 'sleep 1.3; exec "$0" "$1"', process.execPath, ODD_SERVER];
  const box = new Box({ config: `${setting}\n[mcp_servers.odd]\ncommand = "sh"\nargs = ${JSON.stringify(script)}` });
  expect((await box.turn([], { args })).stderr).not.toContain("still starting");
  if (!setting) expect(JSON.stringify(box.model.requests[0].body)).toContain("mcp__odd__pid");
});

test.each([
  ["call", use("odd", "pid")],
  ["script", js("text((await tools.mcp__odd__pid({})).content[0].text)")],
])("exec names a late server, and a %s waits for it", async (_, reply) => {
  const box = new Box();
  box.configure({ config: `mcp_optional_startup_grace_ms = 1\n${stdioServer("odd", [ODD_SERVER, box.path("go")])}` });
  const { stderr } = await box.turn([() => box.write("go", "") && [reply]], { args: CODE_MODE });
  expect(stderr).toContain("The MCP server odd is still starting");
  expect(box.outputs[0]).toMatch(/Output:\s+\d+$/);
});

test.each([
  [[], { isOffered: false, isDeclared: false, isInScripts: true }],
  [["deferred"], { isOffered: false, isDeclared: true, isInScripts: true }],
  [["code_mode"], { isOffered: true, isDeclared: false, isInScripts: false }],
  [["direct", "code_mode"], { isOffered: false, isDeclared: false, isInScripts: false }],
])("omit_tools_from = %j in Code Mode", async (omitted, expected) => {
  const box = new Box({ config: odd(`omit_tools_from = ${JSON.stringify(omitted)}`) });
  await box.turn([[js('text(ALL_TOOLS.some(({ name }) => name === "mcp__odd__pid"))')]], { args: CODE_MODE });
  const request = JSON.stringify(box.model.requests[0].body);
  expect({
    isOffered: request.includes('"name":"mcp__odd'),
    isDeclared: request.includes("mcp__odd__pid("),
    isInScripts: box.outputs[0].endsWith("true"),
  }).toEqual(expected);
});
