// A server on the web that hangs up or restarts. A call that waited for its time limit would time the test out.
import { expect, onTestFinished, test } from "bun:test";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { Box } from "../../support/box.ts";
import { IN_FILE, use } from "../../support/mcp.ts";
import { call } from "../../support/model.ts";

const EVENTS = { "content-type": "text/event-stream" };
const RESULTS = {
  initialize: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "", version: "" } },
  "tools/list": { tools: [{ name: "get", inputSchema: { type: "object" }, annotations: { readOnlyHint: true } }] },
  "tools/call": { content: [{ type: "text", text: "answered" }] },
};

/** `misbehave` serves each resource, and each call that has the argument `odd`. `resume` serves a resumed stream. */
async function serve(misbehave, resume = (response) => response.writeHead(405).end()) {
  const state = { session: 0, joins: 0, answer: "" };
  const server = createServer(async (request, response) => {
    if (request.headers["last-event-id"]) return resume(response, state);
    if (request.method !== "POST") return response.writeHead(405).end();
    const { id, method, params } = await json(request);
    if (method === "initialize") state.session = ++state.joins;
    else if (request.headers["mcp-session-id"] !== String(state.session)) return response.writeHead(400).end();
    if (id === undefined) return response.writeHead(202).end();
    state.answer = JSON.stringify({ jsonrpc: "2.0", id, result: RESULTS[method] ?? {} });
    if (params?.arguments?.odd || method === "resources/read") return misbehave(response, state);
    response.writeHead(200, { "content-type": "application/json", "mcp-session-id": state.session }).end(state.answer);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => server.close());
  const url = `http://127.0.0.1:${server.address().port}`;
  return { state, box: new Box({ config: `${IN_FILE}[mcp_servers.web]\nurl = "${url}"\nrequired = true` }) };
}

const oddCall = () => [use("web", "get", { odd: true })];
const primed = (response) => response.writeHead(200, EVENTS).end("id: 1\nretry: 1\ndata: \n\n");

test.each([
  ["ends", (response) => response.writeHead(200, EVENTS).end(": bye\n\n")],
  ["breaks", (response) => response.writeHead(200, EVENTS).write("data: {", () => response.socket.end())],
  ["cannot be resumed", primed],
])("a call or a read whose stream %s fails at once, and the next is answered", async (_, misbehave) => {
  const { box } = await serve(misbehave);
  await box.turn([oddCall(), [call("read_mcp_resource", { server: "web", uri: "a" })], [use("web", "get")]]);
  const closed = expect.stringContaining("closed before it answered");
  expect(box.outputs).toEqual([closed, closed, expect.stringMatching(/\nanswered$/)]);
});

test("a stream that can be resumed gives its answer", async () => {
  const { box } = await serve(primed, (response, { answer }) =>
    response.writeHead(200, EVENTS).end(`data: ${answer}\n\n`),
  );
  await box.turn([oddCall()]);
  expect(box.outputs[0]).toEndWith("\nanswered");
});

test("a restarted server that answers 400 is joined again, once for calls side by side", async () => {
  const { box, state } = await serve();
  const restart = () => {
    state.session = -1;
    return [use("web", "get"), use("web", "get"), use("web", "get")];
  };
  await box.turn([restart]);
  expect(box.outputs).toEqual(Array(3).fill(expect.stringMatching(/\nanswered$/)));
  expect(state.joins).toBe(2);
});

test("a 400 for the call itself keeps the session", async () => {
  const { box, state } = await serve((response) => response.writeHead(400).end("bad arguments"));
  await box.turn([oddCall()]);
  expect([box.outputs[0], state.joins]).toEqual([expect.stringContaining("bad arguments"), 1]);
});
