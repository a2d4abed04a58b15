import { expect, test } from "bun:test";
import { TestFrontEnd } from "../support/agent.ts";
import { Box } from "../support/box.ts";
import { PNG } from "../support/images.ts";
import { say, sh } from "../support/model.ts";
import { Screen, trustedBox } from "../support/screen.ts";
import { asLlamaCpp, asLmStudio, asOllama, chatSay } from "../support/servers.ts";

const oss = (...more) => ({ args: ["--oss", ...more] });
const lines = (...steps) => new Response(steps.map((step) => `${JSON.stringify(step)}\n`).join(""));

test("a local model gets a short prompt, and no developer message", async () => {
  const box = new Box({ model: "qwen3-coder", config: 'developer_instructions = "BE-BRIEF"' });
  asOllama(box, ["qwen3-coder:latest"]);
  await box.turn([], oss());
  await box.nextTurn([], { ...oss(), sandbox: "read-only" });
  const { instructions, input, tools } = box.request.body;
  expect(input.map(({ role }) => role)).toEqual(["user", "user", "assistant", "user", "user"]);
  expect(instructions).toContain("BE-BRIEF");
  expect(instructions.length + JSON.stringify(tools).length).toBeLessThan(6000);
});

test.each([
  [["a:cloud", "b:1b", "gpt-oss:20b"], [], "gpt-oss:20b"],
  [["a:cloud", "nomic-embed-text:latest", "b:1b"], [], "b:1b"],
  [["a:1b", "b:latest"], ["-m", "b"], "b"],
])("of Ollama's %j, --oss %j takes %s without a download", async (names, args, model) => {
  const box = new Box();
  asOllama(box, names);
  const { stderr } = await box.turn([], oss(...args));
  expect([box.request.body.model, box.request.headers.authorization]).toEqual([model, undefined]);
  expect([stderr.includes("provider: ollama"), box.model.requestsTo("/api/pull")]).toEqual([true, []]);
});

test("a model that Ollama lacks is downloaded, with progress on stderr", async () => {
  const box = new Box();
  asOllama(box, ["a:1b"]);
  const layer = (completed) => ({ status: "pulling \x1b[2Jab", total: 2e9, completed });
  box.model.routes["/api/pull"] = () => lines(layer(1e9), layer(1.01e9), layer(2e9), { status: "success" });
  const { stdout, stderr } = await box.turn([], oss("-c", "model=new"));
  expect(stderr).toContain("pulling \\x1b[2Jab: 50% of 2000 MB\npulling \\x1b[2Jab: 100% of 2000 MB\n");
  expect([stdout, box.model.requestsTo("/api/pull")[0].body, box.request.body.model]).toEqual([
    "done\n",
    { model: "new" },
    "new",
  ]);
});

test.each([
  [{ error: "file does not exist" }, "could not download gpt-oss:20b: file does not exist"],
  [{ status: "pulling ab" }, "stopped before the end"],
])("a download that ends in %j fails", async (last, message) => {
  const box = new Box();
  asOllama(box, []);
  box.model.routes["/api/pull"] = () => lines({ status: "pulling manifest" }, last);
  expect((await box.turn([], { ...oss(), status: 1 })).stderr).toContain(message);
  expect(box.model.requests).toEqual([]);
});

test.each([
  [["--oss"], "found no Ollama, LM Studio or llama.cpp"],
  [["--local-provider", "lmstudio"], "lms server start"],
  [["--local-provider", "openai"], 'one of ollama, lmstudio, llamacpp, scripted, not "openai"'],
])("%j without such a server says so, and asks no other provider", async (args, message) => {
  const box = new Box();
  expect((await box.turn([], { args, status: 1 })).stderr).toContain(message);
  expect(box.model.requests).toEqual([]);
});

test("a provider of the person's own may be called llamacpp", async () => {
  const box = new Box();
  const path = `${box.codexHome}/config.toml`;
  box.write(path, box.read(path).replaceAll("scripted", "llamacpp"));
  await box.turn();
  expect([box.request.path, box.request.headers.authorization]).toEqual(["/v1/responses", "Bearer sk-test-secret"]);
});

test.each([
  ["Ollama", (box) => asOllama(box, ["m:latest"], { window: 10_000 })],
  ["LM Studio", (box) => asLmStudio(box, "m", 10_000)],
  ["llama.cpp", (box) => asLlamaCpp(box, 10_000)],
  ["vLLM", (box) => Object.assign(box.model.routes, { "/v1/models": { data: [{ id: "m", max_model_len: 10_000 }] } })],
])("%s tells the context, and a command's output is cut to suit it", async (_, serve) => {
  const box = new Box({ model: "m" });
  serve(box);
  const front = await new TestFrontEnd(box).open();
  await front.turn();
  await front.turn([[sh("seq 9000")]]);
  expect((await front.request("thread/info")).contextWindow).toBe(9500);
  expect(box.outputs[0].length).toBeWithin(5000, 5300);
});

test("a prompt that Ollama would cut in silence is refused, until its context has grown", async () => {
  const box = new Box({ model: "m" });
  asOllama(box, ["m:latest"], { window: 4096 });
  const front = await new TestFrontEnd(box).open();
  expect((await front.turn([], "word ".repeat(4000))).error.message).toContain("a context of 4096");
  expect(front.events.find(({ type }) => type === "warning").message).toContain("OLLAMA_CONTEXT_LENGTH");
  expect(box.model.requests).toEqual([]);
  asOllama(box, ["m:latest"]);
  expect((await front.turn()).status).toBe("completed");
  expect(box.request.raw).toContain("word ".repeat(4000));
});

test("a reply that fills the context is not taken for a whole one", async () => {
  const box = new Box({ model: "m" });
  asLlamaCpp(box, 10_000);
  const { stdout } = await box.turn([{ items: [say("HALF")], tokens: 9990 }, [say("SUMMARY")], [say("WHOLE")]]);
  expect(stdout).toBe("WHOLE\n");
});

test.each([3500, 5000])(
  "a dense message of %d digits that the server refuses does not block the next",
  async (digits) => {
    const box = new Box({ model: "m", provider: 'wire_api = "chat"' });
    asLlamaCpp(box, 4096);
    const refusal = () => Response.json({ error: { type: "exceed_context_size_error" } }, { status: 400 });
    const replies = Array(9).fill((body) => (/\d{2000}/.test(JSON.stringify(body)) ? refusal() : chatSay("ok")));
    await box.turn(replies, { prompt: "7".repeat(digits), status: 1 });
    expect((await box.nextTurn(replies)).stdout).toBe("ok\n");
  },
);

test.each([
  [["tools"], undefined, false],
  [["tools", "thinking", "vision"], "high", true],
])("a model with %j is sent no more than it can take", async (capabilities, effort, seesImage) => {
  const box = new Box({ config: 'model_reasoning_effort = "xhigh"' });
  asOllama(box, ["m:latest"], { capabilities });
  await box.turn([], oss("-i", box.write("a.png", PNG), "--json"));
  expect([box.request.body.reasoning.effort, box.request.raw.includes("data:image")]).toEqual([effort, seesImage]);
});

test("the first run offers the server that is running, and /model lists its models", async () => {
  const box = trustedBox();
  const path = `${box.codexHome}/config.toml`;
  box.write(path, box.read(path).replace(/^model = .*\nmodel_provider = .*/, `openai_base_url = "${box.model.url}"`));
  asOllama(box, ["first:1b", "second:7b"], { window: 10_000 });
  const screen = new Screen(box);
  await screen.see("Use Ollama");
  expect(screen.text).not.toMatch(/LM Studio|llama\.cpp/);
  await screen.press("up", "enter");
  await screen.see("second:7b");
  await screen.press("2");
  await screen.see("context left");
  await screen.turn("hello", { items: [say("hi")], tokens: 4740 });
  await screen.see("50% context left");
  expect([box.request.body.model, Bun.TOML.parse(box.read(path))]).toMatchObject([
    "second:7b",
    { model: "second:7b", model_provider: "ollama" },
  ]);
  await screen.send("/model");
  await screen.see(/1\. first:1b\s+› 2\. second:7b \(current\)/);
});

test("after --oss, /model saves the provider with the model", async () => {
  const box = trustedBox();
  asLlamaCpp(box);
  const screen = await Screen.open(box, oss());
  await screen.send("/model");
  await screen.see("smol.gguf (current)");
  await screen.press("enter");
  await screen.see("by default");
  const saved = Bun.TOML.parse(box.read(`${box.codexHome}/config.toml`));
  expect(saved).toMatchObject({ codex_fork: { model: "smol.gguf", model_provider: "llamacpp" } });
});

test("a dense prompt is put to Ollama's own API first, and only while it may not fit", async () => {
  const box = new Box({ model: "m" });
  asOllama(box, ["m:latest"], { window: 16_000 });
  const refusal = () => Response.json({ error: "the input length exceeds the context length" }, { status: 400 });
  box.model.routes["/api/chat"] = (body) => (!body.truncate && /\d{20000}/.test(JSON.stringify(body)) ? refusal() : {});
  const { stderr } = await box.turn([], { prompt: "7".repeat(20_000), status: 1 });
  expect([stderr.includes("exceeds the context length"), box.model.requests]).toEqual([true, []]);

  await box.turn([{ items: [sh("true")], tokens: 7000 }], { prompt: "word ".repeat(4000) });
  expect(box.model.requests).toHaveLength(2);
  expect(box.model.requestsTo("/api/chat").map(({ body }) => body.truncate)).toEqual([false, false]);
});
