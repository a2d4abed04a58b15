// A command never gets less confinement than the person has asked for.
import { expect, test } from "bun:test";
import { mkdtempSync, rmSync } from "node:fs";
import { TestFrontEnd } from "../support/agent.ts";
import { Box } from "../support/box.ts";
import { afterTest } from "../support/cleanup.ts";
import { call, outputsIn, patch, sh } from "../support/model.ts";
import { spawn, team, wait } from "../support/team.ts";

const escalate = (cmd) => sh(cmd, { sandbox_permissions: "require_escalated" });
const accept = { decision: "accept" };
const allow = (box, program) => box.write(`${box.codexHome}/rules/default.rules`, `prefix_rule(["${program}"])`);

async function planning(box, config = { flags: { sandbox_mode: "workspace-write" } }) {
  const ui = await new TestFrontEnd(box).open("thread/start", { config });
  await ui.request("thread/settings/update", { mode: "plan" });
  return ui;
}

test("in an untrusted folder an approved command stays in the sandbox, and leaving is another question", async () => {
  const box = new Box();
  box.configure({ config: `[projects."${box.workspace}"]\ntrust_level = "untrusted"` });
  const ui = await new TestFrontEnd(box).open("thread/start", { config: { flags: { sandbox_mode: "read-only" } } });
  ui.answers = [{ decision: "acceptForSession" }, accept];
  await ui.turn([[sh("touch made")], () => (box.has("made") ? [] : [escalate("touch made")])]);
  expect(ui.questions.map(({ sandboxed, prefix }) => [sandboxed, prefix])).toEqual([
    [true, undefined],
    [false, ["touch", "made"]],
  ]);
  expect(box.has("made")).toBe(true);
});

test.each(["workspace-write", "danger-full-access"])("Plan mode changes nothing under %s", async (sandbox_mode) => {
  const box = new Box();
  box.write("keep", "mine");
  allow(box, "rm");
  const ui = await planning(box, { flags: { sandbox_mode } });
  await ui.turn([[sh("rm keep"), patch("*** Add File: made", "+x"), sh("cat keep && rm $(mktemp)")]]);
  expect([box.read("keep"), box.has("made"), ui.questions]).toEqual(["mine", false, []]);
  expect(box.outputs).toEqual(["Read-only file system", "Plan mode", "code 0"].map(expect.stringContaining));
  await ui.request("thread/settings/update", { mode: "default" });
  await ui.turn([[sh("rm keep")]]);
  expect(box.has("keep")).toBe(false);
});

test("Plan mode protects a project that lies in a temporary folder", async () => {
  const cwd = mkdtempSync("/tmp/codex-test-");
  afterTest(() => rmSync(cwd, { recursive: true }));
  const box = new Box();
  await (await planning(box, { cwd, flags: { sandbox_mode: "workspace-write" } })).turn([[sh("touch made")]]);
  expect(box.outputs[0]).toContain("Read-only file system");
});

test("in Plan mode a command may ask to leave, and nothing that was allowed before counts", async () => {
  const box = new Box();
  const ui = await new TestFrontEnd(box).open();
  ui.answers = [{ decision: "acceptForSession" }, { decision: "decline" }, { decision: "decline" }, accept];
  await ui.turn([[escalate("echo x >> log")], [sh("bash", { tty: true, yield_time_ms: 1 })]]);
  const session_id = Number(box.outputs[1].match(/session ID (\d+)/)[1]);
  await ui.request("thread/settings/update", { mode: "plan" });
  const typing = call("write_stdin", { session_id, chars: "echo typed >> log\n" });
  await ui.turn([[typing], [escalate("echo x >> log")], [escalate("echo asked >> log")]]);
  expect([box.outputs[2], box.read("log")]).toEqual([expect.stringContaining("did not approve"), "x\nasked\n"]);
});

test("a sub-agent is held by Plan mode, and no rule lets it out of its role's sandbox", async () => {
  const box = new Box({ model: null });
  allow(box, "touch");
  box.write(`${box.codexHome}/agents/reader.toml`, 'description = "Reads."\nsandbox_mode = "read-only"');
  const ui = await planning(box);
  const told = [];
  const listen = (body) => {
    told.push(outputsIn(body).at(-1));
    return [];
  };
  const child = () => [[sh("touch made")], listen];
  await ui.turn(team(box, [[spawn("planner")], [wait]], child()));
  await ui.request("thread/settings/update", { mode: "default" });
  await ui.turn(team(box, [[spawn("reader", { agent_type: "reader" })], [wait]], child()));
  expect([told, box.has("made")]).toEqual([Array(2).fill(expect.stringContaining("Read-only file system")), false]);
});

test.each([
  ["", 2],
  ["features.write_stdin_approval = false", 1],
])("typing into a command that has left the sandbox is another question, with %p", async (config, questions) => {
  const box = new Box({ config });
  const ui = await new TestFrontEnd(box).open();
  ui.answers = [accept, accept];
  const shell = sh("sh", { sandbox_permissions: "require_escalated", tty: true, yield_time_ms: 1 });
  const chars = "touch ../made; exit\n";
  const type = (body) => {
    const session_id = Number(outputsIn(body)[0].match(/session ID (\d+)/)[1]);
    return [call("write_stdin", { session_id, chars, yield_time_ms: 20_000 })];
  };
  await ui.turn([[shell], type]);
  expect(ui.questions.map(({ argv }) => argv.at(-1))).toEqual(["sh", chars].slice(0, questions));
  expect(box.has("../made")).toBe(true);
});
