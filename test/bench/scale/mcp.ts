// A required server, so that the first request waits for its tools.
import { join } from "node:path";
import { Box } from "../../support/box.ts";
import { stdioServer, use } from "../../support/mcp.ts";
import { call, js } from "../../support/model.ts";
import { execFigure } from "../shared/figures.ts";
import { median, repeated } from "../shared/measure.ts";

const CALLS = 15;

/** By how the model comes to know the tools. */
const FORMS = {
  "listed outright": { model: "test-model", lookUp: call("mcp__many__lookup_7") },
  "found by search": { model: "gpt-5.5", lookUp: use("many", "lookup_7") },
  "in Code Mode": { model: "gpt-6.1-sol", lookUp: js("text(await tools.mcp__many__lookup_7({}))") },
};

export async function manyTools(tools) {
  const config = stdioServer("many", [join(import.meta.dir, "mcp-server.ts"), String(tools)], "required = true");
  const figures = {};
  for (const [form, { model, lookUp }] of Object.entries(FORMS)) {
    const box = new Box({ model, config });
    const runs = await repeated(5, async () => {
      const times = [performance.now()];
      const reply = () => times.push(performance.now()) && [lookUp];
      const { peak } = await execFigure(box, ["go"], Array(CALLS).fill(reply));
      if (!box.outputs.every((output) => output.includes("found by lookup_7"))) throw new Error(box.outputs[0]);
      const [first, ...calls] = times.slice(1).map((time, n) => time - times[n]);
      return { first, call: median(calls), peak };
    });
    const [first, each, peak] = ["first", "call", "peak"].map((key) => median(runs.map((run) => run[key])));
    figures[`The first request, ${form}`] = { time: first, peak };
    figures[`Its size, ${form}`] = { bytes: box.model.requests[0].raw.length };
    figures[`A call, ${form}`] = { time: each, peak };
  }
  return figures;
}
