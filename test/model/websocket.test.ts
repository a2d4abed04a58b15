import { describe, expect, test } from "bun:test";
import { TestFrontEnd } from "../support/agent.ts";
import { ServerClient } from "../support/app-server.ts";
import { Box, until } from "../support/box.ts";
import { ChatGptBox } from "../support/chatgpt.ts";
import { eventsOf, httpError, js, say, sh, think } from "../support/model.ts";
import { certify, relayTo } from "../support/network.ts";
import { WebSocketModel } from "../support/websocket-model.ts";

function socketBox({ provider = "", ...options } = {}, box = new Box(), model = new WebSocketModel()) {
  box.model = model;
  box.configure({ ...options, provider: `supports_websockets = true\n${provider}` });
  return box;
}

const continued = ({ model }) => model.frames.map((frame) => Boolean(frame.previous_response_id));
const transports = ({ model }) => model.requests.map(({ isFrame }) => (isFrame ? "socket" : "http"));
const seen = (box) => JSON.stringify(box.request.body.input);

describe("what is sent", () => {
  test.each([
    ["gpt-5.5", sh],
    ["gpt-6.3-astra", (cmd) => js(`text(await tools.exec_command({ cmd: "${cmd}" }))`)],
    ["a-local-model", sh],
  ])("%s gets only what is new, over one socket", async (model, run) => {
    const box = socketBox({ model });
    await box.turn([[think("Hm"), say("Starting."), run("echo ONE")], [run("echo TWO")]]);
    const { frames, handshakes } = box.model;
    expect(continued(box)).toEqual([false, true, true]);
    expect(frames[2]).toMatchObject({ type: "response.create", store: false, input: [{ output: expect.anything() }] });
    expect(box.outputs).toEqual([expect.stringContaining("ONE"), expect.stringContaining("TWO")]);
    expect(handshakes).toMatchObject([
      { authorization: "Bearer sk-test-secret", "openai-beta": "responses_websockets=2026-02-06" },
    ]);
  });

  test("the model sees the history that HTTP would have sent", async () => {
    const box = socketBox();
    await box.turn([
      [think("Hm"), sh("echo ONE")],
      [say("Next."), sh("echo TWO")],
    ]);
    const overSocket = box.request.body.input;
    await box.nextTurn([], { args: ["-c", "model_providers.scripted.supports_websockets=false"] });
    expect([transports(box).at(-1), box.request.body.input.slice(0, overSocket.length)]).toEqual(["http", overSocket]);
  });

  test("OpenAI's own provider uses a socket unasked, and a rejected token is renewed", async () => {
    const box = new ChatGptBox();
    const model = new WebSocketModel();
    Object.assign(model, { routes: box.model.routes });
    box.model = model;
    box.configure();
    box.env.CODEX_REFRESH_TOKEN_URL_OVERRIDE = `${box.origin}/oauth/token`;
    await box.signIn().turn([httpError(401)]);
    expect([transports(box), box.refreshes.length]).toEqual([["socket", "socket"], 1]);
    expect(model.handshakes[1].authorization).toBe(`Bearer ${box.auth.tokens.access_token}`);
  });

  test("a reply that codEx stores otherwise than the server does is followed by the whole history", async () => {
    const box = socketBox();
    await box.turn([
      [say("The key is sk-test-secret"), sh("true")],
      [{ type: "novelty" }, sh("true")],
    ]);
    expect(continued(box)).toEqual([false, false, false]);
    expect(seen(box)).not.toMatch(/sk-test-secret|novelty/);
  });

  test("a compaction is followed by the whole new history", async () => {
    const box = socketBox({ config: "model_auto_compact_token_limit = 100000" });
    await box.turn([{ items: [sh("echo OLD-$((1+1))")], tokens: 150_000 }, [say("SUMMARY")]]);
    expect([continued(box).at(-1), box.model.handshakes.length]).toEqual([false, 1]);
    expect(seen(box)).toContain("SUMMARY");
    expect(seen(box)).not.toContain("OLD-2");
  });

  test("a next turn continues, and a rewind or another effort starts afresh", async () => {
    const box = socketBox();
    const client = await ServerClient.onStdio(box).greet();
    const threadId = (await client.request("thread/start", {})).thread.id;
    await client.turn(threadId, "FIRST");
    const second = await client.turn(threadId, "SECOND");
    await client.request("thread/revert", { threadId, beforeTurnId: second.id });
    await client.turn(threadId, "THIRD");
    await client.turn(threadId, "FOURTH", { effort: "high" });
    expect(continued(box)).toEqual([false, true, false, false]);
    expect(seen(box).match(/FIRST|SECOND|THIRD|FOURTH/g)).toEqual(["FIRST", "THIRD", "FOURTH"]);
    await until(() => box.model.sockets.size === 1);
  });

  test("a turn with a service tier of its own leaves no socket open", async () => {
    const box = socketBox();
    const client = await ServerClient.onStdio(box).greet();
    const threadId = (await client.request("thread/start", {})).thread.id;
    for (const text of ["ONE", "TWO"]) await client.turn(threadId, text, { serviceTierForTurn: "priority" });
    expect(transports(box)).toEqual(["socket", "socket"]);
    await until(() => box.model.sockets.size === 0);
  });

  test("events bring what headers bring over HTTP", async () => {
    const box = socketBox();
    const ui = await new TestFrontEnd(box).open();
    const before = [
      {
        type: "response.metadata",
        headers: { "x-codex-turn-state": "state", "openai-model": "another", "bad name": 1 },
      },
      { type: "codex.rate_limits", rate_limits: { primary: { used_percent: 12, window_minutes: 300, reset_at: 5 } } },
    ];
    await ui.turn([{ before, items: [sh("true")] }]);
    await ui.turn();
    const states = box.model.frames.map((frame) => frame.client_metadata["x-codex-turn-state"]);
    expect(states).toEqual([undefined, "state", undefined]);
    expect(ui.events.find((event) => event.rateLimits).rateLimits.primary).toEqual({
      usedPercent: 12,
      windowDurationMins: 300,
      resetsAt: 5,
    });
    expect(JSON.stringify(ui.events)).toContain("answered with another");
    await ui.agent.close();
    await until(() => box.model.sockets.size === 0);
  });
});

describe("a socket that fails", () => {
  const logged = (name) => ({ ...sh(`echo ${name} >> log; echo ran-${name}`), call_id: name });
  const items = [think("Hm"), say("Going on."), logged("b"), logged("c")];
  const frames = [...eventsOf({ items })];

  test.each(Array.from({ length: frames.length + 1 }, (_, count) => count))(
    "after %d frames loses nothing and repeats no command",
    async (cutAfter) => {
      const box = socketBox();
      // The model asks again for whatever its history shows no call for.
      const rest = ({ input }) => [
        ...["b", "c"].filter((name) => !input.some(({ call_id }) => call_id === name)).map(logged),
        say("done"),
      ];
      const { stdout } = await box.turn([[logged("a")], { items, cutAfter }, rest], { prompt: "THE-PROMPT" });
      expect([stdout, box.read("log").split("\n").sort()]).toEqual(["done\n", ["", "a", "b", "c"]]);
      expect(box.outputs.map((output) => output.match(/ran-\w/)[0])).toEqual(["ran-a", "ran-b", "ran-c"]);
      expect(seen(box)).toContain("THE-PROMPT");
      expect(seen(box).includes("Going on.")).toBe(
        cutAfter > frames.findLastIndex(({ item }) => item?.type === "message"),
      );
      expect([new Set(transports(box)), box.model.handshakes.length]).toEqual([new Set(["socket"]), 2]);
    },
  );

  test.each(["previous_response_not_found", "websocket_connection_limit_reached"])(
    "with %s is replaced, at the cost of no retry",
    async (code) => {
      const box = socketBox({ provider: "stream_max_retries = 0" });
      await box.turn([[sh("true")], httpError(400, { code })]);
      expect([continued(box), box.model.handshakes.length]).toEqual([[false, true, false], 2]);
    },
  );

  test("in silence while it rests is replaced", async () => {
    const box = new Box();
    const model = new WebSocketModel();
    const relay = await relayTo(model);
    socketBox(
      { provider: "websocket_connect_timeout_ms = 1500" },
      box,
      Object.assign(model, { url: `${relay.origin}/v1` }),
    );
    const ui = await new TestFrontEnd(box).open();
    await ui.turn();
    relay.forget();
    const forgottenAt = Date.now();
    await until(() => Date.now() > forgottenAt + 1500);
    await ui.turn();
    expect([transports(box), model.handshakes.length]).toEqual([["socket", "socket"], 2]);
  });

  test("to end an interrupted reply is not used again", async () => {
    const box = socketBox();
    const ui = await new TestFrontEnd(box).open();
    const turnId = await ui.start([{ items: [say("Slowly")], stallAfter: 2 }]);
    await until(() => ui.events.some(({ item }) => item?.type === "agentMessage"));
    await ui.request("turn/interrupt", { turnId });
    await ui.end(turnId);
    await until(() => box.model.sockets.size === 0);
    await ui.turn();
    expect(continued(box)).toEqual([false, false]);
  });

  test.each([426, 404, 400, 302, 503])("to open, with status %d, leaves the thread on HTTP", async (status) => {
    const box = socketBox({ provider: "stream_max_retries = 0" });
    box.model.refusals = [new Response(null, { status, headers: { location: box.model.url } })];
    await box.turn([[sh("true")]]);
    expect([transports(box), box.model.handshakes.length]).toEqual([["http", "http"], 1]);
  });

  test.each(["websocket_connect_timeout_ms = 50", "stream_idle_timeout_ms = 1000"])(
    "to open within %s leaves the thread on HTTP",
    async (provider) => {
      const box = socketBox({ provider });
      box.model.refusals = Array(2).fill(new Promise(() => {}));
      await box.turn([[sh("true")]]);
      expect(transports(box)).toEqual(["http", "http"]);
    },
  );

  test("to open in an outage is tried again", async () => {
    const box = socketBox();
    box.model.refusals = [httpError(503)];
    await box.turn([httpError(503)]);
    expect(transports(box)).toEqual(["http", "socket"]);
  });

  test("twice in a row, by a drop or by silence, leaves the thread on HTTP", async () => {
    const box = socketBox({ provider: "stream_idle_timeout_ms = 1500" });
    const { stderr } = await box.turn([{ cutAfter: 1 }, { stallAfter: 1 }, [sh("true")]]);
    expect(transports(box)).toEqual(["socket", "socket", "http", "http"]);
    expect(stderr).toMatch(/broke .*1011.*sent nothing for 1.5 s/s);
  });
});

test.each([
  ["a bad request", () => httpError(400, { message: "sk-test-secret is wrong" }), 1],
  ["a spent quota", () => httpError(429, { type: "usage_limit_reached", resets_at: 2e9 }), 1],
  ["a rate limit", () => httpError(429, { message: "Slow down" }, { "retry-after": "0" }), 0],
  ["overload", () => httpError(503, { code: "server_is_overloaded" }, { "retry-after": "0" }), 0],
  [
    "a failed response",
    () => ({ end: { type: "response.failed", response: { error: { code: "invalid_prompt" } } } }),
    1,
  ],
])("%s ends as it does over HTTP", async (_, reply, status) => {
  const outcomes = [new Box(), socketBox()].map(async (box) => {
    const { stdout } = await box.turn([reply()], { status, args: ["--json"] });
    return [box.model.requests.length, stdout.replaceAll(box.model.url, "").split("\n").slice(1)];
  });
  const [overHttp, overSocket] = await Promise.all(outcomes);
  expect(overSocket).toEqual(overHttp);
});

describe("proxies and authorities", () => {
  async function behindProxy(url) {
    const box = new Box();
    const model = new WebSocketModel(
      url?.startsWith("http:") ? {} : { tls: await certify(box, "DNS:model.invalid,IP:127.0.0.1") },
    );
    const proxy = await relayTo(model, { isProxy: true });
    box.env.ALL_PROXY = box.env.HTTPS_PROXY = proxy.origin;
    return [socketBox({}, box, Object.assign(model, url && { url })), proxy];
  }

  test.each([
    ["https://model.invalid/v1", ["model.invalid:443"]],
    ["http://model.invalid/v1", ["model.invalid:80"]],
    [undefined, []],
  ])("a socket to %s takes the proxy unless it is to this machine", async (url, targets) => {
    const [box, proxy] = await behindProxy(url);
    await box.turn();
    expect([transports(box), proxy.targets]).toEqual([["socket"], targets]);
  });

  test.each([["https://model.invalid/v1"], [undefined]])("an untrusted certificate at %s gets nothing", async (url) => {
    const [box] = await behindProxy(url);
    delete box.env.CODEX_CA_CERTIFICATE;
    expect((await box.turn([], { status: 1 })).stderr).toContain("is not trusted");
    expect([box.model.handshakes, box.model.requests]).toEqual([[], []]);
  });

  test("a certificate for another name gets nothing", async () => {
    const [box] = await behindProxy("https://other.invalid/v1");
    await box.turn([], { status: 1 });
    expect([box.model.handshakes, box.model.requests]).toEqual([[], []]);
  });
});
