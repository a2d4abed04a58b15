// What OpenAI's service expects of a client, beyond the form of a request.
import { expect, test } from "bun:test";
import { createServer } from "node:http";
import { fitImage } from "../../src/model/images.ts";
import { Box } from "../support/box.ts";
import { afterTest } from "../support/cleanup.ts";
import { PNG } from "../support/images.ts";
import { call, httpError, say, sh } from "../support/model.ts";

const namespacesOf = ({ body }) => Object.fromEntries(body.input[0].tools.map(({ name, tools }) => [name, tools]));
const collaborate = (name, input, more) => call(name, input, { namespace: "collaboration", ...more });

test("a refused reserved schema costs the thread that namespace, and the person is told once", async () => {
  const box = new Box({ model: null });
  const message =
    "Function 'collaboration.spawn_agent' is reserved for use by this model and must match the configured schema.";
  const { stdout, stderr } = await box.turn([httpError(400, { message }), [sh("true")]]);
  expect([stdout, stderr.match(/form of the collaboration tools/g).length]).toEqual(["done\n", 1]);
  expect(box.model.requests.map((request) => "collaboration" in namespacesOf(request))).toEqual([true, false, false]);

  await box.turn([httpError(400, { message }), httpError(400, { message })], { status: 1 });
});

test("the catalogue words and shapes a reserved tool, and config.toml names its namespace", async () => {
  const box = new Box({
    model: null,
    config: 'model_catalog_json = "models.json"\nfeatures.multi_agent_v2.tool_namespace = "team"',
  });
  const parameters = JSON.stringify({ type: "object", properties: { target: {}, message: { type: "string" } } });
  const multi_agent = { send_message: { description: "THEIRS", parameters }, wait_agent: { parameters: "{" } };
  const model = {
    slug: "m",
    use_responses_lite: true,
    multi_agent_version: "v2",
    model_messages: { tools: { multi_agent } },
  };
  box.write(`${box.codexHome}/models.json`, JSON.stringify({ models: [model] }));
  await box.turn([[call("list_agents", {}, { namespace: "team" })]]);
  const tools = Object.fromEntries(namespacesOf(box.request).team.map((tool) => [tool.name, tool]));
  expect(tools.send_message.description).toBe("THEIRS");
  expect(JSON.stringify(tools.send_message.parameters.properties)).toBe(
    '{"message":{"type":"string","encrypted":true},"target":{}}',
  );
  expect(tools.wait_agent.parameters.properties).toHaveProperty("timeout_ms");
  expect(box.outputs[0]).toContain("/root");

  const { stderr } = await box.turn([], { args: ["-c", 'features.multi_agent_v2.tool_namespace="a b"'], status: 1 });
  expect(stderr).toContain("tool_namespace");
});

test("a task that is marked as plain text is sent as text, in the session of the root", async () => {
  const box = new Box({ model: null });
  const spawn = collaborate("spawn_agent", { task_name: "kid", message: "COUNT" }, { encrypted_function_args: [] });
  await box.turn([[spawn, collaborate("wait_agent")]]);
  const [first] = box.model.requests;
  const child = box.model.requests.find(({ headers }) => headers["x-openai-subagent"]);
  const task = child.body.input.find(({ type }) => type === "agent_message");
  expect(task.content).toEqual([{ type: "input_text", text: expect.stringMatching(/Payload:\nCOUNT$/) }]);
  expect(box.request.body.input.find(({ name }) => name === "spawn_agent").encrypted_function_args).toEqual([]);
  const root = first.headers["thread-id"];
  expect([child.body.prompt_cache_key, child.headers["session-id"]]).toEqual([root, root]);
  expect(child.headers["thread-id"]).not.toBe(root);
});

const overloaded = { code: "server_is_overloaded", message: "busy" };

test.each([
  ["an overloaded service is asked again", () => httpError(503, overloaded), 0, 2],
  [
    "overload within a stream stops",
    () => ({ end: { type: "response.failed", response: { error: overloaded } } }),
    1,
    1,
  ],
  ["a spend limit stops", () => httpError(429, { code: "project_spend_limit_exceeded" }), 1, 1],
  [
    "a filtered input is not sent again",
    () => ({ end: { type: "response.incomplete", response: { incomplete_details: { reason: "content_filter" } } } }),
    1,
    1,
  ],
])("%s", async (_, reply, status, requests) => {
  const box = new Box();
  await box.turn([reply], { status });
  expect(box.model.requests).toHaveLength(requests);
});

test.each([
  ["gpt-5.2", 1],
  ["GPT-5.5-2026-04-01", 0],
])("when %s answers for gpt-5.5, the person is told %d times", async (served, count) => {
  const headers = { "openai-model": served };
  const { stderr } = await new Box().turn([
    { items: [sh("true")], headers },
    { items: [say("ok")], headers },
  ]);
  expect(stderr.split(`answered with ${served}`).length - 1).toBe(count);
});

test.each([
  [3300, 3300, "original", [3200, 3200]],
  [2000, 2000, "high", [1600, 1600]],
  [4096, 1024, "high", [2048, 512]],
  [4000, 1000, "original", [4000, 1000]],
])("an image of %d by %d at %s detail stays within the service's patches", async (width, height, detail, fitted) => {
  const url = await fitImage(await new Bun.Image(PNG).resize(width, height).png().bytes(), detail);
  const sent = await new Bun.Image(Uint8Array.fromBase64(url.split(",")[1])).metadata();
  expect([sent.width, sent.height]).toEqual(fitted);
});

test("a connection whose response ends after its last event is used again", async () => {
  const box = new Box();
  const sockets = new Set();
  let unfinished = null;
  // The end of a response is held back until its call has run, which is after its last event was read.
  const lagging = createServer(async (request, response) => {
    if (request.method === "GET") return unfinished.end(() => response.end());
    sockets.add(request.socket);
    const body = Buffer.concat(await Array.fromAsync(request));
    const reply = await fetch(`${box.model.url}/responses`, { method: "POST", body });
    response.writeHead(200, { "content-type": "text/event-stream" }).write(await reply.text());
    unfinished = response;
  });
  await new Promise((resolve) => lagging.listen(0, "127.0.0.1", resolve));
  afterTest(() => lagging.close());
  const { port } = lagging.address();
  const release = [
    sh(`exec 3<>/dev/tcp/127.0.0.1/${port}; printf 'GET / HTTP/1.1\\r\\nHost: a\\r\\n\\r\\n' >&3; head -1 <&3`),
  ];
  const args = ["-c", `model_providers.scripted.base_url="http://127.0.0.1:${port}"`];
  await box.turn(Array(5).fill(release), { args, sandbox: "danger-full-access" });
  expect(box.outputs).toEqual(Array(5).fill(expect.stringContaining("200 OK")));
  // A command that takes over a second on a busy machine outlasts the wait for its response's end.
  expect(sockets.size).toBeLessThan(box.model.requests.length);
});
