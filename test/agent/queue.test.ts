import { expect, test } from "bun:test";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { TestFrontEnd } from "../support/agent.ts";
import { ServerClient } from "../support/app-server.ts";
import { Box, until } from "../support/box.ts";
import { storedThread } from "../support/daemon.ts";

const queue = (box, thread, message, options) => box.run(["queue", "--thread", thread, "--message", message], options);
const prompts = ({ items }) => items.filter(({ type }) => type === "userMessage").map(({ content }) => content[0].text);
const endings = ({ events }) => events.filter(({ type }) => type === "turn/completed");

function resume(box, idOrName) {
  return Object.assign(new TestFrontEnd(box), { runsQueue: true }).open("thread/resume", { thread: { idOrName } });
}

test("queued messages run once each, in order, on resume and while the thread is idle", async () => {
  const box = new Box();
  const id = await storedThread(box);
  const folder = join(box.codexHome, "queue", id);
  expect((await queue(box, id, "one")).stdout).toMatch(
    new RegExp(`^Queued message [\\da-f-]{36} for thread ${id}.\n$`),
  );
  await queue(box, id, "two");
  expect(readdirSync(folder).map((name) => statSync(join(folder, name)).mode & 0o777)).toEqual([0o600, 0o600]);

  const frontEnd = await resume(box, id);
  await until(() => endings(frontEnd).length === 2);
  await frontEnd.request("thread/name/set", { name: "my work" });
  await queue(box, "my work", "three");
  await until(() => endings(frontEnd).length === 3);
  expect([prompts(frontEnd), readdirSync(folder)]).toEqual([["one", "two", "three"], []]);
});

test("a message that cannot be read is reported and kept, and holds up no other", async () => {
  const box = new Box();
  const id = await storedThread(box);
  const newer = box.write(join(box.codexHome, "queue", id, "0.json"), '{"version":2}');
  const edited = { version: 1, input: [{ type: "text", text: "edited" }] };
  box.write(join(box.codexHome, "queue", id, "1.json"), `\ufeff${JSON.stringify(edited)}\r\n\r\n`);
  const frontEnd = await resume(box, id);
  await until(() => endings(frontEnd).length === 2);
  expect(endings(frontEnd)[0].error.message).toContain(`${newer} was not sent, and is kept`);
  expect([prompts(frontEnd), box.has(newer)]).toEqual([["edited"], true]);

  await frontEnd.request("thread/archive");
  expect((await queue(box, id, "late", { status: 1 })).stderr).toContain("is archived");
  await frontEnd.request("thread/delete");
  expect(box.has(newer)).toBe(false);
  expect((await queue(box, id, "late", { status: 1 })).stderr).toContain("No stored thread");
  expect((await queue(box, id, " ", { status: 2 })).stderr).toContain("--message");
});

test("a message that a server's client queues during a turn waits for its end", async () => {
  const box = new Box();
  const client = await ServerClient.onStdio(box).greet();
  const threadId = (await client.request("thread/start", {})).thread.id;
  const gate = Promise.withResolvers();
  box.model.replies = [() => gate.promise];
  await client.begin(threadId, "first");
  const queued = { input: [{ type: "text", text: "second" }], clientUserMessageId: "mine" };
  const { queuedSubmission } = await client.request("thread/queue/add", { threadId, ...queued });
  expect(queuedSubmission).toEqual({ id: expect.any(String), ...queued });
  await Bun.sleep(700);
  gate.resolve([]);
  await until(() => client.all("turn/completed").length === 2);
  expect(box.model.requests.map(({ raw }) => raw.includes('"second"'))).toEqual([false, true]);
});
