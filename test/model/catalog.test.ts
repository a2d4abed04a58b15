// What the catalogue decides about a request, and what becomes of a model that it lacks.
import { describe, expect, test } from "bun:test";
import { TestFrontEnd } from "../support/agent.ts";
import { Box } from "../support/box.ts";
import { ChatGptBox, MODELS } from "../support/chatgpt.ts";
import { call, httpError, instructionsIn, ScriptedModel } from "../support/model.ts";
import { certify, relayTo } from "../support/network.ts";

const toolNames = ({ tools }) => tools.map(({ name, type }) => name ?? type);

test.each([
  ["gpt-5.5", "ultra", "xhigh"],
  ["gpt-5.5", "max", "xhigh"],
  ["gpt-5.5", "minimal", "low"],
  ["gpt-5.5", "none", "none"],
  ["gpt-6-luna", "ultra", "max"],
  ["gpt-6-sol", "ultra", "max"],
  ["gpt-6.3-astra", "persistent", "xhigh"],
])("%s is sent the effort %s as %s", async (model, effort, sent) => {
  const box = new Box({ model, config: `model_reasoning_effort = "${effort}"` });
  await box.turn();
  expect(box.request.body.reasoning.effort).toBe(sent);
});

test.each([
  ["gpt-5.5", "flex", "flex"],
  ["gpt-5.5", "ultrafast", undefined],
  ["gpt-daybreak-red-latest", "fast", undefined],
  ["qwen3", "scale", "scale"],
])("%s is sent the tier %s as %p", async (model, tier, sent) => {
  const box = new Box({ model, config: `service_tier = "${tier}"` });
  await box.turn();
  expect(box.request.body.service_tier).toBe(sent);
});

test("a model that takes no reasoning summary is asked for none", async () => {
  const box = new Box({ config: 'model_catalog_json = "models.json"\nmodel_reasoning_summary = "detailed"' });
  const models = [{ slug: "gpt-5.5", supports_reasoning_summary_parameter: false }];
  box.write(`${box.codexHome}/models.json`, JSON.stringify({ models }));
  await box.turn();
  expect(box.request.body.reasoning).toEqual({});
});

test("Plan mode thinks at medium effort by default", async () => {
  const box = new Box({ model: null });
  const frontEnd = await new TestFrontEnd(box).open();
  await frontEnd.turn([]);
  await frontEnd.agent.request("thread/settings/update", { threadId: frontEnd.thread.id, mode: "plan" });
  await frontEnd.turn([]);
  expect(box.model.requests.map(({ body }) => body.reasoning.effort)).toEqual(["low", "medium"]);
});

test("list_agent_models names the models that are not hidden, with their efforts", async () => {
  const box = new Box();
  await box.turn([[call("list_agent_models")]]);
  expect(box.outputs[0]).toContain("- gpt-6.2-sol: a context of 500000 tokens; efforts low (default), medium,");
  expect(box.outputs[0]).not.toContain("codex-auto-review");
});

test("send_message_to_user_async reaches the person, and the turn goes on", async () => {
  const box = new Box({ model: null });
  const { stdout, stderr } = await box.turn([[call("send_message_to_user_async", { message: "HEADS-UP" })]]);
  expect([stdout, stderr, box.outputs]).toEqual(["done\n", expect.stringContaining("HEADS-UP"), ['{"accepted":true}']]);
});

describe("a model that the catalogue lacks", () => {
  test.each([
    ["gpt-7-nova", Box],
    ["openai/gpt-6.9", Box],
    ["gpt-5.9", ChatGptBox],
  ])("%s is OpenAI's, so it keeps search, sub-agents and the full prompt, with a warning", async (model, Kind) => {
    const box = new Kind({ model });
    const { stderr } = await box.turn();
    expect(stderr).toContain(`warning: ${model} is not in the catalogue`);
    expect(toolNames(box.request.body)).toEqual(expect.arrayContaining(["web_search", "multi_agent_v1"]));
    expect(instructionsIn(box.request.body)).toStartWith("You are codEx");
  });

  test.each([
    ["gpt-35-turbo", Box],
    ["gpt-oss:20b", ChatGptBox],
  ])("%s gets the plain form, without a warning", async (model, Kind) => {
    const box = new Kind({ model });
    const { stderr } = await box.turn();
    expect(stderr).not.toContain("catalogue");
    expect(box.request.body.tools.filter(({ type }) => type !== "function")).toEqual([]);
  });
});

describe("discovery with an API key", () => {
  const served = { models: [{ slug: "plan-only", priority: 0, supported_in_api: false }, { slug: "gpt-new" }] };
  const slugsOf = async (box) => JSON.parse((await box.run(["debug", "models"])).stdout).models.map(({ slug }) => slug);

  function withCatalogUrl(config) {
    const box = new Box();
    box.configure({ model: null, config, provider: `model_catalog_url = "${box.model.url}/catalog"` });
    box.model.routes["/v1/catalog"] = served;
    return box;
  }

  test("model_catalog_url serves the models, once", async () => {
    const box = withCatalogUrl();
    await box.turn();
    await box.turn();
    expect(box.request.body.model).toBe("gpt-new");
    expect(box.model.otherRequests.map(({ headers }) => headers.authorization)).toEqual(["Bearer sk-test-secret"]);
  });

  test("it can be switched off", async () => {
    const box = withCatalogUrl("features.api_key_model_discovery = false");
    await box.turn();
    expect([box.request.body.model, box.model.otherRequests]).toEqual(["gpt-6.3-astra", []]);
  });

  test("a refusal leaves the bundled models, and is not waited for at every start", async () => {
    const box = withCatalogUrl();
    box.model.routes["/v1/catalog"] = () => httpError(403);
    await box.turn();
    await box.turn();
    expect([box.request.body.model, box.model.otherRequests.length]).toEqual(["gpt-6.3-astra", 1]);
  });

  test("a catalogue at another address gets neither the key nor the provider's headers", async () => {
    const box = new Box();
    const other = new ScriptedModel();
    other.routes["/v1/catalog"] = served;
    box.configure({ provider: `model_catalog_url = "${other.url}/catalog"\nhttp_headers.api-key = "sk-test-header"` });
    expect(await slugsOf(box)).toEqual(["gpt-new"]);
    expect(JSON.stringify(other.otherRequests)).not.toContain("sk-test");
  });

  test("a host in ChatGPT's place never gets an API key", async () => {
    const box = new ChatGptBox();
    box.write(`${box.codexHome}/config.toml`, `chatgpt_base_url = "${box.origin}/backend-api/"`);
    box.write(box.authPath, '{"auth_mode":"apikey","OPENAI_API_KEY":"sk-key"}');
    expect(await slugsOf(box)).toContain("gpt-6.3-astra");
    expect(box.model.otherRequests).toEqual([]);
  });

  test("OpenAI's own catalogue comes from ChatGPT's backend", async () => {
    const box = new Box();
    const backend = new ScriptedModel({ tls: await certify(box, "DNS:chatgpt.com") });
    const proxy = await relayTo(backend, { isProxy: true });
    backend.routes[MODELS] = served;
    box.write(`${box.codexHome}/config.toml`, "");
    Object.assign(box.env, { CODEX_API_KEY: "sk-key", HTTPS_PROXY: proxy.origin });
    expect(await slugsOf(box)).toEqual(["gpt-new"]);
    expect([proxy.targets, backend.otherRequests[0].headers.authorization]).toEqual([
      ["chatgpt.com:443"],
      "Bearer sk-key",
    ]);
  });

  test("an address that is no URL is named", async () => {
    const { stderr } = await new Box({ provider: 'model_catalog_url = "models"' }).turn([], { status: 1 });
    expect(stderr).toContain('The model_catalog_url of provider "scripted" must be a URL');
  });
});
