import { expect, test } from "bun:test";
import { listening, ServerClient } from "../support/app-server.ts";
import { Box, until } from "../support/box.ts";
import { odd, use } from "../support/mcp.ts";
import { call, httpError, patch, say, sh, think } from "../support/model.ts";
import { expectValid, OFFLINE_CODEX } from "../support/protocol.ts";
import { Screen, trustedBox } from "../support/screen.ts";
import { spawn, team, wait } from "../support/team.ts";

const escalated = (cmd, more) => sh(cmd, { sandbox_permissions: "require_escalated", justification: "why", ...more });
const APPROVAL = "item/commandExecution/requestApproval";

async function open(replies, settings = {}, config = "") {
  const box = new Box({ config });
  box.model.replies = replies;
  const client = await ServerClient.onStdio(box).greet();
  const opened = await client.request("thread/start", { sandbox: "workspace-write", ...settings });
  return { box, client, opened, threadId: opened.thread.id };
}

test("a turn with an approval is told in Codex's order and shapes", async () => {
  const { box, client, threadId } = await open([[escalated("touch ~/made; echo ok")], [say("fine")]]);
  const from = client.seen.length;
  const turnId = await client.begin(threadId, "go");
  const { id } = await client.next(APPROVAL);
  expect(box.has(`${box.home}/made`)).toBe(false);
  client.send({ id, result: { decision: "accept" } });
  expect(await client.ended(turnId)).toMatchObject({ status: "completed", items: [{ text: "fine" }] });
  expect(box.has(`${box.home}/made`)).toBe(true);
  const told = client.seen.slice(from).filter(({ method }) => !/^thread\/(started|token)/.test(method));
  const outline = ({ method = "answer", params: { item, status } = {} }) =>
    [method, item?.type, status?.type, ...(status?.activeFlags ?? [])].filter(Boolean).join(" ");
  expect(told.map(outline)).toEqual([
    "answer",
    "thread/status/changed active",
    "turn/started",
    "item/started userMessage",
    "item/completed userMessage",
    "item/started commandExecution",
    "thread/status/changed active waitingOnApproval",
    APPROVAL,
    "serverRequest/resolved",
    "thread/status/changed active",
    "item/commandExecution/outputDelta",
    "item/completed commandExecution",
    "item/started agentMessage",
    "item/agentMessage/delta",
    "item/completed agentMessage",
    "thread/status/changed idle",
    "turn/completed",
  ]);
  await expectValid(client);
});

test("only a clear yes runs a command, and only the rule that was offered is kept", async () => {
  const { box, client, threadId } = await open([]);
  const amend = (...words) => ({
    result: { decision: { acceptWithExecpolicyAmendment: { execpolicy_amendment: words } } },
  });
  const outcomes = [];
  const answers = [{ error: { code: 1 } }, { result: { decision: "yes" } }, { result: { decision: "cancel" } }];
  for (const [n, answer] of [...answers, amend("rm"), amend("touch")].entries()) {
    box.model.replies = [[escalated(`touch f${n}`, { prefix_rule: ["touch"] })]];
    const turnId = await client.begin(threadId, "go");
    client.send({ id: (await client.next(APPROVAL)).id, ...answer });
    const { status } = await client.ended(turnId);
    outcomes.push([status, box.has(`f${n}`), box.has(`${box.codexHome}/rules/default.rules`)]);
  }
  expect(outcomes).toEqual([
    ["completed", false, false],
    ["completed", false, false],
    ["interrupted", false, false],
    ["completed", true, false],
    ["completed", true, true],
  ]);
  await expectValid(client);
});

test("a turn's diff is its net change, and items keep Codex's fields", async () => {
  const { client, threadId } = await open([[patch("*** Add File: a", "+one")], [sh("echo two > a")]]);
  await client.turn(threadId, "go");
  const added = (line) => expect.stringMatching(`^diff --git a/a b/a\\n[^@]*@@ -0,0 \\+1 @@\\n\\+${line}\\n$`);
  expect(client.all("turn/diff/updated").map(({ diff }) => diff)).toEqual([added("one"), added("two")]);
  const { item } = client.all("item/completed").find(({ item }) => item.type === "commandExecution");
  expect(item).not.toHaveProperty("changes");
  await expectValid(client);
});

test("a turn without snapshots has the diff of its patches", async () => {
  const { client, threadId } = await open([[patch("*** Add File: a", "+one")]], { ephemeral: true });
  await client.turn(threadId, "go");
  expect(client.all("turn/diff/updated")).toMatchObject([{ diff: expect.stringMatching(/a\n@@.*\n\+one\n$/) }]);
});

test("patches, plans, reasoning, questions and failures reach the client", async () => {
  const plan = call("update_plan", { plan: [{ step: "one", status: "in_progress" }] });
  const replies = [[think("hm"), plan, patch("*** Add File: a.txt", "+one")], httpError(400, { message: "no way" })];
  const { box, client, threadId } = await open(
    replies,
    { sandbox: "read-only" },
    "[tools.update_plan]\nenabled = true",
  );
  const turnId = await client.begin(threadId, "go");
  client.send({ id: (await client.next("item/fileChange/requestApproval")).id, result: { decision: "accept" } });
  expect((await client.ended(turnId)).status).toBe("failed");
  expect(client.all("error")).toMatchObject([
    { willRetry: false, error: { message: expect.stringContaining("no way") } },
  ]);
  expect(client.all("turn/plan/updated")[0].plan).toEqual([{ step: "one", status: "inProgress" }]);
  expect(client.all("turn/diff/updated")[0].diff).toMatch(/a\.txt\n@@.*\n\+one\n$/);

  const options = ["Red", "Blue"].map((label) => ({ label, description: label }));
  box.model.replies = [
    [call("request_user_input", { questions: [{ id: "q", header: "Hue", question: "Which?", options }] })],
  ];
  const planning = await client.begin(threadId, "ask", {
    collaborationMode: { mode: "plan", settings: { model: "gpt-5.5" } },
  });
  client.send({
    id: (await client.next("item/tool/requestUserInput")).id,
    result: { answers: { q: { answers: ["Blue"] } } },
  });
  await client.ended(planning);
  expect(box.outputs.at(-1)).toContain("Blue");
  await expectValid(client);
});

test("a steer or an interrupt lands only on the turn that it names", async () => {
  const { box, client, threadId } = await open([[escalated("true")], { items: [say("x")], stallAfter: 3 }]);
  const turnId = await client.begin(threadId, "go");
  const { id } = await client.next(APPROVAL);
  const steer = (expectedTurnId) =>
    client.request("turn/steer", { threadId, expectedTurnId, input: [{ type: "text", text: "STEER" }] });
  await expect(steer("old")).rejects.toThrow("expected active turn");
  await expect(client.request("turn/interrupt", { threadId, turnId: "old" })).rejects.toThrow("expected active turn");
  expect(await steer(turnId)).toEqual({ turnId });
  expect(await client.begin(threadId, "MORE")).toBe(turnId);
  client.send({ id, result: { decision: "decline" } });
  await client.next("item/agentMessage/delta");
  expect(box.request.raw).toMatch(/STEER.*MORE/);
  await client.request("turn/interrupt", { threadId, turnId });
  expect((await client.ended(turnId)).status).toBe("interrupted");
  await expect(steer(turnId)).rejects.toThrow("no active turn");
  const { thread } = await client.request("thread/read", { threadId, includeTurns: true });
  expect(thread.turns[0].items.at(-1)).toMatchObject({ type: "agentMessage", text: "x" });
  await expectValid(client);
});

test("settings given with a thread or a turn take effect, and last", async () => {
  const config = { model_reasoning_effort: "low", "sandbox_workspace_write.network_access": true };
  const given = { permissions: ":workspace", sandbox: null, approvalPolicy: "untrusted", config };
  const { box, client, opened, threadId } = await open([], {
    ...given,
    baseInstructions: "BASE",
    developerInstructions: "DEV",
  });
  expect(opened).toMatchObject({
    approvalPolicy: "untrusted",
    sandbox: { type: "workspaceWrite", networkAccess: true },
  });
  box.write(".agents/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies\n---\nSKILL BODY\n");
  const [{ path }] = (await client.request("skills/list")).data[0].skills.filter(({ name }) => name === "tidy");
  const stricter = { model: "other", sandboxPolicy: { type: "readOnly" }, approvalPolicy: "never" };
  await client.turn(threadId, "", {
    ...stricter,
    input: [{ type: "skill", name: "tidy", path }],
    outputSchema: { type: "object" },
  });
  expect(box.request.body).toMatchObject({
    model: "other",
    instructions: expect.stringMatching(/^BASE/),
    text: { format: { schema: { type: "object" } } },
  });
  expect(box.request.raw).toMatch(/DEV.*SKILL BODY/);
  await expect(client.begin(threadId, "go", { cwd: "/no/such" })).rejects.toThrow("no such folder");
  box.model.replies = [[sh("touch made")]];
  await client.turn(threadId, "go");
  expect([box.request.body.model, box.has("made")]).toEqual(["other", false]);
  await expectValid(client);
});

test("a review is told between its two marks", async () => {
  const { client, threadId } = await open([[say("Looks right.")]]);
  const { turn } = await client.request("review/start", { threadId, target: { type: "custom", instructions: "Look" } });
  await client.ended(turn.id);
  const marks = client.all("item/completed").filter(({ item }) => item.review);
  expect(marks.map(({ item }) => item.review)).toEqual(["Look", "Looks right."]);
  await expectValid(client);
});

test("an MCP call's approval and its server's question both come as elicitations", async () => {
  const form = { message: "Name?", requestedSchema: { type: "object", properties: { name: { type: "string" } } } };
  const replies = [[use("odd", "write", { path: "made" })], [use("odd", "ask", form)]];
  const { box, client, threadId } = await open(replies, {}, odd());
  const turnId = await client.begin(threadId, "go");
  for (const result of [{ action: "decline" }, { action: "accept", content: { name: "Ada" } }]) {
    client.send({ id: (await client.next("mcpServer/elicitation/request")).id, result });
  }
  await client.ended(turnId);
  expect(box.outputs).toEqual([expect.stringContaining("did not approve"), expect.stringContaining("Ada")]);
  expect((await client.request("mcpServerStatus/list", { threadId })).data[0].tools).toHaveProperty("write");
  await expectValid(client);
});

test("a sub-agent's turn is told whole, under its own thread", async () => {
  const { box, client, threadId } = await open([], { model: null, config: { "features.multi_agent_v2": true } });
  box.model.replies = team(box, [[spawn("w")], [wait]], [[escalated("touch made")]]);
  const turnId = await client.begin(threadId, "go");
  client.send({ id: (await client.next(APPROVAL)).id, result: { decision: "accept" } });
  await client.ended(turnId);
  const { agentThreadId } = client.all("item/completed").find(({ item }) => item.agentThreadId).item;
  expect(client.all("turn/started").map((event) => event.threadId)).toEqual([threadId, agentThreadId]);
  expect(client.all("turn/completed").map((event) => event.threadId)).toEqual([agentThreadId, threadId]);
  expect(box.has("made")).toBe(true);
  await expectValid(client);
});

test("Codex's own chat attaches, and goes through a turn with an approval", async () => {
  const box = trustedBox();
  box.model.replies = [[escalated("touch ~/made")], [say("ALL FINE")]];
  const { address } = await listening(box, "unix://");
  const screen = new Screen(box, { command: OFFLINE_CODEX, args: ["--remote", address, "go"], rows: 40 });
  await screen.see("Yes, proceed");
  // It ignores keys that come just as the question opens.
  await until(async () => {
    screen.write("y");
    await Bun.sleep(100);
    return box.has(`${box.home}/made`);
  });
  await screen.see("ALL FINE");
});
