// What a client stores and browses: the queue, searches, projects and sections, plugins and providers.
import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { withTurns } from "../support/app-server.ts";
import { Box, until } from "../support/box.ts";
import { publish } from "../support/extensions.ts";
import { sh } from "../support/model.ts";
import { expectValid } from "../support/protocol.ts";

const ids = (list) => list.map(({ id }) => id);
const said = (text) => [{ type: "text", text }];

async function anotherThread(client, prompt) {
  const { id } = (await client.request("thread/start")).thread;
  await client.turn(id, prompt);
  return id;
}

test("queued messages are edited, reordered and withdrawn, and then run in that order", async () => {
  const { box, client, ask } = await withTurns(["first"]);
  await expect(ask("thread/queue/start")).rejects.toThrow("empty");
  await ask("thread/unsubscribe");
  const queued = [];
  for (const text of ["A", "B", "C", "D"]) {
    queued.push((await ask("thread/queue/add", { input: said(text), clientUserMessageId: text })).queuedSubmission.id);
  }
  const [a, b, c, d] = queued;
  await ask("thread/queue/update", { queuedSubmissionId: a, input: said("EDITED") });
  const remove = (queuedSubmissionId) => ask("thread/queue/delete", { queuedSubmissionId });
  expect([await remove(b), await remove(b), await remove("../x")].map(({ deleted }) => deleted)).toEqual([
    true,
    false,
    false,
  ]);
  await expect(ask("thread/queue/reorder", { queuedSubmissionIds: [a, a, c] })).rejects.toThrow("queuedSubmissionIds");
  await ask("thread/queue/reorder", { queuedSubmissionIds: [d, a, c] });
  expect((await ask("thread/queue/list")).data.map((each) => each.clientUserMessageId)).toEqual(["D", "A", "C"]);
  await ask("thread/resume");
  // The server may have started the first message by itself.
  await ask("thread/queue/start", { queuedSubmissionId: d }).catch(() => {});
  await until(() => client.all("turn/completed").length === 4);
  expect(JSON.stringify(box.request.body.input)).toMatch(/"D".*"EDITED".*"C"/);
  expect([(await ask("thread/queue/list")).data, client.all("thread/queue/changed").length]).toEqual([[], 10]);
  await expectValid(client);
});

test("threads are found by what was said in them, and files by name", async () => {
  const { box, client, threadId, turns, ask } = await withTurns(["hay", "a Needle (1), and a needle (1)"]);
  await anotherThread(client, "hay");
  const newest = await anotherThread(client, "NEEDLE (1)");
  const query = { searchTerm: "needle (1)" };
  const first = await client.request("thread/search", { ...query, limit: 1 });
  const rest = await client.request("thread/search/stream", { ...query, cursor: first.nextCursor });
  expect([...first.data, ...rest.data].map(({ thread }) => thread.id)).toEqual([newest, threadId]);
  expect(client.all("thread/search/partial")[0].data).toEqual(rest.data);
  const { nextCursor: cursor } = await ask("thread/searchOccurrences", { ...query, limit: 1 });
  expect(await ask("thread/searchOccurrences", { ...query, cursor })).toMatchObject({
    data: [{ turnId: turns[1], snippetMatchRange: { start: 20, end: 30 } }],
    nextCursor: null,
  });
  await expect(client.request("thread/search", { searchTerm: " " })).rejects.toThrow("searchTerm");
  const { data: timeline } = await ask("thread/timeline/list", { limit: 4 });
  expect(timeline.map(({ type }) => type)).toEqual(["turnStarted", "item", "item", "turnCompleted"]);
  expect(timeline[3].durationMs).toBeNumber();
  const { item } = timeline[1];
  expect((await ask("thread/items/read", { turnId: turns[1], itemIds: [item.id] })).data).toEqual([
    { turnId: turns[1], item, startedAtMs: item.startedAtMs, completedAtMs: item.completedAtMs },
  ]);

  box.write("src/widget.ts", "");
  const session = (method, more) => client.request(`fuzzyFileSearch/session${method}`, { sessionId: "s", ...more });
  await session("Start", { roots: [box.workspace] });
  await session("Update", { query: "wdg" });
  expect((await client.next("fuzzyFileSearch/sessionUpdated")).params.files[0].path).toBe("src/widget.ts");
  await session("Stop");
  await expect(session("Update", { query: "w" })).rejects.toThrow("not found");
  await expectValid(client);
});

test("a turn's steers are listed apart from its prompt", async () => {
  const { box, client, threadId, ask } = await withTurns([]);
  box.model.replies = [[sh("until [ -e go ]; do sleep 0.02; done")]];
  const turnId = await client.begin(threadId, "prompt");
  await until(() => client.all("item/started").some(({ item }) => item.type === "commandExecution"));
  await ask("turn/steer", { expectedTurnId: turnId, input: said("steer") });
  box.write("go", "");
  await client.ended(turnId);
  expect((await ask("thread/metadata/list")).data).toMatchObject([
    { turnId, record: { type: "steer", input: { text: "steer" } } },
  ]);
  await expectValid(client);
});

test("threads are sorted into projects and sections, and all that is stored about one goes with it", async () => {
  const { box, client, threadId, ask } = await withTurns(["one"]);
  const other = await anotherThread(client, "two");
  const listed = async (query) => ids((await client.request("thread/list", query)).data);
  const create = async (name) =>
    (await client.request("project/create", { idempotencyKey: name, name, roots: [{ path: box.workspace }] })).project
      .id;
  const [projectId, second] = [await create("One"), await create("Two")];
  expect(await create("One")).toBe(projectId);
  await client.request("project/move", { projectId: second, beforeProjectId: projectId });
  await client.request("project/update", { projectId, name: "Renamed" });
  await expect(ask("thread/metadata/update", { projectId: "none" })).rejects.toThrow("projectId");
  await ask("thread/metadata/update", { projectId, gitInfo: { branch: "topic", sha: "abc" } });
  expect((await ask("thread/metadata/update", { gitInfo: { sha: null } })).thread).toMatchObject({
    projectId,
    gitInfo: { branch: "topic", sha: null },
  });
  expect((await client.request("project/list")).data).toMatchObject([
    { name: "Two", recencyAt: null },
    { name: "Renamed", recencyAt: expect.any(Number) },
  ]);
  expect([await listed({ projectId }), await listed({ projectId: null })]).toEqual([[threadId], [other]]);

  const sectionId = (await client.request("threadSection/create", { name: "Later", appearance: { color: "red" } }))
    .section.id;
  expect((await client.request("threadSection/update", { sectionId, name: "Soon" })).section.appearance).toEqual({
    color: "red",
  });
  await client.request("thread/section/move", { threadId: other, sectionId });
  await ask("thread/section/move", { sectionId, beforeThreadId: other });
  expect(await listed({ sectionId, sortKey: "section_position" })).toEqual([threadId, other]);
  expect((await ask("thread/read")).thread.section.name).toBe("Soon");

  const key = { attachmentType: "pullRequest", identityKey: "7" };
  const attach = async (payload) => (await ask("thread/attachment/add", { ...key, payload })).outcome;
  expect([await attach("first"), await attach("second")]).toEqual(["created", "existing"]);
  await expect(attach("x".repeat(70_000))).rejects.toThrow("payload");
  await ask("thread/attachment/add", { ...key, identityKey: "8", payload: null });
  await ask("thread/attachment/remove", { ...key, identityKey: "8" });
  expect((await ask("thread/attachment/list")).data).toMatchObject([{ payload: "first" }]);
  expect((await client.request("thread/attachmentOwner/list", key)).data).toEqual([{ threadId, archived: false }]);
  const successes = [{ itemType: "SESSIONS", target: threadId, title: "one" }];
  await client.request("externalAgentConfig/import/recordHistory", {
    providerId: "p",
    itemTypeResults: [{ itemType: "SESSIONS", successes, failures: [] }],
  });
  expect((await client.request("externalAgentConfig/import/readHistories")).data).toMatchObject([{ successes }]);

  await ask("thread/delete");
  const folder = join(box.codexHome, "thread_metadata");
  expect(
    readdirSync(folder)
      .map((name) => name + box.read(join(folder, name)))
      .join(),
  ).not.toContain(threadId);
  await client.request("project/delete", { projectId });
  await client.request("threadSection/delete", { sectionId });
  expect((await client.request("threadSection/list")).data).toMatchObject([{ name: "Pinned" }]);
  await expectValid(client);

  const index = box.write(join(folder, "index.json"), '{"version":2}');
  await expect(create("Three")).rejects.toThrow("a newer codEx");
  expect([box.read(index), await listed({})]).toEqual(['{"version":2}', [other]]);
});

test("a plugin is browsed, installed into a loaded thread, and removed", async () => {
  const { box, client, threadId } = await withTurns([]);
  const manifest = {
    name: "kit",
    version: "1.0.0",
    interface: { displayName: "Kit", logo: "../../out.png", composerIcon: "./icon.png" },
  };
  const source = publish(box, "1.0.0", { "kit/.codex-plugin/plugin.json": manifest });
  const names = async (method, more) =>
    (await client.request(method, more)).marketplaces.flatMap(({ plugins }) => ids(plugins));
  expect([await names("plugin/list"), await names("plugin/list", { cwds: [source] })]).toEqual([[], ["kit@shop"]]);
  expect(await client.request("marketplace/add", { source })).toMatchObject({ marketplaceName: "shop" });
  const [{ path: marketplacePath, plugins }] = (await client.request("plugin/list")).marketplaces;
  expect(plugins[0].interface).toMatchObject({
    displayName: "Kit",
    logo: null,
    composerIcon: join(source, "kit/icon.png"),
  });
  const place = { marketplacePath, pluginName: "kit" };
  expect((await client.request("plugin/read", place)).plugin).toMatchObject({
    skills: [{ name: "kit:tidy" }, {}],
    hooks: [{ eventName: "sessionStart" }],
    summary: { installed: false },
  });
  await expect(client.request("plugin/install", { ...place, pluginName: "none" })).rejects.toThrow("pluginName");
  await client.request("plugin/install", place);
  await client.turn(threadId, "go");
  expect(JSON.stringify(box.request.body)).toContain("TIDY-1.0.0");
  await client.request("marketplace/upgrade");
  await client.request("marketplace/remove", { marketplaceName: "shop" });
  expect(await names("plugin/installed")).toEqual(["kit@shop"]);
  await client.request("plugin/uninstall", { pluginId: "kit@shop" });
  expect(await names("plugin/installed")).toEqual([]);
  await expectValid(client);
});

test("a gateway is added and made the default provider", async () => {
  const { box, client } = await withTurns([], new Box());
  const write = (more) =>
    client.request("modelProvider/config/write", { settings: { type: "customGateway", ...more } });
  await expect(write({ name: "No address" })).rejects.toThrow("baseUrl");
  await expect(client.request("modelProvider/default/set", { providerId: "none" })).rejects.toThrow("none");
  expect((await write({ name: "My Gate", baseUrl: box.model.url })).provider.id).toBe("my-gate");
  await client.request("modelProvider/default/set", { providerId: "my-gate" });
  const { data, defaultProviderId } = await client.request("modelProvider/list");
  expect([ids(data), defaultProviderId]).toEqual([["scripted", "my-gate", "openai"], "my-gate"]);
  expect((await client.request("thread/start")).modelProvider).toBe("my-gate");
  const { provider } = await write({ type: "bedrock", providerId: "amazon-bedrock", region: "us-west-2" });
  expect(provider.settings).toEqual({ type: "bedrock", profile: null, region: "us-west-2" });
  expect(await client.request("modelProvider/capabilities/read")).toEqual({ imageGeneration: false, webSearch: true });
  await expectValid(client);
});
