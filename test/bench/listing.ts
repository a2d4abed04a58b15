// How long the first page of stored threads takes, with 100 and with 10,000. Usage: npm run bench -- listing
import { Listing } from "../../src/rollout/listing.ts";
import { cleanUp } from "../support/cleanup.ts";
import { rolloutsIn, storeThread } from "../support/rollouts.ts";
import { Screen, trustedBox } from "../support/screen.ts";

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
  async "From starting `codex resume` to its first page"(box) {
    const screen = new Screen(box, { args: ["resume"] });
    await screen.see("a title");
    screen.child.kill("SIGKILL");
  },
  "The listing alone, by last change": (box) => new Listing(box.codexHome).page({}),
  "The listing alone, by creation": (box) => new Listing(box.codexHome).page({ sortKey: "created_at" }),
};

for (const [name, measure] of Object.entries(MEASURES)) {
  const times = boxes.map(() => []);
  for (let run = 0; run < RUNS; run++) {
    for (const [index, box] of boxes.entries()) {
      const start = performance.now();
      await measure(box);
      times[index].push(performance.now() - start);
    }
  }
  const [few, many] = times.map((each) => each.sort((a, b) => a - b)[RUNS >> 1]);
  console.log(
    `${name}: ${few.toFixed(1)} ms with 100, ${many.toFixed(1)} ms with 10,000, ratio ${(many / few).toFixed(2)}`,
  );
}
await cleanUp();
