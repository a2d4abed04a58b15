import { expect, test } from "bun:test";
import { readdirSync, utimesSync } from "node:fs";
import { TestFrontEnd } from "../support/agent.ts";
import { Box, until } from "../support/box.ts";
import { sh } from "../support/model.ts";
import { storeThread } from "../support/rollouts.ts";

async function listed(agent, query) {
  const previews = [];
  let cursor = null;
  do {
    const page = await agent.request("thread/list", { ...query, cursor });
    previews.push(...page.data.map((thread) => thread.preview));
    cursor = page.nextCursor;
  } while (cursor);
  return previews;
}

test("threads are listed newest first, in pages, by folder and by words", async () => {
  const box = new Box();
  const paths = Array.from({ length: 230 }, (_, n) =>
    storeThread(box, n, `task ${n}`, n % 100 ? {} : { cwd: "/other" }),
  );
  storeThread(box, 300, "a sub-agent's", { source: { subagent: {} } });
  box.write(storeThread(box, 301, "damaged"), "\0\0{");
  utimesSync(paths[5], new Date(), new Date());
  const { agent } = new TestFrontEnd(box);
  expect(await listed(agent, { searchTerm: "TASK 229" })).toEqual(["task 229"]);
  expect(await listed(agent, { cwd: "/other" })).toEqual(["task 200", "task 100", "task 0"]);
  const all = await listed(agent, { limit: 7 });
  expect([all.length, new Set(all).size, ...all.slice(0, 2)]).toEqual([230, 230, "task 5", "task 229"]);
  expect((await listed(agent, { sortKey: "created_at" }))[0]).toBe("task 229");
});

test("the model names a thread once, and the person's name wins", async () => {
  const box = new Box();
  box.model.title = "Fix the\nparser";
  const ui = await Object.assign(new TestFrontEnd(box), { wantsTitles: true }).open();
  await ui.turn();
  await until(() => ui.events.some((event) => event.name === "Fix the parser"));
  await ui.request("thread/name/set", { name: " mine " });
  await ui.turn();
  expect(box.model.titleRequests).toMatchObject([{ tools: [], reasoning: { effort: "low" } }]);
  await expect(ui.request("thread/name/set", { name: " " })).rejects.toThrow("cannot be empty");
  await ui.request("thread/unsubscribe");
  await ui.open("thread/resume", { thread: { idOrName: "mine" } });
  const read = await ui.request("thread/read", { thread: { latest: "here" }, includeTurns: true });
  expect([ui.thread.name, read.name, read.turns.length]).toEqual(["mine", "mine", 2]);
});

test("a thread that is open elsewhere is neither archived nor deleted", async () => {
  const box = new Box();
  const owner = await new TestFrontEnd(box).open();
  await owner.turn();
  for (const method of ["thread/archive", "thread/delete"]) {
    const request = new TestFrontEnd(box).agent.request(method, { threadId: owner.thread.id });
    await expect(request).rejects.toThrow("open in another process");
  }
  expect(box.has(owner.thread.path)).toBe(true);
});

test("deleting takes the name and the snapshots, and leaves a fork able to rewind", async () => {
  const box = new Box();
  box.write("a", "old");
  const ui = await new TestFrontEnd(box).open();
  await ui.turn([[sh("echo new > a")]]);
  await ui.request("thread/name/set", { name: "secret" });
  const parent = ui.thread;
  await ui.open("thread/fork", { thread: { idOrName: parent.id } });
  await ui.request("thread/delete", { threadId: parent.id });

  const [store] = readdirSync(`${box.codexHome}/snapshots`);
  expect(readdirSync(`${box.codexHome}/snapshots/${store}/threads`)).toEqual([ui.thread.id]);
  expect(box.has(parent.path)).toBe(false);
  expect(box.read(`${box.codexHome}/session_index.jsonl`)).not.toContain(parent.id);
  await ui.request("rewind/restore", { config: {}, thread: ui.thread.id, number: 1, scope: "files" });
  expect(box.read("a")).toBe("old");
});
