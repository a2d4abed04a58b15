import { expect, test } from "bun:test";
import { Box } from "../support/box.ts";
import { js, say, sh } from "../support/model.ts";
import { chat, chatCall, chatSay } from "../support/servers.ts";

const ONCE = "stream_max_retries = 0";
const chatBox = (provider = "") => new Box({ model: "open", provider: `wire_api = "chat"\n${provider}` });
const touch = chatCall("a", "exec_command", { cmd: "touch ran" });
const incomplete = (reason) => ({ type: "response.incomplete", response: { incomplete_details: { reason } } });
const marked = (item, status) => ({ ...item, status });

test.each(["stop", "tool_calls", "function_call", "STOP", "end_turn", "tool_use", "eos", "eos_token", "COMPLETE"])(
  "the Chat ending %s is a good one",
  async (finish) => {
    const box = chatBox(ONCE);
    const { stdout } = await box.turn([chat([touch], { finish }), chatSay("whole", { finish })]);
    expect([stdout, box.has("ran")]).toEqual(["whole\n", true]);
  },
);

test.each([
  [{ finish: "model_length" }, "model_length"],
  [{ finish: "sensitive" }, "sensitive"],
  [{ finish: "network_error" }, "network_error"],
  [{ finish: "a new word" }, "a new word"],
  [{ finish: "error", more: [{ choices: [{ finish_reason: "stop" }] }] }, "(error)"],
  [{ more: [{ choices: [{ error: { message: "upstream died" } }] }] }, "upstream died"],
])("a Chat reply that ends in %j is no answer, and runs nothing", async (ending, cause) => {
  const box = chatBox(ONCE);
  const { stdout, stderr } = await box.turn([chat([{ content: "half" }, touch], ending)], { status: 1 });
  expect([stdout, box.has("ran")]).toEqual(["", false]);
  expect(stderr).toContain(cause);
});

test.each([
  ["an incomplete call", { items: [marked(sh("touch ran"), "incomplete")] }],
  ["an incomplete script", { items: [marked(js('await tools.exec_command({cmd: "touch ran"})'), "incomplete")] }],
  ["an incomplete message", { items: [marked(say("half"), "incomplete")] }],
  ["a call that the ending cut", { items: [sh("touch ran")], end: incomplete("interrupted") }],
  ["a completion whose status is not", { items: [sh("touch ran")], completed: { status: "cancelled" } }],
  ["a completion with a reason", { items: [sh("touch ran")], completed: { incomplete_details: { reason: "odd" } } }],
  ["a completion with an error", { items: [sh("touch ran")], completed: { error: { message: "died" } } }],
])("%s is no answer, runs nothing and is not sent back", async (_, reply) => {
  const box = new Box({ config: "features.code_mode = true" });
  const { stdout, stderr } = await box.turn([reply, [say("whole")]]);
  expect([stdout, box.has("ran")]).toEqual(["whole\n", false]);
  expect(stderr).toContain("Reconnecting");
  expect(box.request.body.input).toEqual(box.model.requests[0].body.input);
});

test("the calls before a cut one run, and a failed search fails no reply", async () => {
  const box = new Box();
  const items = [sh("touch first"), marked(sh("touch second"), "completed"), marked(sh("touch cut"), "incomplete")];
  const searched = [{ type: "web_search_call", status: "failed" }, say("whole")];
  const good = { items: searched, completed: { status: "completed", error: { code: "", message: "" } } };
  const { stdout } = await box.turn([{ items, end: incomplete("max_output_tokens") }, good]);
  expect([stdout, ...["first", "second", "cut"].map((name) => box.has(name))]).toEqual(["whole\n", true, true, false]);
});

test("a filtered request is not sent again", async () => {
  const box = new Box();
  await box.turn([{ end: incomplete("content_filter") }], { status: 1 });
  expect(box.model.requests).toHaveLength(1);
});

test.each(["model_length", "model_context_window_exceeded"])("%s leads to a summary, on both wires", async (finish) => {
  const [ofChat, ofResponses] = [chatBox(ONCE), new Box({ provider: ONCE })];
  await ofChat.turn([chat([touch]), chatSay("HALF", { finish }), chatSay("SUMMARY"), chatSay("whole")]);
  const cut = { items: [marked(say("HALF"), "incomplete")], end: incomplete(finish) };
  await ofResponses.turn([[sh("true")], cut, [say("SUMMARY")]]);
  for (const { request } of [ofChat, ofResponses]) expect(request.raw.match(/HALF|SUMMARY/g)).toEqual(["SUMMARY"]);
});

test("a cut summary does not replace the history", async () => {
  const box = new Box({ config: "model_auto_compact_token_limit = 50000" });
  await box.turn([{ items: [sh("true")], tokens: 60_000 }, [marked(say("HALF"), "incomplete")], [say("SUMMARY")]]);
  expect(box.request.raw.match(/HALF|SUMMARY/g)).toEqual(["SUMMARY"]);
});

test("a verdict in a failed reply allows nothing", async () => {
  const box = new Box();
  const escalated = sh("touch ~/made", { sandbox_permissions: "require_escalated", justification: "Needed." });
  box.model.replies = [[escalated], { items: [say('{"outcome":"allow"}')], completed: { status: "failed" } }];
  const { stderr } = await box.run(["exec", "--approve-for-me", "go"]);
  expect([stderr.includes("review failed"), box.has("../home/made")]).toEqual([true, false]);
});

test("half of a surrogate pair reaches no provider, and the text around it stays", async () => {
  const [given, sent] = ["a\ud83d b\ude00 😀 \\ud83d \\\ud83d", "a\ufffd b\ufffd 😀 \\ud83d \\\ufffd"];
  const ofResponses = new Box();
  await ofResponses.turn([[say(given), sh("true")]]);
  expect(ofResponses.request.body.input.at(-3).content[0].text).toBe(sent);

  const ofChat = chatBox();
  await ofChat.turn([chat([{ content: given }, chatCall("a", "unknown", { given })]), chatSay("ok")]);
  const { content, tool_calls } = ofChat.request.body.messages.at(-2);
  expect([content, JSON.parse(tool_calls[0].function.arguments).given]).toEqual([sent, sent]);
});
