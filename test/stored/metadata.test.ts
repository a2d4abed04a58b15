// metadata-1/ holds what a server's client stored, in the first format of each file. Never edit it.
//
// Its thread failed for want of quota, and then took a tool's output. It is pinned, belongs to a project, has an
// attachment, and has two queued messages in reverse order. One import is on record.
import { expect, test } from "bun:test";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { ServerClient } from "../support/app-server.ts";
import { Box } from "../support/box.ts";

test("a thread's metadata, failure and reordered queue are read whole", async () => {
  const box = new Box();
  cpSync(join(import.meta.dir, "metadata-1"), box.codexHome, { recursive: true });
  const client = await ServerClient.onStdio(box).greet();
  const list = async (method, params) => (await client.request(method, params)).data;
  const [project] = await list("project/list");
  expect(project).toMatchObject({ name: "Site", roots: [{ path: "/srv/site" }] });
  const [thread] = await list("thread/list");
  expect(thread).toMatchObject({ projectId: project.id, section: { name: "Pinned" }, gitInfo: { sha: "abc" } });
  const ofThread = { threadId: thread.id };
  expect(await list("thread/turns/list", { ...ofThread, itemsView: "full" })).toMatchObject([
    { items: [{ type: "functionCallOutput", output: "mail" }, { text: "done" }] },
    { error: { codexErrorInfo: "usageLimitExceeded" } },
  ]);
  expect(await list("thread/attachment/list", ofThread)).toMatchObject([{ payload: { title: "Fix" } }]);
  expect(await list("thread/queue/list", ofThread)).toMatchObject([
    { clientUserMessageId: "B" },
    { clientUserMessageId: "A" },
  ]);
  expect(await list("externalAgentConfig/import/readHistories")).toMatchObject([{ successes: [{ target: "tidy" }] }]);
});
