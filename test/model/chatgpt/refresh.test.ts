import { expect, test } from "bun:test";
import { readlinkSync, renameSync, symlinkSync } from "node:fs";
import { TestFrontEnd } from "../../support/agent.ts";
import { until } from "../../support/box.ts";
import { accessToken, ChatGptBox, idToken } from "../../support/chatgpt.ts";
import { httpError, ScriptedModel, sh } from "../../support/model.ts";

const expiredBox = (more) => new ChatGptBox().signIn({ access_token: accessToken(-1) }, more);
const bearers = (box) => box.model.requests.map(({ headers }) => headers.authorization.slice("Bearer ".length));

test("ten processes with one expired token make one refresh, and all go on", async () => {
  const box = expiredBox({ added_by_another_program: 1 });
  // A slow issuer gives them all the time to find the token expired.
  box.model.routes["/oauth/token"] = (body) => Bun.sleep(1500).then(() => box.issue(body));
  const children = Array.from({ length: 10 }, () => box.start(["exec", "--ephemeral", "go"]));
  expect(await Promise.all(children.map((child) => child.exited))).toEqual(Array(10).fill(0));
  expect(box.refreshes).toHaveLength(1);
  expect(bearers(box)).toEqual(Array(10).fill(box.auth.tokens.access_token));
  const tokens = { id_token: idToken(), refresh_token: box.refreshToken, account_id: "acct" };
  expect(box.auth).toMatchObject({ added_by_another_program: 1, tokens });
});

test.each([
  ["an hour left", () => accessToken(3600), "2020-01-01T00:00:00Z", 0],
  ["a minute left", () => accessToken(60), new Date().toISOString(), 1],
  ["no expiry, and new", () => "opaque-token", new Date().toISOString(), 0],
  ["no expiry, and old", () => "opaque-token", "2020-01-01T00:00:00Z", 1],
])("a token with %s", async (_, token, last_refresh, refreshes) => {
  const box = new ChatGptBox().signIn({ access_token: token() }, { last_refresh });
  await box.turn();
  expect(box.refreshes).toHaveLength(refreshes);
});

test("a rejected token is refreshed once, and its echo reaches neither the screen nor the rollout", async () => {
  const box = new ChatGptBox().signIn();
  const echo = () => httpError(401, { message: `Bad token ${bearers(box).at(-1)}` });
  const { stderr } = await box.turn([echo, echo, () => httpError(400, { message: bearers(box).at(-1) })], {
    status: 1,
  });
  const [first, second, third] = bearers(box);
  expect([first === second, second === third, box.refreshes.length]).toEqual([false, true, 1]);
  const rollouts = [...new Bun.Glob("sessions/**/*.jsonl").scanSync({ cwd: box.codexHome, absolute: true })];
  for (const text of [stderr, box.read(rollouts[0])])
    expect([text.includes("[key]"), text.includes("eyJ")]).toEqual([true, false]);
});

test("a sign-in that has ended asks for a new one, and its file stays", async () => {
  const box = expiredBox();
  const before = box.auth;
  box.refreshToken = "another";
  const { stderr } = await box.turn([], { status: 1 });
  expect(stderr).toMatch(/sign-in has ended. Run `codex login`.*\[key\] was used/);
  expect([box.auth, box.model.requests]).toEqual([before, []]);
});

test("a token that Codex refreshed a moment earlier is taken from the file", async () => {
  const box = expiredBox();
  box.model.routes["/oauth/token"] = () => {
    box.signIn({ refresh_token: "from-codex" });
    return httpError(401, { code: "refresh_token_reused" });
  };
  await box.turn();
  expect(bearers(box)).toEqual([box.auth.tokens.access_token]);
});

test("a token that is nearly spent serves while the issuer is down, and never follows a redirect", async () => {
  const box = new ChatGptBox().signIn({ access_token: accessToken(200) });
  const elsewhere = new ScriptedModel();
  box.model.routes["/oauth/token"] = () => Response.redirect(`${elsewhere.url}/token`, 307);
  await box.turn();
  expect([box.refreshes.length > 0, elsewhere.otherRequests]).toEqual([true, []]);
});

test("an interrupt does not lose the tokens of a refresh that has begun", async () => {
  const box = new ChatGptBox().signIn();
  const frontEnd = await new TestFrontEnd(box).open();
  const { promise: mayAnswer, resolve: answer } = Promise.withResolvers();
  box.model.routes["/oauth/token"] = (body) => mayAnswer.then(() => box.issue(body));
  box.signIn({ access_token: accessToken(-1) });
  await frontEnd.start();
  await until(() => box.refreshes.length > 0);
  const interrupted = frontEnd.request("turn/interrupt");
  answer();
  await interrupted;
  expect(box.auth.tokens.refresh_token).toBe("refresh-token-1");
});

test("a linked auth.json stays linked, and hidden from a command that runs while it is refreshed", async () => {
  const box = new ChatGptBox().signIn({ access_token: accessToken() + "-longer".repeat(50) });
  const target = `${box.home}/linked.json`;
  renameSync(box.authPath, target);
  symlinkSync(target, box.authPath);
  const reader = `touch running; until [ -e refreshed ]; do sleep 0.05; done; cat ${target} > seen 2>&1; touch finished`;
  await box.turn([
    [sh(reader, { yield_time_ms: 250 })],
    () => until(() => box.has("running")).then(() => httpError(401)),
    [sh("touch refreshed; until [ -e finished ]; do sleep 0.05; done")],
  ]);
  expect(box.read("seen")).toContain("Permission denied");
  expect([readlinkSync(box.authPath), box.auth.tokens.refresh_token]).toEqual([target, "refresh-token-1"]);
});

test("a running thread does not pass to another account that signs in", async () => {
  const box = new ChatGptBox().signIn();
  const frontEnd = await new TestFrontEnd(box).open();
  await frontEnd.turn();
  box.signIn({ id_token: idToken("other"), account_id: "other" });
  expect((await frontEnd.turn()).error.message).toContain("Another ChatGPT account");
  expect(box.model.requests).toHaveLength(1);
});
