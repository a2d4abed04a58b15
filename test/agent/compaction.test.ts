import { expect, test } from "bun:test";
import { Box } from "../support/box.ts";
import { ChatGptBox } from "../support/chatgpt.ts";
import { httpError, say, sh, textOf } from "../support/model.ts";

const config = "model_auto_compact_token_limit = 50000";
const filling = { items: [sh("echo BULK-$((1+1))")], tokens: 60_000 };
const overflow = () => httpError(400, { code: "context_length_exceeded" });
/** The last line of each message after the system prompt. */
const lastWords = (box) =>
  box.request.body.input.slice(1).map((item) => textOf(item.content).trim().split("\n").at(-1));
const CONTEXT = ["</multi_agent_role>", "</environment_context>"];

test("a full context is summarised mid-turn, and stays so on resume", async () => {
  const box = new Box({ config });
  const { stdout } = await box.turn([filling, [say("SUMMARY")], [say("finished")]], { prompt: "TASK" });
  expect([stdout, box.model.requests[1].body.tools]).toEqual(["finished\n", []]);
  await box.nextTurn();
  expect(lastWords(box)).toEqual([...CONTEXT, "TASK", "SUMMARY", "finished", "again"]);
  expect(box.request.headers["x-codex-window-id"]).toEndWith(":1");
});

test("a new prompt follows the summary, and a second summary replaces the first", async () => {
  const box = new Box({ config });
  const full = { items: [say("ok")], tokens: 60_000 };
  await box.turn([full], { prompt: "ONE" });
  await box.nextTurn([[say("SUMMARY-1")], full], { prompt: "TWO" });
  await box.nextTurn([[say("SUMMARY-2")]], { prompt: "THREE" });
  expect(lastWords(box)).toEqual([...CONTEXT, "ONE", "TWO", "SUMMARY-2", "THREE"]);
});

test("an empty or cut summary never replaces the history", async () => {
  const box = new Box({ config, provider: "stream_max_retries = 1" });
  await box.turn([filling, [say(" ")], { items: [say("HALF")], cutAfter: 4 }], { status: 1 });
  await box.nextTurn([[say("SUMMARY")]]);
  expect(box.model.requests.at(-2).raw).toContain("BULK-2");
  expect(lastWords(box)).toEqual([...CONTEXT, "go", "SUMMARY", "again"]);
});

test("when the provider finds the context too long, it is shortened, summarised and the turn goes on", async () => {
  const box = new Box();
  await box.turn([[sh("seq 5000")], overflow, overflow, [say("SUMMARY")]]);
  const [, , first, second] = box.model.requests;
  expect(second.raw.length).toBeLessThan(first.raw.length - 20_000);
  expect(lastWords(box)).toEqual([...CONTEXT, "go", "SUMMARY"]);
});

test("a model that cannot read its predecessor's reasoning starts from that model's summary", async () => {
  const box = new Box();
  await box.turn();
  await box.nextTurn([[say("SUMMARY")]], { args: ["-m", "gpt-6-sol"] });
  await box.nextTurn([], { args: ["-m", "gpt-6-luna"] });
  expect(box.model.requests.map(({ body }) => body.model)).toEqual(["gpt-5.5", "gpt-5.5", "gpt-6-sol", "gpt-6-luna"]);
});

test("a message too long for the model fails its own turn, and not the next", async () => {
  const box = new Box();
  await box.turn([[say("EARLIER-WORK")]]);
  const fits = (body) => JSON.stringify(body).length < 200_000;
  const replies = Array(30).fill((body) => (fits(body) ? [say("EARLIER-WORK")] : overflow()));
  await box.nextTurn(replies, { prompt: "-", stdin: "log ".repeat(150_000), status: 1 });
  await box.nextTurn(replies);
  expect(box.model.requests.at(-2).raw).toContain("EARLIER-WORK");
  expect(lastWords(box).slice(-2)).toEqual(["EARLIER-WORK", "again"]);
});

test("the context is estimated when the server counts nothing", async () => {
  const box = new Box({ config: "model_auto_compact_token_limit = 10000" });
  const step = { items: [sh("seq 5000")], completed: { usage: { input_tokens: 0, output_tokens: 0 } } };
  await box.turn([step, step, [say("SUMMARY")]]);
  expect(box.request.headers["x-codex-window-id"]).toEndWith(":1");
});

const sealed = (encrypted_content) => [{ type: "compaction", encrypted_content }];

test("OpenAI seals the summary itself, in a request that extends the last, and it outlasts a resume", async () => {
  const box = new ChatGptBox({ config }).signIn();
  await box.turn([filling, { items: sealed("HALF"), cutAfter: 2 }, sealed("SEALED")], { prompt: "TASK" });
  const [first, , asked] = box.model.requests.map(({ body }) => body);
  expect([asked.tools, asked.input.at(-1)]).toEqual([first.tools, { type: "compaction_trigger" }]);
  await box.nextTurn();
  const sent = box.request.body.input
    .slice(1 + CONTEXT.length)
    .map((item) => item.encrypted_content ?? textOf(item.content));
  expect(sent).toEqual(["TASK", "SEALED", "done", "again"]);
});

test.each([
  ["refuses to", () => httpError(400, { message: "Unknown item" })],
  ["does not", [say("What?")]],
  ["has nothing to", sealed("")],
])("if a gateway %s seal a summary, the model writes one", async (_, reply) => {
  const box = new ChatGptBox({ config }).signIn();
  await box.turn([filling, reply, [say("SUMMARY")]]);
  expect(lastWords(box)).toEqual([...CONTEXT, "go", "SUMMARY"]);
});
