// What the model reads after a call, which should spare it a further one.
import { expect, test } from "bun:test";
import { readdirSync, statSync, truncateSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { saveToolOutput } from "../../src/rollout/tool-outputs.ts";
import { TestFrontEnd } from "../support/agent.ts";
import { Box, jsonLines, until } from "../support/box.ts";
import { group, UNTRUSTED_TOO, writeHooks } from "../support/extensions.ts";
import { call, js, outputsIn, patch, patchText, sh, textOf } from "../support/model.ts";

const ROWS = Array.from({ length: 3000 }, (_, row) => `row ${row + 1} of a file that is too long\n`).join("");
const MARK = /^row (\d+) .*\n…lines (\d+)-(\d+) of 3000 truncated. The whole text is in (.*)\nrow (\d+) /m;
const savedPath = (body) => outputsIn(body)[0].match(/is in (.*)/)[1];
const sessionIn = (body) => Number(outputsIn(body)[0].match(/session(?: ID |_id":)(\d+)/)[1]);
const userTexts = (body) => body.input.filter(({ role }) => role === "user").map(({ content }) => textOf(content));
const notices = (box) => userTexts(box.request.body).filter((text) => text.startsWith("<command_ended>"));
const run = (input) => `await tools.exec_command(${JSON.stringify(input)})`;

test.each([
  ["a command", sh("cat rows")],
  ["a script that prints the output", js(`text((${run({ cmd: "cat rows" })}).output)`)],
  ["a script that prints the result", js(`text([${run({ cmd: "cat rows" })}])`)],
  ["a script that has had it cut once", js(`text(${run({ cmd: "cat rows", max_output_tokens: 15_000 })})`)],
])("cut output of %s names the missing lines, which a command can read", async (_, first) => {
  const box = new Box({ model: null });
  box.write("rows", ROWS);
  await box.turn([[first], (body) => [sh(`cmp rows ${savedPath(body)} && echo same`)]], { sandbox: "read-only" });
  const [, before, from, to, path, after] = box.outputs[0].match(MARK);
  expect([from - before, after - to]).toEqual([1, 1]);
  expect(box.outputs[1]).toEndWith("same\n");
  expect([statSync(path).mode & 0o777, statSync(dirname(path)).mode & 0o777]).toEqual([0o600, 0o700]);
});

test("a thread in another folder cannot read saved output", async () => {
  const box = new Box();
  box.write("other/file", "");
  await box.turn([[sh("seq 50000")]]);
  await box.turn([[sh(`cat ${savedPath(box.request.body)}`)]], { args: ["-C", "other"] });
  expect(box.outputs[0]).toContain("No such file");
});

test("a flood does not push out the result that a script prints beside it", async () => {
  const box = new Box({ model: null });
  await box.turn([
    [js(`for (const cmd of ["seq 90000", "echo BETWEEN", "seq 80000"]) text(await tools.exec_command({ cmd }))`)],
  ]);
  expect(box.outputs[0]).toMatch(/of 90000 truncated.*BETWEEN.*of 80000 truncated/s);
  expect(box.outputs[0].length).toBeLessThan(41_000);
});

test("saved output has its secrets masked, even coloured ones, and goes with its thread", async () => {
  const box = new Box();
  box.env.API_TOKEN = "tok-1234567890-abcdef";
  const command = sh("seq 50000; echo $API_TOKEN; echo $API_TOKEN | grep --color=always 567; seq 50000");
  const { stdout } = await box.turn([[command]], { args: ["--json"] });
  const path = savedPath(box.request.body);
  expect(box.read(path)).toContain("\n<hidden:$API_TOKEN>\n<hidden:$API_TOKEN>\n");
  await box.run(["delete", "--force", jsonLines(stdout)[0].thread_id]);
  expect(readdirSync(dirname(path))).toEqual([]);
});

test("nothing is saved of output that fits, or in an ephemeral thread", async () => {
  const box = new Box();
  await box.turn([[sh("seq 100")]]);
  await box.turn([[sh("seq 50000")]], { args: ["--ephemeral"] });
  expect(box.outputs[0]).toContain("of 50000 truncated. They are not kept");
  expect(box.has(join(box.codexHome, "tool_outputs"))).toBe(false);
});

test("the oldest saved output makes room, and a folder that cannot be written is no failure", () => {
  const box = new Box();
  const [old, recent] = ["old", "recent"].map((text) => saveToolOutput(box.path("outputs/one"), "thread", text));
  for (const path of [old, recent]) truncateSync(path, 200 * 2 ** 20);
  utimesSync(old, 1, 1);
  const latest = saveToolOutput(box.path("outputs/other"), "thread", "latest");
  expect([old, recent, latest].map((path) => box.has(path))).toEqual([false, true, true]);
  expect(saveToolOutput(box.write("file", ""), "thread", "text")).toBeUndefined();
});

test("the model gets a progress bar's last state, and a script gets every byte", async () => {
  const box = new Box({ model: null });
  const cmd = String.raw`printf '\033[32m1%%\r2%%\033[0m\r\n'`;
  const script = `const result = ${run({ cmd })}; text(result); text(result.output); text(JSON.stringify(result.output))`;
  await box.turn([[sh(cmd), js(script)]]);
  expect(box.outputs[0]).toEndWith("Output:\n2%\n");
  expect(box.outputs[1]).toEndWith(`"output":"2%\\n"}\n2%\n\n${JSON.stringify("\x1b[32m1%\r2%\x1b[0m\r\n")}`);
});

const BACKGROUND = { cmd: "until [ -e go ]; do sleep 0.02; done; echo CRASH$((1+1)); exit 3", yield_time_ms: 1 };

/** A reply that is given once the background command has ended. */
const afterEnd = (box, ui, reply) => async (body) => {
  box.write("go", "");
  await until(() => ui.items.some(({ exitCode }) => exitCode === 3));
  return reply(body);
};

test.each([
  ["a call", call("exec_command", BACKGROUND)],
  ["a script", js(`text(${run(BACKGROUND)})`)],
])("the model is told once that the command of %s has ended, and can still read it", async (_, first) => {
  const box = new Box({ model: null });
  const ui = await new TestFrontEnd(box).open();
  const read = (body) => [call("write_stdin", { session_id: sessionIn(body) })];
  await ui.turn([[first], afterEnd(box, ui, () => [sh("true")]), [sh("true")], read]);
  expect(notices(box)).toEqual([expect.stringMatching(/Session \d+ exited with code 3: until.*\nCRASH2\n/s)]);
  expect(box.model.requests[2].raw).toContain("CRASH2");
  expect(box.outputs.at(-1)).toEndWith("CRASH2\n");
});

test("an end between two turns is told before the next message, and one that was waited for is not told", async () => {
  const box = new Box();
  const ui = await new TestFrontEnd(box).open();
  const wait = (body) => {
    box.write("first", "");
    return [call("write_stdin", { session_id: sessionIn(body), yield_time_ms: 300_000 })];
  };
  await ui.turn([
    [sh("until [ -e first ]; do sleep 0.02; done", { yield_time_ms: 1 })],
    wait,
    [call("exec_command", BACKGROUND)],
  ]);
  await afterEnd(box, ui, () => {})();
  await ui.turn([], "next");
  expect(notices(box)).toHaveLength(1);
  expect(userTexts(box.request.body).slice(-2)).toEqual([expect.stringContaining("CRASH2"), "next"]);
});

test("a resumed thread knows that its commands were stopped, and no output slips past a hook", async () => {
  const box = new Box();
  writeHooks(box, { PostToolUse: group("true") });
  await box.turn([[sh("sleep 100", { yield_time_ms: 1 })]], { args: UNTRUSTED_TOO });
  await box.nextTurn();
  expect(notices(box)).toEqual([expect.stringMatching(/was stopped: sleep 100\nIts output has not been read/)]);
});

test("a script's patch that had to guess says so, whether or not the script prints the result", async () => {
  const box = new Box({ model: null });
  box.write("a", "x\nx\nx\n");
  const apply = `await tools.apply_patch(${JSON.stringify(patchText("*** Update File: a", "-x", "+y"))})`;
  await box.turn([[js(apply)], [js(`text(${apply})`)]]);
  expect(box.outputs.map((output) => output.match(/Check a: .*/g))).toEqual([
    ["Check a: hunk 1 was applied at line 1, but it also fits at lines 2, 3."],
    ["Check a: hunk 1 was applied at line 2, but it also fits at line 3."],
  ]);
});

test("a failed patch names the fault in each file", async () => {
  const box = new Box();
  box.write("a", "one two three\n");
  await box.turn([[patch("*** Update File: a", "-one 2 three", "*** Add File: b", "+b", "*** Delete File: c")]]);
  expect(box.outputs[0]).toMatch(/patch a: .*\n1\|one two three\n.*patch c: .*No file was changed.$/s);
  expect(box.has("b")).toBe(false);
});

test("slips in a call are forgiven, and a script's unknown tool is named", async () => {
  const box = new Box({ model: null });
  await box.turn([
    [call("apply_patch", { patch: patchText("*** Add File: a", "+made") })],
    [sh("cat a", { tty: "false", yield_time_ms: "9000" }), js("```js\ntext(6 * 7)\n```"), js("await tools.shell({})")],
  ]);
  expect(box.outputs.slice(1)).toEqual(["made", "42", "no tools.shell"].map((text) => expect.stringContaining(text)));
});

test("AGENTS.md is given again at the step after it changes, and only then", async () => {
  const box = new Box();
  await box.turn([[sh("echo ONE > AGENTS.md")], [sh("true")], [sh("echo TWO > AGENTS.md")], [sh("rm AGENTS.md")]]);
  const given = userTexts(box.request.body).filter((text) => text.startsWith("# AGENTS.md"));
  expect(given).toEqual(["ONE", "TWO", "no longer apply"].map((text) => expect.stringContaining(text)));
});

test("a link made in mid-thread does not bring in a file that the sandbox hides", async () => {
  const box = new Box();
  box.configure({ config: `[projects.${JSON.stringify(box.workspace)}]\ntrust_level = "trusted"` });
  const hidden = box.write(join(box.codexHome, "notes.md"), "PRIVATE-NOTES");
  await box.turn([[sh(`ln -s ${hidden} AGENTS.md`)]]);
  expect([box.has("AGENTS.md"), box.request.raw.includes("PRIVATE-NOTES")]).toEqual([true, false]);
  await box.turn();
  expect(box.request.raw).toContain("PRIVATE-NOTES");
});

test("300 skills keep their descriptions under one path, and a new one is listed in the next turn", async () => {
  const box = new Box();
  const description = "Use this to turn the weekly figures into a report that the finance team can read at a glance.";
  const write = (name) => box.write(`.agents/skills/${name}/SKILL.md`, `---\ndescription: ${description}\n---\n`);
  for (let index = 0; index < 300; index++) write(`skill-number-${index}`);
  const ui = await new TestFrontEnd(box).open();
  await ui.turn();
  expect([description, box.path(".agents/skills")].map((text) => box.request.raw.split(text).length - 1)).toEqual([
    300, 1,
  ]);
  write("fresh");
  await ui.turn();
  expect(box.request.raw).toContain("- fresh: Use this");
});

test("spawn_agent takes the models that the model is told of or the server lists, and no other", async () => {
  const box = new Box();
  box.model.routes["/v1/models"] = { data: [{ id: "served" }] };
  const spawn = (model) => call("spawn_agent", { message: "work", model }, { namespace: "multi_agent_v1" });
  await box.turn([["gpt-5.5-typo", "gpt-6-luna", "served"].map(spawn)]);
  const { raw, body } = box.model.requests.find(({ raw }) => raw.includes("There is no model"));
  expect(raw).toMatch(/Models for `spawn_agent`[^<]*gpt-6-luna/);
  expect(outputsIn(body)).toEqual(
    [/one of: .*gpt-6-luna.*served/, /agent_id/, /agent_id/].map((each) => expect.stringMatching(each)),
  );
});
