// A large rollout is read only from its last compaction on, and must behave as a small one does.
import { expect, test } from "bun:test";
import { appendFileSync } from "node:fs";
import { TestFrontEnd } from "../support/agent.ts";
import { Box } from "../support/box.ts";
import { say, sh } from "../support/model.ts";
import { rolloutsIn } from "../support/rollouts.ts";

async function compactedThread(paddingBytes) {
  const box = new Box();
  const ui = await new TestFrontEnd(box).open();
  await ui.turn([[sh("echo é")], [say("FIRST ANSWER")]], "FIRST");
  await ui.turn([[say("SECOND ANSWER")]], "SECOND");
  box.model.replies = [[say("SUMMARY")]];
  await ui.end((await ui.request("thread/compact/start")).turnId);
  await ui.turn([[say("THIRD ANSWER")]], "THIRD");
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
      { text: "FIRST ANSWER" },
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
