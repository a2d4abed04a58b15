// What the benchmarks beside Codex share. Importing this restarts the benchmark where there is no network but loopback.
import { EXECUTABLE } from "../../support/box.ts";
import { js, patchText, say } from "../../support/model.ts";
import { IS_OFFLINE, startOffline } from "../../support/offline.ts";
import { installCodex } from "../../support/peers.ts";
import { trustedBox } from "../../support/screen.ts";
import { chatFigure } from "./figures.ts";
import { median } from "./measure.ts";
import { peakUntilExit } from "./processes.ts";

const CODEX = await installCodex();
// Codex contacts its vendor when it starts.
if (!IS_OFFLINE) process.exit(await startOffline(process.argv.slice(1), { stderr: "inherit" }).exited);

/** Codex would otherwise wait on the network that it lacks. */
export const CONFIG = "analytics.enabled = false\nfeatures.plugins = false";
export const STEPS = 20;

/** A box for codEx, and one for Codex. */
export const bothBoxes = () =>
  [EXECUTABLE, CODEX].map((executable) => Object.assign(trustedBox({ model: "", config: CONFIG }), { executable }));

const LIMITS = "yield_time_ms: 30000, max_output_tokens: 10000";
export const command = (cmd) =>
  js(`text((await tools.exec_command({ cmd: ${JSON.stringify(cmd)}, ${LIMITS} })).output)`);
export const patchCall = (lines) => js(`text(await tools.apply_patch(${JSON.stringify(patchText(...lines))}))`);
export const newFile = (count = 1) =>
  patchCall(Array.from({ length: count }, () => [`*** Add File: ${crypto.randomUUID()}`, "+new"]).flat());

/** Runs a turn that makes the calls one by one, and gives the time before each request. A call that fails is no result. */
export async function waits(box, calls, atEnd = () => {}) {
  const times = [performance.now()];
  const replies = [...calls, say("done")].map((item) => () => {
    times.push(performance.now());
    if (item.type === "message") atEnd(child);
    return [item];
  });
  Object.assign(box.model, { replies, requests: [] });
  const child = box.start(["exec", ...(box.flags ?? ["-s", "workspace-write"]), "go"]);
  await peakUntilExit(child);
  const failure = box.outputs.find((output) => !output.startsWith("Script completed") || output.includes("bwrap:"));
  if (failure) throw new Error(failure);
  return times.slice(1).map((time, n) => time - times[n]);
}

export const eachOf = async (box, call) => median((await waits(box, Array.from({ length: STEPS }, call))).slice(1));

export async function inChat(box, then, args = []) {
  return (await chatFigure(box, ["--no-daemon", ...args, "-m", "test-model"], "test-model", then)).time;
}
