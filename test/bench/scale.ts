// Each job at its usual size and at ten times that. Usage: npm run bench -- scale [PART…]
import { cleanUp } from "../support/cleanup.ts";
import { manyFiles } from "./scale/files.ts";
import { manyTools } from "./scale/mcp.ts";
import { largeFile } from "./scale/patch.ts";
import { largeRollout } from "./scale/rollout.ts";
import { longThread } from "./scale/thread.ts";
import { count, mb, ms, ratio, runParts, table } from "./shared/measure.ts";

const kb = (bytes) => `${count(bytes / 1024)} KB`;

/** `measure` takes a size, and gives each figure by name: a `time` with its `peak` of memory, or some `bytes`. */
const part = (title, size, unit, measure) => async () => {
  const usual = await measure(size).finally(cleanUp);
  const large = await measure(size * 10);
  const row = table(title, `${count(size)} ${unit}`, `${count(size * 10)} ${unit}`, "Ratio", "Peak memory");
  for (const [name, a] of Object.entries(usual)) {
    const b = large[name];
    if (a.bytes) row(name, kb(a.bytes), kb(b.bytes), ratio(b.bytes, a.bytes), "");
    else row(name, ms(a.time), ms(b.time), ratio(b.time, a.time), `${mb(a.peak)}, ${mb(b.peak)}`);
  }
};

await runParts({
  thread: part("A long thread", 100, "turns", longThread),
  compacted: part("A rollout with compactions", 30, "MB", (size) => largeRollout(size, true)),
  uncompacted: part("A rollout with none", 30, "MB", (size) => largeRollout(size, false)),
  patch: part("A large file", 5, "MB", largeFile),
  files: part("Finding a file with `@`", 20_000, "files", manyFiles),
  mcp: part("An MCP server", 20, "tools", manyTools),
});
