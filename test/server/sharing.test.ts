import { expect, test } from "bun:test";
import { VERSION } from "../../src/host/identity.ts";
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

test("a stricter sandbox given in `config` wins over an earlier profile", async () => {
  const client = await ServerClient.onStdio(new Box()).greet();
  const threadId = (await client.request("thread/start", { permissions: ":danger-full-access" })).thread.id;
  const { sandbox } = await client.request("thread/resume", { threadId, config: { sandbox_mode: "read-only" } });
  expect(sandbox.type).toBe("readOnly");
});

test("--remote asks nothing of a server of another release", async () => {
  const asked = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: (request, server) => void server.upgrade(request),
    websocket: {
      message(socket, text) {
        const { id, method } = JSON.parse(text);
        asked.push(method);
        socket.send(JSON.stringify({ id, result: { userAgent: "my/editor/0.1.0 (codEx)" } }));
      },
    },
  });
  afterTest(() => void server.stop(true));
  const args = ["queue", "--remote", `ws://${server.url.host}`, "--thread", "a", "--message", "b"];
  const { stderr } = await new Box().run(args, { status: 1 });
  expect(stderr).toContain(`is codEx 0.1.0, and this is ${VERSION}`);
  expect(asked).toEqual(["initialize"]);
});
