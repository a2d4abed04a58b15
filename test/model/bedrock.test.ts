import { expect, test } from "bun:test";
import { createHmac } from "node:crypto";
import { Box } from "../support/box.ts";
import { httpError, ScriptedModel, sh } from "../support/model.ts";
import { certify, relayTo } from "../support/network.ts";

const keysOf = (name) => ({
  id: `AKIA${name}0123456789`,
  secret: `${name}/secret+0123456789`,
  token: `${name}/session+${"0123456789".repeat(120)}=`,
});
const inFile = ({ id, secret, token }) =>
  `aws_access_key_id = ${id}\naws_secret_access_key=${secret}\naws_session_token = ${token}\n`;
const inEnv = ({ id, secret, token }) => ({
  AWS_ACCESS_KEY_ID: id,
  AWS_SECRET_ACCESS_KEY: secret,
  AWS_SESSION_TOKEN: token,
});

function configure(box, table) {
  box.write(
    `${box.codexHome}/config.toml`,
    `model_provider = "amazon-bedrock"\n[model_providers.amazon-bedrock]\n${table}`,
  );
}

function bedrockBox(table = "", env = {}) {
  const box = new Box();
  configure(box, `base_url = "${box.model.url}"\n${table}`);
  Object.assign(box.env, env);
  return box;
}

/** Checks the signature as AWS specifies it, from the request that arrived. */
function expectSigned({ path, headers, raw }, { id, secret, token }, region) {
  const names = headers.authorization.match(/SignedHeaders=([^,]+)/)[1];
  const scope = [headers["x-amz-date"].slice(0, 8), region, "bedrock-mantle", "aws4_request"];
  const sha = (text) => Bun.SHA256.hash(text, "hex");
  const hmac = (key, text) => createHmac("sha256", key).update(text).digest();
  const lines = names.split(";").map((name) => `${name}:${headers[name]}`);
  const canonical = ["POST", path, "", ...lines, "", names, sha(raw)].join("\n");
  const signed = ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope.join("/"), sha(canonical)].join("\n");
  const signature = [...scope, signed].reduce(hmac, `AWS4${secret}`).toHex();
  expect([headers.authorization, headers["x-amz-security-token"]]).toEqual([
    `AWS4-HMAC-SHA256 Credential=${id}/${scope.join("/")}, SignedHeaders=${names}, Signature=${signature}`,
    token,
  ]);
}

test("a Bedrock key goes as bearer to the region's address, and commands do not see it", async () => {
  const box = new Box();
  const host = "bedrock-mantle.eu-west-1.api.aws";
  box.model = new ScriptedModel({ tls: await certify(box, `DNS:${host}`) });
  const proxy = await relayTo(box.model, { isProxy: true });
  configure(box, 'aws.region = "eu-west-1"');
  Object.assign(box.env, { AWS_BEARER_TOKEN_BEDROCK: "bedrock-key-1", HTTPS_PROXY: proxy.origin });
  await box.turn([[sh("echo [$AWS_BEARER_TOKEN_BEDROCK]")]]);
  expect(new Set(proxy.targets)).toEqual(new Set([`${host}:443`]));
  expect(box.request).toMatchObject({
    path: "/openai/v1/responses",
    headers: { authorization: "Bearer bedrock-key-1" },
    body: { model: "openai.gpt-6.3-astra" },
  });
  expect(box.outputs[0]).toContain("[]");
});

test("keys in the environment sign the request", async () => {
  const box = bedrockBox("", { ...inEnv(keysOf("ENV")), AWS_REGION: "us-east-1" });
  box.write(`${box.home}/.aws/credentials`, `[default]\n${inFile(keysOf("FILE"))}`);
  await box.turn([], { prompt: "größer 😀" });
  expectSigned(box.request, keysOf("ENV"), "us-east-1");
});

test("a configured profile wins over the environment, in files as people save them", async () => {
  const box = bedrockBox('aws.profile = "my.work"', { ...inEnv(keysOf("ENV")), AWS_BEARER_TOKEN_BEDROCK: "key" });
  const saved = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
  box.write(`${box.home}/.aws/config`, saved("[profile my.work]\n\n# Mine\nregion = us-west-2  \ns3 =\n  x = 1\n"));
  box.write(
    `${box.home}/.aws/credentials`,
    saved(`[my.work]\n${inFile(keysOf("WORK"))}\n[default]\n${inFile(keysOf("FILE"))}`),
  );
  await box.turn();
  expectSigned(box.request, keysOf("WORK"), "us-west-2");
});

test.each([
  "[profile work] # mine\nregion = eu-west-1 ; Ireland\n[profile prod] ; careful\nregion = us-east-2",
  "[profile work]\nregion = eu-west-1\ns3 =\n  x = 1\n\n  region = us-east-2",
  "[profile work]\ns3 =\n  x = 1\nregion: eu-west-1",
  '[ profile  "work" ]\n  region = "eu-west-1"\n  [profile prod]\n  region = us-east-2',
])("a profile has its own region and keys, and no other's: %j", async (config) => {
  const box = bedrockBox('aws.profile = "work"');
  box.write(`${box.home}/.aws/config`, config);
  box.write(
    `${box.home}/.aws/credentials`,
    `[work]\n${inFile(keysOf("WORK"))}[prod]# careful\n${inFile(keysOf("PROD"))}`,
  );
  await box.turn();
  expectSigned(box.request, keysOf("WORK"), "eu-west-1");
});

test.each([
  [Buffer.from("\ufeff[default]\n", "utf16le"), "credentials is not UTF-8 text"],
  [`[default]\n[prod\n${inFile(keysOf("PROD"))}`, "credentials:2: this heading lacks its closing bracket"],
])("a credentials file that cannot be read is refused by name: %#", async (content, words) => {
  const box = bedrockBox('aws.region = "us-east-1"');
  box.write(`${box.home}/.aws/credentials`, content);
  expect((await box.turn([], { status: 1 })).stderr).toContain(words);
});

test("AWS_PROFILE and AWS_CONFIG_FILE are obeyed", async () => {
  const box = bedrockBox("", { AWS_PROFILE: "work" });
  box.env.AWS_CONFIG_FILE = box.write("elsewhere", `[profile work]\nREGION=us-gov-west-1\n${inFile(keysOf("WORK"))}`);
  await box.turn();
  expectSigned(box.request, keysOf("WORK"), "us-gov-west-1");
});

test("the keys reach no output, no stored file and no other provider", async () => {
  const keys = keysOf("FILE");
  const box = bedrockBox('aws.region = "us-east-1"');
  box.env.AWS_SHARED_CREDENTIALS_FILE = box.write("keys", `[default]\n${inFile(keys)}`);
  const echo = httpError(400, { message: `The string should have been x-amz-security-token:${keys.token}` });
  const printed = await box.turn([[sh("cat keys")], echo], { status: 1 });
  expect(printed.stderr).toContain("should have been");
  box.configure();
  await box.nextTurn();
  expect(box.outputs[0]).toContain("aws_secret_access_key=");
  const files = new Bun.Glob("{sessions,log}/**").scanSync({ cwd: box.codexHome, absolute: true });
  const all = JSON.stringify([printed, box.request, [...files].map((path) => box.read(path))]);
  expect(Object.values(keys).filter((key) => all.includes(key.slice(0, 18)))).toEqual([]);
});

test.each([
  ["", {}, "has no credentials"],
  ["", inEnv(keysOf("ENV")), "needs a region"],
  ["", { AWS_ACCESS_KEY_ID: "AKIA" }, "needs both"],
  ["", inEnv(keysOf("TWO\nLINES")), "HTTP forbids"],
  ['aws.region = "example.com/"', inEnv(keysOf("ENV")), "is not an AWS region"],
  ['aws.profile = "none"', {}, 'no AWS profile "none"'],
  ['aws.profile = "sso"', {}, "export-credentials"],
])("what is missing or wrong is named: %#", async (table, env, words) => {
  const box = bedrockBox(table, env);
  box.write(`${box.home}/.aws/config`, "[profile sso]\nsso_session = work\n");
  expect((await box.turn([], { status: 1 })).stderr).toContain(words);
  expect([box.model.requests, box.model.otherRequests]).toEqual([[], []]);
});
