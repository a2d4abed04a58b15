// Each mock refuses what the real service refuses, in its words. All are at an address that says nothing of the service.
import { expect, test } from "bun:test";
import { httpFailure } from "../../src/model/failures.ts";
import { knownQuirks } from "../../src/model/wires/quirks.ts";
import { Box, jsonLines } from "../support/box.ts";
import { PNG } from "../support/images.ts";
import { httpError, say, sh } from "../support/model.ts";
import { chat, chatCall, chatSay, eventStream } from "../support/servers.ts";

const chatBox = ({ model = "house-model", config = "", provider = "stream_max_retries = 0" } = {}) =>
  new Box({ model, config, provider: `wire_api = "chat"\n${provider}` });
const run = (id, cmd = "true") => chatCall(id, "exec_command", { cmd });
const look = (id, path) => chat([chatCall(id, "view_image", { path })]);
const repliesIn = ({ messages }) => messages.filter(({ role }) => role === "assistant");
const refusal = (message, status = 400) => httpError(status, { message });

/** Puts `judge` before the script, and returns the list of requests that it has refused. */
function refuse({ model }, judge) {
  const refused = [];
  const answer = model.answer.bind(model);
  model.answer = async (request) => {
    const body = request.url.endsWith("/completions") && (await request.clone().json());
    const verdict = body && judge(body);
    if (verdict) refused.push(body);
    return verdict || answer(request);
  };
  return refused;
}

function withTools(box, tools, name = "demo") {
  const answers = {
    initialize: {
      protocolVersion: "2025-06-18",
      capabilities: { tools: {} },
      serverInfo: { name, version: "1" },
      instructions: "MIND THE GAP",
    },
    "tools/list": { tools },
    "tools/call": { content: [{ type: "text", text: "CALLED" }] },
  };
  const script = `for await (const line of console) {
    const { id, method } = JSON.parse(line || "{}");
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: ${JSON.stringify(answers)}[method] ?? {} }));
  }`;
  const command = `command = ${JSON.stringify(process.execPath)}, args = [${JSON.stringify(box.write("server.js", script))}]`;
  return {
    args: ["-c", `mcp_servers.${name}={ ${command}, required = true, default_tools_approval_mode = "approve" }`],
  };
}

function mistral({ messages, stream_options }) {
  const extra = (...loc) => {
    const detail = [
      { type: "extra_forbidden", loc: ["body", ...loc], msg: "Extra inputs are not permitted", input: "an image" },
    ];
    return Response.json({ object: "error", message: { detail }, type: "invalid_request_error" }, { status: 422 });
  };
  if (stream_options) return extra("stream_options");
  if (messages.some((message) => "reasoning_content" in message))
    return extra("messages", 2, "assistant", "reasoning_content");
  if (
    messages
      .map(({ role }) => role)
      .join()
      .includes("tool,user")
  )
    return refusal("Unexpected role 'user' after role 'tool'");
  const odd = messages.find(({ tool_call_id: id }) => id && !/^[a-zA-Z0-9]{9}$/.test(id));
  return odd && refusal(`Tool call id was ${odd.tool_call_id} but must be a-z, A-Z, 0-9, with a length of 9.`);
}

function gemini(body) {
  const isUnsigned = repliesIn(body).some(
    ({ tool_calls }) => tool_calls && !tool_calls[0].extra_content?.google.thought_signature,
  );
  const error = {
    code: 400,
    message: "Function call is missing a thought_signature in functionCall parts.",
    status: "INVALID_ARGUMENT",
  };
  return isUnsigned && Response.json([{ error }], { status: 400 });
}

const moveTo = (box, wire) => {
  const table = `{ name = "Other", base_url = "${box.model.url}", wire_api = "${wire}" }`;
  return { args: ["-c", `model_providers.other=${table}`, "-c", "model_provider=other"] };
};

test.each([
  ["https://api.mistral.ai/v1", "any", { refusesStreamOptions: true, needsStrictRoleOrder: true }],
  ["https://api.deepseek.com", "any", { needsReasoningContent: true }],
  ["https://api.moonshot.ai/v1", "any", { needsReasoningContent: true }],
  ["https://api.groq.com/openai/v1", "any", { maxTools: 128 }],
  ["https://generativelanguage.googleapis.com/v1beta/openai", "gemini-3-pro", { needsCallSignatures: true }],
  ["https://openrouter.ai/api/v1", "anthropic/claude-sonnet-4.5", { needsCacheControl: true }],
])("%s is known before it refuses anything", (base_url, slug, quirks) => {
  expect(knownQuirks({ base_url }, slug)).toMatchObject(quirks);
});

test("signatures go back whole, after a resume too, and to no other provider", async () => {
  const box = chatBox();
  const refused = refuse(box, gemini);
  const signed = {
    tool_calls: [{ ...run("a").tool_calls[0], extra_content: { google: { thought_signature: "SIGNED" } } }],
  };
  const piece = (more) => ({ reasoning_details: [{ type: "reasoning.text", index: 0, ...more }] });
  const sealed = { type: "reasoning.encrypted", data: "SIGNED" };
  const thoughts = [piece({ text: "one ", signature: "" }), piece({ text: "two" }), piece({ signature: "SIGNED" })];
  await box.turn([chat([...thoughts, signed]), chat([{ content: "ok" }, { reasoning_details: [sealed] }])]);
  await box.nextTurn([chatSay("ok")]);
  expect(refused).toEqual([]);
  expect(repliesIn(box.request.body).map((reply) => reply.reasoning_details)).toEqual([
    [{ type: "reasoning.text", index: 0, text: "one two", signature: "SIGNED" }],
    [sealed],
  ]);
  await box.nextTurn([chatSay("ok")], moveTo(box, "chat"));
  expect([refused.length, JSON.stringify([refused, box.request.raw]).includes("SIGNED")]).toEqual([1, false]);
});

test("Mistral's refusals are each met once, through an image, a summary and a failed turn", async () => {
  const box = chatBox();
  box.write("a.png", PNG);
  const refused = refuse(box, mistral);
  const parts = [
    { content: [{ type: "thinking", thinking: [{ type: "text", text: "hm" }] }] },
    { content: [{ type: "text", text: "so" }] },
  ];
  const full = refusal("Prompt contains 40000 tokens, too large for model with 32768 maximum context length");
  const replies = [chat([...parts, run("call_1")]), look("b", "a.png"), chat([run("c")]), full, chatSay("SUMMARY")];
  await box.turn([...replies, chat([run("d")]), refusal("stop")], { status: 1 });
  expect([refused.length, repliesIn(box.model.requests[1].body)[0].content]).toEqual([4, "so"]);
  expect(box.model.requests[2].raw).toContain("data:image/png");
  expect((await box.nextTurn([chatSay("ok")])).stdout).toBe("ok\n");
});

test("a thread that moves to a thinking DeepSeek gives every reply its reasoning_content", async () => {
  const box = new Box({ model: "house-model" });
  await box.turn([[sh("true")], [say("ok")]]);
  const words = "The `reasoning_content` in the thinking mode must be passed back to the API.";
  const refused = refuse(
    box,
    (body) => repliesIn(body).some((reply) => !("reasoning_content" in reply)) && refusal(words),
  );
  await box.nextTurn([chat([run("b")]), chatSay("ok")], moveTo(box, "chat"));
  expect(refused).toHaveLength(1);
});

test("a reply at the output limit is tried once more, and the model is told why", async () => {
  const box = chatBox({ provider: "" });
  const cut = () => chat([run("a", "touch ran")], { finish: "length" });
  await box.turn([cut(), cut(), cut()], { status: 1 });
  expect([box.model.requests.map(({ raw }) => raw.includes("output limit")), box.has("ran")]).toEqual([
    [false, true],
    false,
  ]);
});

test.each([
  [400, "Failed to deserialize the JSON body: messages[3]: unknown variant `image_url`, expected `text`"],
  [404, "No endpoints found that support image input"],
  [500, "image input is not supported - hint: you may need to provide the mmproj"],
])("a text-only model's %d takes the images and their tool away", async (status, words) => {
  const box = chatBox();
  box.write("a.png", PNG);
  const refused = refuse(box, (body) => JSON.stringify(body).includes("data:image") && refusal(words, status));
  const { stderr } = await box.turn([look("a", "a.png"), chat([run("b")]), chatSay("ok")]);
  expect([refused.length, stderr.match(/takes no images/g).length]).toEqual([1, 1]);
  expect(box.request.body.tools.map((tool) => tool.function.name)).not.toContain("view_image");
});

test("a 413 costs the older images, and the newest stays", async () => {
  const box = chatBox();
  box.write("a.png", PNG);
  box.write("b.jpg", await new Bun.Image(PNG).jpeg().bytes());
  refuse(
    box,
    (body) => JSON.stringify(body).match(/data:image/g)?.length > 1 && new Response("Too large", { status: 413 }),
  );
  const { stderr } = await box.turn([look("a", "a.png"), look("b", "b.jpg"), chatSay("ok")]);
  expect([box.request.raw.match(/data:image\/\w+/g), stderr.includes("no longer sees")]).toEqual([
    ["data:image/jpeg"],
    true,
  ]);
});

test("a refusal that no change cures is reported, and an outage costs no image", async () => {
  const box = chatBox({ provider: "" });
  box.write("a.png", PNG);
  await box.turn([look("a", "a.png"), refusal("The image service is unavailable", 503), chatSay("ok")]);
  expect(box.request.raw).toContain("data:image");
  const refused = refuse(box, () => refusal("stream_options and image are unsupported"));
  const { stderr } = await box.nextTurn([], { status: 1 });
  expect([refused.length, stderr.includes("are unsupported"), stderr.includes("takes no images")]).toEqual([
    3,
    true,
    false,
  ]);
});

test("Claude behind a gateway is marked for the cache, and its writes are counted", async () => {
  const box = chatBox({ model: "anthropic/claude-opus-5" });
  const usage = { prompt_tokens: 100, prompt_tokens_details: { cached_tokens: 60, cache_write_tokens: 30 } };
  const { stdout } = await box.turn([chat([run("a")]), chatSay("ok", { more: [{ usage }] })], { args: ["--json"] });
  expect(box.request.body.messages.map(({ content }) => !!content.at(-1)?.cache_control)).toEqual([
    true,
    true,
    false,
    true,
  ]);
  expect(jsonLines(stdout).at(-1).usage).toMatchObject({ cached_input_tokens: 60, cache_write_input_tokens: 30 });
});

test.each([
  ["reasoning_effort", "Model grok-4 does not support parameter reasoningEffort.", "uses its own"],
  ["response_format", "This response_format type is unavailable now", "only asked to follow it"],
])("a request goes on without %s, with a warning", async (field, words, warning) => {
  const box = chatBox({ config: 'model_reasoning_effort = "xhigh"' });
  refuse(box, (body) => body[field] && refusal(words));
  const args = ["--output-schema", box.write("schema.json", '{"type":"object"}')];
  expect((await box.turn([chatSay("{}")], { args })).stderr).toContain(warning);
});

test("an MCP tool with a long name and an awkward schema is offered, with its server's instructions, and runs", async () => {
  const box = chatBox();
  const branch = (kind) => ({ properties: { kind: { const: kind }, [kind]: { type: ["array", "null"] } } });
  const inputSchema = { oneOf: [branch("a"), branch("b")], properties: { c: { default: { type: "array" } } } };
  const tools = ["one", "two"].map((word) => ({
    name: `list_${word}_pull_request_review_comments_for_repository`,
    inputSchema,
  }));
  const offered = (body) => body.tools.slice(-2).map((tool) => tool.function);
  await box.turn(
    [(body) => chat([chatCall("a", offered(body)[1].name, {})]), chatSay("ok")],
    withTools(box, tools, "company-code-hosting"),
  );
  const [first, second] = offered(box.request.body);
  expect([first.name.length, first.name === second.name, first.parameters.oneOf]).toEqual([64, false, undefined]);
  expect(first.parameters.properties).toEqual({
    kind: { anyOf: [{ const: "a" }, { const: "b" }] },
    a: { type: ["array", "null"], items: {} },
    b: { type: ["array", "null"], items: {} },
    c: { default: { type: "array" } },
  });
  expect(box.request.raw.match(/MIND THE GAP|CALLED/g).sort()).toEqual(["CALLED", "MIND THE GAP"]);
});

test("tools beyond the provider's limit are left out, with a warning", async () => {
  const box = chatBox();
  const refused = refuse(box, ({ tools }) => tools.length > 128 && refusal("'tools' : maximum number of items is 128"));
  const tools = Array.from({ length: 140 }, (_, index) => ({ name: `tool_${index}` }));
  const { stderr } = await box.turn([chat([run("a")]), chatSay("ok")], withTools(box, tools));
  expect([refused.length, box.request.body.tools.length, stderr.match(/takes 128 tools.*mcp__demo/g).length]).toEqual([
    1, 128, 1,
  ]);
});

test.each([": ping\n\n", 'data: {"type":"ping"}\n\n'])("a stream of nothing but %j is given up", async (ping) => {
  const box = chatBox({ provider: "stream_max_retries = 0\nstream_idle_timeout_ms = 400" });
  const pings = new ReadableStream({ pull: (controller) => Bun.sleep(10).then(() => controller.enqueue(ping)) });
  // A busy machine may hold the pings back for a whole timeout, which ends the stream too.
  expect((await box.turn([eventStream(pings)], { status: 1 })).stderr).toContain("(stream_idle_timeout_ms)");
});

const failureOf = (status, body) =>
  httpFailure(new Response("", { status }), JSON.stringify(body), new URL("http://host/v1"));

test.each([
  "Your request exceeded model token limit: 262144 (requested: 265424)",
  "This model's maximum prompt length is 131072 but the request contains 137812 tokens",
  "Prompt exceeds max length",
  "invalid params, context window exceeds limit",
  "Range of input length should be [1, 129024]",
])("%s means a full context, through a gateway too", (message) => {
  const relayed = { message: "Provider returned error", metadata: { raw: JSON.stringify({ error: { message } }) } };
  expect(failureOf(400, { error: { message } }).kind).toBe("overflow");
  expect(failureOf(400, { error: relayed })).toMatchObject({
    kind: "overflow",
    message: expect.stringContaining(message),
  });
});

test.each([
  [[{ error: { code: 429, message: "You exceeded your current quota. Please retry in 12.5s." } }], 12_500],
  [{ error: { message: "Rate limit reached. Please try again in 1m2.5s." } }, 62_500],
  [{ error: { message: "Please try again in 20ms." } }, 20],
])("%j names its wait", (body, retryAfterMs) => {
  expect(failureOf(429, body)).toMatchObject({ kind: "stream", retryAfterMs });
});
