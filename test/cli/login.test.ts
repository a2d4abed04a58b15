import { expect, test } from "bun:test";
import { statSync } from "node:fs";
import { credentialsFor } from "../../src/model/auth/credentials.ts";
import { chooseProvider } from "../../src/model/providers.ts";
import { Box } from "../support/box.ts";
import { httpError } from "../support/model.ts";

const KEY = "sk-proj-0123456789abcdefghijklmnop";

function openAiBox() {
  const box = new Box();
  box.write(`${box.codexHome}/config.toml`, `openai_base_url = "${box.model.url}"`);
  return box;
}

test("a stored key is private, masked, used, overridden by CODEX_API_KEY and removed", async () => {
  const box = openAiBox();
  await box.run(["login", "status"], { status: 1 });
  await box.run(["login", "--with-api-key"], { stdin: `\ufeff${KEY}\r\n` });
  expect(JSON.parse(box.read(`${box.codexHome}/auth.json`))).toEqual({ auth_mode: "apikey", OPENAI_API_KEY: KEY });
  expect(statSync(`${box.codexHome}/auth.json`).mode & 0o777).toBe(0o600);
  expect((await box.run(["login", "status"])).stderr).toBe("Logged in using an API key - sk-proj-***lmnop\n");
  await box.turn();
  expect(box.request.headers.authorization).toBe(`Bearer ${KEY}`);
  await box.turn([], { env: { ...box.env, CODEX_API_KEY: "sk-other" } });
  expect(box.request.headers.authorization).toBe("Bearer sk-other");
  await box.run(["logout"]);
  await box.run(["login", "status"], { status: 1 });
});

test("without a sign-in, a gateway is asked with no key, and OpenAI is not asked", async () => {
  const box = openAiBox();
  await box.turn();
  expect(box.request.headers).not.toHaveProperty("authorization");
  const caller = { host: box.host, settings: { model_provider: "openai", model_providers: {} } };
  const credentials = credentialsFor(chooseProvider(caller.settings, {}), caller);
  await expect(credentials.access()).rejects.toThrow("codex login");
});

test("with OPENAI_API_KEY and no sign-in, the key is not sent, and the way to use it is told", async () => {
  const box = openAiBox();
  box.env.OPENAI_API_KEY = KEY;
  const results = [await box.turn([httpError(401)], { status: 1 }), await box.run(["login", "status"], { status: 1 })];
  for (const { stderr } of results) expect(stderr).toMatch(/OPENAI_API_KEY is set.*codex login --with-api-key/);
  expect(box.model.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
});

test("the stored key goes to no other provider", async () => {
  const box = openAiBox();
  await box.run(["login", "--with-api-key"], { stdin: KEY });
  await box.turn([], {
    args: ["-c", "model_provider=x", "-c", `model_providers.x={name="x",base_url="${box.model.url}"}`],
  });
  expect(box.request.headers).not.toHaveProperty("authorization");
});

test("what is not a key leaves the stored one alone", async () => {
  const box = openAiBox();
  await box.run(["login", "--with-api-key"], { stdin: KEY });
  for (const stdin of ["\n", "two\nlines"]) await box.run(["login", "--with-api-key"], { stdin, status: 1 });
  expect(box.read(`${box.codexHome}/auth.json`)).toContain(KEY);
});

test("a damaged auth.json is named and not quoted", async () => {
  const box = openAiBox();
  box.write(`${box.codexHome}/auth.json`, `{"OPENAI_API_KEY": ${KEY}}`);
  const { stderr } = await box.turn([], { status: 1 });
  expect(stderr).toContain("auth.json is damaged");
  expect(stderr).not.toContain("sk-");
});
