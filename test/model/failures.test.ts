import { expect, test } from "bun:test";
import { Box } from "../support/box.ts";
import { call, httpError, say, sh } from "../support/model.ts";

const failed = (error) => ({ end: { type: "response.failed", response: { error } } });

test.each([
  ["a server error", () => httpError(503, { message: "warming up" }), "HTTP 503"],
  ["a rate limit", () => httpError(429, { code: "rate_limit_exceeded" }, { "retry-after": "0.5" }), "in 0.5 s"],
  ["a rate limit in the stream", () => failed({ code: "slow_down", message: "Try again in 100ms." }), "in 0.1 s"],
  ["a cut stream", () => ({ items: [say("x".repeat(99))], cutAfter: 4 }), "closed the stream"],
  ["an incomplete reply", () => ({ end: { type: "response.incomplete" } }), "cut short"],
  [
    "a gateway's bare error",
    () => ({ end: { error: { message: "upstream is down", code: 502 } } }),
    "upstream is down",
  ],
  ["a malformed call", () => [call("exec_command", {}, { arguments: 5 })], "malformed function_call"],
  ["a silent stream", () => ({ stallAfter: 1 }), "sent nothing for 2 s"],
])("%s is announced and retried", async (_, reply, notice) => {
  const box = new Box({ provider: "stream_idle_timeout_ms = 2000" });
  const { stdout, stderr } = await box.turn([reply, [say("back")]]);
  expect(stdout).toBe("back\n");
  expect(stderr).toContain(notice);
});

test.each([
  [() => httpError(400, { message: "bad tool schema" }), /HTTP 400 .*: bad tool schema/],
  [() => Response.json({ detail: "Unsupported parameter" }, { status: 422 }), /HTTP 422 .*: Unsupported parameter/],
  [() => httpError(429, { type: "usage_limit_reached", resets_at: 1_900_000_000 }), /resets at .* 2030/],
  [() => httpError(429, { message: "later" }, { "retry-after": "86400" }), /retry in 86400/],
  [() => failed({ code: "insufficient_quota", message: "Top up." }), /Top up\./],
  [() => httpError(400, { code: "context_length_exceeded", message: "Too long." }), /Too long\./],
  [() => Response.redirect("http://127.0.0.1:9/", 307), /redirects are not followed/],
  [() => httpError(400, { message: "sk-test-secret is revoked" }), /\[key\] is revoked/],
])("fatal failure %# stops at once", async (reply, message) => {
  const box = new Box();
  expect((await box.turn([reply], { status: 1 })).stderr).toMatch(message);
  expect(box.model.requests).toHaveLength(1);
});

test("request retries are granted anew by each stream retry", async () => {
  const box = new Box({ provider: "request_max_retries = 1\nstream_max_retries = 1" });
  const replies = Array(9).fill(() => httpError(500, { message: "disk on fire" }));
  expect((await box.turn(replies, { status: 1 })).stderr).toEndWith("disk on fire\n");
  expect(box.model.requests).toHaveLength(4);
});

test("exec gives up on a dead server, without quoting the query", async () => {
  const box = new Box({ provider: 'stream_max_retries = 1\nquery_params = { key = "hidden" }' });
  await box.model.server.stop(true);
  const { stderr } = await box.turn([], { status: 1 });
  expect(stderr).toMatch(/Reconnecting\.\.\. 1\/1.*\nerror: Cannot reach http/);
  expect(stderr).not.toContain("hidden");
});

test("a command runs once though the stream breaks after it", async () => {
  const box = new Box();
  await box.turn([{ items: [sh("echo once >> count")], cutAfter: 2 }]);
  expect([box.read("count"), box.outputs.length]).toEqual(["once\n", 1]);
});

test.each(["\r\n", ""])("a stream that ends in %j instead of a blank line is complete", async (ending) => {
  const box = new Box();
  const events = [{ type: "response.output_item.done", item: say("whole") }, { type: "response.completed" }];
  const stream = events.map((event) => `data: ${JSON.stringify(event)}`).join("\r\n\r\n") + ending;
  expect((await box.turn([new Response(stream)])).stdout).toBe("whole\n");
});

test("a stand-in key does not garble the server's message", async () => {
  const box = new Box();
  const options = { env: { ...box.env, TEST_KEY: "x" }, status: 1 };
  expect((await box.turn([httpError(400, { message: "max exceeded" })], options)).stderr).toContain("max exceeded");
});
