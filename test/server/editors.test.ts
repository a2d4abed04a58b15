// What editors and SDKs need of the server, beyond plain turns.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { ServerClient, withTurns } from "../support/app-server.ts";
import { Box } from "../support/box.ts";
import { writeSkill } from "../support/extensions.ts";
import { guardedServer, IN_FILE } from "../support/mcp.ts";
import { httpError, patch, sh } from "../support/model.ts";
import { expectValid } from "../support/protocol.ts";

const sent = (box) => JSON.stringify(box.request.body);

test("a failure keeps its kind, live and stored", async () => {
  const box = new Box({ provider: "request_max_retries = 0\nstream_max_retries = 0" });
  const { client, threadId, ask } = await withTurns([], box);
  const cases = [
    [401, {}, { httpConnectionFailed: { httpStatusCode: 401 } }],
    [429, {}, { responseTooManyFailedAttempts: { httpStatusCode: 429 } }],
    [429, { type: "usage_limit_reached" }, "usageLimitExceeded"],
    [429, { code: "project_spend_limit_exceeded" }, "projectSpendLimitExceeded"],
    [503, { code: "server_is_overloaded" }, "serverOverloaded"],
    [500, {}, "internalServerError"],
    [404, { code: "model_not_found" }, "modelNotFound"],
    [400, {}, "other"],
    [400, { code: "context_length_exceeded" }, "contextWindowExceeded"],
  ];
  for (const [status, error, codexErrorInfo] of cases) {
    box.model.replies = Array.from({ length: 40 }, () => httpError(status, { message: "no", ...error }));
    expect((await client.turn(threadId, "go")).error).toMatchObject({ codexErrorInfo, additionalDetails: null });
  }
  await ask("thread/unsubscribe");
  const { turns } = (await ask("thread/read", { includeTurns: true })).thread;
  expect(turns.map(({ error }) => error.codexErrorInfo)).toEqual(cases.map((each) => each[2]));
  for (const method of ["thread/read", "thread/resume", "thread/archive", "thread/backgroundTerminals/list"]) {
    await expect(client.request(method, { threadId: crypto.randomUUID() })).rejects.toThrow("thread not found");
  }
  await expectValid(client);
});

test("profiles, features, models and skills are listed, and a client's choices reach its threads", async () => {
  const config = 'default_permissions = "mine"\n[permissions.mine]\ndescription = "Mine"\n[features]\ngoals = true';
  const { box, client, threadId } = await withTurns([], new Box({ config }));
  const first = await client.request("permissionProfile/list", { limit: 3 });
  expect(first.data.map(({ id }) => id)).toEqual([":read-only", ":workspace", ":danger-full-access"]);
  expect(await client.request("permissionProfile/list", { cursor: first.nextCursor })).toEqual({
    data: [{ id: "mine", description: "Mine", allowed: true }],
    nextCursor: null,
  });
  const enablement = { view_image: false, goals: false };
  expect(
    await client.request("experimentalFeature/enablement/set", { enablement: { ...enablement, odd: true } }),
  ).toEqual({ enablement });
  const { data } = await client.request("experimentalFeature/list", { threadId });
  expect(Object.fromEntries(data.map(({ name, enabled }) => [name, enabled]))).toMatchObject({
    view_image: false,
    goals: true,
  });
  writeSkill(box, "extra", undefined, join(box.root, "more"));
  await expect(client.request("skills/extraRoots/set", { extraRoots: ["more"] })).rejects.toThrow("extraRoots.0");
  await client.request("skills/extraRoots/set", { extraRoots: [join(box.root, "more")] });
  await client.turn(threadId, "go");
  expect(sent(box)).toContain("ABOUT-extra");
  expect(box.request.body.tools.map(({ name }) => name)).not.toContain("view_image");
  const [model] = (await client.request("model/list")).data;
  expect(model).toMatchObject({ inputModalities: expect.arrayContaining(["image"]), additionalSpeedTiers: ["fast"] });
  expect((await client.request("app/list")).data).toEqual([]);
  await expectValid(client);
});

test("a turn takes a tool's output, a tier of its own, a mode's instructions and injected items", async () => {
  const { box, client, threadId, ask } = await withTurns([]);
  const item = { type: "message", role: "user", content: [{ type: "input_text", text: "INJECTED" }] };
  await expect(ask("thread/inject_items", { items: [item, { type: "odd" }] })).rejects.toThrow("items.1");
  await ask("thread/inject_items", { items: [item] });
  const toolOutput = { name: "inbox", output: "OUTSIDE" };
  await expect(client.turn(threadId, "go", { toolOutput })).rejects.toThrow("toolOutput");
  await client.turn(threadId, "", { input: [], toolOutput, serviceTierForTurn: "priority" });
  expect([box.outputs, box.request.body.service_tier]).toEqual([["OUTSIDE"], "priority"]);
  expect(sent(box).match(/INJECTED/g)).toHaveLength(1);
  const settings = { model: "gpt-5.5", developer_instructions: "OWN-RULES" };
  await client.turn(threadId, "go", { collaborationMode: { mode: "plan", settings } });
  expect(sent(box)).toContain("OWN-RULES");
  expect(box.request.body.service_tier).toBeUndefined();
  expect((await ask("thread/items/list")).data[0].item).toMatchObject({ type: "functionCallOutput", ...toolOutput });

  const later = (await client.request("thread/start")).thread.id;
  await client.turn(later, "go");
  const one = await client.request("thread/list", { sortDirection: "asc", limit: 1 });
  const two = await client.request("thread/list", { sortDirection: "asc", cursor: one.nextCursor });
  expect([...one.data, ...two.data].map(({ id }) => id)).toEqual([threadId, later]);
  await expectValid(client);
});

test("one background command is stopped, and the other goes on", async () => {
  const box = new Box();
  box.model.replies = [[1, 2].map((n) => sh(`sleep 30${n}`, { yield_time_ms: 1 }))];
  const { client, ask } = await withTurns(["go"], box);
  const [first, second] = (await ask("thread/backgroundTerminals/list")).data;
  expect(client.all("item/started").map(({ item }) => item.id)).toContain(first.itemId);
  const stop = () => ask("thread/backgroundTerminals/terminate", { processId: first.processId });
  expect([await stop(), await stop()]).toEqual([{ terminated: true }, { terminated: false }]);
  expect((await ask("thread/backgroundTerminals/list")).data).toEqual([second]);
  await expectValid(client);
});

test("a client signs in to an MCP server, whose tools then join the thread", async () => {
  const box = new Box();
  box.configure({ config: `${IN_FILE}[mcp_servers.web]\nurl = "${guardedServer(box).url}"` });
  const { client, ask } = await withTurns([], box);
  await expect(ask("mcpServer/oauth/login", { name: "none" })).rejects.toThrow("no MCP server named none");
  await fetch((await ask("mcpServer/oauth/login", { name: "web" })).authorizationUrl);
  expect((await client.next("mcpServer/oauthLogin/completed")).params).toMatchObject({ name: "web", success: true });
  expect(Object.keys((await ask("mcpServerStatus/list")).data[0].tools)).toEqual(["look"]);
  await expectValid(client);
});

test.each([false, true])(
  "a turn's diff names a file once, and its reports stay small (ephemeral: %p)",
  async (ephemeral) => {
    const box = new Box();
    box.write("a", "v0\n");
    const steps = Array.from({ length: 30 }, (_, n) => n);
    const add = (n) => [`*** Add File: new${n}`, `+${"x".repeat(10_000)}`];
    box.model.replies = steps.map((n) => [patch("*** Update File: a", "@@", `-v${n}`, `+v${n + 1}`, ...add(n))]);
    const client = await ServerClient.onStdio(box).greet();
    await client.turn(
      (await client.request("thread/start", { sandbox: "workspace-write", ephemeral })).thread.id,
      "go",
    );
    const diffs = client.all("turn/diff/updated").map(({ diff }) => diff);
    expect(diffs.at(-1).match(/^[-+]v\d+$/gm)).toEqual(["-v0", "+v30"]);
    expect(diffs.at(-1).match(/^diff --git /gm)).toHaveLength(31);
    expect(diffs.join("").length).toBeLessThan(7 * diffs.at(-1).length);
  },
);
