import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { TestFrontEnd } from "../support/agent.ts";
import { Box, jsonLines } from "../support/box.ts";
import { PNG } from "../support/images.ts";
import { httpError, patchText } from "../support/model.ts";
import { chat, chatCall, chatSay, eventStream } from "../support/servers.ts";

const chatBox = (provider = "") => new Box({ model: "qwen3-coder", provider: `wire_api = "chat"\n${provider}` });
const recorded = (name) => readFileSync(`${import.meta.dir}/streams/${name}.txt`, "utf8");
const roles = (box) => box.request.body.messages.map(({ role }) => role);

test.each(["chat", "responses"])("what a real llama-server sent on the %s wire runs a command", async (wire) => {
  const box = new Box({ model: "local", provider: `wire_api = "${wire}"` });
  box.write("notes.txt", "");
  const replies = [1, 2].map((number) => eventStream(recorded(`${wire}-call-${number}`)));
  const [answer, end] = jsonLines((await box.turn(replies, { args: ["--json"] })).stdout).slice(-2);
  expect([answer.item.text, box.request.raw.includes("notes.txt")]).toEqual(["I ran it.", true]);
  expect(end.usage.input_tokens).toBeGreaterThan(3000);
  expect(end.usage.cached_input_tokens).toBeGreaterThan(1000);
});

test("a reply's words, thoughts and calls go back as one message, and each request extends the last", async () => {
  const box = chatBox();
  const add = { input: patchText("*** Add File: a", "+hi") };
  const calls = [chatCall("one", "apply_patch", add), chatCall("two", "exec_command", { cmd: "cat a" }, 1)];
  await box.turn([
    chat([{ reasoning_content: "hm" }, { content: "\n\n" }, { content: "on it" }, ...calls]),
    chatSay("ok"),
  ]);
  const before = box.request.body.messages;
  expect(before.slice(2)).toMatchObject([
    { content: "on it", reasoning_content: "hm", tool_calls: [{ id: "one" }, { id: "two" }] },
    { tool_call_id: "one" },
    { tool_call_id: "two", content: expect.stringContaining("\nhi\n") },
  ]);
  await box.nextTurn([chatSay("ok")], { sandbox: "read-only" });
  expect(box.request.body.messages.slice(0, before.length)).toEqual(before);
  expect(roles(box)).toEqual(["system", "user", "assistant", "tool", "tool", "assistant", "user"]);
  expect(box.request.body.messages.at(-1).content).toMatch(/cannot write anywhere.*again$/s);
});

test("thoughts and words are streamed, and thoughts go back in the field that they came in", async () => {
  const box = chatBox();
  const front = await new TestFrontEnd(box).open();
  await front.turn([chat([{ reasoning: "a" }, { reasoning: " " }, { reasoning: "b" }, { content: "c" }])]);
  const deltas = front.events.filter(({ type }) => type === "item/delta").map(({ of, delta }) => `${of}:${delta}`);
  expect(deltas).toEqual(["reasoning:a", "reasoning: ", "reasoning:b", "message:c"]);
  await front.turn([chatSay("ok")]);
  expect(box.request.body.messages[2]).toEqual({ role: "assistant", content: "c", reasoning: "a b" });
});

test.each([
  ["one index", [chatCall("a", "exec_command", { cmd: "echo A" }), chatCall("b", "exec_command", { cmd: "echo B" })]],
  ["no ids", [chatCall("", "exec_command", { cmd: "echo A" }), chatCall("", "exec_command", { cmd: "echo B" }, 1)]],
])("calls with %s are told apart", async (_, calls) => {
  const box = chatBox();
  await box.turn([chat(calls), chatSay("ok")]);
  const [asked, ...answers] = box.request.body.messages.slice(2);
  expect(answers.map(({ content }) => content.trim().at(-1))).toEqual(["A", "B"]);
  expect(answers.map(({ tool_call_id }) => tool_call_id)).toEqual(asked.tool_calls.map(({ id }) => id));
});

test.each([
  [{ finish: null }, "closed the stream"],
  [{ finish: "length" }, "cut short (length)"],
  [{ more: [{ error: { message: "out of memory" } }] }, "out of memory"],
  [{ more: [{ choices: "none" }] }, "malformed"],
])("a reply that ends in %j runs nothing", async (ending, message) => {
  const box = chatBox("stream_max_retries = 0");
  const { stderr } = await box.turn([chat([chatCall("a", "exec_command", { cmd: "touch ran" })], ending)], {
    status: 1,
  });
  expect([stderr.includes(message), box.has("ran")]).toEqual([true, false]);
});

test("broken arguments are reported to the model, and not sent back for the server to refuse", async () => {
  const box = chatBox();
  const broken = { tool_calls: [{ index: 0, id: "a", function: { name: "exec_command", arguments: '{"cmd": "l' } }] };
  await box.turn([chat([broken]), chatSay("ok")]);
  const [asked, answer] = box.request.body.messages.slice(2);
  expect([asked.tool_calls[0].function.arguments, answer.content]).toEqual([
    "{}",
    expect.stringContaining("not valid JSON"),
  ]);
});

test("a tool's image follows the outputs, and an output schema is passed on", async () => {
  const box = chatBox();
  box.write("a.png", PNG);
  const args = ["--output-schema", box.write("schema.json", '{"type":"object"}')];
  await box.turn([chat([chatCall("a", "view_image", { path: "a.png" })]), chatSay("{}")], { args });
  const { messages, response_format } = box.request.body;
  expect(roles(box).slice(-2)).toEqual(["tool", "user"]);
  expect(messages.at(-1).content[0].image_url.url).toStartWith("data:image/png");
  expect(response_format.json_schema.schema).toEqual({ type: "object" });
});

test("a catalogue model's scripts and namespaced tools are flat functions too", async () => {
  const box = new Box({ model: "gpt-6-sol", provider: 'wire_api = "chat"' });
  const sleep = ({ tools }) => tools.find((tool) => tool.function.name.endsWith("__sleep")).function.name;
  const calls = (body) => [
    chatCall("a", "exec", { input: "text(6 * 7)" }),
    chatCall("b", sleep(body), { duration_ms: 1 }, 1),
  ];
  await box.turn([(body) => chat(calls(body)), chatSay("ok")]);
  const [script, slept] = box.request.body.messages.slice(-2);
  expect(script.content).toContain("42");
  expect(slept.content).not.toContain("no tool named");
});

test.each([
  ["llama.cpp", JSON.parse(recorded("chat-overflow-1")).error],
  ["LM Studio", "However, the model is loaded with context length of only 4096 tokens, which is not enough."],
  ["vLLM", { message: "This model's maximum context length is 8192 tokens. However, you requested 9000 tokens." }],
  ["Anthropic", { message: "prompt is too long: 213462 tokens > 200000 maximum" }],
  ["Gemini", { message: "The input token count (1300000) exceeds the maximum number of tokens allowed (1048576)." }],
])("%s's word for a full context leads to a summary", async (_, error) => {
  const box = chatBox();
  const work = chat([chatCall("a", "exec_command", { cmd: "true" })]);
  await box.turn([work, httpError(400, error), chatSay("SUMMARY"), chatSay("ok")]);
  expect(roles(box)).toEqual(["system", "user"]);
  expect(box.request.body.messages[1].content).toEndWith("SUMMARY");
});
