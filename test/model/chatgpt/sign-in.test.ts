import { expect, test } from "bun:test";
import { TestFrontEnd } from "../../support/agent.ts";
import { ChatGptBox, WHOAMI } from "../../support/chatgpt.ts";
import { httpError } from "../../support/model.ts";
import { Screen } from "../../support/screen.ts";

const POLL = "/api/accounts/deviceauth/token";
const TOKEN = "at-0123456789abcdef";

test("a device code is polled until it is approved, and logging out revokes the sign-in", async () => {
  const box = new ChatGptBox();
  const answers = [httpError(403), httpError(404), httpError(502), box.model.routes[POLL]];
  box.model.routes[POLL] = () => answers.shift();
  const { stderr } = await box.run(["login", "--device-auth"]);
  expect(stderr).toContain(`${box.origin}/codex/device and enter this code:\n\n  ABCD-1234`);
  expect(box.model.requestsTo("/oauth/token").map(({ body }) => body)).toMatchObject([
    { code: "granted-code", code_verifier: "device-verifier", redirect_uri: `${box.origin}/deviceauth/callback` },
  ]);
  expect((await box.run(["login", "status"])).stderr).toBe("Logged in using ChatGPT\n");

  expect((await box.run(["logout"])).stderr).toBe("Successfully logged out\n");
  expect(box.model.requestsTo("/oauth/revoke").map(({ body }) => body.token)).toEqual([box.refreshToken]);
  expect(box.has(box.authPath)).toBe(false);
});

test("a sign-in that cannot be revoked, or read, is removed all the same", async () => {
  const box = new ChatGptBox().signIn();
  box.model.routes["/oauth/revoke"] = ({ token }) => httpError(500, { message: `lost ${token}` });
  expect((await box.run(["logout"])).stderr).toMatch(/could not be revoked .*lost \[key\]/);
  expect(box.has(box.authPath)).toBe(false);
  box.write(box.authPath, "{");
  await box.run(["logout"]);
  expect(box.has(box.authPath)).toBe(false);
});

test("an access token is checked before it is stored, and CODEX_ACCESS_TOKEN wins over it", async () => {
  const box = new ChatGptBox();
  await box.run(["login", "--with-access-token"], { stdin: "sk-a-key-instead", status: 1 });
  expect(box.model.otherRequests).toEqual([]);
  await box.run(["login", "--with-access-token"], { stdin: `${TOKEN}\r\n` });
  await box.turn();
  expect(box.request.headers).toMatchObject({ authorization: `Bearer ${TOKEN}`, "chatgpt-account-id": "acct" });
  await box.turn([], { env: { ...box.env, CODEX_ACCESS_TOKEN: "at-from-env" } });
  expect(box.request.headers.authorization).toBe("Bearer at-from-env");

  box.model.routes[WHOAMI] = () => httpError(401, { message: "at-revoked-token is unknown" });
  const { stderr } = await box.run(["login", "--with-access-token"], { stdin: "at-revoked-token", status: 1 });
  expect([stderr.includes("[key] is unknown"), box.auth.personal_access_token]).toEqual([true, TOKEN]);
});

test("a forced method or workspace holds when signing in and when a stored sign-in is used", async () => {
  for (const [config, cause] of [
    ['forced_login_method = "api"', "forced_login_method"],
    ['forced_chatgpt_workspace_id = ["other"]', "forced_chatgpt_workspace_id"],
  ]) {
    const box = new ChatGptBox({ config });
    expect((await box.run(["login", "--device-auth"], { status: 1 })).stderr).toContain(cause);
    expect(box.has(box.authPath)).toBe(false);
    expect((await box.signIn().turn([], { status: 1 })).stderr).toContain(cause);
    expect(box.model.requests).toEqual([]);
  }
});

test("without a keyring, `keyring` stores nothing and `auto` uses the file", async () => {
  const box = new ChatGptBox();
  box.env.DBUS_SESSION_BUS_ADDRESS = `unix:path=${box.root}/no-bus`;
  const login = (store, status) =>
    box.run(["login", "--with-api-key", "-c", `cli_auth_credentials_store=${store}`], { stdin: "sk-key", status });
  expect((await login("keyring", 1)).stderr).toContain("keyring cannot be used");
  await login("ephemeral", 1);
  expect(box.has(box.authPath)).toBe(false);
  await login("auto", 0);
  expect(box.auth.OPENAI_API_KEY).toBe("sk-key");
});

test("an ephemeral sign-in serves its process and is not written", async () => {
  const box = new ChatGptBox({ config: 'cli_auth_credentials_store = "ephemeral"' });
  const frontEnd = new TestFrontEnd(box);
  const { loginId } = await frontEnd.agent.request("account/login/start", {
    config: {},
    way: { type: "chatgptDeviceCode" },
  });
  await frontEnd.agent.request("account/login/wait", { loginId });
  const { account } = await frontEnd.agent.request("account/read", { config: {} });
  expect(account).toEqual({ type: "chatgpt", email: "me@example.com", planType: "plus" });
  await (await frontEnd.open()).turn();
  expect([box.request.headers["chatgpt-account-id"], box.has(box.authPath)]).toEqual(["acct", false]);
});

test("the first run shows the device code, tells of a failure, and offers the key in OPENAI_API_KEY", async () => {
  const box = new ChatGptBox();
  box.model.routes[POLL] = () => httpError(403);
  const screen = new Screen(box, { env: { OPENAI_API_KEY: "sk-in-env" } });
  await screen.see("4. Use OPENAI_API_KEY");
  await screen.press("2");
  await screen.see("ABCD-1234");
  box.model.routes[POLL] = () => httpError(400, { message: "DENIED" });
  await screen.see("DENIED");
  await screen.press("4");
  await screen.see("Trust and continue");
  expect(box.auth.OPENAI_API_KEY).toBe("sk-in-env");
});
