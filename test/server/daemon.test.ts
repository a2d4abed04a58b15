import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { VERSION } from "../../src/host/identity.ts";
import { RemoteAgent } from "../../src/server/remote/agent.ts";
import { endpointOf } from "../../src/server/remote/dial.ts";
import { Box, EXECUTABLE, PACKAGE, until } from "../support/box.ts";
import { daemonOf } from "../support/daemon.ts";
import { sh } from "../support/model.ts";

const recordedPid = (box) => JSON.parse(box.read(join(box.codexHome, "app-server-daemon/daemon.pid"))).pid;

test("the daemon starts once, privately, at any path, and stops", async () => {
  const box = new Box();
  const home = join(box.root, `é #1: ${"long ".repeat(20)}home`);
  fs.renameSync(box.codexHome, home);
  box.env.CODEX_HOME = home;
  const daemon = daemonOf(box);
  expect((await box.run(["app-server", "daemon", "version"], { status: 1 })).stderr).toContain("not running");

  const reports = await Promise.all([daemon("start"), daemon("start")]);
  expect(reports.map(({ status }) => status).sort()).toEqual(["alreadyRunning", "started"]);
  const socketPath = join(home, "app-server-control/app-server-control.sock");
  expect(await daemon("version")).toEqual({
    status: "running",
    backend: "pid",
    managedCodexPath: fs.realpathSync(EXECUTABLE),
    managedCodexVersion: VERSION,
    socketPath,
    cliVersion: VERSION,
    appServerVersion: VERSION,
  });
  expect([socketPath, join(home, "app-server-daemon")].map((path) => fs.statSync(path).mode & 0o077)).toEqual([0, 0]);
  const queued = await box.run(["queue", "--remote", "unix://", "--thread", "nope", "--message", "x"], { status: 1 });
  expect(queued.stderr).toContain('No stored thread has the id or name "nope"');

  const proxy = box.start(["app-server", "proxy"], { stdin: "pipe" });
  proxy.stdin.write("GET /readyz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n");
  proxy.stdin.flush();
  expect(await proxy.stdout.text()).toStartWith("HTTP/1.1 200");

  expect([(await daemon("stop")).status, (await daemon("stop")).status]).toEqual(["stopped", "notRunning"]);
  expect((await box.run(["app-server", "proxy"], { status: 1 })).stderr).toContain("Cannot reach");
});

test("a pid that a dead daemon left is never signalled, and another server's socket is left alone", async () => {
  const box = new Box();
  const daemon = daemonOf(box);
  const other = box.start(["app-server", "--listen", "unix://"]);
  await until(() => box.has(join(box.codexHome, "app-server-control/app-server-control.sock")));
  const stale = { version: 1, pid: other.pid, appServerVersion: VERSION };
  box.write(join(box.codexHome, "app-server-daemon/daemon.pid"), JSON.stringify(stale));
  expect((await daemon("stop")).status).toBe("notRunning");
  const { stderr } = await box.run(["app-server", "daemon", "start"], { status: 1 });
  expect(stderr).toContain("another server is listening");
  other.kill("SIGKILL");
  await other.exited;
  expect((await daemon("start")).status).toBe("started");
});

test("update pins a copy, and the daemon hands over to a changed program once nobody uses it", async () => {
  const box = new Box();
  const daemon = daemonOf(box);
  expect((await box.run(["app-server", "daemon", "update"], { status: 2 })).stderr).toContain("never downloads");
  expect((await box.run(["app-server", "daemon", "update", "--from-cli"], { status: 1 })).stderr).toContain("--yes");
  await daemon("start");
  const { status, pid, managedCodexPath: pinned, runningVersion } = await daemon("update", "--from-cli", "-y");
  expect([status, runningVersion, fs.readlinkSync(`/proc/${pid}/exe`)]).toEqual(["updated", VERSION, pinned]);
  expect(pinned).toStartWith(box.codexHome);
  expect(fs.readdirSync(join(pinned, "../..")).sort()).toEqual(fs.readdirSync(PACKAGE).sort());

  const client = await RemoteAgent.connect(endpointOf(box.host, "unix://"), { originator: "test" });
  fs.copyFileSync(pinned, `${pinned}.new`);
  fs.renameSync(`${pinned}.new`, pinned);
  await Bun.sleep(1500);
  expect([await client.overview(), recordedPid(box)]).toEqual([[], pid]);
  await client.close();
  await until(() => recordedPid(box) !== pid);
  expect(fs.readlinkSync(`/proc/${recordedPid(box)}/exe`)).toBe(pinned);
  expect((await daemon("version")).status).toBe("running");
});

test("stopping the daemon ends its turns and their commands, and the thread can be resumed", async () => {
  const box = new Box();
  const daemon = daemonOf(box);
  await daemon("start");
  const client = await RemoteAgent.connect(endpointOf(box.host, "unix://"), { originator: "test", onEvent() {} });
  box.model.replies = [[sh("flock held sh -c 'touch begun; sleep 99'")]];
  const { id } = await client.request("thread/start", { config: { flags: { sandbox_mode: "workspace-write" } } });
  await client.request("turn/start", { threadId: id, input: [{ type: "text", text: "a long job" }] });
  await until(() => box.has("begun"));
  await daemon("stop");
  expect((await client.lost).message).toContain("was lost");
  await until(() => Bun.spawnSync(["flock", "-n", box.path("held"), "true"]).success);
  await box.nextTurn();
  expect(box.request.raw).toContain("a long job");
});
