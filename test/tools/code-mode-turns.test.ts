// Code Mode in whole turns of the default model.
import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { Box, EXECUTABLE, until } from "../support/box.ts";
import { afterTest } from "../support/cleanup.ts";
import { call, js, patchText } from "../support/model.ts";

const readProc = (pid, name) => {
  try {
    return fs.readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch {
    return "";
  }
};
/** A process that has ended has no command line, even before it is reaped. */
const isScriptHost = (pid) => readProc(pid, "cmdline").includes("code-mode-host");

test("a script patches and runs commands, within the sandbox", async () => {
  const box = new Box({ model: null });
  const source = `await tools.apply_patch(${JSON.stringify(patchText("*** Add File: n", "+20"))});
    const [inside, outside] = await Promise.all(["cat n", "touch ../made"].map((cmd) => tools.exec_command({ cmd })));
    text([inside.output, outside.exit_code]);`;
  await box.turn([[js(source)]]);
  expect(box.outputs).toEqual([expect.stringMatching(/^Script completed\n.*\["20\\n",1\]$/s)]);
  expect(box.has("../made")).toBe(false);
});

test("tool_output_token_limit bounds what a script prints", async () => {
  const box = new Box({ model: null, config: "tool_output_token_limit = 100" });
  await box.turn([[js('text("a".repeat(4000))')]]);
  expect(box.outputs[0]).toContain("truncated in part: bytes 201-3800 of 4000");
});

test("a spinning script dies with codEx, even when that is killed", async () => {
  const box = new Box({ model: null });
  box.model.replies = [[js("yield_control(); for (;;);")], [call("wait", { cell_id: "1" })]];
  const codex = box.start(["exec", "go"]);
  await until(() => box.model.requests.length === 2);
  const hosts = readProc(codex.pid, `task/${codex.pid}/children`).split(" ").filter(isScriptHost);
  afterTest(() => hosts.filter(isScriptHost).map((pid) => process.kill(Number(pid), "SIGKILL")));
  expect(hosts).not.toBeEmpty();
  codex.kill("SIGKILL");
  await until(() => !hosts.some(isScriptHost));
});

test("scripts still run after an update has taken the executable away", async () => {
  const box = new Box({ model: null });
  const copy = box.write(join(box.root, "package/bin/codex"), "", 0o755);
  fs.copyFileSync(EXECUTABLE, copy);
  const stop = () => {
    fs.rmSync(copy);
    return [call("wait", { cell_id: "1", terminate: true })];
  };
  // The two spinning cells use up every child that was started while the file was there.
  const spin = [js("yield_control(); for (;;);")];
  box.model.replies = [spin, stop, spin, [js("text(6 * 7)")]];
  await Bun.$`${copy} exec go < /dev/null`.cwd(box.workspace).env(box.env).quiet();
  expect(box.outputs.at(-1)).toMatch(/^Script completed.*42$/s);
});
