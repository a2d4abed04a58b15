import { expect, test } from "bun:test";
import { join } from "node:path";
import { $ } from "bun";
import { ServerClient, withTurns } from "../support/app-server.ts";
import { Box, until } from "../support/box.ts";
import { ChatGptBox } from "../support/chatgpt.ts";
import { httpError, sh } from "../support/model.ts";
import { expectValid } from "../support/protocol.ts";

const ids = (list) => list.map(({ id }) => id);

test("a thread is listed, read in pages, forked, reverted, shelved and resumed", async () => {
  const { box, client, threadId, turns, ask } = await withTurns(["ONE", "TWO", "THREE"]);
  const listed = async (query) => ids((await client.request("thread/list", query)).data);
  await ask("thread/name/set", { name: "Named" });
  const { thread } = await ask("thread/read", { includeTurns: true });
  expect(thread).toMatchObject({ name: "Named", preview: "ONE", modelProvider: "scripted", status: { type: "idle" } });
  expect((await client.request("getConversationSummary", { rolloutPath: thread.path })).summary.conversationId).toBe(
    threadId,
  );
  expect(await listed({ cwd: [box.workspace], searchTerm: "named" })).toEqual([threadId]);
  expect(await listed({ cwd: box.home })).toEqual([]);

  const first = await ask("thread/turns/list", { limit: 2 });
  const second = await ask("thread/turns/list", { cursor: first.nextCursor });
  expect([ids(first.data), ids(second.data), second.nextCursor]).toEqual([[turns[2], turns[1]], [turns[0]], null]);
  const { data } = await ask("thread/items/list", { turnId: turns[1] });
  expect(data.map(({ item }) => item.type)).toEqual(["userMessage", "agentMessage"]);

  expect(ids((await ask("thread/fork", { lastTurnId: turns[0], ephemeral: true })).thread.turns)).toEqual([turns[0]]);
  await expect(ask("thread/revert", { beforeTurnId: "none" })).rejects.toThrow("no turn none");
  await ask("thread/revert", { beforeTurnId: turns[2] });
  expect(await ask("thread/unsubscribe")).toEqual({ status: "unsubscribed" });
  await ask("thread/archive");
  expect([await listed({}), await listed({ archived: true })]).toEqual([[], [threadId]]);
  await ask("thread/unarchive");
  expect(ids((await ask("thread/resume")).thread.turns)).toEqual(turns.slice(0, 2));
  await ask("thread/compact/start");
  await client.next("thread/reverted");
  await client.next("turn/completed");
  await ask("thread/queue/add", { input: [{ type: "text", text: "QUEUED" }], clientUserMessageId: "q" });
  await client.next("turn/completed");
  expect(box.request.raw).toContain("QUEUED");
  await ask("thread/goal/set", { objective: "Win", status: "paused" });
  expect((await ask("thread/goal/get")).goal.objective).toBe("Win");
  expect(await ask("thread/goal/clear")).toEqual({ cleared: true });
  await ask("thread/delete");
  expect(await listed({})).toEqual([]);
  await expectValid(client);
});

test("a rewind is previewed, done as agreed, and undone", async () => {
  const box = new Box();
  box.model.replies = [[sh("touch made")]];
  const { client, turns, ask } = await withTurns(["ONE"], box);
  expect((await ask("rewind/list")).data).toMatchObject([{ number: 1, prompt: "ONE", changed: 1 }]);
  const choice = { number: 1, scope: "both" };
  const agreed = await ask("rewind/preview", choice);
  expect(agreed).toMatchObject({ files: { deleted: ["made"] }, conversation: { turnIds: turns } });
  const stale = { ...agreed, files: { ...agreed.files, digest: "other" } };
  expect([(await ask("rewind/restore", { ...choice, agreed: stale })).applied, box.has("made")]).toEqual([false, true]);
  expect([(await ask("rewind/restore", { ...choice, agreed })).applied, box.has("made")]).toEqual([true, false]);
  await ask("rewind/undo", { agreed: await ask("rewind/undo/preview") });
  expect([ids((await ask("thread/turns/list")).data), box.has("made")]).toEqual([turns, true]);
  await expectValid(client);
});

test("a rewind takes a step and paths", async () => {
  const box = new Box();
  box.model.replies = [[sh("touch a")], [sh("touch b c")]];
  const { client, ask } = await withTurns(["ONE"], box);
  const [{ steps }] = (await ask("rewind/list", { steps: true })).data;
  expect(steps.map(({ paths }) => paths)).toEqual([["a"], ["b", "c"]]);
  await ask("rewind/restore", { number: 1, step: 2, scope: "files", except: ["c"] });
  expect(["a", "b", "c"].filter((name) => box.has(name))).toEqual(["a", "c"]);
  await ask("rewind/restore", { number: 1, scope: "files", paths: ["a"] });
  expect(["a", "b", "c"].filter((name) => box.has(name))).toEqual(["c"]);
  await expectValid(client);
});

test("the configuration is read and edited in place", async () => {
  const hook = '[[hooks.Stop]]\nhooks = [{ type = "command", command = "true" }]';
  const box = new Box({
    config: `# mine\n[tui]\nanimations = false\n${hook}\n[mcp_servers.off]\ncommand = "x"\nenabled = false`,
  });
  const client = await ServerClient.onStdio(box, ["-c", "model=flagged"]).greet();
  const [{ version: expectedVersion }] = (await client.request("config/read", { includeLayers: true })).layers;
  const edits = [
    { keyPath: "tui", value: { theme: "dark" }, mergeStrategy: "upsert" },
    { keyPath: 'projects."/a.b".trust_level', value: "trusted", mergeStrategy: "replace" },
  ];
  await client.request("config/batchWrite", { edits, expectedVersion });
  await expect(client.request("config/value/write", { ...edits[0], expectedVersion })).rejects.toThrow("has changed");
  const { config } = await client.request("config/read");
  expect(config).toMatchObject({
    model: "flagged",
    tui: { animations: false, theme: "dark" },
    projects: { "/a.b": {} },
  });
  expect(box.read(join(box.codexHome, "config.toml"))).toContain("# mine");
  expect((await client.request("hooks/list")).data[0].hooks).toMatchObject([{ eventName: "stop", source: "user" }]);
  expect((await client.request("mcpServerStatus/list")).data).toMatchObject([
    { name: "off", runtimeStatus: "disabled" },
  ]);
  expect((await client.request("model/list")).data.filter(({ isDefault }) => isDefault)).toHaveLength(1);
  for (const method of ["configRequirements/read", "collaborationMode/list", "config/mcpServer/reload"])
    await client.request(method);
  await expectValid(client);
});

test("a client signs in and out, and is never sent the key", async () => {
  const box = new Box();
  box.write(
    join(box.codexHome, "config.toml"),
    `openai_base_url = "${box.model.url}"\nchatgpt_base_url = "${box.model.url}"`,
  );
  const client = await ServerClient.onStdio(box).greet();
  expect(await client.request("account/read")).toMatchObject({ account: null, requiresOpenaiAuth: true });
  await client.request("account/login/start", { type: "apiKey", apiKey: "sk-mine" });
  expect((await client.next("account/login/completed")).params.success).toBe(true);
  expect((await client.next("account/updated")).params.authMode).toBe("apikey");
  expect((await client.request("getAuthStatus", { includeToken: true })).authMethod).toBe("apikey");
  expect(await client.request("account/login/cancel", { loginId: "none" })).toEqual({ status: "notFound" });
  await client.request("account/logout");
  expect((await client.next("account/updated")).params.authMode).toBeNull();
  expect(JSON.stringify(client.seen)).not.toContain("sk-mine");
  await expectValid(client);
});

test("a ChatGPT sign-in is announced when it completes or is cancelled, and has limits", async () => {
  const box = new ChatGptBox();
  const primary_window = { used_percent: 12.5, limit_window_seconds: 3600, reset_at: 1 };
  box.model.routes["/backend-api/wham/usage"] = { rate_limit: { primary_window } };
  const client = await ServerClient.onStdio(box).greet();
  const start = () => client.request("account/login/start", { type: "chatgptDeviceCode" });
  const { loginId } = await start();
  expect((await client.next("account/login/completed")).params).toEqual({ loginId, success: true, error: null });
  expect((await client.request("account/read")).account).toMatchObject({ type: "chatgpt", email: "me@example.com" });
  expect((await client.request("account/rateLimits/read")).rateLimits.primary.usedPercent).toBe(13);
  box.model.routes["/api/accounts/deviceauth/token"] = () => httpError(403);
  expect(await client.request("account/login/cancel", await start())).toEqual({ status: "canceled" });
  expect((await client.next("account/login/completed")).params.success).toBe(false);
  await expectValid(client);
});

test("files are found, and compared with the remote", async () => {
  const box = new Box();
  const git = (...words) => $`git -c user.name=a -c user.email=a@b ${words}`.cwd(box.workspace).env(box.env).text();
  await git("init", "-q");
  await git("commit", "--allow-empty", "-m", "pushed");
  await git("update-ref", "refs/remotes/origin/main", "HEAD");
  box.write("local.txt", "committed\n");
  await git("add", ".");
  await git("commit", "-m", "local");
  box.write("new.txt", "untracked\n");
  const client = await ServerClient.onStdio(box).greet();
  expect(await client.request("gitDiffToRemote", { cwd: box.workspace })).toEqual({
    sha: (await git("rev-parse", "origin/main")).trim(),
    diff: expect.stringMatching(/\+committed.*\+untracked/s),
  });
  const { files } = await client.request("fuzzyFileSearch", { query: "locl", roots: [box.workspace] });
  expect(files).toMatchObject([{ path: "local.txt" }]);
  await expectValid(client);
});

test("the person's own command runs outside the sandbox, and background commands are stopped", async () => {
  const box = new Box();
  box.model.replies = [[sh("sleep 99", { yield_time_ms: 250 })]];
  const { client, threadId, ask } = await withTurns(["ONE"], box);
  const running = () =>
    client.request("agent/request", { method: "thread/backgroundTerminals/list", params: { threadId } });
  expect(await running()).toHaveLength(1);
  await ask("thread/backgroundTerminals/clean");
  expect(await running()).toEqual([]);
  await ask("thread/shellCommand", { command: "echo mine | tee ../outside" });
  await until(() => client.all("turn/completed").length === 2);
  expect(client.all("item/completed").at(-1).item).toMatchObject({ source: "userShell", aggregatedOutput: "mine\n" });
  expect(box.read("../outside")).toBe("mine\n");
});

test("a skill is switched by its name, or by its path when both are given", async () => {
  const box = new Box();
  const [, path] = ["a", "b"].map((name) =>
    box.write(`.agents/skills/${name}/SKILL.md`, `---\nname: ${name}\ndescription: Does it\n---\n`),
  );
  const client = await ServerClient.onStdio(box).greet();
  async function offAfter(params) {
    await client.request("skills/config/write", params);
    const [{ skills }] = (await client.request("skills/list")).data;
    return skills.filter(({ enabled }) => !enabled).map(({ name }) => name);
  }
  expect(await offAfter({ name: "a", path, enabled: false })).toEqual(["b"]);
  expect(await offAfter({ name: "b", enabled: true })).toEqual([]);
  await expect(offAfter({ name: "c", enabled: false })).rejects.toThrow("no skill c");
  await expectValid(client);
});

test("the generated types accept a right request and refuse a wrong one", async () => {
  const box = new Box();
  await box.run(["app-server", "generate-ts", "--out", "types"]);
  box.write(
    "use.ts",
    `import type { ClientRequest } from "./types/index";
    export const right: ClientRequest = { id: 1, method: "turn/start", params: { threadId: "t", input: [{ type: "text", text: "" }] } };
    // @ts-expect-error
    export const wrong: ClientRequest = { id: 1, method: "turn/start", params: { threadId: "t", input: [{ type: "text" }] } };`,
  );
  const tsc = join(import.meta.dir, "../../node_modules/.bin/tsc");
  const { stdout, exitCode } = await $`${tsc} --noEmit --strict use.ts`.cwd(box.workspace).nothrow().quiet();
  expect([stdout.toString(), exitCode]).toEqual(["", 0]);
});

test.each(["asc", "desc"])("pages of items run across turns, in the order %s", async (sortDirection) => {
  const { ask } = await withTurns(Array.from({ length: 12 }, (_, n) => `prompt ${n}`));
  const all = (await ask("thread/read", { includeTurns: true })).thread.turns.flatMap(({ items }) => ids(items));
  const pages = [];
  let cursor = null;
  do {
    const page = await ask("thread/items/list", { cursor, sortDirection, limit: pages.length === 0 ? 21 : 2 });
    pages.push(page.data.map(({ item }) => item.id));
    cursor = page.nextCursor;
  } while (cursor);
  expect(pages.map(({ length }) => length)).toEqual([21, 2, 1]);
  expect(pages.flat()).toEqual(sortDirection === "asc" ? all : all.toReversed());
  await expect(ask("thread/items/list", { cursor: "none" })).rejects.toThrow("The cursor none is not in this thread");
});
