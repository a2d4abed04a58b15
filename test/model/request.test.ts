import { expect, test } from "bun:test";
import { Box } from "../support/box.ts";
import { PNG } from "../support/images.ts";
import { call, instructionsIn, js, patchText, say, sh, think } from "../support/model.ts";

const fixed = { tool_choice: "auto", store: false, stream: true, include: ["reasoning.encrypted_content"] };
const names = (tools) => tools.map((tool) => tool.name ?? tool.type);

test("the classic form", async () => {
  const box = new Box();
  await box.turn([], { args: ["-c", "service_tier=fast"] });
  const { body, headers } = box.request;
  expect(body).toMatchObject({
    ...fixed,
    parallel_tool_calls: true,
    service_tier: "priority",
    text: { verbosity: "low" },
  });
  expect(body.reasoning).toEqual({ effort: "medium" });
  expect([body.instructions, instructionsIn(body)]).toEqual([undefined, expect.stringMatching(/^You are codEx/)]);
  expect(names(body.tools)).toEqual([
    "exec_command",
    "write_stdin",
    "apply_patch",
    "view_image",
    "create_goal",
    "get_goal",
    "update_goal",
    "list_agent_models",
    "multi_agent_v1",
    "web_search",
  ]);
  expect(headers).toMatchObject({ authorization: "Bearer sk-test-secret", "thread-id": body.prompt_cache_key });
});

test("the lite form, at under half the size of Codex's", async () => {
  const box = new Box({ model: null });
  await box.turn([], { args: ["-c", "model_reasoning_effort=ultra", "-i", box.write("a.png", PNG), "--"] });
  const { body, headers, raw } = box.request;
  expect(headers["x-openai-internal-codex-responses-lite"]).toBe("true");
  expect(body).toMatchObject({ ...fixed, model: "gpt-6.3-astra", parallel_tool_calls: false });
  expect([body.tools, body.instructions]).toEqual([undefined, undefined]);
  expect(body.reasoning).toEqual({ effort: "xhigh", context: "all_turns" });
  expect(body.input[0].tools.map((space) => [space.name, names(space.tools)])).toEqual([
    ["functions", ["exec", "wait", "request_user_input_async", "send_message_to_user_async", "list_agent_models"]],
    ["clock", ["sleep"]],
    ["collaboration", ["followup_task", "interrupt_agent", "list_agents", "send_message", "spawn_agent", "wait_agent"]],
  ]);
  expect(body.input.at(-1).content[1]).toEqual({ type: "input_image", image_url: expect.any(String) });
  expect(Buffer.byteLength(raw)).toBeLessThan(53_000 / 2);
});

test("an unknown model gets plain functions, apply_patch among them", async () => {
  const box = new Box({ model: "qwen3-coder" });
  await box.turn([[call("apply_patch", { input: patchText("*** Add File: a", "+hi") })]]);
  expect(new Set(box.request.body.tools.map((tool) => tool.type))).toEqual(new Set(["function"]));
  expect(box.read("a")).toBe("hi\n");
});

test.each([
  ["gpt-5.5", sh("echo 1")],
  [null, js('notify("early"); text(await tools.exec_command({ cmd: "echo 1" }))')],
])("with model %p, each request extends the last byte for byte, across a resume too", async (model, action) => {
  const box = new Box({ model });
  await box.turn([[think("a"), { ...say("b"), unknown: 1 }, action], [action]]);
  box.write("AGENTS.md", "New rules.");
  await box.nextTurn([[action]], { sandbox: "read-only" });
  const upToInputEnd = ({ raw, body }) => raw.slice(0, raw.indexOf('"input":') + 7 + JSON.stringify(body.input).length);
  expect(box.model.requests).toHaveLength(5);
  box.model.requests.reduce((before, after) => {
    expect(after.raw).toStartWith(upToInputEnd(before));
    expect(after.body.tools).toEqual(before.body.tools);
    return after;
  });
  for (const news of ["New rules.", "They cannot write anywhere."]) expect(box.request.raw.split(news)).toHaveLength(2);
  expect(box.request.raw.split("<environment_context>")).toHaveLength(2);
});

test("end_turn: false asks again", async () => {
  const box = new Box();
  const { stdout } = await box.turn([{ items: [say("first")], completed: { end_turn: false } }, [say("second")]]);
  expect(stdout).toBe("second\n");
});

test("model_catalog_json replaces the catalogue", async () => {
  const box = new Box({ model: null, config: 'model_catalog_json = "models.json"' });
  const models = [{ slug: "blind", input_modalities: ["text"], base_instructions: "Be brief.", later_field: 1 }];
  box.write(`${box.codexHome}/models.json`, JSON.stringify({ models }));
  await box.turn([], { args: ["-i", box.write("a.png", PNG), "--"] });
  expect([box.request.body.model, instructionsIn(box.request.body)]).toEqual(["blind", "Be brief."]);
  expect(box.request.raw).not.toMatch(/input_image|view_image/);
});

test("a long string in config.toml is the same whatever its line endings", async () => {
  const box = new Box({ config: 'developer_instructions = """\r\none\r\ntwo"""' });
  await box.turn();
  expect(box.request.body.input[1].content[0].text).toContain("\none\ntwo\n");
});
