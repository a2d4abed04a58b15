// What passes to and from a server arrives as it was sent.
import { expect, test } from "bun:test";
import { Box } from "../../support/box.ts";
import { afterTest } from "../../support/cleanup.ts";
import { IN_FILE, ODD_SERVER, odd, use } from "../../support/mcp.ts";
import { js } from "../../support/model.ts";

const BIG = "9007199254740993";
const lastLines = (box) => box.outputs.map((output) => output.split("\n").at(-1));

test("numbers keep every digit in a direct call, and in the events", async () => {
  const box = new Box({ config: odd() });
  const given = `{"id":${BIG},"price":0.12345678901234567890123,"text":"${BIG} \\" ${BIG}"}`;
  const replies = [[{ ...use("odd", "digits"), arguments: given }], [use("odd", "id")]];
  const { stdout } = await box.turn(replies, { args: ["--json"] });
  expect(lastLines(box)).toEqual([given, '{"id":9007199254740995}']);
  expect(stdout).toContain(`"arguments":${given}`);
});

test("a script holds long integers as BigInts, and a rounded one is never sent", async () => {
  const box = new Box({ model: null, config: odd() });
  const echo = (id) => `text((await tools.mcp__odd__digits({ id: ${id} })).content[0].text)`;
  const id = "(await tools.mcp__odd__id({})).structuredContent";
  const scripts = [echo(BIG), echo(`-${BIG}n`), echo(`${id}.id + 2n`), `text(${id})`, `text(JSON.stringify(${id}))`];
  await box.turn([...scripts, echo(`Number("1" + "0".repeat(17)) + 1`)].map((script) => [js(script)]));
  expect(lastLines(box).slice(0, -1)).toEqual([
    `{"id":${BIG}}`,
    `{"id":-${BIG}}`,
    '{"id":9007199254740997}',
    '{"id":9007199254740995}',
    '{"id":"9007199254740995"}',
  ]);
  expect(box.outputs.at(-1)).toContain("may have lost digits, and was not sent");
});

test.each(["application/json", "text/event-stream"])("numbers keep every digit over HTTP, in %s", async (type) => {
  const results = {
    initialize: '{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}',
    "tools/list": `{"tools":[{"name":"id","annotations":{"readOnlyHint":true},"inputSchema":{}}]}`,
    "tools/call": `{"content":[],"structuredContent":{"id":${BIG},"text":"é ${BIG}"}}`,
  };
  async function fetch(request) {
    const { id, method } = request.method === "POST" ? await request.json() : {};
    if (id === undefined) return new Response(null, { status: method ? 202 : 405 });
    const message = `{"jsonrpc":"2.0","id":${id},"result":${results[method]}}`;
    const body = type === "application/json" ? message : `id: ${BIG}\r\ndata: ${message}\r\n\r\n`;
    return new Response(body, { headers: { "content-type": type } });
  }
  const server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch });
  afterTest(() => server.stop(true));
  const box = new Box({ config: `${IN_FILE}[mcp_servers.web]\nurl = "${server.url}"\nrequired = true` });
  await box.turn([[use("web", "id")]]);
  expect(lastLines(box)).toEqual([`{"id":${BIG},"text":"é ${BIG}"}`]);
});

test("a server can open its three streams by path, and take a message larger than a pipe holds", async () => {
  const script = 'echo starting > /dev/stderr; exec "$0" "$1" < /dev/stdin > /dev/stdout';
  const args = JSON.stringify(["-ec", script, process.execPath, ODD_SERVER]);
  const box = new Box({ config: `[mcp_servers.odd]\ncommand = "sh"\nargs = ${args}\nrequired = true` });
  await box.turn([[use("odd", "digits", { text: `${"x".repeat(2_000_000)}end` })]]);
  expect(box.outputs[0]).toEndWith('xend"}');
});
