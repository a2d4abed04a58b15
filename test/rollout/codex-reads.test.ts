// Codex drops a line that it cannot parse without a word, so the real program reads the fields that codEx adds.
import { expect, test } from "bun:test";
import { readLines } from "../../src/host/lines.ts";
import { ThreadLog } from "../../src/rollout/log.ts";
import { turnEndRecord, turnStartRecord } from "../../src/rollout/turns.ts";
import { Box } from "../support/box.ts";
import { OFFLINE_CODEX } from "../support/protocol.ts";

async function turnsInCodex(box, threadId) {
  const options = { env: box.env, cwd: box.workspace, stdin: "pipe", stderr: "ignore" };
  await using codex = Bun.spawn([...OFFLINE_CODEX, "app-server"], options);
  const send = (id, method, params) => codex.stdin.write(`${JSON.stringify({ id, method, params })}\n`);
  send(1, "initialize", { clientInfo: { name: "test", version: "1" } });
  for await (const line of readLines(codex.stdout)) {
    const { id, result, error } = JSON.parse(line);
    expect(error).toBeUndefined();
    if (id === 1) send(2, "thread/resume", { threadId });
    if (id === 2) return result.thread.turns;
  }
}

test.each([undefined, "paginated"])("Codex shows turns with the fields that codEx adds: %p", async (history_mode) => {
  const box = new Box({ config: "[analytics]\nenabled = false\n[features]\nplugins = false" });
  const origin = { cwd: box.workspace, originator: "test", source: "cli", model_provider: "scripted" };
  const log = ThreadLog.create(box.codexHome, origin, false, { meta: { history_mode }, records: [] });
  const show = (item) => log.recordEvent("turn", { type: "item/completed", item });
  const content = [
    { type: "text", text: "QUESTION" },
    { type: "localImage", path: box.path("a.png") },
  ];
  log.append(turnStartRecord("turn", null));
  show({ type: "userMessage", id: "one", content });
  log.recordEvent("turn", { type: "turn/plan/updated", explanation: null, plan: [{ step: "a", status: "pending" }] });
  show({
    type: "agentMessage",
    id: "two",
    text: "ANSWER",
    questions: [{ title: "Why?" }, { title: "Which?", options: ["a"] }],
  });
  const changes = [{ path: box.path("a"), kind: { type: "add" }, diff: "one\n" }];
  const ended = { status: "completed", durationMs: 1, changes };
  show({ type: "commandExecution", id: "three", argv: ["ls"], cwd: "/", aggregatedOutput: "", exitCode: 0, ...ended });
  show({ type: "mcpToolCall", id: "four", server: "s", tool: "t", arguments: {}, result: null, error: null, ...ended });
  const changed = { files: 1, added: 1, removed: 0 };
  log.append(turnEndRecord({ id: "turn", status: "completed", error: null, changed }));
  log.close();
  expect(await turnsInCodex(box, log.meta.id)).toMatchObject([
    {
      status: "completed",
      items: [
        { type: "userMessage", content },
        { type: "agentMessage", text: "ANSWER" },
        // In a plain rollout, Codex shows no tool calls.
        ...(history_mode ? [{ type: "commandExecution" }, { type: "mcpToolCall" }] : []),
      ],
    },
  ]);
});
