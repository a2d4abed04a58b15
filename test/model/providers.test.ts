import { expect, test } from "bun:test";
import { $ } from "bun";
import { isExemptFromProxy } from "../../src/host/no-proxy.ts";
import { Box } from "../support/box.ts";
import { httpError, ScriptedModel, sh } from "../support/model.ts";

const baseUrl = (url) => ["-c", `model_providers.scripted.base_url="${url}"`];

test("headers and query parameters; their secrets are withheld from commands", async () => {
  const provider =
    'query_params = { v = "1 2" }\nhttp_headers = { X-A = "a" }\nenv_http_headers = { X-B = "B_VALUE", X-C = "UNSET" }';
  const box = new Box({ provider });
  await box.turn([[sh("env")]], { env: { ...box.env, B_VALUE: "b-secret", OPENAI_API_KEY: "o-secret" } });
  expect(box.request.url).toBe(`${box.model.url}/responses?v=1+2`);
  expect([box.request.headers["x-a"], box.request.headers["x-b"], box.request.headers["x-c"]]).toEqual([
    "a",
    "b-secret",
    undefined,
  ]);
  expect(box.outputs[0]).toContain("CODEX_THREAD_ID");
  expect(box.outputs[0]).not.toContain("secret");
});

test("a key that cannot be a header is neither sent nor shown", async () => {
  const box = new Box();
  const { stderr } = await box.turn([], { env: { ...box.env, TEST_KEY: "sk-a\r\nX-Evil: 1" }, status: 1 });
  expect(stderr).toContain('"authorization" cannot be sent');
  expect(stderr).not.toContain("sk-a");
});

test("an auth command is run once, and again after a 401", async () => {
  const box = new Box();
  const config = box.read(`${box.codexHome}/config.toml`);
  const auth = `auth = { command = "sh", args = ["-c", "echo . >> ~/runs; wc -l < ~/runs > /dev/stdout"] }`;
  box.write(`${box.codexHome}/config.toml`, config.replace('env_key = "TEST_KEY"', auth));
  await box.turn([[sh("true")], httpError(401)]);
  expect(box.model.requests.map(({ headers }) => headers.authorization)).toEqual(["Bearer 1", "Bearer 1", "Bearer 2"]);
});

test("a proxy from $CODEX_HOME/.env is used, but never for this machine", async () => {
  const box = new Box();
  const proxy = new ScriptedModel();
  box.write(`${box.codexHome}/.env`, `HTTP_PROXY=${proxy.server.url.origin}\n`);
  await box.turn();
  await box.turn([], { args: baseUrl("http://model.invalid/v1") });
  expect([box.model.requests.length, proxy.requests.map(({ url }) => url)]).toEqual([
    1,
    ["http://model.invalid/v1/responses"],
  ]);
});

test("a SOCKS proxy is refused rather than bypassed", async () => {
  const box = new Box();
  const env = { ...box.env, ALL_PROXY: "socks5://127.0.0.1:9" };
  expect((await box.turn([], { env, args: baseUrl("http://model.invalid"), status: 1 })).stderr).toContain("ALL_PROXY");
});

test("NO_PROXY wins over a SOCKS proxy", async () => {
  const box = new Box();
  // Only 127.0.0.1 and its like go direct unasked, and this is another spelling of that address.
  const args = baseUrl(box.model.url.replace(/127\.0\.0\.1|localhost/, "[::ffff:7f00:1]"));
  const env = { ...box.env, ALL_PROXY: "socks5://127.0.0.1:9" };
  await box.turn([], { env, args, status: 1 });
  await box.turn([], { env: { ...env, NO_PROXY: "example.com, ::ffff:7f00:1" }, args });
  expect(box.model.requests).toHaveLength(1);
});

test.each(
  [
    ["*", true],
    ["example.com", true],
    ["a, .EXAMPLE.com", true],
    ["*.example.com", true],
    ["api.example.com:443", true],
    ["api.example.com:80", false],
    ["ample.com", false],
    ["", false],
    ["10.0.0.0/8", true, "http://10.1.2.3"],
    ["10.0.0.0/16,10.0.0.0/99", false, "http://10.1.2.3"],
    ["[fd00::1]:81", true, "http://[fd00::1]:81"],
    ["fd00::/8", true, "http://[fd00::1]"],
  ].map(([list, isExempt, url = "https://api.example.com"]) => [list, url, isExempt]),
)("NO_PROXY=%j exempts %s: %p", (list, url, isExempt) => {
  expect(isExemptFromProxy(new URL(url), { NO_PROXY: list })).toBe(isExempt);
});

test("a private authority is trusted only when named", async () => {
  const box = new Box();
  await $`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out ca.pem -subj /CN=test -addext subjectAltName=IP:127.0.0.1`
    .cwd(box.workspace)
    .quiet();
  const secure = new ScriptedModel({ tls: { key: box.read("key.pem"), cert: box.read("ca.pem") } });
  const args = baseUrl(secure.url);
  expect((await box.turn([], { args, status: 1 })).stderr).toContain("CODEX_CA_CERTIFICATE");
  for (const name of ["CODEX_CA_CERTIFICATE", "SSL_CERT_FILE"]) {
    await box.turn([], { args, env: { ...box.env, [name]: box.path("ca.pem") } });
  }
  expect(secure.requests).toHaveLength(2);
});
