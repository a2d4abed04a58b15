// In a large workspace a watch tells a capture where to look. It must find what a scan finds.
import { expect, test } from "bun:test";
import * as fs from "node:fs";
import fc from "fast-check";
import { Capturer } from "../../src/rewind/capture/capture.ts";
import { Store } from "../../src/rewind/store/store.ts";
import { Box } from "../support/box.ts";
import { afterTest } from "../support/cleanup.ts";
import { applyEdit, edits, path } from "../support/edits.ts";
import { sh } from "../support/model.ts";
import { holds } from "../support/property.ts";
import { Engine, restore, treeOf } from "../support/rewind.ts";

function largeBox() {
  const box = new Box();
  for (let n = 0; n < 2100; n++) box.write(`filler/${n % 30}/${n}`, "");
  return box;
}

async function watched(box) {
  const { workspace } = new Engine(box);
  const store = await Store.open(workspace);
  const capturer = new Capturer(workspace);
  const scanner = new Capturer(workspace, "memo-scanned", false);
  afterTest(() => [capturer, store].map((each) => each[Symbol.dispose]()));
  for (let warmUp = 0; warmUp < 2; warmUp++) await capturer.capture(store, {});
  return async () => {
    const { root, touched } = await capturer.capture(store, {});
    expect([...store.trees.diff((await scanner.capture(store, {})).root, root)]).toEqual([]);
    return touched;
  };
}

test("a watched capture equals a scan, whatever happens to files, folders and ignore rules", async () => {
  const box = largeBox();
  const capture = await watched(box);
  let watchedCaptures = 0;
  const rule = fc.option(fc.constantFrom("a", "b/", "/c/a", ""), { freq: 2 });
  const round = fc.asyncProperty(edits, edits, path, rule, async (first, second, folder, rule) => {
    for (const each of [...first, ...second]) applyEdit(box, each);
    const place = folder.slice(1).join("/");
    const isFolder = !place || treeOf(box.workspace)[place]?.startsWith("folder");
    if (rule !== null && isFolder && folder[0] === "a") box.write(`${place || "."}/.gitignore`, rule);
    if (await capture()) watchedCaptures++;
  });
  await holds(round, 150);
  expect(watchedCaptures).toBeGreaterThan(75);
}, 120_000);

test("when the watch's queue overflows, the capture scans", async () => {
  const box = largeBox();
  const capture = await watched(box);
  const queue = Number(fs.readFileSync("/proc/sys/fs/inotify/max_queued_events", "utf8"));
  for (let n = 0; n <= queue; n++) fs.chmodSync(box.path(`filler/${n % 2}/${n % 2}`), 0o600);
  box.write("filler/last", "after the overflow");
  expect(await capture()).toBeUndefined();
  box.write("filler/last", "watched again");
  expect([...(await capture())]).toEqual(["", "filler", "filler/last"]);
});

test("a turn in a watched workspace is rewound whole", async () => {
  const box = largeBox();
  box.write(".gitignore", ".env\n");
  box.write("filler/3/.env", "KEY");
  const before = treeOf(box.workspace);
  const steps = [
    "echo 1 > filler/1/1",
    "mv filler/2 moved; mkdir -p a/b; touch a/b/c",
    "echo 2 | tee a/b/c moved/2",
    "rm -r filler/3",
  ];
  await box.turn(steps.map((script) => [sh(script)]));
  await restore(box, 1);
  expect(treeOf(box.workspace)).toEqual(before);
});
