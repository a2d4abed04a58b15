// The official TypeScript SDK drives codEx as it would Codex.
import { expect, test } from "bun:test";
import { Box, EXECUTABLE } from "../support/box.ts";
import { httpError, patch, say, sh } from "../support/model.ts";
import { installSdk } from "../support/peers.ts";
import { dialogueIn } from "../support/rollouts.ts";

const { Codex } = await import(await installSdk());

function client() {
  const box = new Box();
  const codex = new Codex({ codexPathOverride: EXECUTABLE, env: box.env });
  const options = {
    workingDirectory: box.workspace,
    sandboxMode: "workspace-write",
    approvalPolicy: "never",
    modelReasoningEffort: "high",
    networkAccessEnabled: false,
    webSearchMode: "disabled",
  };
  return { box, codex, options };
}

test("the SDK runs a turn with tools, and resumes it with a schema", async () => {
  const { box, codex, options } = client();
  box.model.replies = [[sh("echo hi")], [patch("*** Add File: a", "+1")], [say("made")], [say('{"n":1}')]];
  const thread = codex.startThread(options);
  expect(await thread.run("one")).toMatchObject({
    finalResponse: "made",
    usage: { output_tokens: 30 },
    items: [
      { type: "command_execution", aggregated_output: "hi\n", exit_code: 0, status: "completed" },
      { type: "file_change", changes: [{ path: box.path("a"), kind: "add" }], status: "completed" },
      { type: "agent_message", text: "made" },
    ],
  });
  expect([box.read("a"), box.request.body.reasoning.effort]).toEqual(["1\n", "high"]);

  const outputSchema = { type: "object", properties: { n: { type: "number" } } };
  const { events } = await codex.resumeThread(thread.id, options).runStreamed("two", { outputSchema });
  const types = (await Array.fromAsync(events)).map(({ type }) => type);
  expect(types).toEqual(["thread.started", "turn.started", "item.completed", "turn.completed"]);
  expect([dialogueIn(box), box.request.body.text.format.schema]).toEqual([["one", "made", "two"], outputSchema]);
});

test("the SDK throws the provider's reason for a failed turn", async () => {
  const { box, codex, options } = client();
  box.model.replies = [httpError(400, { message: "No such model" })];
  await expect(codex.startThread(options).run("one")).rejects.toThrow("No such model");
});
