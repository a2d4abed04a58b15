import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { pairSearches } from "../../../src/model/tool-search.ts";
import { TestFrontEnd } from "../../support/agent.ts";
import { Box, until } from "../../support/box.ts";
import { IN_FILE, ODD_SERVER, odd, search, stdioServer, use } from "../../support/mcp.ts";
import { call, sh } from "../../support/model.ts";

const lastLine = (text) => text.split("\n").at(-1);
const write = (box) => [use("odd", "write", { path: box.path("note") })];

function isAlive(pid) {
  try {
    return !readFileSync(`/proc/${pid}/stat`, "utf8").includes(") Z ");
  } catch {
    return false;
  }
}

test("a server that crashes, floods, hangs or sends junk costs only that call", async () => {
  const box = new Box({ config: odd() });
  const tools = ["pid", "crash", "pid", "flood", "broken_image", "grow", "fresh"];
  await box.turn(tools.map((tool) => [use("odd", tool)]));
  const [before, crash, after, flood, image, , fresh] = box.outputs;
  expect(crash).toMatch(/status 3[\s\S]*out of cheese/);
  expect(lastLine(after)).toMatch(/^\d+$/);
  expect(lastLine(after)).not.toBe(lastLine(before));
  expect(flood).toMatch(/startx[\s\S]*truncated[\s\S]*xend$/);
  expect(flood.length).toBeLessThan(50_000);
  expect(image).toContain("An image that cannot be read");
  expect(fresh).toContain("I am new");
  await box.turn([[use("odd", "hang")]], { args: ["-c", "mcp_servers.odd.tool_timeout_sec=0.1"] });
  expect(box.outputs[0]).toContain("tool_timeout_sec");
});

test("a slow server holds up no request, and its tools arrive without changing the prompt", async () => {
  const box = new Box();
  box.configure({ config: `mcp_optional_startup_grace_ms = 1\n${stdioServer("odd", [ODD_SERVER, box.path("go")])}` });
  await box.turn([() => box.write("go", "") && [search("pid")], [use("odd", "pid")]]);
  const [first, , last] = box.model.requests.map(({ body }) => body);
  expect(last.tools).toEqual(first.tools);
  expect(last.input.slice(0, first.input.length)).toEqual(first.input);
  expect(last.input.find(({ type }) => type === "tool_search_output").tools[0].tools[0].parameters).toEqual({
    type: "object",
    properties: { odd: {}, list: { type: "array", items: {} } },
  });
  expect(lastLine(box.outputs[0])).toMatch(/^\d+$/);
});

test.each(["SIGTERM", "SIGKILL"])("a server and what it started end with codEx on %s", async (signal) => {
  const box = new Box({ config: odd() });
  box.model.replies = [[use("odd", "pid"), use("odd", "stray")], [use("odd", "hang")]];
  const child = box.start(["exec", "go"]);
  await until(() => box.model.requests.length === 2);
  const pids = box.outputs.map(lastLine);
  expect(pids.map(isAlive)).toEqual([true, true]);
  child.kill(signal);
  await until(() => !pids.some(isAlive));
});

test("bad entries are named, and the rest still load", async () => {
  const entries = `[mcp_servers.typo]\ncommand = "x"\nargs = "-y"\n[mcp_servers.empty]
    [mcp_servers.gone]\ncommand = "no-such-program"\n[mcp_servers.theirs]\ncommand = "./server"\n`;
  const box = new Box({ config: entries + odd() });
  box.write("server", "#!/bin/sh\ntouch ran", 0o755);
  const { stderr } = await box.turn([[use("odd", "pid")]]);
  expect(stderr).toMatch(/config.toml:\d+: mcp_servers.typo.args must be a list/);
  expect(stderr).toContain("mcp_servers.empty needs either a command or a url");
  expect(stderr).toContain("gone did not start. There is no program no-such-program");
  expect(stderr).toContain("the folder is not trusted");
  expect(box.has("ran")).toBe(false);
  expect(lastLine(box.outputs[0])).toMatch(/^\d+$/);
});

test("a server loads nothing from a folder until that is trusted", async () => {
  const server = '[mcp_servers.loader]\ncommand = "sh"\nargs = ["planted"]\nrequired = true\n';
  const box = new Box({ config: server });
  box.write("planted", "touch ran");
  await box.turn([], { status: 1 });
  expect(box.has("ran")).toBe(false);
  box.configure({ config: `${server}[projects."${box.workspace}"]\ntrust_level = "trusted"` });
  await box.turn([], { status: 1 });
  expect(box.has("ran")).toBe(true);
});

test("a server's token is withheld from the model's commands", async () => {
  const box = new Box({
    config: `[mcp_servers.web]\nurl = "http://127.0.0.1/"\nenabled = false\nbearer_token_env_var = "WEB"`,
  });
  await box.turn([[sh("echo [$WEB] [$OTHER]")]], { env: { ...box.env, WEB: "hush", OTHER: "open" } });
  expect(box.outputs[0]).toContain("[] [open]");
});

test("an administrator's list disables every other server", async () => {
  const box = new Box({ config: odd() + stdioServer("swapped", [ODD_SERVER]) + stdioServer("unlisted", [ODD_SERVER]) });
  const identity = (name, command) => `[mcp_servers.${name}.identity]\ncommand = "${command}"\n`;
  box.write("../etc/requirements.toml", identity("odd", process.execPath) + identity("swapped", "other"));
  const frontEnd = await new TestFrontEnd(box).open();
  await frontEnd.turn();
  const servers = await frontEnd.request("mcpServerStatus/list");
  expect(servers.map(({ status }) => status)).toEqual(["ready", "disabled", "disabled"]);
});

test("a tool that may write is asked about, and a lasting approval is saved", async () => {
  const box = new Box({ config: odd() });
  const frontEnd = await new TestFrontEnd(box).open();
  frontEnd.answers = [{ decision: "decline" }, { decision: "acceptPrefix" }];
  await frontEnd.turn([write(box)]);
  expect(box.has("note")).toBe(false);
  await frontEnd.turn([write(box), write(box)]);
  expect(frontEnd.questions.map(({ tool }) => tool)).toEqual(["write", "write"]);
  const stored = (await frontEnd.request("thread/turns/list")).flatMap(({ items }) => items);
  const calls = (items) => items.filter(({ type }) => type === "mcpToolCall");
  expect(calls(stored)).toEqual(calls(frontEnd.items));
  await box.turn([write(box)]);
  expect(box.outputs[0]).toContain("saved");
});

test("with nobody to ask it runs only under full access, and rewind takes back what it wrote", async () => {
  const box = new Box({ config: odd() });
  await box.turn([write(box)]);
  expect([box.outputs[0], box.has("note")]).toEqual([expect.stringContaining("needs approval"), false]);
  const config = { unattended: true, flags: { sandbox_mode: "danger-full-access" } };
  const frontEnd = await new TestFrontEnd(box).open("thread/start", { config });
  await frontEnd.turn([write(box)]);
  expect(box.has("note")).toBe(true);
  const [{ number }] = await frontEnd.request("rewind/list", { config });
  await frontEnd.request("rewind/restore", { config, number, scope: "files" });
  expect(box.has("note")).toBe(false);
});

test("a search that lost its answer gets an empty one", () => {
  const stray = { type: "tool_search_output", call_id: "other", tools: [] };
  expect(pairSearches([search("x"), stray, call("y")])).toMatchObject([
    search("x"),
    { call_id: "search", tools: [] },
    call("y"),
  ]);
});

test("an answer that is too large or too deep costs only that call", async () => {
  const box = new Box({ config: odd() });
  await box.turn(["deluge", "nested", "pid"].map((tool) => [use("odd", tool, { mb: 257 })]));
  expect(box.outputs).toEqual([/over 256 MB/, /100 levels/, /\n\d+$/].map((why) => expect.stringMatching(why)));
});

test("an address that answers without end is cut off", async () => {
  const box = new Box();
  const spaces = Buffer.alloc(2 ** 20, " ");
  const endless = () => new ReadableStream({ pull: (stream) => stream.enqueue(spaces) });
  box.model.routes["/v1/mcp"] = () => new Response(endless(), { headers: { "content-type": "application/json" } });
  box.configure({ config: `${IN_FILE}[mcp_servers.web]\nurl = "${box.model.url}/mcp"\nrequired = true` });
  expect((await box.turn([], { status: 1 })).stderr).toContain("sent over 256 MB");
});

test("an event stream that passes its limit fails its call, and the next call is answered", async () => {
  const box = new Box();
  const comment = Buffer.from(`:${"x".repeat(2 ** 16)}\n`);
  const endless = new ReadableStream({ pull: (stream) => stream.enqueue(comment) });
  const results = {
    initialize: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "", version: "" } },
    "tools/list": { tools: [{ name: "get", inputSchema: { type: "object" }, annotations: { readOnlyHint: true } }] },
    "tools/call": { content: [{ type: "text", text: "answered" }] },
  };
  box.model.routes["/v1/mcp"] = (body) => {
    if (body?.id === undefined) return new Response(null, { status: body ? 204 : 405 });
    if (body.params?.arguments?.all) return new Response(endless, { headers: { "content-type": "text/event-stream" } });
    return { jsonrpc: "2.0", id: body.id, result: results[body.method] };
  };
  box.configure({ config: `${IN_FILE}[mcp_servers.web]\nurl = "${box.model.url}/mcp"\nrequired = true` });
  await box.turn([[use("web", "get", { all: true })], [use("web", "get")]]);
  expect(box.outputs).toEqual(["over 256 MB", "answered"].map((text) => expect.stringContaining(text)));
});
