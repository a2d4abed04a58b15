// How long the first page of stored threads takes, with 100 and with 10,000. Usage: npm run bench -- listing
import { Listing } from "../../src/rollout/listing.ts";
import { ServerClient } from "../support/app-server.ts";
import { cleanUp } from "../support/cleanup.ts";
import { rolloutsIn, storeThread } from "../support/rollouts.ts";
import { Screen, trustedBox } from "../support/screen.ts";
import { alternately, ms, ratio, shown, table, timed } from "./shared/measure.ts";

const RUNS = 9;

const boxes = [100, 10_000].map((count) => {
  const box = trustedBox();
  // Forty threads a day.
  for (let n = 1; n <= count; n++) storeThread(box, n * 36, `thread ${n}`);
  const names = rolloutsIn(box).map((path) => JSON.stringify({ id: path.slice(-42, -6), thread_name: "a title" }));
  box.write(`${box.codexHome}/session_index.jsonl`, names.join("\n"));
  return box;
});

const MEASURES = {
  "By creation, as the server's `thread/list` orders by default": (box) =>
    new Listing(box.codexHome).page({ sortKey: "created_at" }),
  "By last change": (box) => new Listing(box.codexHome).page({}),
  async "The server's `thread/list`, with a `cwd` that no thread has"(box) {
    const client = await ServerClient.onStdio(box).greet();
    await client.request("thread/list", { cwd: box.home });
    client.child.kill("SIGKILL");
  },
  async "From launching `codex resume`, which orders by last change"(box) {
    const screen = new Screen(box, { args: ["resume"] });
    await shown(screen, "a title");
    screen.child.kill("SIGKILL");
  },
};

const row = table("First page", "100 threads", "10,000 threads", "Ratio");
for (const [name, measure] of Object.entries(MEASURES)) {
  const [few, many] = await alternately(RUNS, boxes, (box) => timed(() => measure(box)));
  row(name, ms(few), ms(many), ratio(many, few));
}
await cleanUp();
