import { expect, test } from "bun:test";
import { mkdirSync, symlinkSync } from "node:fs";
import { TestFrontEnd } from "../support/agent.ts";
import { ServerClient } from "../support/app-server.ts";
import { Box } from "../support/box.ts";
import { call, say, sh } from "../support/model.ts";
import { expectValid } from "../support/protocol.ts";
import { Screen, trustedBox } from "../support/screen.ts";

const REQUEST = "item/permissions/requestApproval";
const config = "[features]\nrequest_permissions_tool = true";
const ask = (write, network) => call("request_permissions", { permissions: { file_system: { write }, network } });

async function open(settings = {}, box = new Box({ config })) {
  const client = await ServerClient.onStdio(box).greet();
  const start = { sandbox: "read-only", approvalPolicy: "on-request", ...settings };
  const { thread } = await client.request("thread/start", start);
  const [a, b] = [`${box.home}/a`, `${box.home}/b`];
  for (const folder of [a, b, `${a}/.git`, `${thread.cwd}/.git/hooks`]) mkdirSync(folder, { recursive: true });
  /** Resolves to the question, if `result` answers one. */
  async function turn(calls, result) {
    box.model.replies = [...calls.map((each) => [each]), [say("done")]];
    const turnId = await client.begin(thread.id, "go");
    const question = result && (await client.next(REQUEST));
    if (question) client.send({ id: question.id, result });
    await client.ended(turnId);
    return question?.params;
  }
  const told = () => JSON.stringify(box.model.requests.at(-1));
  return { box, client, turn, told, a, b, cwd: thread.cwd };
}

test("a grant is what was both asked and given, for the turn or the session", async () => {
  const { box, client, turn, told, a, b } = await open();
  const touch = (name) => sh(`touch ${a}/${name} ${b}/${name} ${a}/.git/${name}`);
  const made = (name) => [a, b, `${a}/.git`].map((folder) => box.has(`${folder}/${name}`));
  const both = { fileSystem: { write: [a, b] }, network: { enabled: true } };
  symlinkSync(a, `${b}/link`);
  const asked = await turn([touch("before"), ask([`${b}/link`]), touch("after")], { permissions: both });
  expect(asked.permissions).toMatchObject({ fileSystem: { write: [a] }, network: null });
  expect(told()).toContain('\\"network\\":null');
  await turn([touch("next")]);
  await turn([ask([a]), touch("strict")], { permissions: both, strictAutoReview: true });
  for (const name of ["before", "next", "strict"]) expect(made(name)).toEqual([false, false, false]);
  expect(made("after")).toEqual([true, false, false]);
  await turn([ask([a, b])], { permissions: { fileSystem: { write: [b] } }, scope: "session" });
  await turn([touch("later")]);
  expect(made("later")).toEqual([false, true, false]);
  await expectValid(client);
});

test("the network opens once granted", async () => {
  const { turn } = await open();
  const seen = [];
  using server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: ({ url }) => new Response(String(seen.push(new URL(url).pathname))),
  });
  const get = (path) => sh(`curl -s --noproxy '*' ${server.url}${path}`);
  await turn([get("before"), ask([], { enabled: true }), get("after")], {
    permissions: { network: { enabled: true } },
  });
  expect(seen).toEqual(["/after"]);
});

test("what is protected cannot be asked for, and stays so below a grant", async () => {
  const { box, turn, told, cwd } = await open();
  const closed = [`${cwd}/.git/hooks`, box.codexHome, "/"];
  await turn([ask(closed)]);
  expect(told()).toContain(`cannot be granted: ${closed.join(", ")}`);
  const write = [box.home, cwd.replace(/\/[^/]+$/, "")];
  const files = [`${cwd}/x`, `${cwd}/.git/x`, `${box.codexHome}/x`];
  await turn([ask(write), sh(`touch '${files.join("' '")}'`)], { permissions: { fileSystem: { write } } });
  expect(files.map((file) => box.has(file))).toEqual([true, false, false]);
});

test("a policy that does not allow the question refuses it", async () => {
  const granular = { sandbox_approval: true, rules: true, mcp_elicitations: true };
  for (const approvalPolicy of ["never", { granular }]) {
    const { turn, told, a } = await open({ approvalPolicy });
    await turn([ask([a])]);
    expect(told()).toContain("does not allow asking for permissions");
  }
});

test("the person is asked even where a model reviews approvals", async () => {
  const { turn, a } = await open({ approvalsReviewer: "auto_review" });
  expect((await turn([ask([a])], { permissions: {} })).permissions.fileSystem.write).toEqual([a]);
});

test("a deny entry holds below a grant", async () => {
  const profile = '[permissions.p]\nextends = ":read-only"\nfilesystem = { "~/a" = "deny" }';
  const own = new Box({ config: `default_permissions = "p"\n${config}\n${profile}` });
  const { box, turn, told, a, b } = await open({ sandbox: undefined }, own);
  await turn([ask([a])]);
  expect(told()).toContain(`cannot be granted: ${a}`);
  await turn([ask([box.home]), sh(`touch ${a}/x ${b}/x`)], { permissions: { fileSystem: { write: [box.home] } } });
  expect([box.has(`${a}/x`), box.has(`${b}/x`)]).toEqual([false, true]);
});

test("an administrator who limits the sandbox rules grants out", async () => {
  const box = new Box({ config });
  box.write("../etc/requirements.toml", 'allowed_sandbox_modes = ["read-only"]');
  const front = await new TestFrontEnd(box).open("thread/start", {});
  await front.turn([[ask([box.workspace])], [say("done")]]);
  expect(JSON.stringify(box.request.body)).toContain("The administrator does not allow widening");
});

test("the terminal shows what is asked for, and a yes grants it", async () => {
  const box = trustedBox({ config });
  box.write(`${box.home}/a/keep`, "");
  box.model.replies = [[ask([`${box.home}/a`], { enabled: true })], [sh("touch ~/a/x")], [say("all made")]];
  const screen = await Screen.open(box);
  await screen.send("go");
  for (const text of ["Write to ~/a", "Reach any host", "Yes, for this turn", "enter select"]) await screen.see(text);
  await screen.press("y");
  await screen.see("all made");
  expect(box.has(`${box.home}/a/x`)).toBe(true);
});
