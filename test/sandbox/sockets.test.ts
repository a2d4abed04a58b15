// A thread's loopback and its commands' Unix sockets: what they open, and what they must still refuse.
import { expect, test } from "bun:test";
import { closeSync, openSync, readdirSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { canCloseHostSockets } from "../../src/sandbox/entry/landlock.ts";
import { descendantsOf, readProc } from "../../src/shell/process-tree.ts";
import { asUser } from "../support/as-user.ts";
import { Box, EXECUTABLE, PACKAGE, until } from "../support/box.ts";
import { afterTest } from "../support/cleanup.ts";
import { say, sh } from "../support/model.ts";
import { Screen, trustedBox } from "../support/screen.ts";
import { openShells } from "../support/shells.ts";

const SERVE = "python3 -m http.server 8123 --bind 127.0.0.1";
const FETCH = "curl -s http://127.0.0.1:8123/page || echo unreachable";

async function serving(box, shells, script = SERVE) {
  box.write("page", "PAGE\n");
  const session = await shells.start(script);
  await until(() => session.launched.ports.list().length > 0);
  return session;
}

test("a thread's commands reach its server, and neither another thread nor the machine does", async () => {
  const box = new Box();
  const [thread, other] = [openShells(box), openShells(box)];
  await serving(box, thread);
  const fromMachine = thread.output(FETCH, { sandbox: undefined });
  const answers = await Promise.all([thread.output(FETCH), other.output(FETCH), fromMachine]);
  expect(answers.map((answer) => answer === "PAGE\n")).toEqual([true, false, false]);
});

test("a command cannot change the loopback that it shares", async () => {
  const text = await openShells(new Box()).output("ip link set lo down; ip -o link");
  expect(text).toMatch(/Operation not permitted\n1: lo: <LOOPBACK,UP/);
});

test("an opened port is on the machine's loopback only, carries large replies, and closes with its command", async () => {
  const box = new Box();
  const taken = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response("the person's own") });
  afterTest(() => taken.stop(true));
  const large = box.write("large", "0123456789".repeat(2_000_000));
  const session = await serving(box, openShells(box), SERVE.replace("8123", taken.port));
  const { ports } = session.launched;
  expect(ports.list()).toEqual([taken.port]);
  await expect(ports.open(22)).rejects.toThrow("does not listen on port 22");

  const url = new URL(await ports.open(taken.port));
  expect(await ports.open(taken.port)).toBe(url.href);
  expect(Number(url.port)).not.toBe(taken.port);
  expect(await (await fetch(`${url}large`, { proxy: false })).text()).toBe(box.read(large));
  const outer = Object.values(networkInterfaces()).flatMap((list) => list.filter(({ internal }) => !internal));
  const reaches = (hostname) =>
    Bun.connect({ hostname, port: Number(url.port), socket: { data() {} } }).then(
      (socket) => socket.end() ?? true,
      () => false,
    );
  for (const hostname of ["127.0.0.2", ...outer.map(({ address }) => address)])
    expect(await reaches(hostname)).toBe(false);
  await session.kill();
  await until(async () => (await reaches("127.0.0.1")) === false);
});

test("an opened port still answers after its relay has died", async () => {
  const box = new Box();
  const { ports } = (await serving(box, openShells(box), SERVE)).launched;
  const url = await ports.open(8123);
  const isRelay = (pid) => readProc(pid, "cmdline").endsWith("relay\0");
  const relay = descendantsOf(process.pid).find(isRelay);
  process.kill(relay, "SIGKILL");
  await until(() => !isRelay(relay));
  await until(() =>
    fetch(url).then(
      ({ ok }) => ok,
      () => false,
    ),
  );
  expect(descendantsOf(process.pid).filter(isRelay)).toHaveLength(1);
});

test("/ps shows a server's port, and one key opens it in the browser", async () => {
  const box = trustedBox();
  const BROWSER = box.write("../browser", `#!/bin/sh\ncurl -s "$1page" > '${box.root}/seen'`, 0o755);
  box.write("page", "PAGE\n");
  const screen = await Screen.open(box, { env: { BROWSER } });
  const wait = sh("until curl -s 127.0.0.1:8123 >/dev/null; do sleep 0.05; done", { yield_time_ms: 30_000 });
  await screen.turn("go", [sh(SERVE, { yield_time_ms: 250 })], [wait], [say("ok")]);
  await screen.send("/ps");
  await screen.see(/Listening on port 8123[\s\S]*Open in your browser[\s\S]*1\. Port 8123/);
  await screen.press("enter");
  await screen.see(/http:\/\/[\w.]+:\d+\/ is open until the command ends/);
  await until(() => box.has("../seen") && box.read("../seen") === "PAGE\n");
});

const UNIX_PROBE = `import os, socket, sys
def tried(kind, path, act):
    try:
        act(socket.socket(socket.AF_UNIX, kind), path.replace("@", "\\0", 1)); return "reached"
    except OSError: return "refused"
def own(client, path):
    server = socket.socket(socket.AF_UNIX); server.bind(path); server.listen(); client.connect(path)
connect, send = lambda s, p: s.connect(p), lambda s, p: s.sendto(b"x", p)
stream, datagram, abstract = sys.argv[1:]
os.symlink(stream, "link")
print(*[tried(socket.SOCK_STREAM, path, own) for path in ("own", "@own")],
      *[tried(socket.SOCK_STREAM, path, connect) for path in (stream, "link", abstract)],
      tried(socket.SOCK_DGRAM, datagram, send))`;

/** The machine's sockets lie in the workspace, where the command may write. Returns a script that tries them all. */
async function hostSockets(box) {
  const names = [box.path("stream"), box.path("datagram"), `@${box.root}`];
  const listen = `import socket, sys
kept = [socket.socket(socket.AF_UNIX, kind) for kind in (1, 2, 1)]
for each, path in zip(kept, sys.argv[1:]): each.bind(path.replace("@", "\\0", 1))
kept[0].listen(); kept[2].listen(); print(flush=True); sys.stdin.read()`;
  const server = Bun.spawn(["python3", "-c", listen, ...names], { stdin: "pipe", env: box.env });
  afterTest(() => server.stdin.end());
  await server.stdout.getReader().read();
  return `python3 '${box.write("probe.py", UNIX_PROBE)}' '${names.join("' '")}'; rm link; [ ! -e own ] || rm own`;
}

test.if(canCloseHostSockets())("a command's own Unix sockets work, and the machine's stay closed", async () => {
  const box = new Box();
  const probe = await hostSockets(box);
  const { output } = openShells(box);
  expect(await output(probe, { sandbox: undefined })).toBe("reached reached reached reached reached reached\n");
  expect(await output(probe)).toBe("reached reached refused refused refused refused\n");
  expect(await output('mkdir a b; touch a/f; python3 -c \'import os; os.rename("a/f", "b/f")\'; ls b')).toBe("f\n");
});

/** Starts codEx on a kernel that seems to lack one system call. */
async function withoutCall(box, number, args) {
  const program = [0x20, 0, 0x01000015, number, 0x06, 0x50026, 0x06, 0x7fff0000];
  const filter = openSync(box.write("../filter", new Uint32Array(program)), "r");
  const argv = [join(PACKAGE, "codex-resources/bwrap"), "--dev-bind", "/", "/", "--seccomp", "3", EXECUTABLE, ...args];
  const child = Bun.spawn(argv, { cwd: box.workspace, env: box.env, stdio: ["ignore", "pipe", "pipe", filter] });
  closeSync(filter);
  return (await Promise.all([child.stdout.text(), child.stderr.text()]))[0];
}

test("without Landlock, no Unix socket opens, and the model and `doctor` are told why", async () => {
  const box = new Box({ config: 'sandbox_mode = "workspace-write"' });
  const pair = `python3 -c 'import socket; socket.socketpair(type=socket.SOCK_DGRAM)'`;
  box.model.replies = [[sh(await hostSockets(box))], [sh(pair)]];
  await withoutCall(box, 444, ["exec", "go"]);
  expect(box.outputs[0]).toContain("refused refused refused refused refused refused");
  expect(box.outputs[1]).toMatch(/not permitted[\s\S]*\[sandbox\] Commands cannot make Unix sockets, since/);
  expect(await withoutCall(box, 444, ["doctor"])).toContain("Commands cannot make Unix sockets");
});

test("where namespaces cannot be joined, each command is closed off alone, and the model is told why", async () => {
  const box = new Box({ config: 'sandbox_mode = "workspace-write"' });
  box.model.replies = [[sh(`curl -sS ${box.model.url}/outside`)]];
  await withoutCall(box, 308, ["exec", "go"]);
  expect(box.outputs[0]).toMatch(/Failed to connect[\s\S]*\[sandbox\] Commands cannot share namespaces/);
  expect(await withoutCall(box, 308, ["doctor"])).toContain("each has a loopback of its own");
});

test("where no sandbox can be built, no folder is left behind", async () => {
  const box = new Box();
  await withoutCall(box, 155, ["sandbox", "--", "touch", "ran"]);
  expect(readdirSync(join(box.codexHome, "tmp/sandboxes"))).toEqual([]);
});

test("a port is listed though a younger process has a network of its own, as a browser's has", async () => {
  const box = new Box();
  const browser = `python3 -c 'import ctypes, time; print(ctypes.CDLL(None).unshare(0x50000000), flush=True); time.sleep(600)'`;
  const wait = "until curl -s 127.0.0.1:8123 >/dev/null; do sleep 0.05; done";
  const session = await openShells(box).start(`${SERVE} >/dev/null 2>&1 & ${wait}; ${browser} & wait`);
  await until(() => session.transcript());
  expect([session.transcript(), session.launched.ports.list()]).toEqual(["0\n", [8123]]);
});

test("`codex sandbox` gives the reason why it cannot start, once", async () => {
  const box = new Box();
  const { stderr } = await asUser(box, "codex sandbox -- true", ["--disable-userns"]);
  expect(stderr).toMatch(/^error: The sandbox cannot start, so the command did not run: bwrap: [^\n]*namespace/);
});
