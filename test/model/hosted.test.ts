// The built-in providers at their real addresses, which lead to a scripted server in a network of the tests' own.
import { expect, test } from "bun:test";
import { cpSync, statSync } from "node:fs";
import { HOSTED_PROVIDERS } from "../../src/model/hosted-providers.ts";
import { Box } from "../support/box.ts";
import { isInstalled, startKeyring } from "../support/keyring.ts";
import { httpError, ScriptedModel } from "../support/model.ts";
import { certify } from "../support/network.ts";
import { IS_OFFLINE, offline } from "../support/offline.ts";
import { installCodex } from "../support/peers.ts";
import { Screen } from "../support/screen.ts";

const HOSTS = Object.values(HOSTED_PROVIDERS).map(({ base_url }) => new URL(base_url).host);
const KEY = "sk-hosted-0123456789-abcdefghijkl";
const codex = await installCodex();

function chatReply(delta = { content: "done" }) {
  const usage = { prompt_tokens: 100_000, completion_tokens: 1000, total_tokens: 101_000 };
  const chunk = { choices: [{ index: 0, delta, finish_reason: delta.tool_calls ? "tool_calls" : "stop" }], usage };
  return new Response(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`, {
    headers: { "content-type": "text/event-stream" },
  });
}

const running = (cmd) =>
  chatReply({
    tool_calls: [{ index: 0, id: "Ab3dE6gH9", function: { name: "exec_command", arguments: JSON.stringify({ cmd }) } }],
  });

/** A trusted workspace whose config.toml names an OpenAI model, and `hosted`, which answers for every provider. */
async function setUp() {
  const box = new Box();
  const config = `${box.codexHome}/config.toml`;
  const trust = `[projects.${JSON.stringify(box.workspace)}]\ntrust_level = "trusted"\n`;
  box.write(config, `model = "gpt-6-sol"\nopenai_base_url = "${box.model.url}"\n\n${trust}`);
  const tls = await certify(box, HOSTS.map((host) => `DNS:${host}`).join(","));
  const hosted = new ScriptedModel({ port: 443, tls });
  hosted.replies = Array(9).fill(() => chatReply());
  const login = (id, options = { stdin: `${KEY}\r\n` }) => box.run(["login", "--provider", id], options);
  // Requests for a title get the same replies as the others, and are left out here.
  const turns = () => hosted.requests.filter(({ body }) => body.tools?.length);
  return { box, hosted, login, turns, config };
}

const toolsOf = ({ body }) => body.tools.map((tool) => tool.function.name);

offline(
  import.meta.path,
  () => {
    test.each(Object.entries(HOSTED_PROVIDERS))(
      "two commands reach %s with its default model",
      async (id, provider) => {
        const { box, hosted, login } = await setUp();
        hosted.routes["/v1/messages"] = () => httpError(400, { message: "seen" });
        await login(id);
        expect([hosted.requests, hosted.otherRequests]).toEqual([[], []]);
        const isChat = provider.wire_api === "chat";
        const { stderr } = await box.run(["exec", "go"], { status: isChat ? 0 : 1 });
        const { url, headers, body } = isChat ? hosted.requests[0] : hosted.requestsTo("/v1/messages")[0];
        expect([url, body.model]).toEqual([
          `${provider.base_url}/${isChat ? "chat/completions" : "messages"}`,
          provider.defaultModel,
        ]);
        expect(isChat ? headers.authorization : `Bearer ${headers["x-api-key"]}`).toBe(`Bearer ${KEY}`);
        expect(JSON.stringify(body.tools)).toContain("spawn_agent");
        if (isChat) expect(stderr).toMatch(/estimated cost: \$0\.\d+\n/);
        else expect(body.max_tokens).toBeGreaterThan(32_000);
      },
    );

    test("a stored key is private, reaches no command or rollout, and goes with logout", async () => {
      const { box, hosted, login } = await setUp();
      await box.run(["login", "--with-api-key"], { stdin: "sk-openai" });
      const auth = box.read(`${box.codexHome}/auth.json`);
      await login("groq", { stdin: "gsk-another-0123456789" });
      await login("deepseek");
      const file = `${box.codexHome}/provider-keys.json`;
      expect([statSync(file).mode & 0o777, box.read(`${box.codexHome}/auth.json`)]).toEqual([0o600, auth]);
      expect((await box.run(["login", "status"])).stderr).toBe(
        "Logged in to DeepSeek using an API key - sk-hoste***hijkl\n",
      );

      box.env.XAI_API_KEY = "xai-0123456789";
      for (const [sandbox, shown] of [
        ["workspace-write", "provider-keys.json: "],
        ["danger-full-access", "<hidden:$GROQ_API_KEY>"],
      ]) {
        hosted.replies = [running(`cat ${file}; echo "[$XAI_API_KEY]"`), chatReply()];
        const { stderr } = await box.run(["exec", "-s", sandbox, "go"]);
        const { raw } = hosted.requests.at(-1);
        for (const part of [shown, "[]"]) expect(JSON.parse(raw).messages.at(-1).content).toContain(part);
        expect(raw + stderr).not.toMatch(/0123456789/);
      }
      const rollouts = [...new Bun.Glob("sessions/**/*.jsonl").scanSync({ cwd: box.codexHome, absolute: true })];
      expect(rollouts.map((path) => box.read(path).includes("-0123456789"))).toEqual([false, false]);

      await box.run(["logout"]);
      expect(box.has(file)).toBe(false);
      expect((await box.run(["exec", "go"], { status: 1 })).stderr).toContain("codex login --provider deepseek");
    });

    test.if(!!isInstalled)("keys in the keyring are used and masked, reach no file, and go with logout", async () => {
      const { box, hosted, login, config } = await setUp();
      box.write(config, `cli_auth_credentials_store = "keyring"\n${box.read(config)}`);
      await startKeyring(box);
      await login("groq", { stdin: "gsk-another-0123456789" });
      await login("deepseek");
      box.write("../notes", `${KEY} gsk-another-0123456789`);
      hosted.replies = [running("cat ../notes"), chatReply(), chatReply()];
      await box.run(["exec", "go"]);
      await box.run(["exec", "-c", "model_provider=groq", "go"]);
      const sent = hosted.requests.map(({ headers }) => headers.authorization);
      expect(sent).toEqual([KEY, KEY, "gsk-another-0123456789"].map((key) => `Bearer ${key}`));
      expect(hosted.requests[1].raw).toContain("<hidden:$DEEPSEEK_API_KEY> <hidden:$GROQ_API_KEY>");
      const files = [...new Bun.Glob("**").scanSync({ cwd: box.codexHome, absolute: true, dot: true })];
      expect(files.filter((path) => box.read(path).includes("-0123456789"))).toEqual([]);
      await box.run(["logout"]);
      expect((await box.run(["exec", "go"], { status: 1 })).stderr).toContain("codex login --provider deepseek");
    });

    test("keys that version 1 of their file stored still serve", async () => {
      const { box, hosted } = await setUp();
      cpSync(`${import.meta.dir}/../stored/provider-keys-1`, box.codexHome, { recursive: true });
      await box.run(["exec", "-c", "model_provider=groq", "go"]);
      expect(hosted.requests[0].headers.authorization).toBe("Bearer gsk-stored-earlier");
    });

    test("a bad key, provider or file of keys is named, and changes nothing", async () => {
      const { box, login, config } = await setUp();
      const before = box.read(config);
      expect((await login("groq", { stdin: "two words", status: 1 })).stderr).toContain("not an API key");
      expect((await login("groq", { stdin: "", status: 1 })).stderr).toContain("GROQ_API_KEY is not set");
      expect((await login("claude", { status: 2 })).stderr).toContain("one of openai, anthropic, gemini");
      const file = box.write(`${box.codexHome}/provider-keys.json`, `{"keys": ${KEY}`);
      const { stderr } = await login("groq", { stdin: "gsk-new", status: 1 });
      expect([stderr.includes(`${file} is damaged`), stderr.includes(KEY), box.read(config)]).toEqual([
        true,
        false,
        before,
      ]);
    });

    test("a table of the same name wins, and gets no stored key", async () => {
      const { box, hosted, login, config } = await setUp();
      await login("deepseek");
      box.write(config, `${box.read(config)}\n[model_providers.deepseek]\nbase_url = "${box.model.url}"\n`);
      await box.turn();
      expect([box.request.headers.authorization, hosted.otherRequests]).toEqual([undefined, []]);
      expect((await login("deepseek", { stdin: KEY, status: 1 })).stderr).toContain("[model_providers.deepseek]");
    });

    test("Codex keeps its own model on the same home, and resumes a thread that has a cost", async () => {
      const { box, hosted, login, config } = await setUp();
      await box.run(["login", "--with-api-key"], { stdin: "sk-openai" });
      expect((await box.turn()).stderr).toContain("estimated cost");
      await login("deepseek");
      const ours = box.executable;
      box.executable = codex;
      await box.run(["exec", "resume", "--last", "again"]);
      expect([box.request.body.model, box.model.requests.length]).toEqual(["gpt-6-sol", 2]);

      box.executable = ours;
      await box.turn([], { args: ["--strict-config", "-c", "model_provider=openai"] });
      expect(box.request.body.model).toBe("gpt-6-sol");
      await box.run(["login", "--provider", "openai", "--with-api-key"], { stdin: "sk-openai" });
      await box.turn();
      expect([box.request.body.model, hosted.requests]).toEqual(["gpt-6-sol", []]);
      expect(box.read(config)).not.toContain("deepseek");
    });

    test("the catalogue says what a model takes, and the provider's own list comes first", async () => {
      const { box, hosted } = await setUp();
      Object.assign(box.env, { MISTRAL_API_KEY: KEY, OPENROUTER_API_KEY: KEY, DEEPSEEK_API_KEY: KEY });
      async function run(provider, ...args) {
        const { stderr } = await box.run([
          "exec",
          "-c",
          `model_provider=${provider}`,
          "-c",
          "model_reasoning_effort=max",
          ...args,
          "go",
        ]);
        const request = hosted.requests.at(-1);
        const has = (name) => toolsOf(request).some((tool) => tool.endsWith(name));
        return [has("view_image"), has("spawn_agent"), request.body.reasoning_effort, stderr.match(/cost: (.*)/)?.[1]];
      }
      expect(await run("deepseek")).toEqual([false, true, "max", "$0.14"]);
      expect(await run("deepseek", "-m", "deepseek-v4-pro-next")).toEqual([true, false, "max", undefined]);
      expect(await run("mistral", "-m", "voxtral-small-latest")).toEqual([false, false, undefined, "$0.0103"]);
      const pricing = { prompt: "0.00001", completion: "0.0001" };
      const listed = { id: "anthropic/claude-sonnet-5.6", pricing, architecture: { input_modalities: ["text"] } };
      hosted.routes["/api/v1/models"] = {
        data: [listed, { id: "new/model", context_length: 200_000, pricing: { prompt: "-1", completion: "-1" } }],
      };
      expect((await run("openrouter")).toSpliced(2, 1)).toEqual([false, true, "$1.10"]);
      expect((await run("openrouter", "-m", "new/model")).toSpliced(2, 1)).toEqual([true, true, undefined]);
      const prompts = hosted.requests.map(({ body }) => JSON.stringify(body.messages[0]).length);
      expect(prompts[4]).toBeGreaterThan(prompts[1] + 2000);
    });

    test("a gateway's model is known by its name, and its price is not", async () => {
      const box = new Box({ model: "deepseek/deepseek-v4-pro" });
      const { stderr } = await box.turn();
      const tools = JSON.stringify(box.request.body.tools);
      expect([tools.includes("spawn_agent"), tools.includes("view_image"), stderr.includes("cost")]).toEqual([
        true,
        false,
        false,
      ]);
    });

    test("the first run notices a key, and /model takes another and moves the thread", async () => {
      const { box, hosted, turns, config } = await setUp();
      box.env.GROQ_API_KEY = "gsk-in-the-environment";
      const screen = new Screen(box, { columns: 100, rows: 30 });
      await screen.see("With the key in GROQ_API_KEY");
      expect([hosted.requests, hosted.otherRequests]).toEqual([[], []]);
      await screen.press("5");
      await screen.see("context left");
      await screen.send("hello");
      await screen.see("Worked for");
      expect(box.has(`${box.codexHome}/provider-keys.json`)).toBe(false);

      hosted.routes["/v1/models"] = {
        data: [{ id: "deepseek-flash" }, { id: "deepseek-next" }, { id: "deepseek-ocr" }],
      };
      await screen.send("/model");
      await screen.see("Choose a model");
      await screen.press("p");
      await screen.see("Choose a provider");
      await screen.press("5");
      await screen.see("Paste your DeepSeek API key");
      screen.paste(KEY);
      await screen.see("•••");
      await screen.press("enter");
      await screen.see("deepseek-next");
      expect(screen.snapshot).toMatch(/Quick and cheap, for simple tasks · \$0\.3 in, \$1\.2 out/);
      expect(screen.snapshot).not.toContain("deepseek-ocr");
      await screen.press("1");
      await screen.see("How hard");
      await screen.press("2");
      await screen.see("by default");
      await screen.send("more");
      await screen.see(/Worked for.*› more.*Worked for/s);
      expect(turns().map(({ headers, body }) => [headers.host, headers.authorization, body.model])).toEqual([
        ["api.groq.com", "Bearer gsk-in-the-environment", "openai/gpt-oss-120b"],
        ["api.deepseek.com", `Bearer ${KEY}`, "deepseek-flash"],
      ]);
      expect(Bun.TOML.parse(box.read(config))).toMatchObject({
        model: "gpt-6-sol",
        codex_fork: { model_provider: "deepseek", model: "deepseek-flash", model_reasoning_effort: "high" },
      });
      await screen.send("/status");
      await screen.see("about $0.0");
      expect(screen.output).not.toContain(KEY);
    });

    test("on a terminal, login asks for the key without showing it", async () => {
      const { box } = await setUp();
      const screen = new Screen(box, { args: ["login", "--provider", "zai"] });
      await screen.see("Paste your Z.ai API key");
      await screen.press(KEY, "enter");
      expect(await screen.child.exited).toBe(0);
      expect(JSON.parse(box.read(`${box.codexHome}/provider-keys.json`))).toEqual({ version: 1, keys: { zai: KEY } });
      expect(screen.output).not.toContain("0123456789");
    });
  },
  { hosts: `127.0.0.1 localhost ${HOSTS.join(" ")}\n` },
);

if (!IS_OFFLINE) {
  test("the manual names each provider's variable and default model", async () => {
    const manual = await Bun.file(`${import.meta.dir}/../../docs/models.md`).text();
    for (const [id, { env_key, defaultModel }] of Object.entries(HOSTED_PROVIDERS)) {
      expect(manual).toContain(`| \`${id}\` | \`${env_key}\` | \`${defaultModel}\` |`);
    }
  });
}
