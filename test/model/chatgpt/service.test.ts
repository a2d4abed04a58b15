import { expect, test } from "bun:test";
import { TestFrontEnd } from "../../support/agent.ts";
import { until } from "../../support/box.ts";
import { CHECK, ChatGptBox, idToken, MODELS } from "../../support/chatgpt.ts";
import { httpError, instructionsIn, say, sh } from "../../support/model.ts";
import { Screen } from "../../support/screen.ts";

test("requests go, compressed, to the account's own backend and region", async () => {
  const box = new ChatGptBox({ config: 'service_tier = "fast"' }).signIn();
  const backend = await box.routeToBackend("us_cr");
  backend.replies = [[sh("true")]];
  await box.turn();
  expect([box.model.requests.length, backend.requests.length, box.model.requestsTo(CHECK).length]).toEqual([0, 2, 1]);
  expect(backend.requests[0]).toMatchObject({
    path: "/backend-api/codex/responses",
    body: { service_tier: "priority" },
    headers: {
      "content-encoding": "zstd",
      "x-openai-account-routing-override": "us_cr",
      "x-codex-routing-hint": "model=gpt-5.5;tier=priority",
    },
  });
});

test("nothing is sent to a model while the account's backend is unknown", async () => {
  const box = new ChatGptBox().signIn();
  const failures = {
    NOT_TODAY: () => httpError(400, { message: "NOT_TODAY" }),
    "does not list": { accounts: [] },
    "not an https address": { accounts: [{ id: "acct", workspace_backend_origin: box.origin }] },
  };
  for (const [cause, answer] of Object.entries(failures)) {
    box.model.routes[CHECK] = answer;
    expect((await box.turn([], { status: 1 })).stderr).toContain(cause);
  }
  expect(box.model.requests).toEqual([]);
});

test("a gateway gets the sign-in, and ChatGPT is not asked for a backend", async () => {
  const box = new ChatGptBox().signIn();
  await box.turn([], { args: ["-c", `openai_base_url=http://localhost:${box.model.server.port}/v1`] });
  expect([box.request.headers["chatgpt-account-id"], box.model.requestsTo(CHECK)]).toEqual(["acct", []]);
});

test("the first turn state is sent back for the rest of its turn only", async () => {
  const box = new ChatGptBox().signIn();
  const frontEnd = await new TestFrontEnd(box).open();
  const step = (state) => ({ items: [sh("true")], headers: { "x-codex-turn-state": state } });
  await frontEnd.turn([step("first"), step("second")]);
  await frontEnd.turn([step("third")]);
  const sent = box.model.requests.map(({ headers }) => headers["x-codex-turn-state"]);
  expect(sent).toEqual([undefined, "first", "first", undefined, "third"]);
});

const catalogOf = (slug, etag) =>
  Response.json(
    { models: [{ slug: 7 }, { slug, priority: 0, model_messages: { instructions_template: `PROMPT-${slug}` } }] },
    { headers: { etag } },
  );

test("the served catalogue chooses the model and its prompt, and is cached for one account", async () => {
  const box = new ChatGptBox({ model: "" }).signIn();
  box.model.routes[MODELS] = () => catalogOf("served", "one");
  await box.turn();
  await box.turn();
  expect([box.request.body.model, instructionsIn(box.request.body)]).toEqual(["served", "PROMPT-served"]);
  expect(box.model.requestsTo(MODELS)).toHaveLength(1);

  box.signIn({ id_token: idToken("other"), account_id: "other" });
  box.model.routes[CHECK] = { accounts: [{ id: "other" }] };
  box.model.routes[MODELS] = () => httpError(500);
  await box.turn();
  expect(box.request.body.model).toBe("gpt-6.3-astra");
});

test.each([
  ["is old", { fetched_at: "2020-01-01T00:00:00Z" }, {}],
  ["has another etag than a reply names", {}, { "x-models-etag": "two" }],
])("a cache that %s serves the request, and is renewed beside it", async (_, change, headers) => {
  const box = new ChatGptBox({ model: "" }).signIn();
  const path = `${box.codexHome}/models_cache.json`;
  box.model.routes[MODELS] = () => catalogOf("older", "one");
  await box.turn();
  box.write(path, JSON.stringify({ ...JSON.parse(box.read(path)), ...change }));

  const { promise: mayAnswer, resolve: answer } = Promise.withResolvers();
  box.model.routes[MODELS] = () => mayAnswer.then(() => catalogOf("newer", "two"));
  const frontEnd = await new TestFrontEnd(box).open();
  expect((await frontEnd.turn([{ items: [say("ok")], headers }])).status).toBe("completed");
  expect(box.request.body.model).toBe("older");
  answer();
  await until(() => box.read(path).includes("newer"));
  expect((await frontEnd.open()).thread.model).toBe("newer");
});

test("the catalogue that an earlier release cached is fetched anew, and serves if that fails", async () => {
  const box = new ChatGptBox({ model: "" }).signIn();
  const path = `${box.codexHome}/models_cache.json`;
  box.model.routes[MODELS] = () => catalogOf("older", "one");
  await box.turn();
  box.write(path, JSON.stringify({ ...JSON.parse(box.read(path)), client_version: "0.160.0" }));
  box.model.routes[MODELS] = () => httpError(500);
  await box.turn();
  box.model.routes[MODELS] = () => catalogOf("newer", "two");
  await box.turn();
  expect(box.model.requests.map(({ body }) => body.model)).toEqual(["older", "older", "newer"]);
});

test("routing cookies go back to ChatGPT until they expire, and no other cookie does", async () => {
  const setting = (...lines) => ({ items: [sh("true")], cookies: lines });
  const script = [setting("__oailb=a; Path=/; Secure", "session=private", "__cflb=b"), setting("__cflb=; Max-Age=0")];
  const box = new ChatGptBox().signIn();
  await box.turn(script);
  await box.turn(script, { env: { ...box.env, CODEX_API_KEY: "sk-key" } });
  const sent = box.model.requests.map(({ headers }) => headers.cookie ?? "");
  expect(sent).toEqual(["", "__oailb=a; __cflb=b", "__oailb=a", "", "", ""]);
});

test("with an API key and a gateway, nothing is asked but the model", async () => {
  const box = new ChatGptBox().signIn();
  await box.turn([], { env: { ...box.env, CODEX_API_KEY: "sk-key" } });
  expect([box.model.otherRequests, box.request.headers["content-encoding"]]).toEqual([[], undefined]);
});

test("usage limits show in the status line after a reply, and in /usage and /status on demand", async () => {
  const items = 'tui.status_line = ["context-remaining", "five-hour-limit", "weekly-limit"]';
  const box = new ChatGptBox().signIn();
  box.configure({
    model: "gpt-6-sol",
    config: `${items}\nprojects.${JSON.stringify(box.workspace)}.trust_level = "trusted"`,
  });
  const screen = await Screen.open(box, { env: { TZ: "UTC" }, rows: 40 });
  const headers = {
    "x-codex-primary-used-percent": "12.4",
    "x-codex-primary-window-minutes": "300",
    "x-codex-secondary-used-percent": "60",
    "x-codex-secondary-window-minutes": "10080",
  };
  await screen.turn("hello", { items: [say("hi")], headers });
  await screen.see("5h 88% left · weekly 40% left");

  const primary_window = { used_percent: 75, limit_window_seconds: 604_800, reset_at: 1_900_000_000 };
  const credits = { has_credits: true, unlimited: false, balance: "42" };
  box.model.routes["/backend-api/wham/usage"] = { rate_limit: { primary_window }, credits };
  await screen.send("/status");
  await screen.see(
    /ChatGPT · plus · me@example.com[\s\S]*weekly limit █████░{15} 25% left, resets Sun Mar 17 17:46\n +credits +42/,
  );
  await screen.see("context left · weekly 25% left");
  box.model.routes["/backend-api/wham/usage"] = () => httpError(503, { message: "LATER" });
  await screen.send("/usage");
  await screen.see("LATER");
});
