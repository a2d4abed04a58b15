import * as v from "valibot";
import { described, jsonTool, type Tool } from "./tool.ts";

const LONGEST_SLEEP_MS = 12 * 3600 * 1000;

export const sleepTool: Tool = jsonTool({
  namespace: "clock",
  name: "sleep",
  isDirect: true,
  description: "Waits for something outside this machine. To wait for a command, use its session instead.",
  parameters: {
    duration_ms: described(v.pipe(v.number(), v.minValue(0), v.maxValue(LONGEST_SLEEP_MS)), "Up to 12 hours."),
  },
  async run({ duration_ms: ms }, { wait, signal }) {
    const startedAt = performance.now();
    const end = await wait({ until: new Promise(() => {}), ms });
    signal.throwIfAborted();
    const outcome = end === "message" ? "A message ended the sleep." : "Sleep completed.";
    return { output: `Wall time: ${((performance.now() - startedAt) / 1000).toFixed(4)} seconds\n${outcome}` };
  },
});

export const currentTimeTool: Tool = jsonTool({
  namespace: "clock",
  name: "curr_time",
  description: "Tells the time in UTC.",
  returns: "{ current_time: string }",
  parameters: {},
  async run() {
    const now = new Date().toISOString();
    return { output: now, value: { current_time: now } };
  },
});
