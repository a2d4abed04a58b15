import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { SandboxUnavailable } from "../../src/sandbox/errors.ts";
import { Box, PACKAGE } from "../support/box.ts";
import { afterTest } from "../support/cleanup.ts";
import { openShells } from "../support/shells.ts";

const ONLINE = { config: "sandbox_workspace_write.network_access = true" };

/** Prints whether a Bun program in the sandbox reaches `address`. */
function connect(box, address) {
  const program = `Bun.connect({ ...${JSON.stringify(address)}, socket: { data() {} } })
    .then(() => "reached", () => "blocked").then((word) => { console.log(word); process.exit(); })`;
  return `'${process.execPath}' '${box.write("connect.js", program)}'`;
}

function listen(address) {
  const server = Bun.listen({ ...address, socket: { data() {} } });
  afterTest(() => server.stop(true));
  return server;
}

test("the network and the machine's sockets are out of reach until allowed", async () => {
  const box = new Box();
  const unix = { unix: join(box.root, "service") };
  const own = { unix: join(box.codexHome, "server") };
  listen(unix);
  listen(own);
  const tcp = { hostname: "127.0.0.1", port: listen({ hostname: "127.0.0.1", port: 0 }).port };
  const [offline, online] = [openShells(box), openShells(box, ONLINE)];
  const results = [];
  for (const address of [tcp, unix, own]) {
    results.push((await offline.output(connect(box, address))) + (await online.output(connect(box, address))));
  }
  expect(results).toEqual(["blocked\nreached\n", "blocked\nreached\n", "blocked\nblocked\n"]);
});

test("offline, a command still reaches a server of its own", async () => {
  const box = new Box();
  const program = `const { url } = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response("own") });
    console.log(await (await fetch(url)).text(), process.env.CODEX_SANDBOX_NETWORK_DISABLED); process.exit();`;
  expect(await openShells(box).output(`'${process.execPath}' '${box.write("own.js", program)}'`)).toBe("own 1\n");
});

test("a command cannot type into its terminal", async () => {
  const script = `perl -e '$key = "x"; ioctl(STDIN, 0x5412, $key) or print "$!"'`;
  expect(await openShells(new Box()).output(script, { tty: true })).toBe("Operation not permitted");
});

test.each([false, true])("a command inherits only its three streams, and default signals (tty: %p)", async (tty) => {
  const text = await openShells(new Box()).output("ls -m /proc/self/fd; grep SigIgn /proc/self/status", { tty });
  expect(text).toMatch(/^0, 1, 2, 3\r?\nSigIgn:\t0{16}\r?\n$/);
});

test("a command that fails in bwrap's words is still the command's failure", async () => {
  const result = await openShells(new Box()).run("echo 'bwrap: No permissions to create a new namespace' >&2; exit 1");
  expect(result.exitCode).toBe(1);
});

test.each([false, true])("when bwrap fails, nothing runs and nothing is left (tty: %p)", async (tty) => {
  const box = new Box();
  fs.cpSync(join(PACKAGE, "codex-resources/enter"), box.path("../package/codex-resources/enter"));
  box.write(
    "../package/codex-resources/bwrap",
    "#!/bin/sh\necho 'bwrap: setting up uid map: denied' >&2; exit 1",
    0o755,
  );
  const { start } = openShells(box, { host: { ...box.host, executable: box.write("../package/bin/codex", "") } });
  const error = await start("touch ran", { tty }).catch((error) => error);
  expect(error).toBeInstanceOf(SandboxUnavailable);
  expect(error.message).toMatch(/setting up uid map: denied\n.*user namespaces/i);
  expect(fs.readdirSync(box.workspace)).toEqual([".git"]);
});

test("a protected folder that goes while the sandbox is being built does not stop the command", async () => {
  const box = new Box();
  box.env.TMPDIR = join(box.root, "tmp");
  fs.mkdirSync(box.path("../tmp/.git"), { recursive: true });
  fs.cpSync(join(PACKAGE, "codex-resources/enter"), box.path("../package/codex-resources/enter"));
  const removeFirst = `case "$(/bin/cat /proc/self/fd/$2)" in *unshare-pid*) /bin/rm -rf '${box.root}/tmp/.git';; esac`;
  box.write(
    "../package/codex-resources/bwrap",
    `#!/bin/sh\n${removeFirst}\nexec '${PACKAGE}/codex-resources/bwrap' "$@"`,
    0o755,
  );
  const { output } = openShells(box, { host: { ...box.host, executable: box.write("../package/bin/codex", "") } });
  expect([await output("echo ran"), box.has("../tmp/.git")]).toEqual(["ran\n", false]);
});

test("replacing bwrap after its first use changes nothing", async () => {
  const box = new Box();
  const resources = join(box.root, "package/codex-resources");
  fs.cpSync(join(box.host.executable, "../../codex-resources"), resources, { recursive: true });
  const { output } = openShells(box, { host: { ...box.host, executable: box.write("../package/bin/codex", "") } });
  await output("true");
  fs.rmSync(resources, { recursive: true });
  box.write(join(resources, "bwrap"), "#!/bin/sh\necho swapped", 0o755);
  expect(await output("echo intact")).toBe("intact\n");
});

// Only a user other than root sees root's files as nobody's, and only root can make a file in /etc/ssh.
test.if(process.getuid() === 0)("ssh accepts the files that its system configuration includes", async () => {
  const box = new Box(ONLINE);
  box.write("../ssh/ssh_config", "Include /etc/ssh/ssh_config.d/*.conf\n");
  box.write("../ssh/ssh_config.d/first.conf", "Port 2222\nInclude more\n");
  fs.symlinkSync(box.write("../elsewhere", "User someone\n"), box.path("../ssh/more"));
  fs.cpSync(PACKAGE, box.path("../package"), { recursive: true });
  await Bun.$`chmod 755 ${box.root} && chown -R nobody ${box.home} ${box.workspace}`;
  const asNobody = "setpriv --reuid=nobody --regid=nogroup --clear-groups";
  const script = `mount --bind ../ssh /etc/ssh && ${asNobody} ../package/bin/codex sandbox -P :workspace -- ssh -G localhost`;
  const shown = await Bun.$`unshare --mount sh -c ${script}`.cwd(box.workspace).env(box.env).text();
  expect(shown).toMatch(/^user someone\n(.*\n)*port 2222$/m);
});
