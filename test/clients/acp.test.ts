// The adapter that Zed and other editors use.
import { expect, test } from "bun:test";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { until } from "../support/box.ts";
import { PNG } from "../support/images.ts";
import { call, patch, say, sh, think } from "../support/model.ts";
import { Editor } from "./acp-editor.ts";
import { clientBox, clientSteps, ENDLESS, refusedKey, sentImages, sentText, spentQuota } from "./steps.ts";

const IN_PLAN_MODE = /# Plan Mode|You are in Plan mode/;

async function session(params = {}, box = clientBox()) {
  const editor = await Editor.start(box);
  const opened = await editor.open("session/new", params);
  await editor.choose("mode", "workspace-write");
  return { box, editor, opened };
}

const listed = async (editor) => (await editor.request("session/list", {})).sessions.map(({ sessionId }) => sessionId);

clientSteps(import.meta.path, () => {
  test("a session opens with its options, and with skills among its commands", async () => {
    const box = clientBox();
    box.write(".agents/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies up\n---\nTidy.");
    const { editor, opened } = await session({}, box);
    expect(opened.configOptions.map(({ id }) => id)).toContainValues([
      "mode",
      "model",
      "reasoning_effort",
      "fast-mode",
    ]);
    const commands = () => editor.all("available_commands_update").at(-1)?.availableCommands;
    await until(commands);
    expect(commands().find(({ name }) => name === "$tidy")).toMatchObject({ description: "Tidies up" });
  });

  test("a prompt streams its reasoning, its answer and its usage", async () => {
    const { editor } = await session();
    const result = await editor.prompt("hi", [think("Hmm"), say("An answer that comes in several parts")]);
    expect(result).toMatchObject({ stopReason: "end_turn", usage: { totalTokens: 110 } });
    expect(editor.textOf("agent_thought_chunk")).toContain("Hmm");
    expect(editor.textOf("agent_message_chunk")).toBe("An answer that comes in several parts");
  });

  test("a command shows its output, and one that reads a file shows as a read", async () => {
    const { box, editor } = await session();
    const path = box.write("notes.txt", "noted\n");
    const commands = ["echo $((6 * 7))", "cat notes.txt", "grep -n noted notes.txt", "ls", "exit 3"];
    await editor.prompt("run", ...commands.map((command) => [sh(command)]));
    expect(editor.calls).toMatchObject([
      { kind: "execute", status: "completed" },
      { kind: "read", status: "completed", locations: [{ path }] },
      { kind: "search", status: "completed" },
      { kind: "read", status: "completed" },
      { kind: "execute", status: "failed" },
    ]);
    expect(JSON.stringify(editor.updates)).toContain("42\\n");
  });

  test("a patch shows as diffs", async () => {
    const { box, editor } = await session();
    box.write("b", "old\n");
    await editor.prompt("edit", [patch("*** Add File: a", "+1", "*** Update File: b", "@@", "-old", "+new")]);
    const content = [
      { type: "diff", path: box.path("a"), newText: "1\n" },
      { type: "diff", path: box.path("b"), oldText: "old\n", newText: "new\n" },
    ];
    expect(editor.calls).toMatchObject([{ kind: "edit", status: "completed", content }]);
  });

  test.each([
    ["allow_once", true],
    ["reject_once", false],
  ])("a command's approval is answered with %s", async (answer, isRun) => {
    const { box, editor } = await session();
    editor.answer = answer;
    const escalated = { sandbox_permissions: "require_escalated", justification: "It is outside" };
    await editor.prompt("run", [sh("touch ../outside", escalated)]);
    expect([editor.questions.length, box.has("../outside")]).toEqual([1, isRun]);
    expect(JSON.stringify(editor.questions[0].toolCall)).toContain("touch ../outside");
  });

  test("the read-only mode asks before a patch, and full access asks nothing", async () => {
    const { box, editor } = await session();
    editor.answer = "allow_once";
    await editor.choose("mode", "read-only");
    await editor.prompt("edit", [patch("*** Add File: a", "+1")]);
    expect([editor.questions.length, box.read("a")]).toEqual([1, "1\n"]);
    await editor.choose("mode", "agent-full-access");
    await editor.prompt("run", [sh("touch ../outside")]);
    expect([editor.questions.length, box.has("../outside")]).toEqual([1, true]);
  });

  test("the default mode has a reviewer answer in place of the person", async () => {
    const box = clientBox();
    const editor = await Editor.start(box);
    await editor.open();
    const verdict = { outcome: "allow", risk_level: "low", user_authorization: "high", rationale: "Asked for" };
    const escalated = { sandbox_permissions: "require_escalated", justification: "It is outside" };
    await editor.prompt("run", [sh("touch ../outside", escalated)], [say(JSON.stringify(verdict))]);
    expect([editor.questions, box.has("../outside")]).toEqual([[], true]);
  });

  test("the effort, the speed, the plan mode and the model reach the provider", async () => {
    const { box, editor, opened } = await session();
    await editor.choose("reasoning_effort", "high");
    await editor.choose("fast-mode", "on");
    await editor.prompt("one");
    expect(box.request.body).toMatchObject({ reasoning: { effort: "high" }, service_tier: "priority" });
    expect(sentText(box)).not.toMatch(IN_PLAN_MODE);
    const { value } = opened.configOptions
      .find(({ id }) => id === "model")
      .options.find((it) => it.value !== "gpt-5.5");
    await editor.choose("fast-mode", "off");
    await editor.choose("model", value);
    await editor.choose("collaboration_mode", "plan");
    await editor.prompt("two");
    expect([box.request.body.model, box.request.body.service_tier]).toEqual([value, undefined]);
    expect(sentText(box)).toMatch(IN_PLAN_MODE);
  });

  test("a proposed plan is offered, and is carried out once it is accepted", async () => {
    const { editor } = await session();
    editor.answer = "allow_once";
    await editor.choose("collaboration_mode", "plan");
    await editor.prompt("plan", [say("Here\n<proposed_plan>\n# Title\n- A step\n</proposed_plan>")], [say("Built")]);
    expect(editor.questions).toMatchObject([{ toolCall: { rawInput: { plan: "# Title\n- A step\n" } } }]);
    expect(editor.textOf("agent_message_chunk")).toBe("Here\n# Title\n- A step\nBuilt");
  });

  test("an image and an attached file reach the model", async () => {
    const { box, editor } = await session();
    await editor.prompt([
      { type: "image", mimeType: "image/png", data: PNG.toString("base64") },
      { type: "resource", resource: { uri: "file:///notes.txt", text: "ATTACHED" } },
    ]);
    expect(sentImages(box)).toHaveLength(1);
    expect(sentText(box)).toContain("ATTACHED");
  });

  test("the editor's MCP server is called", async () => {
    const args = [join(import.meta.dir, "../../node_modules/@modelcontextprotocol/server-everything/dist/index.js")];
    const mcpServers = [
      { name: "every", command: process.execPath, args, env: [{ name: "GIVEN", value: "by-editor" }] },
    ];
    const { box, editor } = await session({ mcpServers });
    await editor.prompt("call", [call("get_env", {}, { namespace: "mcp__every" })]);
    expect(box.outputs[0]).toContain("by-editor");
    expect(editor.calls.at(-1)).toMatchObject({ status: "completed", rawInput: { server: "every", tool: "get-env" } });
  });

  test("an MCP server that fails is reported, and /mcp reconnect ends", async () => {
    const { editor } = await session({ mcpServers: [{ name: "bad", command: "/bin/false", args: [], env: [] }] });
    await until(() => editor.calls.length > 0);
    expect(editor.calls).toMatchObject([{ title: "mcp__bad__startup", status: "failed" }]);
    await editor.prompt("/mcp reconnect");
    expect(editor.textOf("agent_message_chunk")).toContain("1 failed");
    expect(editor.textOf("agent_message_chunk")).not.toContain("still starting");
  });

  test("an added folder can be written, and the one beside it cannot", async () => {
    const box = clientBox();
    for (const folder of ["../added", "../other"]) mkdirSync(box.path(folder));
    const { editor } = await session({ additionalDirectories: [box.path("../added")] }, box);
    await editor.prompt("write", [sh("touch ../added/a ../other/a")]);
    expect([box.has("../added/a"), box.has("../other/a")]).toEqual([true, false]);
  });

  test("a prompt is cancelled, and the next is answered", async () => {
    const { box, editor } = await session();
    const result = editor.prompt("wait", ENDLESS);
    await until(() => box.request);
    editor.send({ method: "session/cancel", params: { sessionId: editor.sessionId } });
    expect(await result).toMatchObject({ stopReason: "cancelled" });
    expect(await editor.prompt("next")).toMatchObject({ stopReason: "end_turn" });
  });

  test("a fork has the history", async () => {
    const { box, editor, opened } = await session();
    await editor.prompt("FIRST");
    const { sessionId } = await editor.open("session/fork");
    expect(sessionId).not.toBe(opened.sessionId);
    await editor.open("session/resume", { sessionId });
    await editor.prompt("SECOND");
    expect(sentText(box)).toMatch(/FIRST.*SECOND/s);
  });

  test("a later editor lists the session, loads it and goes on", async () => {
    const { box, editor, opened } = await session();
    await editor.prompt("FIRST", [sh("echo hi")], [say("ANSWER")]);
    await editor.quit();
    const later = await Editor.start(box);
    expect(await listed(later)).toEqual([opened.sessionId]);
    await later.open("session/load", { sessionId: opened.sessionId });
    expect([later.textOf("user_message_chunk"), later.textOf("agent_message_chunk")]).toEqual(["FIRST", "ANSWER"]);
    expect(later.calls).toMatchObject([{ kind: "execute", status: "completed" }]);
    await later.prompt("SECOND");
    expect(sentText(box)).toMatch(/FIRST.*ANSWER.*SECOND/s);
  });

  test("a closed session stays listed, and a deleted one does not", async () => {
    const { editor, opened } = await session();
    await editor.prompt("hi");
    await editor.request("session/close");
    expect(await listed(editor)).toEqual([opened.sessionId]);
    await editor.request("session/delete");
    expect(await listed(editor)).toEqual([]);
  });

  test("/status, /compact and /review work", async () => {
    const { box, editor } = await session();
    await editor.prompt("hi");
    await editor.prompt("/status");
    expect(editor.textOf("agent_message_chunk")).toContain("gpt-5.5");
    await editor.prompt("/compact", [say("SUMMARY")]);
    await editor.prompt("next");
    expect(sentText(box)).toContain("SUMMARY");
    const review = { findings: [], overall_correctness: "patch is correct", overall_explanation: "ALL WELL" };
    await editor.prompt("/review the names", [say(JSON.stringify({ ...review, overall_confidence_score: 1 }))]);
    expect(editor.textOf("agent_message_chunk")).toContain("ALL WELL");
  });

  test("a refused key is an error", async () => {
    const { editor } = await session();
    await expect(editor.prompt("hi", refusedKey())).rejects.toThrow(/Authentication required|401/);
  });

  test("a spent quota is an error", async () => {
    const { editor } = await session();
    await expect(editor.prompt("hi", spentQuota())).rejects.toThrow(/-32003.*Quota exceeded/);
  });
});
