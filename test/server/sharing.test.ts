import { expect, jest, test } from "bun:test";
import { createAgent } from "../../src/agent/agent.ts";
import { VERSION } from "../../src/host/identity.ts";
import { RemoteAgent } from "../../src/server/remote/agent.ts";
import { endpointOf, PATIENCE_MS } from "../../src/server/remote/dial.ts";
import { AppServer } from "../../src/server/server.ts";
import { listening, ServerClient } from "../support/app-server.ts";
import { Box } from "../support/box.ts";
import { afterTest } from "../support/cleanup.ts";

test("a chat's old settings cannot undo what another client has tightened", async () => {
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
  await expect(update(second, { ...config.flags, model: "other" })).rejects.toThrow("Another client has changed");
  expect((await resume()).permissionProfile).toBe(":read-only");
  expect((await update(second, { sandbox_mode: "read-only", model: "other" })).model).toBe("other");
});

test("clients that resume one thread at the same moment share it", async () => {
  const box = new Box();
  await box.turn();
  // In this process, where the requests are sure to arrive together.
  const server = new AppServer({ host: box.host, config: {}, connect: (frontEnd) => createAgent(box.host, frontEnd) });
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
  const address = otherServer(() => jest.advanceTimersByTime(PATIENCE_MS));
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
