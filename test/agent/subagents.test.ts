import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { TestFrontEnd } from "../support/agent.ts";
import { Box, until } from "../support/box.ts";
import { writeSkill } from "../support/extensions.ts";
import { odd, use } from "../support/mcp.ts";
import { call, httpError, outputsIn, patch, say, sh } from "../support/model.ts";
import { childRequests, rootRequest, spawn, stall, team, v2, wait } from "../support/team.ts";

const newBox = (config) => new Box({ model: null, config });
const outputs = (box) => outputsIn(rootRequest(box).body);
const role = (box, name, text) => box.write(`${box.codexHome}/agents/${name}.toml`, text);
const rollouts = (box) => [...new Bun.Glob("sessions/**/*.jsonl").scanSync(box.codexHome)];

test("one rewind undoes what a sub-agent and its own sub-agent changed", async () => {
  const box = newBox();
  box.write("kept", "old\n");
  const isInner = (body) => JSON.stringify(body).includes("sub-agent /root/outer/inner");
  const scripts = {
    outer: [[sh("echo new > kept")], [spawn("inner")], [wait]],
    inner: [[patch("*** Add File: made", "+hi")], [say("INNER-DONE")]],
  };
  const child = (body) => scripts[isInner(body) ? "inner" : "outer"].shift() ?? [say("OUTER-DONE")];
  const { stdout, stderr } = await box.turn(team(box, [[spawn("outer")], [wait]], Array(9).fill(child)));
  expect([stdout, box.read("kept"), box.read("made")]).toEqual(["done\n", "new\n", "hi\n"]);
  expect(childRequests(box).at(-1).raw).toContain("INNER-DONE");
  expect(rootRequest(box).raw).toContain("OUTER-DONE");
  expect(stderr).toContain("add made");
  expect(stderr).toContain(`tokens used: ${110 * box.model.requests.length}`);
  await box.run(["rewind", "restore", "1", "--yes"]);
  expect([box.read("kept"), box.has("made")]).toEqual(["old\n", false]);
});

test("a sub-agent lasts through a resume, and forgets the turns that are rewound", async () => {
  const box = newBox();
  const followUp = (message) => [[v2("followup_task", { target: "w", message })], [wait]];
  await box.turn(team(box, [[spawn("w")], [wait]], [[say("FIRST")]]));
  await box.nextTurn(team(box, followUp("UNDONE"), [[say("SECOND")]]));
  expect(childRequests(box).at(-1).raw).toContain("FIRST");
  await box.run(["rewind", "restore", "2", "--yes"]);
  await box.nextTurn(team(box, followUp("THIRD")));
  expect(childRequests(box).at(-1).raw).toMatch(/FIRST.*THIRD/);
  expect(childRequests(box).at(-1).raw).not.toMatch(/UNDONE|SECOND/);
});

test("the end of the turn stops a sub-agent and its command, and deleting the thread deletes it", async () => {
  const box = newBox();
  const front = await new TestFrontEnd(box).open();
  const once = async () => until(() => box.has("started")).then(() => [say("done")]);
  await front.turn(team(box, [[spawn("w")], once], [[sh("touch started; sleep 99")]]));
  const [command] = front.items.filter(({ type }) => type === "commandExecution");
  expect(command.status).toBe("failed");
  expect(front.items.flatMap((item) => item.kind ?? [])).toEqual(["started", "interrupted"]);
  expect(rollouts(box)).toHaveLength(2);
  expect((await front.request("thread/list", {})).data).toHaveLength(1);
  await front.request("thread/delete");
  expect(rollouts(box)).toEqual([]);
});

test("an ephemeral thread's sub-agents remember, and are not stored", async () => {
  const box = newBox();
  const script = [[spawn("w")], [wait], [v2("followup_task", { target: "w", message: "MORE" })], [wait]];
  await box.turn(team(box, script, [[say("FIRST")]]), { args: ["--ephemeral"] });
  expect(childRequests(box).at(-1).raw).toMatch(/FIRST.*MORE/);
  expect(rollouts(box)).toEqual([]);
});

test("a sub-agent asks through its root, and cancelling stops both", async () => {
  const box = newBox();
  const front = await new TestFrontEnd(box).open();
  front.answers = [{ decision: "cancel" }];
  const escalated = sh("touch ~/made", { sandbox_permissions: "require_escalated", justification: "Why not?" });
  const end = await front.turn(team(box, [[spawn("w")], [wait]], [[escalated]]));
  expect(front.questions).toMatchObject([{ threadId: front.thread.id, reason: expect.stringContaining("/root/w") }]);
  expect([end.status, box.has("../home/made")]).toEqual(["interrupted", false]);
});

test.each([
  ["read-only", "workspace-write"],
  ["danger-full-access", "read-only"],
])("a role's %s sandbox under %s cannot write", async (ofRole, sandbox) => {
  const box = newBox();
  role(box, "r", `\ufeffsandbox_mode = "${ofRole}"\r\n`);
  await box.turn(team(box, [[spawn("w", { agent_type: "r" })], [wait]], [[sh("touch made")]]), { sandbox });
  expect(outputsIn(childRequests(box)[1].body)[0]).toContain("Read-only");
  expect(box.has("made")).toBe(false);
});

test("a broken role is named, the rest load, and an untrusted project has none", async () => {
  const box = newBox('[agents.declared]\ndescription = "DECLARED"\nconfig_file = "other.toml"');
  box.write(`${box.codexHome}/other.toml`, 'developer_instructions = "FROM-FILE"');
  box.write(".codex/agents/planted.toml", 'description = "PLANTED"');
  role(box, "broken", "\nmodel = 3");
  const { stderr } = await box.turn(team(box, [[spawn("w", { agent_type: "declared" })], [wait]]));
  expect(stderr).toContain("broken.toml:2: model must be a string");
  expect(rootRequest(box).raw).toContain("DECLARED");
  expect(rootRequest(box).raw).not.toContain("PLANTED");
  expect(childRequests(box)[0].raw).toContain("FROM-FILE");
});

test("bad requests and limits are answered in words", async () => {
  const box = newBox("agents.max_threads = 1");
  const cases = [
    [spawn("../x"), "lower-case"],
    [spawn("a", { agent_type: "nobody" }), "no role"],
    [spawn("a", { fork_turns: "some" }), "fork_turns"],
    [spawn("a", { reasoning_effort: "lots" }), "must be one of"],
    [spawn("a"), "/root/a"],
    [spawn("b"), "limit of 1"],
    [v2("interrupt_agent", { target: "a" }), "running"],
    [spawn("a"), "exists"],
    [v2("followup_task", { target: "/root", message: "x" }), "no sub-agent"],
  ];
  await box.turn(team(box, [cases.map(([item]) => item)], [stall]));
  expect(outputs(box)).toEqual(cases.map(([, words]) => expect.stringContaining(words)));
});

test("a sub-agent's failure is mail, and not its parent's failure", async () => {
  const box = newBox();
  await box.turn(team(box, [[spawn("w")], [wait]], [httpError(400, { message: "NO-SUCH-MODEL" })]));
  expect(JSON.stringify(rootRequest(box).body.input.at(-1))).toMatch(/FINAL_ANSWER.*NO-SUCH-MODEL/);
});

test("hooks see a sub-agent start and stop", async () => {
  const hook = (event) => `[[hooks.${event}]]\nhooks = [{ type = "command", command = "cat >> log; echo >> log" }]`;
  const box = newBox(["SubagentStart", "SubagentStop", "Stop"].map(hook).join("\n"));
  await box.turn(team(box, [[spawn("w", { agent_type: "worker" })], [wait]]), {
    args: ["--dangerously-bypass-hook-trust"],
  });
  const seen = box
    .read("log")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  expect(seen.map((input) => [input.hook_event_name, input.agent_type])).toEqual([
    ["SubagentStart", "worker"],
    ["SubagentStop", "worker"],
    ["Stop", undefined],
  ]);
});

test("a model outside the catalogue gets the older tools on request, as flat functions", async () => {
  const box = new Box({ model: "qwen3-coder", config: "agents.enabled = true" });
  const v1 = (name, input) => (body) => [
    call(`multi_agent_v1__${name}`, input(JSON.parse(outputsIn(body)[0] ?? "{}").agent_id)),
  ];
  const waitFor = v1("wait_agent", (id) => ({ targets: [id] }));
  const more = v1("send_input", (target) => ({ target, message: "MORE" }));
  const [close, resume] = [v1("close_agent", (target) => ({ target })), v1("resume_agent", (id) => ({ id }))];
  const script = [v1("spawn_agent", () => ({ message: "TASK" })), waitFor, close, more, resume, more, waitFor];
  await box.turn(team(box, script, [[say("FIRST")], [say("SECOND")]]), { prompt: "PRIVATE" });
  const [, first, , refused, , , second] = outputs(box);
  expect([first, second].map((text) => Object.values(JSON.parse(text).status))).toEqual([
    [{ completed: "FIRST" }],
    [{ completed: "SECOND" }],
  ]);
  expect(refused).toContain("closed");
  expect(childRequests(box)[1].raw).toMatch(/TASK.*FIRST.*MORE/);
  expect(childRequests(box)[1].raw).not.toMatch(/PRIVATE|spawn_agent/);
});

test("a sub-agent uses its root's MCP server, and leaves it running", async () => {
  const box = new Box({ model: null, config: odd() });
  const pid = [use("odd", "pid")];
  await box.turn(team(box, [[spawn("w")], [wait], pid], [pid]));
  const [ofChild, ofRoot] = [childRequests(box).at(-1), rootRequest(box)].map(({ body }) =>
    outputsIn(body).at(-1).split("\n").at(-1),
  );
  expect(ofChild).toMatch(/^\d+$/);
  expect(ofRoot).toBe(ofChild);
});

test("a guard on spawn_agent needs no namespace", async () => {
  const box = newBox(
    '[[hooks.PreToolUse]]\nmatcher = "spawn_agent"\nhooks = [{ type = "command", command = "echo NO >&2; exit 2" }]',
  );
  await box.turn(team(box, [[spawn("w")]]), { args: ["--dangerously-bypass-hook-trust"] });
  expect([outputs(box), childRequests(box).length]).toEqual([["A hook blocked this call: NO"], 0]);
});

test.each(["followup_task", "send_message"])(
  "a read-only sub-agent cannot use %s on one that may write",
  async (tool) => {
    const box = newBox();
    role(box, "r", 'sandbox_mode = "read-only"');
    const root = [[spawn("w")], [wait], [spawn("r", { agent_type: "r" })], [wait]];
    await box.turn(team(box, root, [[say("idle")], [v2(tool, { target: "/root/w", message: "write" })]]));
    expect(outputsIn(childRequests(box).at(-1).body)).toEqual([expect.stringContaining("wider sandbox")]);
  },
);

test("a role that narrows the sandbox can still read the user's skills", async () => {
  const box = newBox();
  role(box, "r", 'sandbox_mode = "read-only"');
  const path = writeSkill(box, "deep", undefined, `${box.codexHome}/cloned`);
  writeSkill(box, "plain");
  symlinkSync("../cloned/deep", `${box.codexHome}/skills/deep`);
  await box.turn(team(box, [[spawn("r", { agent_type: "r" })], [wait]], [[sh(`cat ${path}`)]]));
  expect(outputsIn(childRequests(box)[1].body)[0]).toContain("STEPS-deep");
});

test("a role can take tools away from its agent, and add none", async () => {
  const box = new Box();
  role(box, "plain", "");
  role(box, "bound", 'web_search = "disabled"\nfeatures.shell_tool = false\nfeatures.code_mode = true');
  const toolsOf = async (agent_type) => {
    const spawning = call("spawn_agent", { message: agent_type, agent_type }, { namespace: "multi_agent_v1" });
    const ofChild = () => childRequests(box).find(({ body }) => JSON.stringify(body.input.at(-1)).includes(agent_type));
    await box.turn(team(box, [[spawning], () => until(ofChild).then(() => [say("done")])]));
    return ofChild().body.tools.map(({ name, type }) => name ?? type);
  };
  const plain = new Set(await toolsOf("plain"));
  const bound = new Set(await toolsOf("bound"));
  expect([...plain.difference(bound)]).toEqual(["exec_command", "write_stdin", "web_search"]);
  expect([...bound.difference(plain)]).toEqual([]);
});
