import { expect, jest, test } from "bun:test";
import { createAgent } from "../../src/agent/agent.ts";
import { VERSION } from "../../src/host/identity.ts";
import { RemoteAgent } from "../../src/server/remote/agent.ts";
import { endpointOf, TIMEOUT_MS } from "../../src/server/remote/dial.ts";
import { AppServer } from "../../src/server/server.ts";
import { listening, ServerClient } from "../support/app-server.ts";
import { Box, until } from "../support/box.ts";
import { afterTest } from "../support/cleanup.ts";
import { patch } from "../support/model.ts";

test("one client's change keeps what another has tightened, and every client hears of both", async () => {
  const { address } = await listening(new Box(), "unix://");
  const connect = async () => (await ServerClient.at(address)).greet({ experimentalApi: true, agentApi: true });
  const [first, second] = [await connect(), await connect()];
  const agent = (client, method, params) => client.request("agent/request", { method, params });
  const config = { flags: { sandbox_mode: "danger-full-access" } };
  const { id: threadId } = await agent(first, "thread/start", { config });
  const resume = () => agent(second, "thread/resume", { config, thread: { idOrName: threadId } });
  const update = (client, flags) => agent(client, "thread/settings/update", { threadId, config: { flags } });
  await resume();
  await update(first, { sandbox_mode: "workspace-write" });
  await update(first, { sandbox_mode: "read-only" });
  const both = { model: "other", permissionProfile: ":read-only" };
  expect(await update(second, { model: "other" })).toMatchObject(both);
  expect(await resume()).toMatchObject(both);
  await until(() => first.seen.some(({ params }) => params?.info?.model === "other"));
});

test("each thread has the name and the wishes of the client that opened it", async () => {
  const box = new Box();
  const { address } = await listening(box, "unix://");
  const connect = async (name, capabilities) => {
    const client = await ServerClient.at(address);
    await client.request("initialize", { clientInfo: { name, version: "1" }, capabilities });
    return client;
  };
  const chat = await connect("chat", { experimentalApi: true, agentApi: true });
  const editor = await connect("editor", {});
  const input = [{ type: "text", text: "hello" }];
  const threadId = (await editor.request("thread/start", {})).thread.id;
  await editor.ended((await editor.request("turn/start", { threadId, input })).turn.id);
  const { id } = await chat.request("agent/request", { method: "thread/start", params: { config: {} } });
  await chat.request("agent/request", { method: "turn/start", params: { threadId: id, input } });
  await until(() => box.model.requests.length === 2 && box.model.titleRequests.length > 0);
  expect(box.model.requests.map(({ headers }) => headers.originator)).toEqual(["editor", "chat"]);
  expect(box.model.titleRequests).toHaveLength(1);
});

test("a request of the agent's with bad params names the field, and changes nothing", async () => {
  const box = new Box();
  await box.turn([[patch("*** Add File: made", "+work")]]);
  const client = await ServerClient.onStdio(box).greet({ experimentalApi: true, agentApi: true });
  const place = { config: {}, number: 1, scope: "both" };
  for (const [method, params, field] of [
    ["rewind/restore", { ...place, scope: "conversations" }, "params.scope"],
    ["rewind/restore", { ...place, number: "1" }, "params.number"],
    ["rewind/restore", { ...place, agreed: { thread: "x" } }, "params.agreed.files"],
    ["thread/start", { config: { flags: [] } }, "params.config.flags"],
    ["config/batchWrite", { edits: [{ keyPath: "model", value: "x" }] }, "params.edits.0.keyPath"],
    ["rewind/restores", place, 'no request "rewind/restores"'],
  ]) {
    await expect(client.request("agent/request", { method, params })).rejects.toThrow(field);
  }
  expect(box.read("made")).toBe("work\n");
});

test("clients that resume one thread at the same moment share it", async () => {
  const box = new Box();
  await box.turn();
  // In this process, where the requests are sure to arrive together.
  const server = new AppServer({ host: box.host, connect: (frontEnd) => createAgent(box.host, frontEnd) });
  afterTest(() => server.hub.agent.close());
  const connect = () => {
    const end = server.connect((text) => client.take(text));
    const client = new ServerClient((text) => end.receive(text));
    return client.greet();
  };
  const clients = await Promise.all([connect(), connect(), connect()]);
  const [{ id: threadId }] = (await clients[0].request("thread/list", {})).data;
  await Promise.all(clients.map((client) => client.request("thread/resume", { threadId })));
  const turnId = await clients[0].begin(threadId, "again");
  for (const client of clients) expect((await client.ended(turnId)).status).toBe("completed");
});

test("a stricter sandbox given in `config` wins over an earlier profile", async () => {
  const client = await ServerClient.onStdio(new Box()).greet();
  const threadId = (await client.request("thread/start", { permissions: ":danger-full-access" })).thread.id;
  const { sandbox } = await client.request("thread/resume", { threadId, config: { sandbox_mode: "read-only" } });
  expect(sandbox.type).toBe("readOnly");
});

function otherServer(message) {
  const fetch = (request, server) => void server.upgrade(request);
  const server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch, websocket: { message } });
  afterTest(() => void server.stop(true));
  return `ws://${server.url.host}`;
}

test("--remote gives up on a server that never answers", async () => {
  const address = otherServer(() => jest.advanceTimersByTime(TIMEOUT_MS));
  const endpoint = endpointOf(new Box().host, address);
  jest.useFakeTimers();
  const outcome = await RemoteAgent.connect(endpoint, { originator: "test" }).catch((error) => error);
  jest.useRealTimers();
  expect(outcome.message).toContain(`${address} took the connection, but does not answer`);
});

test("--remote asks nothing of a server of another release", async () => {
  const asked = [];
  const address = otherServer((socket, text) => {
    const { id, method } = JSON.parse(text);
    asked.push(method);
    socket.send(JSON.stringify({ id, result: { userAgent: "my/editor/0.1.0 (codEx)" } }));
  });
  const args = ["queue", "--remote", address, "--thread", "a", "--message", "b"];
  const { stderr } = await new Box().run(args, { status: 1 });
  expect(stderr).toContain(`is codEx 0.1.0, and this is ${VERSION}`);
  expect(asked).toEqual(["initialize"]);
});
