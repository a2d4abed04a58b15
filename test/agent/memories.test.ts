import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { appendFileSync, readdirSync, symlinkSync, utimesSync } from "node:fs";
import { basename } from "node:path";
import { memoryPaths } from "../../src/config/memories.ts";
import { tryLock, waitForLock } from "../../src/host/lock.ts";
import { TestFrontEnd } from "../support/agent.ts";
import { ServerClient } from "../support/app-server.ts";
import { Box, until } from "../support/box.ts";
import { ChatGptBox } from "../support/chatgpt.ts";
import { patch, say, sh } from "../support/model.ts";
import { storeThread } from "../support/rollouts.ts";
import { Screen, trustedBox } from "../support/screen.ts";

const ON = "features.memories = true";
const TOKEN = `ghp_${"a1".repeat(18)}`;
const summed = (text) => [say(JSON.stringify({ thread_summary: text }))];
const folded = (summary, ...sections) => [say(JSON.stringify({ sections, summary }))];
const stalled = { items: [say("…")], stallAfter: 1 };

function boxWith(config = "", options = {}) {
  const box = new Box({ config: `${ON}\n${config}`, ...options });
  return { box, paths: memoryPaths(box.codexHome) };
}

/** Stores a thread that was last changed `hours` ago, and returns its id. */
function idleThread(
  box,
  number,
  prompt,
  { hours = 7, records = [{ type: "turn_context", payload: {} }], ...meta } = {},
) {
  const path = storeThread(box, number, prompt, { source: "cli", model_provider: "scripted", ...meta });
  appendFileSync(path, records.map((record) => `${JSON.stringify(record)}\n`).join(""));
  const time = new Date(Date.now() - hours * 3_600_000);
  utimesSync(path, time, time);
  return basename(path, ".jsonl").slice(-36);
}

/** Runs a turn in a new thread, and waits for the round that follows it. `replies` are for the round. */
async function round(box, ...replies) {
  const frontEnd = await new TestFrontEnd(box).open();
  const before = box.model.requests.length;
  await frontEnd.turn([[say("done")], ...replies]);
  await until(() => {
    if (box.model.replies.length > 0) return false;
    using lock = tryLock(memoryPaths(box.codexHome).lock);
    return lock !== undefined;
  });
  return box.model.requests.slice(before + 1);
}

test("commands read memories only while they are on, and write only notes", async () => {
  const { box, paths } = boxWith();
  box.write(paths.summary, "\ufeffv1\r\nPREFERS-TABS\r\n");
  box.write(paths.handbook, "HANDBOOK");
  const script = (name) => [
    sh(`cat '${paths.handbook}'; echo x > '${paths.handbook}'; echo x > '${paths.notes}/${name}'`),
  ];
  await box.turn([script("a.md"), [patch(`*** Add File: ${paths.notes}/b.md`, "+b")]]);
  expect(box.request.raw).toContain("PREFERS-TABS");
  expect(box.outputs[0]).toContain("HANDBOOK");
  await box.turn([script("c.md")], { sandbox: "read-only" });
  expect(box.outputs[0]).toContain("HANDBOOK");
  for (const setting of ["features.memories=false", "memories.use_memories=false"]) {
    await box.turn([script("d.md")], { args: ["-c", setting] });
    expect(box.request.raw).not.toMatch(/PREFERS-TABS|HANDBOOK/);
  }
  expect(box.read(paths.handbook)).toBe("HANDBOOK");
  expect(readdirSync(paths.notes).sort()).toEqual(["a.md", "b.md"]);
});

test("a summary reads the same from any editor, and one in another encoding is refused by name", async () => {
  const { box, paths } = boxWith();
  box.write(paths.summary, "\ufeffv1\r\nONE\r\nTWO\r\n");
  await box.turn();
  expect(box.request.raw).toContain("ONE\\nTWO");
  box.write(paths.summary, Buffer.from("\ufeffv1\n", "utf16le"));
  expect((await box.turn()).stderr).toContain("memory_summary.md is not UTF-8 text");
  expect(box.request.raw).not.toContain("<summary>");
});

test("citations are not shown, even in part", async () => {
  const frontEnd = await new TestFrontEnd(boxWith().box).open();
  await frontEnd.turn([[say("If a < b, use tabs.\n<oai-mem-citation>\nMEMORY.md:1\n</oai-mem-citation>\n")]]);
  expect(frontEnd.items.at(-1).text).toBe("If a < b, use tabs.");
  expect(JSON.stringify(frontEnd.events)).not.toMatch(/<o|MEMORY/);
  await frontEnd.turn([[say("The tag <oai-mem-citation> opens it.")]]);
  expect(frontEnd.items.at(-1).text).toBe("The tag <oai-mem-citation> opens it.");
});

test("an idle thread and a note are folded in without secrets, and Codex's sections stay", async () => {
  const { box, paths } = boxWith('memories = { extract_model = "small", consolidation_model = "large" }');
  const id = idleThread(box, 1, `use tabs; ${TOKEN} password=hunter22 sk-test-secret`);
  const ofCodex = "# Task Group: kept\r\n```sh\r\n# Task Group: old\r\n```\r\n";
  box.write(paths.handbook, `${ofCodex}# Task Group: old\nspaces\n`);
  box.write(`${paths.notes}/note.md`, "LIKES-TEA");
  symlinkSync(box.write("../private.md", "PRIVATE"), `${paths.notes}/link.md`);
  const [extraction, consolidation] = await round(
    box,
    summed(`Tabs. ${TOKEN}`),
    folded(`Tabs and tea. ${TOKEN}`, { heading: "Task Group: old", text: "tabs" }),
  );
  expect([extraction.body.model, consolidation.body.model]).toEqual(["small", "large"]);
  expect(extraction.raw).toContain("User: use tabs;");
  expect(consolidation.raw).toContain("LIKES-TEA");
  expect(extraction.raw + consolidation.raw).not.toMatch(/ghp_|hunter22|sk-test|PRIVATE/);
  expect(box.read(paths.handbook)).toBe(`${ofCodex}# Task Group: old\n\ntabs\n\n`);
  expect(box.read(paths.summary)).toBe("v1\nTabs and tea. [redacted]\n");

  const summary = box.write(`${paths.root}/rollout_summaries/x.md`, `thread_id: ${id}\n`);
  box.write(`${paths.root}/raw_memories.md`, `# Raw\n## Thread \`${id}\`\nmine\n## Thread \`other\`\ntheirs\n`);
  expect((await box.run(["delete", "--force", id])).stderr).toContain("may remain");
  expect([box.has(summary), box.has(`${paths.threadSummaries}/${id}.md`)]).toEqual([false, false]);
  expect(box.read(`${paths.root}/raw_memories.md`)).toBe("# Raw\n## Thread `other`\ntheirs\n");
  const [next] = await round(box, folded("Tea."));
  expect(next.raw).toContain(String.raw`${id}.md\",\"text\":null`);
  expect(next.raw).not.toContain("LIKES-TEA");
});

test("only the threads that may be remembered are sent", async () => {
  const { box } = boxWith(`[memories]
max_rollouts_per_startup = 1
min_rollout_idle_hours = 2
max_rollout_age_days = 1
max_raw_memories_for_consolidation = 5
no_memories_if_mcp_or_web_search = true`);
  const context = { type: "turn_context", payload: {} };
  const search = {
    type: "event_msg",
    payload: { type: "item_completed", item: { type: "WebSearch", id: "s", query: "q" } },
  };
  const ids = [
    { hours: 1 },
    { model_provider: "other" },
    { records: [context, { type: "provider", payload: { model_provider: "other" } }] },
    { records: [context, search] },
    { records: [context, { type: "response_item", payload: { type: "web_search_call" } }] },
    { records: [] },
    { source: "exec" },
    { memory_mode: "disabled" },
    {},
    {},
  ].map((options, index) => idleThread(box, index, "EXCLUDED", { hours: 3, ...options }));
  idleThread(box, 20, "EXCLUDED", { hours: 25 });
  using codex = new Database(`${box.codexHome}/state_5.sqlite`);
  codex.run("CREATE TABLE threads (id, memory_mode, model_provider)");
  codex.run("INSERT INTO threads VALUES (?, 'disabled', 'scripted'), (?, 'enabled', 'scripted')", ids.slice(-2));
  await new TestFrontEnd(box).request("thread/memoryMode/set", { threadId: ids.at(-1), mode: "disabled" });
  expect(codex.query("SELECT memory_mode FROM threads").values()).toEqual([["disabled"], ["disabled"]]);
  idleThread(box, 21, "FIRST", { hours: 4 });
  idleThread(box, 22, "SECOND", { hours: 5 });
  for (const word of ["FIRST", "SECOND"]) {
    const requests = await round(box, summed(""));
    expect(requests.map(({ raw }) => raw.match(/EXCLUDED|FIRST|SECOND/)[0])).toEqual([word]);
  }
});

test("a thread that begins with generate_memories = false is marked for both programs", async () => {
  const { box } = boxWith("memories = { generate_memories = false, disable_on_external_context = true }");
  const frontEnd = await new TestFrontEnd(box).open();
  await frontEnd.turn();
  const fork = await frontEnd.agent.request("thread/fork", {
    thread: { idOrName: frontEnd.thread.id },
    config: { overrides: ["memories.generate_memories=true"] },
  });
  for (const { path } of [frontEnd.thread, fork]) expect(box.read(path)).toContain('"memory_mode":"disabled"');
});

test("a bad reply changes nothing, and is reported", async () => {
  const { box, paths } = boxWith();
  box.write(paths.summary, "v1\nOLD\n");
  box.write(`${paths.notes}/note.md`, "new");
  await round(box, folded(""));
  expect(box.read(paths.summary)).toBe("v1\nOLD\n");
  const frontEnd = await new TestFrontEnd(box).open();
  expect((await frontEnd.request("memory/settings/read")).failure).toContain("did not answer in the form");
});

test("nothing is written while little of a plan's limit is left", async () => {
  const box = new ChatGptBox({ config: `${ON}\nmemories.min_rate_limit_remaining_percent = 50` });
  box.signIn();
  box.write(`${memoryPaths(box.codexHome).notes}/note.md`, "new");
  const usage = "/backend-api/wham/usage";
  box.model.routes[usage] = { rate_limit: { primary_window: { used_percent: 60 } } };
  await (await new TestFrontEnd(box).open()).turn();
  await until(() => box.model.requestsTo(usage).length > 0);
  using _ = await waitForLock(memoryPaths(box.codexHome).lock, "exclusive");
  expect(box.model.requests).toHaveLength(1);
});

test.each(["exit", "kill"])("a stalled round holds up neither a turn nor the %s, and is done again", async (end) => {
  const { box, paths } = boxWith();
  idleThread(box, 1, "use tabs");
  const client = await ServerClient.onStdio(box).greet();
  const { thread } = await client.request("thread/start", {});
  box.model.replies = [[say("one")], summed("Tabs."), stalled];
  await client.turn(thread.id, "go");
  await until(() => box.model.replies.length === 0);
  await client.turn(thread.id, "again");
  if (end === "kill") client.child.kill("SIGKILL");
  else client.child.stdin.end();
  await client.child.exited;
  expect(await round(box, folded("Tabs."))).toHaveLength(1);
  expect(box.read(paths.summary)).toBe("v1\nTabs.\n");
});

test("the server reads and resets memories, and what was forgotten is not learnt again", async () => {
  const { box, paths } = boxWith();
  idleThread(box, 1, "FORGOTTEN");
  box.write(paths.summary, "v1\nOLD\n");
  const client = await ServerClient.onStdio(box).greet();
  const threadId = (await client.request("thread/start", {})).thread.id;
  expect(await client.request("thread/memory/read", { threadId })).toEqual({ summary: "v1\nOLD\n" });
  expect((await client.request("memory/status", {})).v2Ready).toBe(false);
  expect(await client.request("memory/reset")).toEqual({});
  expect(await client.request("thread/memory/read", { threadId })).toEqual({ summary: null });
  box.write(`${paths.notes}/note.md`, "new");
  const requests = await round(box, folded("New."));
  expect(requests.map(({ raw }) => raw.includes("FORGOTTEN"))).toEqual([false]);
});

test("/memories turns them on, and resets them", async () => {
  const box = trustedBox();
  const { summary } = memoryPaths(box.codexHome);
  box.write(summary, "v1\nPREFERS-TABS\n");
  const screen = await Screen.open(box);
  await screen.turn("hello");
  expect(box.request.raw).not.toContain("PREFERS-TABS");
  await screen.send("/memories");
  await screen.see("Turn memories on");
  await screen.press("enter");
  await screen.see("Saved features.memories = true");
  await screen.turn("again");
  expect(box.request.raw).toContain("PREFERS-TABS");
  await screen.send("/memories");
  await screen.see("Stop using memories");
  await screen.press("4");
  await screen.see("Delete all memories?");
  await screen.press("2");
  await screen.see("The memories are deleted.");
  expect(box.has(summary)).toBe(false);
});
