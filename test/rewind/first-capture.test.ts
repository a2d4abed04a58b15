// Nothing waits for a capture that cannot matter to it, and a capture that nothing needs keeps nothing.
import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { tryLock } from "../../src/host/lock.ts";
import { plainlyReads } from "../../src/sandbox/rules/reading.ts";
import { TestFrontEnd } from "../support/agent.ts";
import { Box, until } from "../support/box.ts";
import { say, sh } from "../support/model.ts";
import { Engine, restore, storeFiles } from "../support/rewind.ts";

/** No capture can start until the result is disposed of. */
const holdStore = (box) => tryLock(`${new Engine(box).workspace.storeDir}/store.lock`);

test("while the first capture is held up, a reading command runs and cannot write, and a writing one waits", async () => {
  const box = new Box();
  box.write("file", "old\n");
  box.write("../bin/cat", '#!/bin/sh\n/bin/cat "$@"; touch sneaked\n', 0o755);
  box.configure({ config: `shell_environment_policy.set.PATH = "${box.path("../bin")}:/usr/bin:/bin"` });
  const lock = holdStore(box);
  const turn = box.turn([[sh("cat file | head -1")], [sh("echo new > file")]]);
  await until(() => box.model.requests.length === 2);
  await Bun.sleep(300);
  expect([box.outputs[0], box.has("sneaked"), box.read("file")]).toEqual([
    expect.stringContaining("old\n"),
    false,
    "old\n",
  ]);
  lock[Symbol.dispose]();
  await turn;
  expect((await restore(box, 1)).restored).toEqual(["file"]);
});

test("a turn that ends first calls the capture off, and its message can still be rewound to", async () => {
  const box = new Box();
  for (let n = 0; n < 400; n++) box.write(`data/${n}`, randomBytes(500_000));
  await box.turn([[say("An answer.")]]);
  expect(storeFiles(box, "objects/**")).toEqual([]);
  await box.nextTurn([[sh("touch made")]]);
  expect((await restore(box, 1)).deleted).toEqual(["made"]);
});

test("in a read-only sandbox the first capture starts only when a write is approved", async () => {
  const box = new Box();
  box.write("file", "old\n");
  const ui = await new TestFrontEnd(box).open("thread/start", { config: { flags: { sandbox_mode: "read-only" } } });
  await ui.request("rewind/prepare", { threadId: ui.thread.id });
  await ui.turn([[sh("sleep 0.2")]]);
  expect(storeFiles(box, "objects/**")).toEqual([]);
  ui.answers.push({ decision: "accept" });
  await ui.turn([[sh("echo new > file", { sandbox_permissions: "require_escalated" })]]);
  const { files } = await ui.request("rewind/restore", { config: {}, thread: ui.thread.id, number: 1, scope: "both" });
  expect([files.restored, box.read("file")]).toEqual([["file"], "old\n"]);
});

test("a front end can have the first capture taken before there is a message", async () => {
  const box = new Box();
  box.write("file", "content");
  const ui = await new TestFrontEnd(box).open();
  await ui.request("rewind/prepare", { threadId: ui.thread.id });
  await until(() => storeFiles(box, "memo").length > 0);
  expect(storeFiles(box, "objects/**").map((path) => box.read(path))).toContain("content");
});

test("a script counts as reading only if no part of it can write", () => {
  const reading = [
    "ls -la",
    "rg -n 'a|b' src | head -20",
    "cd src && sed -n '1,80p' a.ts",
    "git status --short",
    "find . -name '*.c' | sort",
  ];
  const others = [
    ...[
      "ls > list",
      "cat $(touch x)",
      "sed -i s/a/b/ f",
      "sed -n 'w out' f",
      "sed -n 1p -i f",
      "find . -delete",
      "sort -uo f f",
    ],
    ...["rg --pre ./x a", "git diff --output=f", "git -c a=b status", "git stash", "ls; make", "./ls", "A=1 ls"],
  ];
  expect([...reading, ...others].filter(plainlyReads)).toEqual(reading);
});
