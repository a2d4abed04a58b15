// Each feature beside Codex, on a small input and a large one. Usage: npm run bench -- features [PART…]
import { cleanUp } from "../support/cleanup.ts";
import { CHAT_JOBS } from "./features/chat.ts";
import { EXEC_JOBS } from "./features/exec.ts";
import { SERVER_JOBS } from "./features/server.ts";
import { bothBoxes } from "./shared/beside.ts";
import { count, median, ms, ratio, repeated, runParts, table } from "./shared/measure.ts";

const RUNS = 3;
const row = table("Job", "Size", "codEx", "Codex", "Ratio");

/** `prepare` fills a box once. `measure` gives each time by name, and the two programs take turns at it. */
async function compare({ unit, prepare, measure }, size) {
  const boxes = bothBoxes();
  for (const box of boxes) await prepare?.(box, size);
  const rounds = await repeated(RUNS, () => repeated(2, (side) => measure(boxes[side], size)));
  for (const name of Object.keys(rounds[0][0])) {
    const [ours, theirs] = [0, 1].map((side) => median(rounds.map((round) => round[side][name])));
    row(name, unit ? `${count(size)} ${unit}` : "", ms(ours), ms(theirs), ratio(ours, theirs));
  }
}

const partOf = (job) => async () => {
  for (const size of job.sizes ?? [0]) await compare(job, size).finally(cleanUp);
};

const jobs = Object.entries({ ...EXEC_JOBS, ...SERVER_JOBS, ...CHAT_JOBS });
await runParts(Object.fromEntries(jobs.map(([name, job]) => [name, partOf(job)])));
