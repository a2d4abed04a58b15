// Rollouts in the shapes that Codex 0.160.0 writes.
import { expect, test } from "bun:test";
import { TestFrontEnd } from "../support/agent.ts";
import { Box, jsonLines } from "../support/box.ts";
import { dialogueIn } from "../support/rollouts.ts";

const [PARENT, CHILD, SEGMENT] = [1, 2, 3].map((n) => `01900000-0000-7000-8000-00000000000${n}`);
const event = (type, fields) => ({ type: "event_msg", payload: { type, ...fields } });
const message = (role, text) => ({
  type: "message",
  role,
  content: [{ type: role === "user" ? "input_text" : "output_text", text }],
  internal_chat_message_metadata_passthrough: { turn_id: "t" },
});

const turn = (text, ...more) => [
  event("task_started", { turn_id: text }),
  { type: "world_state", payload: {} },
  { type: "response_item", payload: message("user", text) },
  event("item_completed", { turn_id: text, item: { type: "UserMessage", id: "u", content: [{ type: "text", text }] } }),
  ...more,
  event("task_complete", { turn_id: text }),
];

function store(box, folder, name, records, base) {
  const first = base?.end_ordinal_exclusive ?? 0;
  const meta = {
    id: name.slice(0, 36),
    timestamp: "",
    cwd: box.workspace,
    history_mode: "paginated",
    history_base: base,
  };
  const lines = [{ type: "session_meta", payload: meta }, ...records].map((record, index) =>
    JSON.stringify({ timestamp: "2026-01-02T03:04:05Z", ordinal: first + index, ...record }),
  );
  return box.write(`${box.codexHome}/${folder}/rollout-2026-01-02T03-04-05-${name}.jsonl`, `${lines.join("\n")}\n`);
}

test("a reverted fork of an archived thread is read along its chain, and keeps counting", async () => {
  const box = new Box();
  const day = "sessions/2026/01/02";
  store(box, "archived_sessions", PARENT, [...turn("A"), ...turn("after the fork")]);
  store(box, day, CHILD, [...turn("B"), ...turn("reverted")], { thread_id: PARENT, end_ordinal_exclusive: 6 });
  const path = store(box, day, `${CHILD}_${SEGMENT}`, turn("C"), { thread_id: CHILD, end_ordinal_exclusive: 12 });
  await box.nextTurn();
  expect(dialogueIn(box)).toEqual(["A", "B", "C", "again"]);
  expect(box.request.raw).not.toContain("passthrough");
  const ordinals = jsonLines(box.read(path)).map((line) => line.ordinal);
  expect(ordinals).toEqual(ordinals.map((_, index) => 12 + index));

  const ui = await new TestFrontEnd(box).open("thread/fork", { thread: { idOrName: CHILD } });
  const turns = await ui.request("thread/turns/list");
  expect(turns.map(({ items }) => items[0].content[0].text)).toEqual(["A", "B", "C", "again"]);
  expect((await box.turn([], { args: ["resume", PARENT], status: 1 })).stderr).toContain("is archived");
});

test.each(["stored", "loaded"])("a %s fork keeps its start when its large parent is archived", async (state) => {
  const box = new Box();
  const day = "sessions/2026/01/02";
  const reply = (letter) => event("agent_message", { message: letter.repeat(2 ** 20) });
  store(box, day, PARENT, [...turn("A", reply("a")), ...turn("B", reply("b"))]);
  store(box, day, CHILD, turn("C"), { thread_id: PARENT, end_ordinal_exclusive: 13 });
  const ui = new TestFrontEnd(box);
  await (state === "loaded" ? ui.open("thread/resume", { thread: { idOrName: CHILD } }) : ui.open());
  const before = await ui.request("thread/turns/list", { threadId: CHILD });
  expect(before.map(({ items }) => items.length)).toEqual([2, 2, 1]);
  await ui.request("thread/archive", { threadId: PARENT });
  expect(await ui.request("thread/turns/list", { threadId: CHILD })).toEqual(before);
});

test("a missing base is reported, not passed over", async () => {
  const box = new Box();
  store(box, "sessions/2026/01/02", CHILD, turn("B"), { thread_id: PARENT, end_ordinal_exclusive: 6 });
  expect((await box.nextTurn()).stderr).toContain("The start of this thread is missing");
});

test("a rollback takes a compaction with it", async () => {
  const box = new Box();
  const compacted = { type: "compacted", payload: { message: "S", replacement_history: [message("user", "S")] } };
  const records = [...turn("A"), ...turn("B", compacted), event("thread_rolled_back", { num_turns: 1 }), ...turn("C")];
  store(box, "sessions/2026/01/02", PARENT, records);
  await box.nextTurn();
  expect(dialogueIn(box)).toEqual(["A", "C", "again"]);
});

test("a chain is listed by its first message, moves whole, and cannot lose its base", async () => {
  const box = new Box();
  const day = "sessions/2026/01/02";
  const parent = store(box, day, PARENT, turn("A"));
  const child = store(box, day, CHILD, turn("B"), { thread_id: PARENT, end_ordinal_exclusive: 6 });
  const segment = store(box, day, `${CHILD}_${SEGMENT}`, [], { thread_id: CHILD, end_ordinal_exclusive: 12 });
  const { agent } = new TestFrontEnd(box);
  await agent.request("thread/archive", { threadId: CHILD });
  expect([parent, child, segment].map((path) => box.has(path))).toEqual([true, false, false]);
  expect((await agent.request("thread/list", { archived: true })).data).toMatchObject([{ id: CHILD, preview: "A" }]);

  await expect(agent.request("thread/delete", { threadId: PARENT })).rejects.toThrow(`Thread ${CHILD}, a fork`);
  await agent.request("thread/unarchive", { threadId: CHILD });
  expect([parent, child, segment].map((path) => box.has(path))).toEqual([true, true, true]);
  for (const threadId of [CHILD, PARENT]) await agent.request("thread/delete", { threadId });
  expect([parent, child, segment].map((path) => box.has(path))).toEqual([false, false, false]);
});
