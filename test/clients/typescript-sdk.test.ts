// The official TypeScript SDK, which runs `codex exec`.
import { expect, test } from "bun:test";
import { mkdirSync } from "node:fs";
import { PNG } from "../support/images.ts";
import { httpError, patch, say, sh, think } from "../support/model.ts";
import { installTypeScriptSdk } from "../support/peers.ts";
import { clientBox, clientSteps, ENDLESS, inNode, refusedKey, sentImages, sentText, spentQuota } from "./steps.ts";

const SDK = await installTypeScriptSdk();

/** Runs one turn. The result has the thread's id, and the turn, its events or its error. */
function run(box, replies, given = {}) {
  box.model.replies = replies;
  const step = async ({ executable, cwd, client, thread: options, id, input = "go", turn, stream }, { Codex }) => {
    const codex = new Codex({ codexPathOverride: executable, ...client });
    const settings = { workingDirectory: cwd, sandboxMode: "workspace-write", approvalPolicy: "never", ...options };
    const thread = id ? codex.resumeThread(id, settings) : codex.startThread(settings);
    const stop = new AbortController();
    const events = [];
    try {
      if (!stream) return { ...(await thread.run(input, turn)), id: thread.id };
      for await (const event of (await thread.runStreamed(input, { ...turn, signal: stop.signal })).events) {
        events.push(event);
        if (event.type === stream.abortAt) stop.abort();
      }
      return { events };
    } catch (error) {
      return { error: error.message };
    }
  };
  return inNode(box, [SDK], step, given);
}

clientSteps(import.meta.path, () => {
  test("a turn has its reasoning, its tools, its answer and its usage", async () => {
    const box = clientBox();
    expect(
      await run(box, [[think("Hmm"), sh("echo hi")], [patch("*** Add File: a", "+1")], [say("made")]]),
    ).toMatchObject({
      finalResponse: "made",
      usage: { output_tokens: 30 },
      items: [
        { type: "reasoning", text: "Hmm" },
        { type: "command_execution", aggregated_output: "hi\n", exit_code: 0, status: "completed" },
        { type: "file_change", changes: [{ path: box.path("a"), kind: "add" }], status: "completed" },
        { type: "agent_message", text: "made" },
      ],
    });
    expect(box.read("a")).toBe("1\n");
  });

  test("a thread is resumed, with a schema, as a stream", async () => {
    const box = clientBox();
    const { id } = await run(box, [[say("ANSWER")]], { input: "FIRST" });
    const outputSchema = { type: "object", properties: { n: { type: "number" } } };
    const { events } = await run(box, [[say('{"n":1}')]], { id, input: "SECOND", turn: { outputSchema }, stream: {} });
    expect(events.map(({ type }) => type)).toEqual([
      "thread.started",
      "turn.started",
      "item.completed",
      "turn.completed",
    ]);
    expect([events[0].thread_id, box.request.body.text.format.schema]).toEqual([id, outputSchema]);
    expect(sentText(box)).toMatch(/FIRST.*ANSWER.*SECOND/s);
  });

  test("the options, the config and an image reach the model", async () => {
    const box = clientBox();
    const input = [
      { type: "text", text: "look" },
      { type: "local_image", path: box.write("a.png", PNG) },
    ];
    const thread = { modelReasoningEffort: "high", networkAccessEnabled: false, webSearchMode: "disabled" };
    await run(box, [], { input, thread, client: { config: { developer_instructions: "BE BRIEF" } } });
    expect([box.request.body.reasoning.effort, sentImages(box).length]).toEqual(["high", 1]);
    expect(box.request.raw).not.toContain('"type":"web_search"');
    expect(sentText(box)).toContain("BE BRIEF");
  });

  test("an added folder can be written, and the one beside it cannot", async () => {
    const box = clientBox();
    for (const folder of ["../added", "../other"]) mkdirSync(box.path(folder));
    await run(box, [[sh("touch ../added/a ../other/a")]], {
      thread: { additionalDirectories: [box.path("../added")] },
    });
    expect([box.has("../added/a"), box.has("../other/a")]).toEqual([true, false]);
  });

  test("a signal aborts the turn", async () => {
    const { error } = await run(clientBox(), [ENDLESS], { stream: { abortAt: "turn.started" } });
    expect(error).toContain("aborted");
  });

  test.each([
    ["No such model", () => httpError(400, { message: "No such model" })],
    ["Incorrect API key", refusedKey],
    ["Quota exceeded", spentQuota],
  ])("a failed turn throws: %s", async (reason, reply) => {
    expect((await run(clientBox(), [reply()])).error).toContain(reason);
  });
});
