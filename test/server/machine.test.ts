// What a client does on the server's machine by itself: files, programs and calls to MCP servers.
import { expect, test } from "bun:test";
import { existsSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { listening, ServerClient, withTurns } from "../support/app-server.ts";
import { Box, until } from "../support/box.ts";
import { packaged, stdioServer } from "../support/mcp.ts";
import { expectValid } from "../support/protocol.ts";

const shell = (script) => ["sh", "-c", script];
const streamed = (client, method) =>
  client
    .all(method)
    .map(({ deltaBase64 }) => atob(deltaBase64))
    .join("");

async function open(box = new Box()) {
  return { box, client: await ServerClient.onStdio(box).greet() };
}

test("files are written, read, listed, copied, watched and removed", async () => {
  const { box, client } = await open();
  const at = (method, name, more) => client.request(`fs/${method}`, { path: box.path(name), ...more });
  const dataBase64 = btoa("\xff\0bytes");
  await at("createDirectory", "a/b");
  await at("writeFile", "a/b/file", { dataBase64 });
  symlinkSync("b", box.path("a/link"));
  await client.request("fs/copy", { sourcePath: box.path("a"), destinationPath: box.path("copy"), recursive: true });
  expect(await at("readFile", "copy/link/file")).toEqual({ dataBase64 });
  expect(await at("getMetadata", "copy/link")).toMatchObject({ isDirectory: true, isSymlink: true, isFile: false });
  expect((await at("readDirectory", "a/b")).entries).toEqual([{ fileName: "file", isDirectory: false, isFile: true }]);
  expect((await at("createUniqueDirectory", "a", { subdirectories: ["in"] })).path).toBe(box.path("a-2"));
  expect(box.has("a-2/in")).toBe(true);

  box.write("run", "old", 0o755);
  await at("watch", "run", { watchId: "w" });
  await at("writeFile", "run", { dataBase64 });
  expect((await client.next("fs/changed")).params).toEqual({ watchId: "w", changedPaths: [box.path("run")] });
  expect(statSync(box.path("run")).mode & 0o777).toBe(0o755);
  await client.request("fs/unwatch", { watchId: "w" });

  await expect(at("writeFile", "a/b/file", { dataBase64: "not base64" })).rejects.toThrow("dataBase64");
  await expect(at("remove", "a", { recursive: false })).rejects.toThrow(box.path("a"));
  await at("remove", "a/link");
  expect(await at("readFile", "a/b/file")).toEqual({ dataBase64 });
  await at("remove", "a");
  await expect(at("readFile", "a/b/file")).rejects.toThrow("no such file");
  await expect(client.request("fs/remove", { path: "copy" })).rejects.toThrow("path: Expected an absolute path");
  Bun.spawnSync(["mkfifo", box.path("pipe")]);
  await expect(at("readFile", "pipe")).rejects.toThrow("not a regular file");
  await expectValid(client);
});

test("command/exec runs in the sandbox, within its limits, and without the provider's key", async () => {
  const { box, client } = await open();
  const exec = (script, more) => client.request("command/exec", { command: shell(script), ...more });
  expect(await exec("echo $A; echo err >&2; cat; exit 3", { env: { A: "out" } })).toEqual({
    exitCode: 3,
    stdout: "out\n",
    stderr: "err\n",
  });
  await exec("touch refused");
  await exec("touch made ~/outside", { sandboxPolicy: { type: "workspaceWrite" } });
  expect([box.has("refused"), box.has("made"), existsSync(join(box.home, "outside"))]).toEqual([false, true, false]);
  const [keyName] = Object.keys(box.env).filter((name) => name.endsWith("_KEY"));
  expect((await exec("env")).stdout).not.toContain(`${keyName}=`);
  expect((await exec("sleep 300", { timeoutMs: 1 })).exitCode).toBe(124);
  expect((await exec("echo abcdef", { outputBytesCap: 3 })).stdout).toBe("abc");
  await expect(exec("head -c 9000000 /dev/zero", { disableOutputCap: true })).rejects.toThrow("streamStdoutStderr");
  await expect(exec("true", { timeoutMs: 1, disableTimeout: true })).rejects.toThrow("disableTimeout");
  await expect(exec("true", { tty: true })).rejects.toThrow("processId");
  await expect(client.request("command/exec", { command: [] })).rejects.toThrow("command:");
  await expectValid(client);
});

test("a running program takes input and a new size, and is terminated", async () => {
  const { box, client } = await open();
  const piped = client.request("command/exec", {
    command: ["cat"],
    processId: "p",
    streamStdin: true,
    disableTimeout: true,
  });
  await client.request("command/exec/write", { processId: "p", deltaBase64: btoa("typed"), closeStdin: true });
  expect((await piped).stdout).toBe("typed");

  const command = shell("stty size; read line; stty size; sleep 300");
  const onTerminal = client.request("command/exec", {
    command,
    processId: "p",
    tty: true,
    size: { cols: 50, rows: 10 },
    disableTimeout: true,
  });
  const see = (text) => until(() => streamed(client, "command/exec/outputDelta").includes(text));
  await see("10 50");
  await expect(client.request("command/exec", { command, processId: "p" })).rejects.toThrow("still running");
  await client.request("command/exec/resize", { processId: "p", size: { cols: 70, rows: 20 } });
  await client.request("command/exec/write", { processId: "p", deltaBase64: btoa("\n") });
  await see("20 70");
  await client.request("command/exec/terminate", { processId: "p" });
  expect((await onTerminal).exitCode).toBe(137);

  const spawn = (command, more) =>
    client.request("process/spawn", { command, processHandle: "h", cwd: box.home, ...more });
  await expect(spawn(["no-such-program"])).rejects.toThrow("no-such-program");
  await spawn(shell("cat > made; echo done"), { streamStdin: true, timeoutMs: null });
  await client.request("process/writeStdin", { processHandle: "h", deltaBase64: btoa("in"), closeStdin: true });
  expect((await client.next("process/exited")).params).toMatchObject({
    processHandle: "h",
    exitCode: 0,
    stdout: "done\n",
  });
  expect(box.read(join(box.home, "made"))).toBe("in");
  await expectValid(client);
});

test("a program is its client's alone, and ends with that connection", async () => {
  const box = new Box();
  const { address } = await listening(box, `unix://${join(box.root, "socket")}`);
  const [owner, other] = await Promise.all([1, 2].map(async () => (await ServerClient.at(address)).greet()));
  const command = shell("echo $$; exec sleep 300");
  await owner.request("process/spawn", {
    command,
    processHandle: "h",
    cwd: box.home,
    streamStdoutStderr: true,
    timeoutMs: null,
  });
  const pid = Number(atob((await owner.next("process/outputDelta")).params.deltaBase64));
  await expect(other.request("process/kill", { processHandle: "h" })).rejects.toThrow("No program");
  expect([other.all("process/outputDelta"), existsSync(`/proc/${pid}`)]).toEqual([[], true]);
  owner.socket.close();
  await until(() => !existsSync(`/proc/${pid}`));
});

test("a client lists an MCP server's tools and resources, and calls them", async () => {
  const box = new Box({ config: stdioServer("all", [packaged("server-everything")], 'disabled_tools = ["get-env"]') });
  const { client, ask } = await withTurns([], box);
  const [server] = (await ask("mcpServerStatus/list")).data;
  expect(server).toMatchObject({ runtimeStatus: "connected", authStatus: "unsupported" });
  expect(server.tools.echo.inputSchema.required).toEqual(["message"]);
  const { content } = await ask("mcpServer/tool/call", { server: "all", tool: "echo", arguments: { message: "hi" } });
  expect(content[0].text).toContain("hi");
  await expect(ask("mcpServer/tool/call", { server: "all", tool: "get-env" })).rejects.toThrow("offers no tool");
  const [{ uri }] = server.resources;
  expect((await client.request("mcpServer/resource/read", { server: "all", uri })).contents[0].uri).toBe(uri);
  await expectValid(client);
});

test("a wrong or oversized request is answered with its field, and changes nothing", async () => {
  const { box, client, threadId } = await withTurns([]);
  const input = (length) => [{ type: "text", text: "x".repeat(length) }];
  await expect(client.turn(threadId, "", { input: input(2 ** 20 + 1), model: "other" })).rejects.toThrow(
    "input: The message is over",
  );
  await expect(client.turn(threadId, "", { input: input(2 ** 25) })).rejects.toThrow("text: The request is over 32 MB");
  client.send({ method: "turn/start", params: { id: 1, input: input(2 ** 25) }, id: "last" });
  client.send({ id: "odd", method: 5 });
  await until(() => client.seen.filter(({ id, error }) => ["last", "odd"].includes(id) && error).length === 2);
  const { error } = await client.reply("thread/list", { limit: "x".repeat(100_000) });
  expect([error.message.includes("limit:"), error.message.length < 5000]).toEqual([true, true]);
  const outputSchema = JSON.parse(`${'{"a":'.repeat(200)}1${"}".repeat(200)}`);
  await expect(client.turn(threadId, "go", { outputSchema })).rejects.toThrow("outputSchema");
  await client.turn(threadId, "go");
  expect(box.request.body.model).toBe("gpt-5.5");
});

test("writing a file leaves the temporary files of other programs beside it", async () => {
  const box = new Box();
  const other = `download.${crypto.randomUUID()}.tmp`;
  box.write("notes.txt", "old");
  box.write(other, "half");
  utimesSync(box.path(other), 1, 1);
  const client = await ServerClient.onStdio(box).greet();
  await client.request("fs/writeFile", { path: box.path("notes.txt"), dataBase64: btoa("new") });
  expect([box.read("notes.txt"), box.read(other)]).toEqual(["new", "half"]);
});
