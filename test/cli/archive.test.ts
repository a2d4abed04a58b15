import { expect, test } from "bun:test";
import { basename } from "node:path";
import { listening } from "../support/app-server.ts";
import { Box, jsonLines } from "../support/box.ts";
import { sh } from "../support/model.ts";
import { rolloutsIn, storeThread } from "../support/rollouts.ts";
import { Screen, trustedBox } from "../support/screen.ts";

const ID = "01900000-0000-7000-8000-000000000001";

function namedThread() {
  const box = trustedBox();
  const path = storeThread(box, 1, "hello");
  box.write(`${box.codexHome}/session_index.jsonl`, `${JSON.stringify({ id: ID, thread_name: "mine" })}\n`);
  return { box, path };
}

test("a thread is archived by its name, and comes back whole", async () => {
  const { box, path } = namedThread();
  const before = box.read(path);
  expect((await box.run(["archive", "mine"])).stdout).toBe(`Archived thread ${ID}.\n`);
  expect([box.has(path), box.has(`${box.codexHome}/archived_sessions/${basename(path)}`)]).toEqual([false, true]);
  await box.run(["unarchive", ID]);
  expect(box.read(path)).toBe(before);
  expect((await box.run(["archive", "other"], { status: 1 })).stderr).toContain('"other"');
});

test("with --remote, a thread that the server has open is archived there", async () => {
  const { box, path } = namedThread();
  const { address } = await listening(box, `unix://${box.root}/socket`);
  const screen = new Screen(box, { args: ["resume", ID, "--remote", address] });
  await screen.see("Done: hello");
  expect((await box.run(["archive", ID], { status: 1 })).stderr).toContain("open in another process");
  await box.run(["archive", ID, "--remote", address]);
  expect(box.has(path)).toBe(false);
});

test("delete needs a yes, or --force and an id", async () => {
  const { box, path } = namedThread();
  expect((await box.run(["delete", ID], { status: 1, stdin: "y\n" })).stderr).toContain("--force");
  expect((await box.run(["delete", "--force", "mine"], { status: 1 })).stderr).toContain(ID);
  for (const [key, status] of [
    ["enter", 1],
    ["y", 0],
  ]) {
    expect(box.has(path)).toBe(true);
    const screen = new Screen(box, { args: ["delete", "mine"] });
    await screen.see('Delete "mine"');
    await screen.press(key);
    expect(await screen.child.exited).toBe(status);
  }
  expect(box.has(path)).toBe(false);
});

test("delete takes the thread's snapshots too, and leaves the files", async () => {
  const box = new Box();
  const [{ thread_id: id }] = jsonLines((await box.turn([[sh("echo 1 > a")]], { args: ["--json"] })).stdout);
  const points = () =>
    [...new Bun.Glob("**").scanSync(`${box.codexHome}/snapshots`)].filter((path) => path.includes(id));
  expect(points()).not.toEqual([]);
  await box.run(["delete", "--force", id]);
  expect([points(), rolloutsIn(box), box.read("a")]).toEqual([[], [], "1\n"]);
});

test("with --remote, a deletion's warnings reach the person", async () => {
  const { box, path } = namedThread();
  box.write(`${box.codexHome}/novel_1.sqlite`, "");
  const { address } = await listening(box, `unix://${box.root}/socket`);
  const { stderr } = await box.run(["delete", "--force", ID, "--remote", address]);
  expect([box.has(path), stderr]).toEqual([false, expect.stringContaining("novel_1.sqlite")]);
});
