// The long lines of a large rollout are read only when they are needed, and it must behave as a small one does.
import { expect, test } from "bun:test";
import { appendFileSync, chmodSync } from "node:fs";
import { TestFrontEnd } from "../support/agent.ts";
import { withTurns } from "../support/app-server.ts";
import { Box } from "../support/box.ts";
import { say, sh } from "../support/model.ts";
import { rolloutsIn } from "../support/rollouts.ts";

const LONG = ", and more".repeat(50);

async function compactedThread(paddingBytes) {
  const box = new Box();
  const ui = await new TestFrontEnd(box).open();
  await ui.turn([[sh("echo é")], [say(`FIRST ANSWER${LONG}`)]], `FIRST${LONG}`);
  await ui.turn([[say(`SECOND ANSWER${LONG}`)]], "SECOND");
  box.model.replies = [[say("SUMMARY")]];
  await ui.end((await ui.request("thread/compact/start")).turnId);
  await ui.turn([[say(`THIRD ANSWER${LONG}`)]], "THIRD");
  const { id } = ui.thread;
  await ui.request("thread/name/set", { name: "a title" });
  await ui.request("thread/unsubscribe");
  appendFileSync(rolloutsIn(box)[0], `${" ".repeat(paddingBytes)}\n`);
  return { box, ui, thread: { idOrName: id } };
}

const said = (box) => box.request.raw.match(/(FIRST|SECOND|THIRD)( ANSWER)?|SUMMARY/g);

test.each([0, 5_000_000])(
  "with %d more bytes, a thread resumes, forks and rewinds past its compaction",
  async (bytes) => {
    const { box, ui, thread } = await compactedThread(bytes);
    const { turns } = await ui.request("thread/read", { thread, includeTurns: true });
    expect(turns[0].items).toMatchObject([
      { type: "userMessage" },
      { aggregatedOutput: "é\n" },
      { text: `FIRST ANSWER${LONG}` },
    ]);

    await ui.open("thread/fork", { thread });
    const fork = ui.thread.id;
    await ui.open("thread/fork", { thread, ephemeral: true });
    await ui.request("thread/delete", { threadId: thread.idOrName });
    expect((await ui.request("thread/turns/list")).slice(0, 2)).toEqual(turns.slice(0, 2));

    await ui.request("thread/unsubscribe", { threadId: fork });
    await ui.open("thread/resume", { thread: { idOrName: fork } });
    expect(ui.thread.name).toBe("a title (fork)");
    await ui.turn();
    expect(said(box)).toEqual(["FIRST", "SECOND", "SUMMARY", "THIRD", "THIRD ANSWER"]);
    await ui.request("rewind/restore", { config: {}, thread: fork, number: 2, scope: "conversation" });
    await ui.turn();
    expect(said(box)).toEqual(["FIRST", "FIRST ANSWER"]);
  },
);

test.each([0, 5_000_000])("with %d more bytes, damage inside a line that a turn needs is reported", async (bytes) => {
  const { box, ui, thread } = await compactedThread(bytes);
  const [path] = rolloutsIn(box);
  const lines = box.read(path).split("\n");
  const index = lines.findIndex((line) => line.includes('"response_item"') && line.includes("THIRD ANSWER"));
  box.write(path, lines.with(index, lines[index].replace("THIRD ANSWER", '"')).join("\n"));
  await ui.open("thread/resume", { thread });
  expect(ui.thread.warnings).toEqual([`Skipped damaged line ${index + 1} of ${path}.`]);
  await ui.turn();
  expect(said(box)).toEqual(["FIRST", "SECOND", "SUMMARY", "THIRD"]);
});

test("a stored thread is read in parts, and again once it has grown", async () => {
  const { ui, thread } = await compactedThread(5_000_000);
  const threadId = thread.idOrName;
  const { turns } = await ui.request("thread/read", { thread, includeTurns: true });
  expect(await ui.request("thread/turns/ids", { threadId })).toEqual(turns.map(({ id }) => id));
  const turnIds = [turns[3].id, "unknown", turns[0].id];
  expect(await ui.request("thread/turns/list", { threadId, turnIds })).toEqual([turns[3], turns[0]]);
  await ui.open("thread/resume", { thread });
  await ui.turn();
  await ui.request("thread/unsubscribe");
  expect(await ui.request("thread/turns/ids", { threadId })).toHaveLength(turns.length + 1);
});

test.each([0, 5_000_000])(
  "with %d more bytes, a rewind goes to the listed point after a damaged prompt",
  async (bytes) => {
    const { box, ui, thread } = await compactedThread(bytes);
    const [path] = rolloutsIn(box);
    box.write(path, box.read(path).replace('"message":"FIRST,', '"message":""FIRST,'));
    const place = { config: {}, thread: thread.idOrName };
    const points = await ui.request("rewind/list", place);
    const { number } = points.find(({ prompt }) => prompt === "THIRD");
    await ui.request("rewind/restore", { ...place, number, scope: "conversation" });
    await ui.open("thread/resume", { thread });
    await ui.turn();
    expect(said(box)).toEqual(["FIRST", "SECOND", "SUMMARY"]);
  },
);

test("a large thread can still be read after a write to it has run out of room", async () => {
  const box = new Box();
  const limited = `#!/bin/bash\ntrap "" XFSZ; ulimit -f 4000; exec "${box.executable}" "$@"\n`;
  box.executable = box.write(`${box.root}/limited`, limited);
  chmodSync(box.executable, 0o755);
  box.model.replies = [[say("a".repeat(600_000))], [say("b".repeat(600_000))]];
  const { ask } = await withTurns(["FIRST", "SECOND"], box);
  const before = await ask("thread/turns/list");
  const item = { type: "message", role: "user", content: [{ type: "input_text", text: "c".repeat(2_000_000) }] };
  await expect(ask("thread/inject_items", { items: [item] })).rejects.toThrow("Cannot store the thread");
  expect(await ask("thread/turns/list")).toEqual(before);
});
