// The official Python SDK, which checks each of the app server's messages against its own models.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { join } from "node:path";
import { readLines } from "../../src/host/lines.ts";
import { until } from "../support/box.ts";
import { afterTest } from "../support/cleanup.ts";
import { PNG } from "../support/images.ts";
import { httpError, patch, say, sh, think } from "../support/model.ts";
import { installPythonSdk } from "../support/peers.ts";
import { clientBox, clientSteps, ENDLESS, killSession, refusedKey, sentImages, sentText, spentQuota } from "./steps.ts";

const { python, folder } = await installPythonSdk();

clientSteps(import.meta.path, () => {
  // The SDK takes a second to import, so all the steps share one Python.
  let child = null;
  let lines = null;
  beforeAll(() => {
    child = Bun.spawn([python, join(import.meta.dir, "python-session.py")], {
      env: { PYTHONPATH: folder },
      stdin: "pipe",
      detached: true,
    });
    lines = readLines(child.stdout);
  });
  afterAll(() => killSession(child));

  async function py(...code) {
    child.stdin.write(`${JSON.stringify(code.join("\n"))}\n`);
    child.stdin.flush();
    const { value, error } = JSON.parse((await lines.next()).value);
    if (error) throw new Error(error);
    return value;
  }

  /** Sets `config`, `codex` and `thread` in Python. */
  async function connect(...replies) {
    const box = clientBox();
    box.model.replies = replies;
    const config = { codex_bin: box.executable, cwd: box.workspace, env: box.env };
    afterTest(() => py("codex.close()"));
    await py(
      `config = CodexConfig(**${JSON.stringify(config)})`,
      "codex = Codex(config)",
      "thread = codex.thread_start(sandbox=Sandbox.workspace_write)",
      "thread.id",
    );
    return box;
  }

  const previews = (options = "") => py(`[it.preview for it in codex.thread_list(${options}).data]`);

  test("the models are listed, and a key signs in and out", async () => {
    const box = await connect();
    expect(await py("[it.id for it in codex.models().data]")).toContain("gpt-5.5");
    expect(await py("codex.account()")).toMatchObject({ requires_openai_auth: false });
    await py('codex.login_api_key("sk-test-key")');
    expect(box.read(join(box.codexHome, "auth.json"))).toContain("sk-test-key");
    await py("codex.logout()");
    expect(box.has(join(box.codexHome, "auth.json"))).toBe(false);
  });

  test("a turn has its items, its answer, its usage and its times", async () => {
    await connect([think("Hmm"), sh("echo hi")], [patch("*** Add File: a", "+1")], [say("made")]);
    expect(await py('thread.run("go")')).toMatchObject({
      final_response: "made",
      usage: { total: { output_tokens: 30 } },
      duration_ms: expect.any(Number),
      items: [
        { type: "userMessage" },
        { type: "reasoning", summary: ["Hmm"] },
        { type: "commandExecution", aggregated_output: "hi\n", exit_code: 0 },
        { type: "fileChange", status: "completed" },
        { type: "agentMessage" },
      ],
    });
  });

  test("every notification of a stream fits the SDK's model of it", async () => {
    await connect([sh("echo hi")], [patch("*** Add File: a", "+1")]);
    const kinds = await py('[type(it.payload).__name__ for it in thread.turn("go").stream()]');
    expect(kinds).toContainValues(["AgentMessageDeltaNotification", "TurnDiffUpdatedNotification"]);
    expect(kinds).not.toContain("UnknownNotification");
  });

  test("a schema, an effort and instructions reach the model, and a tier holds for one turn", async () => {
    const box = await connect();
    await py(
      'thread = codex.thread_start(base_instructions="BASE RULES", developer_instructions="BE BRIEF")',
      'thread.run("one", output_schema={"type": "object"}, effort="high", turn_service_tier="priority")',
    );
    const text = { format: { schema: { type: "object" } } };
    expect(box.request.body).toMatchObject({ text, reasoning: { effort: "high" }, service_tier: "priority" });
    expect(box.request.raw).toMatch(/BASE RULES.*BE BRIEF/s);
    await py('thread.run("two")');
    expect(box.request.body.service_tier).toBeUndefined();
  });

  test("images and a skill reach the model", async () => {
    const box = await connect();
    const skill = box.write(".agents/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies\n---\nSKILL BODY");
    const images = `LocalImageInput("${box.write("a.png", PNG)}"), ImageInput("data:image/png;base64,${PNG.toString("base64")}")`;
    await py(
      "codex.close()",
      "codex = Codex(config)",
      `codex.thread_start().run([${images}, SkillInput("tidy", "${skill}")])`,
    );
    expect(sentImages(box)).toHaveLength(2);
    expect(sentText(box)).toContain("SKILL BODY");
  });

  test("a skill is listed with its interface, less what is unfit to show", async () => {
    const box = await connect();
    box.write(
      ".agents/skills/tidy/SKILL.md",
      "---\nname: tidy\ndescription: Tidies\nmetadata:\n  short-description: Short\n---\n",
    );
    const fields = ["display_name: Tidy", "brand_color: red", "icon_small: ./assets/a.png", "icon_large: ../a.png"];
    box.write(".agents/skills/tidy/agents/openai.yaml", ["interface:", ...fields].join("\n  "));
    const skills = await py(
      "from openai_codex.generated.v2_all import SkillsListResponse",
      'codex._client.request("skills/list", {"forceReload": True}, response_model=SkillsListResponse).data[0].skills',
    );
    const icons = { icon_small: box.path(".agents/skills/tidy/assets/a.png"), icon_large: null };
    expect(skills.find(({ name }) => name === "tidy")).toMatchObject({
      short_description: "Short",
      interface: { display_name: "Tidy", brand_color: null, ...icons },
    });
  });

  test("an external message is a tool's output, and does not make its thread listed", async () => {
    const box = await connect();
    await py('thread.run(ExternalMessage("mail", "FROM OUTSIDE"))');
    expect(box.outputs).toEqual(["FROM OUTSIDE"]);
    expect(await previews()).toEqual([]);
    await py('thread.run("mine")');
    expect(await previews()).toEqual(["mine"]);
  });

  test("the read-only sandbox holds when approvals are denied", async () => {
    const box = await connect([sh("touch a")]);
    await py('thread.run("go", sandbox=Sandbox.read_only, approval_mode=ApprovalMode.deny_all)');
    expect(box.outputs[0]).toContain("Read-only file system");
  });

  test("a turn is steered", async () => {
    const held = Promise.withResolvers();
    const box = await connect(() => held.promise);
    await py('turn = thread.turn("go")', "turn.id");
    await until(() => box.request);
    await py('turn.steer("STEERED")');
    held.resolve([say("first")]);
    expect(await py("turn.run().final_response")).toBe("done");
    expect(sentText(box)).toContain("STEERED");
  });

  test("a turn is interrupted", async () => {
    const box = await connect(ENDLESS);
    await py('turn = thread.turn("go")', "turn.id");
    await until(() => box.request);
    expect(await py("turn.interrupt()", "turn.run().status")).toBe("interrupted");
  });

  test("a later server reads a named thread, resumes it and forks it", async () => {
    const box = await connect([sh("echo hi")]);
    const live = await py('thread.run("FIRST").items');
    await py('thread.set_name("Named")', "codex.close()");
    const { thread } = await py(
      "codex = Codex(config)",
      "thread = codex.thread_resume(thread.id)",
      "thread.read(include_turns=True)",
    );
    expect(thread).toMatchObject({ name: "Named", originator: "codex_python_sdk" });
    const { items } = thread.turns[0];
    expect(items.map(({ type }) => type)).toEqual(["userMessage", "commandExecution", "agentMessage"]);
    const facts = (item) => [item.started_at_ms, item.completed_at_ms, item.process_id];
    expect(items.map(facts)).toEqual(live.map(facts));
    expect(facts(items[1])).toEqual([expect.any(Number), expect.any(Number), expect.stringMatching(/^\d+$/)]);
    await py('codex.thread_fork(thread.id).run("SECOND")');
    expect(sentText(box)).toMatch(/FIRST.*SECOND/s);
  });

  test("threads are listed both ways, searched, archived and restored", async () => {
    await connect();
    await py(
      'thread.run("apple")',
      'codex.thread_start().run("pear")',
      'codex.thread_start(ephemeral=True).run("plum")',
    );
    expect([await previews(), await previews('sort_direction="asc"'), await previews('search_term="pear"')]).toEqual([
      ["pear", "apple"],
      ["apple", "pear"],
      ["pear"],
    ]);
    await py("codex.thread_archive(thread.id)");
    expect([await previews(), await previews("archived=True")]).toEqual([["pear"], ["apple"]]);
    await py("codex.thread_unarchive(thread.id).id");
    expect(await previews()).toEqual(["pear", "apple"]);
  });

  test("a thread is compacted", async () => {
    const box = await connect([say("one")], [say("SUMMARY")]);
    await py('thread.run("go")', "thread.compact()");
    await until(
      async () => (await py("[it.status for it in thread.read(include_turns=True).thread.turns]"))[1] === "completed",
    );
    await py('thread.run("next")');
    expect(sentText(box)).toContain("SUMMARY");
  });

  test("the asynchronous client runs a turn", async () => {
    await connect([say("awaited")]);
    const main = [
      "async def main():",
      " async with AsyncCodex(config) as it:",
      '  return await (await it.thread_start()).run("go")',
    ];
    expect(await py("import asyncio", ...main, "asyncio.run(main()).final_response")).toBe("awaited");
  });

  const failure = (code) => ({ end: { type: "response.failed", response: { error: { code, message: "No" } } } });
  test.each([
    [{ http_connection_failed: { http_status_code: 401 } }, refusedKey],
    ["usageLimitExceeded", spentQuota],
    ["serverOverloaded", () => httpError(503, { code: "server_is_overloaded", message: "Busy" })],
    ["contextWindowExceeded", () => failure("context_length_exceeded")],
  ])("a failed turn keeps its kind: %j", async (kind, reply) => {
    await connect(reply, reply, reply);
    expect(await py('list(thread.turn("go").stream())[-1].payload.turn.error.codex_error_info')).toEqual(kind);
  });
});
