import { expect, test } from "bun:test";
import { join } from "node:path";
import Anthropic from "@anthropic-ai/sdk";
import { BUNDLED_MODELS } from "../../src/model/catalog/bundled-models.ts";
import { TestFrontEnd } from "../support/agent.ts";
import { apiError, asAnthropic, invalid, text, thinking, toolUse } from "../support/anthropic.ts";
import { Box, jsonLines } from "../support/box.ts";
import { PNG } from "../support/images.ts";
import { call, say, sh, think } from "../support/model.ts";
import { restore } from "../support/rewind.ts";

const WIRE = 'wire_api = "anthropic"';
const MODULES = join(import.meta.dir, "../../node_modules");
const run = (id, cmd = "true") => toolUse(id, "exec_command", { cmd });
const refusals = (box) => box.model.requests.flatMap(({ refusal }) => refusal ?? []);
const types = ({ content }) => content.map(({ type }) => type);
const effort = (level) => `model_reasoning_effort = "${level}"`;

function claudeBox({ model = "claude-opus-5", config = "", provider = "", ...limits } = {}) {
  const box = new Box({ model, config, provider: `${WIRE}\n${provider}` });
  asAnthropic(box, limits);
  return box;
}

test("Anthropic's SDK reads the mock's replies and errors", async () => {
  const box = claudeBox();
  const blocks = [thinking("let me see"), { type: "redacted_thinking", data: "x" }, text("on it"), run("toolu_1")];
  box.model.replies = [blocks];
  const client = new Anthropic({ apiKey: "key", authToken: null, baseURL: box.model.server.url.origin, maxRetries: 0 });
  const request = { model: "claude-opus-5", max_tokens: 100, messages: [{ role: "user", content: [text("hi")] }] };
  expect(await client.messages.stream(request).finalMessage()).toMatchObject({
    content: blocks,
    stop_reason: "tool_use",
    usage: { input_tokens: 27, output_tokens: 9 },
  });
  const tooLong = client.messages.stream({ ...request, max_tokens: 1e6 }).finalMessage();
  await expect(tooLong).rejects.toBeInstanceOf(Anthropic.BadRequestError);
});

test("requests with tools, images, thinking, an effort and a schema have the SDK's types", async () => {
  const box = claudeBox({ config: effort("high") });
  const args = ["--output-schema", box.write("schema.json", '{"type":"object"}'), `--image=${box.write("a.png", PNG)}`];
  const look = [
    thinking("hm"),
    { type: "redacted_thinking", data: "x" },
    toolUse("a", "view_image", { path: "a.png" }),
  ];
  await box.turn([look, [text("{}")]], { args });
  const { body, headers } = box.request;
  expect([refusals(box), headers["x-api-key"], headers.authorization]).toEqual([[], "sk-test-secret", undefined]);
  expect(body.output_config).toEqual({ effort: "high", format: { type: "json_schema", schema: { type: "object" } } });
  expect(types(body.messages[0])).toContain("image");
  expect(types(body.messages[1])).toEqual(["thinking", "redacted_thinking", "tool_use"]);
  expect(body.messages[2].content[0].content[0].source.media_type).toBe("image/png");

  const type = `import("${MODULES}/@anthropic-ai/sdk/resources/messages/messages.js").MessageCreateParamsStreaming`;
  const file = box.write("request.ts", `export const request: ${type} = ${box.request.raw};`);
  const tsc = Bun.spawnSync([join(MODULES, ".bin/tsc"), "--noEmit", "--strict", "--skipLibCheck", file], {
    cwd: box.workspace,
  });
  expect([tsc.stdout.toString(), tsc.exitCode]).toEqual(["", 0]);
}, 60_000);

test("every step reads all of the one before from the cache, after many calls and after a resume", async () => {
  const box = claudeBox();
  const many = Array.from({ length: 22 }, (_, index) => toolUse(`toolu_${index}`, "absent", {}));
  const replies = [[thinking("hm"), text("first"), run("a")], many, [thinking(""), text("ok")]];
  const { usage } = jsonLines((await box.turn(replies, { args: ["--json"] })).stdout).at(-1);
  await box.nextTurn();
  expect([refusals(box), types(box.request.body.messages.at(-2))]).toEqual([[], ["thinking", "text"]]);
  const read = box.model.requests.map((request) => request.usage.cache_read_input_tokens);
  const whole = box.model.requests.map((request, at) => read[at] + request.usage.cache_creation_input_tokens);
  expect(read).toEqual([0, ...whole.slice(0, 3)]);
  expect(usage).toMatchObject({
    input_tokens: whole[0] + whole[1] + whole[2],
    cached_input_tokens: whole[0] + whole[1],
    cache_write_input_tokens: whole[2],
    output_tokens: 27,
  });
});

test("thinking and text are streamed, and blocks go back in their order", async () => {
  const box = claudeBox();
  const front = await new TestFrontEnd(box).open();
  await front.turn([[thinking("a thought"), text("one "), text("two"), run("a"), thinking("more"), run("b")]]);
  const deltas = front.events.filter(({ type }) => type === "item/delta").map(({ of, delta }) => `${of}:${delta}`);
  expect(deltas.slice(0, 4)).toEqual(["summary:a thoug", "summary:ht", "message:one ", "message:two"]);
  expect(types(box.request.body.messages[1])).toEqual(["thinking", "text", "tool_use", "thinking", "tool_use"]);
  expect(refusals(box)).toEqual([]);
});

const ADAPTIVE = { type: "adaptive", display: "summarized" };
const budget = (budget_tokens) => ({ type: "enabled", budget_tokens });

test.each([
  ["claude-opus-4-6", "minimal", {}, ADAPTIVE, "low", 0],
  ["claude-opus-5", "none", {}, undefined, "low", 0],
  ["claude-sonnet-4-5-20250929", "medium", {}, budget(10_000), undefined, 0],
  ["claude-sonnet-4-20250514", "max", {}, budget(16_000), undefined, 0],
  ["claude-3-5-haiku", "high", { maxTokens: 8192 }, undefined, undefined, 1],
  ["house-alias", "high", { thinks: ["adaptive"] }, ADAPTIVE, "high", 1],
  ["claude-alias", "high", { thinks: ["enabled"], maxTokens: 8000 }, budget(4000), undefined, 2],
  ["house-alias", "high", { thinks: [] }, undefined, undefined, 2],
])("%s at effort %s, within %j, is asked to think as it can", async (model, level, limits, option, sent, refused) => {
  const box = claudeBox({ model, config: effort(level), ...limits });
  await box.turn([[thinking("hm"), run("a")]]);
  const { body } = box.request;
  expect([body.thinking, body.output_config?.effort, refusals(box).length]).toEqual([option, sent, refused]);
  expect(body.max_tokens).toBe(limits.maxTokens ?? (model.includes("opus") ? 128_000 : 32_000));
});

test("the catalogue's output limit is asked for", async () => {
  const box = claudeBox();
  const models = [{ ...BUNDLED_MODELS[0], slug: "claude-opus-5", max_output_tokens: 50_000 }];
  const catalog = box.write("models.json", JSON.stringify({ models }));
  await box.turn([], { args: ["-c", `model_catalog_json=${JSON.stringify(catalog)}`] });
  expect([box.request.body.max_tokens, refusals(box)]).toEqual([50_000, []]);
});

test("a server with a small context is asked for a reply that fits in it", async () => {
  const box = claudeBox({ model: "open" });
  box.model.routes["/v1/models"] = { data: [{ id: "open", max_model_len: 32_768 }] };
  await box.turn();
  expect([box.request.body.max_tokens, box.model.otherRequests[0].headers["x-api-key"]]).toEqual([
    8192,
    "sk-test-secret",
  ]);
});

test("after a rewind, the earlier thinking and the cache still hold", async () => {
  const box = claudeBox();
  await box.turn([[thinking("KEPT"), text("ok")]]);
  await box.nextTurn([[thinking("UNDONE"), run("a", "touch made")]]);
  await restore(box, 2);
  await box.nextTurn();
  expect([refusals(box), box.request.raw.match(/KEPT|UNDONE/g), box.has("made")]).toEqual([[], ["KEPT"], false]);
  expect(box.request.usage.cache_read_input_tokens).toBeGreaterThan(0);
});

test("thinking whose signature no longer holds is dropped, and later thinking is kept", async () => {
  const box = claudeBox();
  await box.turn([[thinking("OLD"), text("ok")]]);
  await box.nextTurn([[thinking("NEW"), run("a")]], { args: ["--disable", "view_image"] });
  expect([refusals(box).length, box.request.raw.match(/OLD|NEW/g)]).toEqual([1, ["NEW"]]);
});

test("a schema that the service cannot enforce is put to the model, with a warning", async () => {
  const box = claudeBox();
  const args = ["--output-schema", box.write("schema.json", '{"type":"integer","minimum":3}')];
  const refusal = invalid("output_config.format.schema: For 'integer' type, property 'minimum' is not supported");
  const { stderr } = await box.turn([refusal, [text("4")]], { args });
  expect(stderr).toMatch(/cannot enforce the output schema.*'minimum'/);
  expect([box.request.body.output_config, box.request.body.system[0].text]).toEqual([
    undefined,
    expect.stringContaining('"minimum":3'),
  ]);
});

test.each([
  [{ stop: "max_tokens" }, "cut short (max_tokens)"],
  [{ end: [] }, "closed the stream"],
  [{ end: [{ type: "error", error: { type: "overloaded_error", message: "Overloaded" } }] }, "Overloaded"],
  [
    { end: [{ type: "message_delta", delta: { stop_reason: "refusal", stop_details: { explanation: "No." } } }] },
    "refusal: No.",
  ],
])("a reply that ends in %j runs nothing", async (ending, cause) => {
  const box = claudeBox({ provider: "stream_max_retries = 0" });
  const { stderr } = await box.turn([{ blocks: [run("a", "touch ran")], ...ending }], { status: 1 });
  expect([stderr, box.has("ran")]).toEqual([expect.stringContaining(cause), false]);
});

test("overload, a rate limit, a broken stream and a pause are outlasted", async () => {
  const box = claudeBox();
  const { stdout } = await box.turn([
    apiError(529, "overloaded_error", "Overloaded"),
    apiError(429, "rate_limit_error", "Slow down", { "retry-after": "0" }),
    { blocks: [text("so"), thinking("cut")], end: [] },
    { blocks: [text("wait")], stop: "pause_turn" },
    [text("whole")],
  ]);
  expect([stdout, refusals(box)]).toEqual(["whole\n", []]);
});

test("a key that the service echoes is neither shown nor stored", async () => {
  const box = claudeBox();
  const { stderr } = await box.turn([invalid("bad key sk-test-secret")], { status: 1 });
  expect(stderr).toContain("bad key [key]");
  expect(Bun.spawnSync(["grep", "-r", "sk-test-secret", box.codexHome]).exitCode).toBe(1);
});

test.each([
  ["prompt is too long: 213462 tokens > 200000 maximum", 400],
  ["input length and `max_tokens` exceed context limit: 188240 + 32000 > 200000", 400],
  ["Request exceeds the maximum allowed number of bytes.", 413],
])("%s leads to a summary, which is read from the cache", async (message, status) => {
  const box = claudeBox();
  await box.turn([[thinking("hm"), run("a")], apiError(status, "invalid_request_error", message), [text("SUMMARY")]]);
  const [first, , summary] = box.model.requests;
  expect(summary.usage.cache_read_input_tokens).toBe(first.usage.cache_creation_input_tokens);
  expect([refusals(box), box.request.body.messages.length, box.request.raw.includes("SUMMARY")]).toEqual([[], 1, true]);
});

test("a model that calls a tool in place of a summary is asked again, and may not", async () => {
  const box = claudeBox();
  await box.turn([[run("a")], invalid("prompt is too long"), [text("HALF"), run("b", "touch ran")], [text("SUMMARY")]]);
  expect(box.model.requests.at(-2).body.tool_choice).toEqual({ type: "none" });
  expect([box.request.raw.match(/HALF|SUMMARY/g), box.has("ran")]).toEqual([["SUMMARY"], false]);
});

test.each(["another provider", "another wire"])("a thread moves here and back, by way of %s", async (way) => {
  const box = new Box();
  asAnthropic(box);
  const table = `{ name = "C", base_url = "${box.model.url}", env_key = "TEST_KEY", ${WIRE} }`;
  const there =
    way === "another wire" ? [`model_providers.scripted.${WIRE}`] : [`model_providers.c=${table}`, "model_provider=c"];
  const args = [...there, "model=claude-sonnet-4-5", effort("high")].flatMap((setting) => ["-c", setting]);
  const odd = [{ ...sh("echo EARLIER"), call_id: "functions.exec:0" }, call("absent", [1])];
  await box.turn([[think("hm"), say(" "), ...odd], invalid("stop")], { status: 1 });
  await box.nextTurn([[thinking("THOUGHT"), run("toolu_1", "echo LATER")]], { args });
  expect([refusals(box), box.request.raw.includes("EARLIER"), box.request.raw.includes("sealed")]).toEqual([
    [],
    true,
    false,
  ]);
  await box.nextTurn([], { args: ["-c", "model_provider=scripted", "-m", "gpt-5.5"] });
  expect(box.outputs.join()).toMatch(/EARLIER.*LATER/s);
  expect(box.request.raw).not.toMatch(/THOUGHT|provider_data/);
});
