import { expect, test } from "bun:test";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { statSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { listening, ServerClient } from "../support/app-server.ts";
import { Box, until } from "../support/box.ts";
import { sh } from "../support/model.ts";

const OWN = { experimentalApi: true, agentApi: true };
const statusOf = async (address, headers, path = "") =>
  (await fetch(address.replace("ws:", "http:") + path, { headers })).status;
const bearer = (token) => ({ authorization: `Bearer ${token}` });

test("on stdio the handshake comes first, bad lines are skipped, and the end of input ends the server", async () => {
  const client = ServerClient.onStdio(new Box());
  for (const line of ["{not json", "", "[]", "null", "x".repeat(33 * 2 ** 20)]) client.write(line);
  expect((await client.reply("thread/loaded/list")).error).toEqual({ code: -32600, message: "Not initialized" });
  const clientInfo = { name: "a\r\nb: c", version: "1" };
  await expect(client.request("initialize", { clientInfo })).rejects.toThrow("clientInfo.name");
  await client.greet({});
  await expect(client.greet()).rejects.toThrow("Already initialized");
  await expect(client.request("constructor")).rejects.toThrow("no such method");
  await expect(client.request("agent/request")).rejects.toThrow("experimentalApi");
  const deep = JSON.parse("[".repeat(200) + "]".repeat(200));
  await expect(client.request("thread/start", { config: { deep } })).rejects.toThrow("more than 100 levels");
  const last = client.request("thread/loaded/list");
  client.child.stdin.end();
  expect(await last).toEqual({ data: [], nextCursor: null });
  expect(await client.child.exited).toBe(0);
  expect(await client.child.stderr.text()).toMatch(/line 1 .*not JSON.*line 4 .*not a message.*line 5 .*over 32 MB/s);
});

test("a port needs a token, and refuses web pages and oversized frames", async () => {
  const box = new Box();
  const { stderr } = await box.run(["app-server", "--listen", "ws://127.0.0.1:0"], { status: 2 });
  expect(stderr).toContain("needs a token");
  const file = box.write("token", "\uFEFFsesame\r\n\r\n");
  const { address } = await listening(
    box,
    "ws://127.0.0.1:0",
    "--ws-auth",
    "capability-token",
    "--ws-token-file",
    file,
  );
  expect(await statusOf(address, {}, "/readyz")).toBe(200);
  expect(await statusOf(address, {})).toBe(401);
  expect(await statusOf(address, bearer("wrong"))).toBe(401);
  expect(await statusOf(address, { ...bearer("sesame"), origin: "https://example.com" })).toBe(403);
  const client = await (await ServerClient.at(address, bearer("sesame"))).greet();
  await expect(client.request("thread/list", { searchTerm: "x".repeat(33 * 2 ** 20) })).rejects.toThrow(
    "searchTerm: The request is over 32 MB",
  );
  client.write("x".repeat(65 * 2 ** 20));
  await until(() => client.socket.readyState === WebSocket.CLOSED);
  await (await ServerClient.at(address, bearer("sesame"))).greet();
});

test("a signed token must be genuine, current and meant for this server", async () => {
  const box = new Box();
  const secret = "s".repeat(32);
  const flags = ["--ws-auth", "signed-bearer-token", "--ws-shared-secret-file", box.write("secret", secret)];
  const { address } = await listening(box, "ws://127.0.0.1:0", ...flags, "--ws-audience", "me", "--ws-issuer", "us");
  const status = (claims, key = secret, header = { alg: "HS256" }) => {
    const body = [header, claims].map((it) => Buffer.from(JSON.stringify(it)).toString("base64url")).join(".");
    return statusOf(address, bearer(`${body}.${createHmac("sha256", key).update(body).digest("base64url")}`));
  };
  const good = { exp: Date.now() / 1000 + 600, aud: "me", iss: "us" };
  expect(await status(good)).toBe(426);
  expect(await status({ ...good, exp: Date.now() / 1000 - 1, aud: ["you", "me"] })).toBe(426);
  expect(await status(good, "other")).toBe(401);
  expect(await status(good, secret, { alg: "none" })).toBe(401);
  expect(await status(good, secret, { alg: "HS256", crit: ["unknown"], unknown: 1 })).toBe(401);
  expect(await statusOf(address, bearer("not.a.token"))).toBe(401);
  for (const change of [{ exp: 1 }, { exp: undefined }, { aud: "you" }, { iss: "them" }, { nbf: good.exp }]) {
    expect(await status({ ...good, ...change })).toBe(401);
  }
});

test("a socket is private, and replaces only one that is dead", async () => {
  const box = new Box();
  const { child } = await listening(box, "unix://");
  expect(statSync(join(box.codexHome, "app-server-control/app-server-control.sock")).mode & 0o777).toBe(0o600);
  expect((await box.run(["app-server", "--listen", "unix://"], { status: 1 })).stderr).toContain("another server");
  child.kill("SIGKILL");
  await child.exited;
  await (await ServerClient.at((await listening(box, "unix://")).address)).greet();
  await box.run(["app-server", "--listen", `unix://${box.write("notes", "mine")}`], { status: 1 });
  expect(box.read("notes")).toBe("mine");
});

test("a question outlasts its client, and goes to the next one that opens the thread", async () => {
  const box = new Box();
  box.model.replies = [[sh("touch made", { sandbox_permissions: "require_escalated", justification: "why" })]];
  const { address } = await listening(box, "unix://");
  const connect = async () => (await ServerClient.at(address)).greet(OWN);
  const [first, second, bystander] = [await connect(), await connect(), await connect()];
  const agent = (client, method, params) => client.request("agent/request", { method, params });
  const config = { flags: { approval_policy: "on-request" } };
  const { id: threadId } = await agent(first, "thread/start", { config });
  await agent(first, "turn/start", { threadId, input: [{ type: "text", text: "go" }] });
  bystander.send({ id: (await first.next("agent/ask")).id, result: { decision: "cancel" } });
  await bystander.request("thread/loaded/list");
  first.socket.close();
  await agent(second, "thread/resume", { config, thread: { idOrName: threadId } });
  second.send({ id: (await second.next("agent/ask")).id, result: { decision: "accept" } });
  await until(() => second.all("agent/event").some(({ type }) => type === "turn/completed"));
  expect(box.has("made")).toBe(true);
  expect(bystander.all("agent/event")).toEqual([]);
});

test("a sandboxed command with the network reaches neither the server's socket nor its token", async () => {
  const box = new Box({ config: "[sandbox_workspace_write]\nnetwork_access = true" });
  const [socket, token] = [join(box.root, "s"), box.write("token", "sesame")];
  const connect = `python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect("${socket}"); print("in" * 2)'`;
  const { address } = await listening(box, `unix://${socket}`, "--ws-token-file", token);
  const client = await (await ServerClient.at(address)).greet();
  for (const sandbox of ["danger-full-access", "workspace-write"]) {
    box.model.replies = [[sh(`${connect}; cat token`)]];
    const { thread } = await client.request("thread/start", { sandbox });
    await client.turn(thread.id, "go");
    expect(box.outputs[0].match(/inin|sesame/g)).toEqual(sandbox === "workspace-write" ? null : ["inin", "sesame"]);
  }
});

test("a client that stops reading holds up nobody else", async () => {
  const box = new Box();
  const { address } = await listening(box, "unix://");
  const client = await (await ServerClient.at(address)).greet();
  const { thread } = await client.request("thread/start", {});
  await client.turn(thread.id, "x".repeat(900_000));

  const stuck = connect(address.slice("unix://".length)).on("error", () => {});
  const headers = ["Host: x", "Upgrade: websocket", "Connection: Upgrade", "Sec-WebSocket-Version: 13"];
  stuck.write(["GET / HTTP/1.1", ...headers, `Sec-WebSocket-Key: ${btoa("0123456789abcdef")}`, "", ""].join("\r\n"));
  await once(stuck, "data");
  stuck.pause();
  const ask = (method, params) => {
    const body = Buffer.from(JSON.stringify({ id: 1, method, params }));
    stuck.write(Buffer.concat([Buffer.from([0x81, 0x80 + body.length, 0, 0, 0, 0]), body]));
  };
  ask("initialize", { clientInfo: { name: "stuck", version: "1" } });
  ask("thread/start", { ephemeral: true });
  await until(() => client.all("thread/started").length === 2);
  for (let n = 0; n < 100; n++) ask("thread/resume", { threadId: thread.id });
  expect((await client.turn(thread.id, "again")).status).toBe("completed");
  // Its ephemeral thread goes when it is dropped.
  await client.next("thread/closed");
  stuck.destroy();
});
