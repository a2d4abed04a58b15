import { expect, test } from "bun:test";
import { Listing } from "../../src/rollout/listing.ts";
import { Box } from "../support/box.ts";

test("a scan of many threads lets other work run meanwhile", async () => {
  const box = new Box();
  for (let count = 0; count < 1200; count++) {
    box.write(`${box.codexHome}/sessions/2026/rollout-2026-01-01T00-00-00-${Bun.randomUUIDv7()}.jsonl`, "");
  }
  const order = [];
  setImmediate(() => setImmediate(() => order.push("key")));
  await new Listing(box.codexHome).page({});
  order.push("page");
  expect(order).toEqual(["key", "page"]);
});
