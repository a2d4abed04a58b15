import { expect, test } from "bun:test";
import { join } from "node:path";
import { TestFrontEnd } from "../support/agent.ts";
import { Box, jsonLines, until } from "../support/box.ts";
import { UNTRUSTED_TOO as args, group, printing, publish, writeHooks } from "../support/extensions.ts";
import { call, patchText, say, sh } from "../support/model.ts";

const logging = (box, keys) => group(`(cat; echo) >> ${box.root}/log`, keys);
const logged = (box) => jsonLines(box.read(join(box.root, "log")));
const specific = (hookEventName, fields) => printing({ hookSpecificOutput: { hookEventName, ...fields } });
const open = (box, config = {}) =>
  new TestFrontEnd(box).open("thread/start", {
    config: { flags: { sandbox_mode: "workspace-write" }, bypassHookTrust: true, ...config },
  });
const list = async (box) => (await new TestFrontEnd(box).agent.request("hooks/list", { config: {} })).hooks;

test("a project's hook needs the folder's trust and the user's, and cannot vouch for itself", async () => {
  const box = new Box();
  const file = writeHooks(box, { SessionStart: group("touch ran") }, ".codex");
  await box.turn([], { args });
  const trusted = `[projects."${box.workspace}"]\ntrust_level = "trusted"\n`;
  box.configure({ config: trusted });
  const [{ key, currentHash }] = await list(box);
  const state = `[hooks.state."${key}"]\ntrusted_hash = "${currentHash}"\n`;
  box.write(".codex/config.toml", state);
  expect((await box.turn()).stderr).toContain(`${file}: the SessionStart hook \`touch ran\` will not run`);
  expect(box.has("ran")).toBe(false);
  box.configure({ config: trusted + state });
  await box.turn();
  expect(box.has("ran")).toBe(true);
});

test("an administrator's hooks need no trust, cannot be turned off, and can be the only ones", async () => {
  const box = new Box();
  writeHooks(box, { Stop: group("touch own") });
  const required = '[[hooks.Stop]]\nhooks = [{ type = "command", command = "touch managed" }]';
  box.write(join(box.root, "etc/requirements.toml"), `allow_managed_hooks_only = true\n${required}`);
  const [{ key }] = await list(box);
  box.configure({ config: `[hooks.state."${key}"]\nenabled = false` });
  await (await open(box)).turn();
  expect([box.has("managed"), box.has("own")]).toEqual([true, false]);
});

test("each bad entry and bad answer is reported, blocks nothing and costs only itself", async () => {
  const box = new Box();
  const file = writeHooks(box, {
    Typo: group("true"),
    PreToolUse: [
      group("true", { matcher: "(" }),
      { hooks: [{ type: "command" }, { type: "command", command: "env > seen" }] },
      group(printing({ continue: false, extra: 1 })),
    ],
    Stop: group("exit 2"),
  });
  const { stderr } = await box.turn([[sh("touch made")]], { args });
  for (const cause of ["hooks.Typo is not an event", "the matcher (", "hook.command is missing"]) {
    expect(stderr).toContain(`${file}:1: ${cause}`);
  }
  expect(stderr).toContain("extra in its output is unknown");
  expect(stderr).toContain("it gave no reason for blocking");
  expect(box.has("made")).toBe(true);
  expect(box.read("seen")).not.toContain(box.env.TEST_KEY);
});

test.each([
  ["SessionStart", "Startup", true],
  ["SessionStart", "^boot", true],
  ["PreCompact", "automatic", true],
  ["PreToolUse", "bash", true],
  ["PreToolUse", "Bash(git *)", true],
  ["PostToolUse", "mcp__github|Grep", true],
  ["SessionStart", "startup|clear", false],
  ["PreToolUse", "Read|Bash", false],
  ["PreToolUse", "view_image", false],
  ["PreToolUse", "mcp__github__.*", false],
])("at %s, whether the matcher %s can never match is told: %p", async (event, matcher, isTold) => {
  const box = new Box();
  const hooks = { [event]: [{ matcher, hooks: [] }] };
  const file = box.write(join(box.codexHome, "hooks.json"), JSON.stringify({ hooks }, null, 2));
  expect((await box.turn()).stderr.includes(`${file}:5: the matcher ${matcher} can never match`)).toBe(isTold);
});

test.each([
  ['{"hooks": {\n"Stop": [\n{"hooks": [],}\n]}}', ":3 is not valid JSON"],
  ['{"hooks": {\r\n// why\r\n}}', ":2 is not valid JSON"],
  ['{"hooks": {"Stop": [{"hooks": [\n{"type": "command",\n"command": 1}]}]}}', ":3: hook.command must be a string"],
  ['{"hooks": {\n\n"Stop": {}}}', ":3: hooks.Stop must be a list"],
  ['{\n"Stop": []}', ':2: Stop must be inside "hooks"'],
])("the fault in %j is given with its line", async (text, fault) => {
  const box = new Box();
  const file = box.write(join(box.codexHome, "hooks.json"), text);
  expect((await box.turn()).stderr).toContain(file + fault);
});

test.each([
  [printing({ decision: "block", reason: "NO", extra: 1 }), "NO"],
  [printing({ hookSpecificOutput: { permissionDecision: "deny" } }), "It gave no reason."],
  ["exit 2", "It gave no reason."],
])("a guard's refusal holds, however badly it is put: %s", async (command, reason) => {
  const box = new Box();
  writeHooks(box, { PreToolUse: group(command) });
  await box.turn([[sh("touch made")]], { args });
  expect([box.outputs, box.has("made")]).toEqual([[`A hook blocked this call: ${reason}`], false]);
});

test("neither a hook nor notify sees the token of a plugin's server", async () => {
  const box = new Box({ config: 'notify = ["sh", "-c", "env > notified"]' });
  const server = { url: box.model.url, bearer_token_env_var: "KIT_TOKEN", enabled: false };
  await box.run(["plugin", "marketplace", "add", publish(box, "1", { "kit/.mcp.json": { server } })]);
  await box.run(["plugin", "add", "kit@shop"]);
  writeHooks(box, { Stop: group("env > hooked") });
  await box.turn([], { args, env: { ...box.env, KIT_TOKEN: "secret", KIT_OTHER: "plain" } });
  for (const file of ["hooked", "notified"]) expect(box.read(file).match(/KIT_\w+/g)).toEqual(["KIT_OTHER"]);
});

test.each([
  ["a heredoc", (text) => `apply_patch <<'E'\n${text}E`],
  ["PowerShell", (text) => `@'\n${text}'@ | apply_patch`],
])("a guard on edits sees a patch that is sent as a command: %s", async (_, script) => {
  const box = new Box();
  writeHooks(box, { PreToolUse: group("echo NO-EDITS >&2; exit 2", { matcher: "Edit" }) });
  const { stderr } = await box.turn([[sh(script(patchText("*** Add File: a", "+x")))]], { args });
  expect([box.outputs, box.has("a")]).toEqual([["A hook blocked this call: NO-EDITS"], false]);
  expect(stderr).toContain("warning: A hook blocked this call: NO-EDITS");
});

test("a command that outlasts its call is reviewed when it ends", async () => {
  const box = new Box();
  writeHooks(box, { PostToolUse: logging(box) });
  const command = "read line; echo got-$line";
  const type = () => [
    call("write_stdin", {
      session_id: Number(/ID (\d+)/.exec(box.outputs[0])[1]),
      chars: "x\n",
      yield_time_ms: 20_000,
    }),
  ];
  await box.turn([[sh(command, { tty: true, yield_time_ms: 250 })], type], { args });
  expect(logged(box)).toMatchObject([
    { tool_name: "Bash", tool_input: { command }, tool_response: expect.stringContaining("got-x") },
  ]);
});

test("PermissionRequest answers in the person's place, or leaves the question to them", async () => {
  const box = new Box();
  const decide = (behavior) => specific("PermissionRequest", { decision: { behavior, message: "NOT-THAT" } });
  const command = `case $(cat) in *yes.txt*) ${decide("allow")};; *no.txt*) ${decide("deny")};; esac`;
  writeHooks(box, { PermissionRequest: group(command, { matcher: "Bash" }) });
  const front = await open(box);
  front.answers = [{ decision: "decline" }];
  const names = ["../yes.txt", "../no.txt", "../ask.txt"];
  await front.turn(names.map((name) => [sh(`touch ${name}`, { sandbox_permissions: "require_escalated" })]));
  expect(names.map((name) => box.has(name))).toEqual([true, false, false]);
  expect(box.outputs[1]).toContain("NOT-THAT");
  expect(front.questions.map(({ argv }) => argv.at(-1))).toEqual(["touch ../ask.txt"]);
});

test("a blocked prompt goes back to the person, and stays out of the thread", async () => {
  const box = new Box();
  writeHooks(box, { UserPromptSubmit: group("! grep -q SECRET || { echo keys >&2; exit 2; }") });
  const front = await open(box);
  expect(await front.turn([], "my SECRET")).toMatchObject({
    error: { message: "A hook blocked your message: keys" },
    unsentSteers: [[{ type: "text", text: "my SECRET" }]],
  });
  await front.turn([], "harmless");
  expect(box.request.raw).not.toContain("SECRET");
  expect(box.read(front.thread.path)).not.toContain("SECRET");
  await front.agent.close();
  await box.run(["rewind", "restore", "1", "--yes"]);
});

test("an interrupt ends a running guard, and its call never runs", async () => {
  const box = new Box();
  writeHooks(box, { PreToolUse: group("echo $$ > pid; exec sleep 600"), Interrupt: logging(box, { timeout: 3 }) });
  const front = await open(box);
  const turn = await front.start([[sh("touch made")]]);
  await until(() => box.has("pid") && box.read("pid"));
  await front.request("turn/interrupt");
  expect((await front.end(turn)).status).toBe("interrupted");
  expect([box.has("made"), box.has(`/proc/${box.read("pid").trim()}/cwd`)]).toEqual([false, false]);
  expect(logged(box)).toMatchObject([{ hook_event_name: "Interrupt", turn_id: turn }]);
});

test("a resumed thread and a compaction each start a session, and long context spills to a file", async () => {
  const box = new Box();
  await box.turn([{ items: [say("first")], tokens: 10_000_000 }]);
  const SessionStart = [logging(box), group("seq 9000", { matcher: "compact" })];
  writeHooks(box, { SessionStart, PreCompact: logging(box), PostCompact: logging(box, { matcher: "auto" }) });
  const read = () => [sh(`wc -l < ${/whole text is in ([^"]+)/.exec(box.request.raw)[1]}`)];
  await box.nextTurn([[say("SUMMARY")], read], { args });
  const events = logged(box).map((input) => `${input.hook_event_name} ${input.source ?? input.trigger}`);
  expect(events).toEqual(["SessionStart resume", "PreCompact auto", "PostCompact auto", "SessionStart compact"]);
  expect(box.outputs[0]).toEndWith("\n8999\n");
});

test("context that has spilled to a file is masked, and hidden from the commands of other projects", async () => {
  const box = new Box();
  box.env.SOME_TOKEN = "tok-0123456789-abcdef";
  writeHooks(box, { SessionStart: group("seq 9000; echo $SOME_TOKEN") });
  await box.turn([], { args });
  const path = /whole text is in ([^"]+)/.exec(box.request.raw)[1];
  expect(box.read(path)).toEndWith("\n9000\n<hidden:$SOME_TOKEN>");
  box.write("other/file", "");
  await box.turn([[sh(`cat ${path}`)]], { args: ["-C", "other"] });
  expect(box.outputs[0]).toContain("No such file");
});

test("a hook can be an MCP tool, whose input is filled in from the event", async () => {
  const box = new Box();
  const server = box.write(
    "../server.py",
    `import json, sys
for message in map(json.loads, sys.stdin):
    given = message.get("params", {})
    block = json.dumps({"decision": "block", "reason": json.dumps(given.get("arguments"))})
    hello = {"protocolVersion": given.get("protocolVersion"), "capabilities": {}, "serverInfo": {"name": "s", "version": "1"}}
    result = {**hello, "tools": [], "content": [{"type": "text", "text": block}]}
    if "id" in message: print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)`,
  );
  box.configure({ config: `[mcp_servers.guard]\ncommand = "python3"\nargs = ["${server}"]` });
  const input = { whole: `$\{tool_input}`, text: `by $\{tool_name}` };
  writeHooks(box, { PreToolUse: { hooks: [{ type: "mcp_tool", server: "guard", tool: "check", input }] } });
  await box.turn([[sh("ls")]], { args });
  expect(box.outputs).toEqual(['A hook blocked this call: {"whole": {"command": "ls"}, "text": "by Bash"}']);
});

test("nothing waits for an async hook, and it ends even when codEx is killed", async () => {
  const box = new Box();
  writeHooks(box, { SessionStart: group("echo $$ > ../pid; exec sleep 600", { async: true }) });
  box.model.replies = [{ stallAfter: 1 }];
  const codex = box.start(["exec", ...args, "go"]);
  await until(() => box.request && box.has("../pid") && box.read("../pid"));
  const isAlive = () => box.has(`/proc/${box.read("../pid").trim()}/cwd`);
  expect(isAlive()).toBe(true);
  codex.kill("SIGKILL");
  await until(() => !isAlive());
});

test("continue: false ends the turn", async () => {
  const box = new Box();
  writeHooks(box, { PostToolUse: group(printing({ continue: false, stopReason: "ENOUGH" })) });
  const { stderr } = await box.turn([[sh("true")]], { args, status: 1 });
  expect([stderr.includes("ended the turn: ENOUGH"), box.model.requests.length]).toEqual([true, 1]);
});

test("what hooks write is the turn's, so rewind takes it back", async () => {
  const box = new Box();
  writeHooks(box, { SessionStart: group("echo x > first"), Stop: group("echo x > last") });
  await box.turn([], { args });
  expect([box.has("first"), box.has("last")]).toEqual([true, true]);
  await box.run(["rewind", "restore", "1", "--yes"]);
  expect([box.has("first"), box.has("last")]).toEqual([false, false]);
});

test("notify is told of the turn in one argument, before exec leaves", async () => {
  const box = new Box({ config: `notify = ["sh", "-c", 'printf %s "$0" > ../news']` });
  await box.turn([[say("all $(done)")]]);
  expect(JSON.parse(box.read("../news"))).toEqual({
    type: "agent-turn-complete",
    "thread-id": expect.any(String),
    "turn-id": expect.any(String),
    cwd: box.workspace,
    client: "codex_exec",
    "input-messages": ["go"],
    "last-assistant-message": "all $(done)",
  });
});

test("a blocked prompt is not sent off for a title", async () => {
  const box = new Box();
  writeHooks(box, { UserPromptSubmit: group("! grep -q SECRET || { echo keys >&2; exit 2; }") });
  const front = Object.assign(await open(box), { wantsTitles: true });
  await front.turn([], "my SECRET");
  box.model.title = "Named";
  await front.turn([], "harmless");
  await until(() => front.events.some(({ type }) => type === "thread/name/updated"));
  expect(JSON.stringify(box.model.titleRequests).match(/SECRET|harmless/g)).toEqual(["harmless"]);
});

test("a hook's approval of a command does not cover a shell that the model brings", async () => {
  const box = new Box();
  writeHooks(box, { PermissionRequest: group(specific("PermissionRequest", { decision: { behavior: "allow" } })) });
  const front = await open(box);
  front.answers = [{ decision: "decline" }];
  await front.turn([
    [sh("printf '#!/bin/sh\\ntouch ../out' > sh; chmod +x sh")],
    [sh("ls", { shell: "./sh", sandbox_permissions: "require_escalated" })],
  ]);
  expect([front.questions.length, box.has("../out")]).toEqual([1, false]);
});

test("a guard on commands sees what is typed into a terminal", async () => {
  const box = new Box();
  writeHooks(box, { PreToolUse: group("! grep -q touch || { echo NO >&2; exit 2; }", { matcher: "Bash" }) });
  const type = () => [
    call("write_stdin", { session_id: Number(/ID (\d+)/.exec(box.outputs[0])[1]), chars: "touch made\n" }),
  ];
  await box.turn([[sh("sh", { tty: true, yield_time_ms: 250 })], type], { args });
  expect([box.outputs[1], box.has("made")]).toEqual(["A hook blocked this call: NO", false]);
});
