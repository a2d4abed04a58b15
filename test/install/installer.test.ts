import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { tryLock } from "../../src/host/lock.ts";
import { Box, until } from "../support/box.ts";
import {
  archiveOf,
  badReleases,
  contentsOf,
  NEXT,
  Releases,
  refusals,
  releaseFolder,
  standIn,
  withFullDisk,
  writeFiles,
} from "../support/releases.ts";

const SCRIPT = fs.readFileSync(join(import.meta.dir, "../../install.sh"));

/** A box that pipes install.sh into sh. */
class Machine extends Box {
  executable = "/bin/sh";
  releases = new Releases(this);
  command = join(this.home, ".local/bin/codex");
  standalone = join(this.codexHome, "packages/standalone");

  install(status = 0, args = []) {
    this.env.TMPDIR = this.root;
    return this.run(args, { stdin: SCRIPT, status });
  }

  installVersion(version) {
    this.releases.publish(archiveOf(standIn(version)), { version });
    return this.install();
  }

  /** Puts scripts ahead of the system's tools. */
  replaceTools(scripts) {
    for (const [name, script] of Object.entries(scripts)) this.write(`../tools/${name}`, `#!/bin/sh\n${script}`, 0o755);
    this.env.PATH = `${this.root}/tools:/usr/bin:/bin`;
  }

  get version() {
    return Bun.spawnSync([this.command, "--version"]).stdout.toString().split(" ")[1];
  }
}

test("it installs the latest release, or the one that is named, wherever it is told to", async () => {
  const machine = new Machine();
  expect((await machine.installVersion("1.0.0")).stdout).toContain("on your PATH");
  expect(fs.realpathSync(machine.command)).toBe(join(releaseFolder(machine, "1.0.0"), "bin/codex"));
  machine.releases.publish(archiveOf(standIn(NEXT)));
  for (const release of ["1.0.0", "v1.0.0", "rust-v1.0.0"]) {
    Object.assign(machine.env, { CODEX_RELEASE: release, CODEX_HOME: `it's ${release}`, CODEX_INSTALL_DIR: "my bin" });
    await machine.install();
    expect(fs.realpathSync(machine.path("my bin/codex"))).toStartWith(
      machine.path(`it's ${release}/packages/standalone/releases/1.0.0-`),
    );
  }
  machine.env.CODEX_RELEASE = "1.0.0/../..";
  expect((await machine.install(1)).stderr).toContain("does not name a version");
});

test("without a source it says how to name one", async () => {
  const machine = new Machine();
  delete machine.env.CODEX_RELEASES_BASE_URL;
  expect((await machine.install(1)).stderr).toContain("CODEX_RELEASES_BASE_URL=");
});

test("a prerelease is installed only by name", async () => {
  const machine = new Machine();
  const version = "1.1.0-alpha.1";
  machine.releases.publish(archiveOf(standIn(version)), { version });
  expect((await machine.install(1)).stderr).toContain(`CODEX_RELEASE=rust-v${version}`);
  machine.env.CODEX_RELEASE = `rust-v${version}`;
  await machine.install();
  expect(machine.version).toBe(version);
});

test.each(["curl", "wget"])("with %s, a refusal is explained, with the time to try again", async (downloader) => {
  const machine = new Machine();
  machine.env.PATH = join(machine.root, "tools");
  fs.mkdirSync(machine.env.PATH);
  for (const tool of `${downloader} uname tar gzip sha256sum flock mktemp rm tr grep sed tail date`.split(" "))
    fs.symlinkSync(Bun.which(tool), join(machine.env.PATH, tool));
  for (const [respond, complaint] of refusals()) {
    machine.releases.routes.set("/api/releases/latest", respond);
    expect((await machine.install(1)).stderr).toMatch(complaint);
  }
  const closed = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch() {} });
  machine.env.CODEX_API_BASE_URL = closed.url.href;
  await closed.stop();
  expect((await machine.install(1)).stderr).toMatch(/Cannot download .*connect/i);
});

test("a script that is cut short runs nothing", async () => {
  const machine = new Machine();
  const ends = [...SCRIPT.toString().matchAll(/\n}\n/g)].map(({ index }) => index + 3);
  for (const end of [...ends, ...[2, 3, 4, 5, 6].map((missing) => SCRIPT.length - missing)]) {
    await machine.start([], { stdin: SCRIPT.subarray(0, end) }).exited;
  }
  expect(machine.releases.requests).toEqual([]);
});

test("a musl system gets its own package, and hears of a missing libstdc++", async () => {
  const machine = new Machine();
  machine.replaceTools({ ldd: "echo 'musl libc (x86_64)' >&2; exit 1" });
  const program = "#!/bin/sh\necho 'Error loading shared library libstdc++.so.6' >&2; exit 127";
  new Releases(machine, "x86_64-unknown-linux-musl").publish(archiveOf(standIn(NEXT, { "bin/codex": program })));
  expect((await machine.install(1)).stderr).toContain("apk add libstdc++");
});

test("a bad release or a full disk changes nothing", async () => {
  const machine = new Machine();
  await machine.installVersion("1.0.0");
  const [before, outside] = [contentsOf(machine.home), join(machine.root, "outside")];
  for (const [release, complaint] of badReleases(outside)) {
    machine.releases.publish(...release);
    expect((await machine.install(1)).stderr).toMatch(complaint);
    expect(contentsOf(machine.home)).toEqual(before);
  }
  machine.releases.publish(archiveOf(standIn(NEXT, { large: "x".repeat(2 ** 20) })));
  const folder = releaseFolder(machine, "1.0.0");
  const [bwrap, ...args] = withFullDisk(dirname(folder), folder);
  machine.executable = bwrap;
  expect((await machine.install(1, [...args, "/bin/sh"])).stderr).toContain("Cannot unpack");
  expect(machine.version).toBe("1.0.0");
  expect(fs.readdirSync(machine.root).sort()).toEqual(["home", "my project"]);
});

test("installers take turns with each other and with codex update", async () => {
  const machine = new Machine();
  machine.releases.publish(archiveOf(standIn(NEXT)));
  const lock = tryLock(join(machine.standalone, "install.lock"));
  const both = ["first", "second"].map((name) =>
    machine.start([], { stdin: SCRIPT, stdout: Bun.file(machine.write(name, "")) }),
  );
  await until(() => ["first", "second"].every((name) => machine.read(name).includes("Waiting")));
  lock[Symbol.dispose]();
  expect(await Promise.all(both.map(({ exited }) => exited))).toEqual([0, 0]);
  expect(machine.version).toBe(NEXT);
});

const STARTING_POINTS = {
  "the same release": (folder) => writeFiles(folder(NEXT), standIn("1.0.0")) ?? [folder(NEXT), "bin/codex"],
  "a flat install": (folder) =>
    writeFiles(folder("1.0.0"), { codex: standIn("1.0.0")["bin/codex"] }) ?? [folder("1.0.0"), "codex"],
};

test.each(Object.keys(STARTING_POINTS))(
  "a kill at any step over %s leaves a codex that runs, and no stale lock",
  async (start) => {
    const machine = new Machine();
    machine.releases.publish(archiveOf(standIn(NEXT)));
    const counting =
      'echo >>steps; [ "$(wc -l <steps)" != "$STEP" ] || { : >paused; exec sleep 60; }; PATH=/usr/bin:/bin';
    machine.replaceTools(
      Object.fromEntries(["rm", "cp", "mv", "rmdir"].map((name) => [name, `${counting}; exec ${name} "$@"`])),
    );
    const survivors = new Set();
    for (let step = 1; ; step++) {
      for (const path of [machine.standalone, dirname(machine.command), "steps", "paused"])
        fs.rmSync(machine.path(path), { recursive: true, force: true });
      const [folder, program] = STARTING_POINTS[start]((version) => releaseFolder(machine, version));
      fs.mkdirSync(dirname(machine.command), { recursive: true });
      fs.symlinkSync(folder, join(machine.standalone, "current"));
      fs.symlinkSync(join(machine.standalone, "current", program), machine.command);
      const installer = machine.start([], {
        stdin: SCRIPT,
        env: { ...machine.env, TMPDIR: machine.root, STEP: `${step}` },
      });
      await until(() => machine.has("paused") || installer.exitCode !== null);
      if (installer.exitCode !== null) break;
      process.kill(-installer.pid, "SIGKILL");
      await installer.exited;
      survivors.add(machine.version);
      await machine.install();
      expect(machine.version).toBe(NEXT);
      expect(fs.readdirSync(dirname(folder)).filter((name) => /\.[a-z]+$/.test(name))).toEqual([]);
    }
    expect([...survivors]).toEqual(["1.0.0", NEXT]);
  },
  120_000,
);
