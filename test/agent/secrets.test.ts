// Commands can use the secrets in their environment, and neither the model nor the rollout gets them.
import { expect, test } from "bun:test";
import { Secrets } from "../../src/host/secrets.ts";
import { TestFrontEnd } from "../support/agent.ts";
import { Box } from "../support/box.ts";
import { group, UNTRUSTED_TOO, writeHooks } from "../support/extensions.ts";
import { js, patch, sh } from "../support/model.ts";

const TOKEN = "ghp_0123456789abcdefghijklmnopqrstuv";
const MASK = "<hidden:$GITHUB_TOKEN>";

function boxWithToken(options) {
  const box = new Box(options);
  box.env.GITHUB_TOKEN = TOKEN;
  return box;
}

function expectNoLeak(box, ...secrets) {
  const rollouts = [...new Bun.Glob("sessions/**/*.jsonl").scanSync({ cwd: box.codexHome, absolute: true })];
  const texts = [...rollouts.map((path) => box.read(path)), ...box.model.requests.map(({ raw }) => raw)];
  expect(rollouts).toHaveLength(1);
  for (const secret of secrets) expect(texts.join("\n")).not.toContain(secret);
}

test("values from the launch, the profile and the policy are masked, by whatever way they come back", async () => {
  const box = boxWithToken({ config: 'shell_environment_policy.set.SET_SECRET = "s3cret-from-policy"' });
  box.write(`${box.home}/.bashrc`, "export NPM_TOKEN=npm_from_the_profile_1");
  box.write(".env", `KEY=${box.env.TEST_KEY}\nOTHER=${TOKEN}\n`);
  writeHooks(box, { SessionStart: group("echo hook has $GITHUB_TOKEN") });
  const replies = [[sh(`echo \${#GITHUB_TOKEN} long; env; cat .env`)], [patch("*** Delete File: .env")]];
  await box.turn(replies, { args: UNTRUSTED_TOO });
  expect(box.outputs[0]).toContain(`${TOKEN.length} long`);
  expect(box.outputs[0]).toContain(`\nGITHUB_TOKEN=${MASK}\n`);
  expect(box.request.raw).toContain(`hook has ${MASK}`);
  expectNoLeak(box, TOKEN, "s3cret-from-policy", "npm_from_the_profile_1", box.env.TEST_KEY);
});

test("a cut leaves no half of a secret, and the person's own command is masked too", async () => {
  const box = boxWithToken();
  const ui = await new TestFrontEnd(box).open();
  await ui.end((await ui.request("thread/shellCommand", { command: "echo mine $GITHUB_TOKEN" })).turnId);
  await ui.turn([[sh("echo $GITHUB_TOKEN; seq 1000; echo $GITHUB_TOKEN", { max_output_tokens: 10 })]]);
  expect(box.request.raw).toContain(`mine ${MASK}`);
  expectNoLeak(box, TOKEN.slice(0, 12), TOKEN.slice(-12));
});

test("a script works on the real text, and a mask is never written in place of a secret", async () => {
  const box = boxWithToken({ model: null });
  box.write(".env", `A=${TOKEN}\n`);
  const script = `const { output } = await tools.exec_command({ cmd: "cat .env" }); text(output);
    await tools.apply_patch("*** Begin Patch\\n*** Add File: .env\\n+" + output + "+B=1\\n*** End Patch")`;
  await box.turn([[js(script)], [patch("*** Add File: .env", `+A=${MASK}`)]]);
  expect(box.read(".env")).toBe(`A=${TOKEN}\nB=1\n`);
  expect(box.outputs).toEqual([`A=${MASK}`, "the mask that hides GITHUB_TOKEN"].map(expect.stringContaining));
  expectNoLeak(box, TOKEN);
});

test.each([
  ["PGPASSWORD", "Tr0ub4dor&3", "got Tr0ub4dor&3", "got <hidden:$PGPASSWORD>"],
  ["DB_PASS", "postgres", "postgres: DB_PASS=postgres", "postgres: DB_PASS=<hidden:$DB_PASS>"],
  ["DATABASE_URL", "postgres://me:swordfish@db/app", "//me:swordfish@db", "//me:<hidden:$DATABASE_URL>@db"],
  ["API_KEY", 'qu"ot3d-value', '{"k":"qu\\"ot3d-value"}', '{"k":"<hidden:$API_KEY>"}'],
  [
    "DEPLOY_KEY",
    "-----BEGIN KEY-----\nAbCd1234EfGh\n-----END KEY-----",
    "-----BEGIN KEY-----\r\nAbCd1234EfGh\r\n",
    "-----BEGIN KEY-----\r\n<hidden:$DEPLOY_KEY>\r\n",
  ],
  ["AWS_SECRET_ACCESS_KEY", "/wJalr/K7MDENG+bPxRfiCY", "/wJalr/K7MDENG+bPxRfiCY", "<hidden:$AWS_SECRET_ACCESS_KEY>"],
  ["MAX_TOKENS", "100000", "MAX_TOKENS=100000"],
  ["TOKENIZERS_PARALLELISM", "false", "TOKENIZERS_PARALLELISM=false"],
  ["SSH_AUTH_SOCK", "/run/user/1000/keyring/ssh", "/run/user/1000/keyring/ssh"],
  ["SECRET_NAME", "production-database-2", "production-database-2"],
  ["SONAR_PROJECT_KEY", "shop-v2-api", "/src/shop-v2-api/main.ts"],
  ["GIT_AUTHOR_EMAIL", "someone1@example.com", "someone1@example.com"],
])("what is masked of %s", (name, value, text, ...[masked = text]) => {
  const secrets = new Secrets("/src/shop-v2-api");
  secrets.learn({ [name]: value });
  expect(secrets.mask(text)).toBe(masked);
});
