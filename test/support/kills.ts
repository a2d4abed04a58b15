// kill -9 at random moments of the executable's work.

import { test } from "bun:test";
import * as fs from "node:fs";
import fc from "fast-check";
import { until } from "./box.ts";
import { afterTest, cleanUp } from "./cleanup.ts";
import { holds } from "./property.ts";

/** Resolves at the Nth change to the entries of `folder`. */
export function changeIn(folder, nth = 1) {
  const { promise, resolve } = Promise.withResolvers();
  let changes = 0;
  const watcher = fs.watch(folder, () => ++changes === nth && resolve());
  afterTest(() => watcher.close());
  return promise;
}

async function hasLiveProcess(session) {
  const pids = fs.readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  const stats = await Promise.all(pids.map((pid) => fs.promises.readFile(`/proc/${pid}/stat`, "utf8").catch(() => "")));
  return stats.some((stat) => new RegExp(`\\) [^Z] \\d+ \\d+ ${session} `).test(stat));
}

/** Kills codEx `delay` milliseconds after `signal` resolves. Returns false if it had already finished. */
export async function killAfter(box, args, signal, delay) {
  const child = box.start(args);
  await Promise.race([signal, child.exited]);
  if (delay > 0) await Promise.race([Bun.sleep(delay), child.exited]);
  child.kill("SIGKILL");
  await child.exited;
  // A Git command that codEx had started runs to its end.
  await until(async () => !(await hasLiveProcess(child.pid)));
  return child.signalCode === "SIGKILL";
}

/** `survives` returns where its kill landed. The counts are printed, since a kill that comes too late proves nothing. */
export function testKills(name, runs, moments, survives) {
  test(name, async () => {
    const counts = {};
    const count = async (moment) => {
      const place = await survives(moment);
      counts[place] = (counts[place] ?? 0) + 1;
    };
    await holds(fc.asyncProperty(fc.noShrink(fc.noBias(fc.record(moments))), count).afterEach(cleanUp), runs);
    console.info(`${name}: ${JSON.stringify(counts)}`);
  }, 3_600_000);
}
