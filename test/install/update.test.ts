import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { VERSION } from "../../src/host/identity.ts";
import { tryLock } from "../../src/host/lock.ts";
import { Box, until } from "../support/box.ts";
import { afterTest } from "../support/cleanup.ts";
import {
  archiveOf,
  badReleases,
  contentsOf,
  installBuild,
  NEXT,
  Releases,
  refusals,
  releaseFolder,
  standIn,
  withFullDisk,
  writeFiles,
} from "../support/releases.ts";
import { Screen, trustedBox } from "../support/screen.ts";

function installed() {
  const box = new Box();
  return { box, releases: new Releases(box), folder: installBuild(box) };
}

const versionOf = (folder) =>
  Bun.spawnSync([join(folder, "bin/codex"), "--version"])
    .stdout.toString()
    .split(" ")[1];
const neighboursOf = (folder) => fs.readdirSync(dirname(folder)).map((name) => join(dirname(folder), name));

test("the whole package is swapped, behind a progress bar, and nothing else is left", async () => {
  const { box, releases, folder } = installed();
  const archive = archiveOf(standIn(NEXT, { empty: "" }));
  const { promise: seen, resolve } = Promise.withResolvers();
  const slowly = async function* () {
    yield archive.subarray(0, 100);
    await seen;
    yield archive.subarray(100);
  };
  releases.publish(archive, { respond: () => new Response(slowly) });
  const screen = new Screen(box, { command: [box.executable], args: ["update"] });
  await screen.see(`━ Downloading codEx ${NEXT}`);
  resolve();
  await screen.see(`Updated codEx from ${VERSION} to ${NEXT}.`);
  expect(versionOf(folder)).toBe(NEXT);
  expect(Object.keys(contentsOf(folder)).sort()).toEqual(
    [...Object.keys(standIn(NEXT)), "codex-archive.sha256", "empty"].sort(),
  );
  expect(neighboursOf(folder)).toEqual([folder]);
});

test("the same version is installed only if its archive differs, and an older one never", async () => {
  const { box, releases, folder } = installed();
  releases.publish(archiveOf(standIn("0.1.0")), { version: "0.1.0" });
  expect((await box.run(["update"])).stdout).toContain("is newer");
  const archive = archiveOf(standIn(VERSION));
  box.write(join(folder, "codex-archive.sha256"), Bun.SHA256.hash(archive, "hex"));
  releases.publish(archive, { version: VERSION });
  expect((await box.run(["update"])).stdout).toContain("up to date");
  expect(releases.downloads).toBe(0);
  releases.publish(archiveOf(standIn(VERSION, { fix: "yes" })), { version: VERSION });
  await box.run(["update"]);
  expect(box.read(join(folder, "fix"))).toBe("yes");
});

test.each([
  ["1.0.0", "1.1.0-alpha.1", "is a prerelease"],
  ["1.0.0", "1.0.0-alpha.1", "is newer"],
  ["1.1.0-alpha.1", "1.0.0", "is newer"],
  ["1.1.0-alpha.9", "1.1.0-alpha.10", "Updated"],
  ["1.1.0-alpha.10", "1.1.0", "Updated"],
  ["1.9.0", "1.10.0+build-1", "Updated"],
])("with %s installed and %s the latest, it says %j", async (own, version, said) => {
  const { box, releases, folder } = installed();
  box.write(join(folder, "codex-package.json"), standIn(own)["codex-package.json"]);
  releases.publish(archiveOf(standIn(version)), { version });
  const { updateNotice } = await import("../../src/install/update.ts");
  const notice = await updateNotice({ ...box.host, executable: box.executable });
  expect((await box.run(["update"])).stdout).toContain(said);
  expect([notice !== null, versionOf(folder)]).toEqual(said === "Updated" ? [true, version] : [false, VERSION]);
});

test("a refusal is explained, with the time to try again", async () => {
  const { box, releases } = installed();
  for (const [respond, complaint] of refusals()) {
    releases.routes.set("/api/releases/latest", respond);
    expect((await box.run(["update"], { status: 1 })).stderr).toMatch(complaint);
  }
});

test("the check at the start of the chat explains a rate limit too", async () => {
  const box = trustedBox({ config: "check_for_update_on_startup = true" });
  new Releases(box).routes.set("/api/releases/latest", refusals()[0][0]);
  await new Screen(box, { columns: 250 }).see("is used up. Try again in 20 minutes.");
});

test("a bad release is refused and changes nothing", async () => {
  const { box, releases, folder } = installed();
  const [before, outside] = [contentsOf(folder), join(box.root, "outside")];
  const onlyWhileStaged = `#!/bin/sh\ncase $0 in *.new/*) echo codEx ${NEXT};; *) exit 3;; esac`;
  for (const [release, complaint] of [
    ...badReleases(outside),
    [[archiveOf(standIn(NEXT, {}, { target: "other" }))], /target is other/],
    [[archiveOf(standIn(NEXT, {}, { layoutVersion: 2 }))], /install\.sh/],
    [[archiveOf(standIn("0.1.0"))], /version is 0\.1\.0/],
    [[archiveOf(standIn(NEXT, { "bin/codex": onlyWhileStaged }))], /status 3/],
    [[archiveOf({}), { respond: () => Response.redirect(`/storage/${NEXT}`) }], /redirects too many/],
    [[archiveOf({}), { version: "latest" }], /tag_name/],
  ]) {
    releases.publish(...release);
    expect((await box.run(["update"], { status: 1 })).stderr).toMatch(complaint);
    expect(neighboursOf(folder)).toEqual([folder]);
  }
  expect(contentsOf(folder)).toEqual(before);
  expect(box.has(outside)).toBe(false);
});

test.each([
  [1000, /Cannot download/],
  [2 ** 30, /larger than 256 MB/],
])("a download that promises %i bytes and breaks off is refused", async (length, complaint) => {
  const { box, releases } = installed();
  const server = createServer((socket) =>
    socket.once("data", () =>
      socket[length > 1000 ? "write" : "end"](`HTTP/1.1 200 OK\r\nContent-Length: ${length}\r\n\r\nstart`),
    ),
  ).listen(0, "127.0.0.1");
  afterTest(() => server.close());
  await until(() => server.listening);
  releases.publish(archiveOf({}), { respond: () => Response.redirect(`http://127.0.0.1:${server.address().port}`) });
  expect((await box.run(["update"], { status: 1 })).stderr).toMatch(complaint);
});

test("a full disk leaves the old version", async () => {
  const { box, releases, folder } = installed();
  releases.publish(archiveOf(standIn(NEXT, { large: "x".repeat(2 ** 20) })));
  const [bwrap, ...args] = [...withFullDisk(dirname(folder), folder), box.executable, "update"];
  box.executable = bwrap;
  expect((await box.run(args, { status: 1 })).stderr).toMatch(/Cannot write .*large.*no space/i);
  expect(versionOf(folder)).toBe(VERSION);
});

test("updates take turns, and the second finds nothing to do", async () => {
  const { box, releases, folder } = installed();
  releases.publish(archiveOf(standIn(NEXT)));
  const lock = tryLock(join(folder, "../../install.lock"));
  const both = [box.start(["update"]), box.start(["update"])];
  for (const { stderr } of both)
    expect(Buffer.from((await stderr.getReader().read()).value).toString()).toContain("Waiting");
  lock[Symbol.dispose]();
  const said = await Promise.all(both.map(({ stdout }) => stdout.text()));
  expect(said.sort()).toEqual([`Updated codEx from ${VERSION} to ${NEXT}.\n`, `codEx ${NEXT} is up to date.\n`]);
});

test("it says what to do outside a standalone install, and without a source", async () => {
  const box = new Box();
  const releases = new Releases(box);
  expect((await box.run(["update"], { status: 1 })).stderr).toMatch(/not a standalone install.*releases/);
  expect(releases.requests).toEqual([]);
  const { latestRelease } = await import("../../src/install/releases.ts");
  await expect(latestRelease("any", {})).rejects.toThrow("CODEX_API_BASE_URL");
});

test.each(["linux", "windows"])(
  "a kill at any step of the %s swap leaves a version that runs and updates",
  async (system) => {
    const box = new Box();
    new Releases(box).publish(archiveOf(standIn(NEXT)));
    const folder = releaseFolder(box);
    const attempt = (...args) =>
      Bun.spawn([process.execPath, join(import.meta.dir, "../support/dying-update.ts"), ...args, folder], {
        env: box.env,
        detached: true,
      }).exited;
    const survivors = new Set();
    for (let step = 1; ; step++) {
      fs.rmSync(dirname(folder), { recursive: true, force: true });
      writeFiles(folder, standIn(VERSION));
      if (system === "windows") writeFiles(`${folder}.new`, standIn(NEXT, { "codex-archive.sha256": "digest" }));
      const status = await attempt(`${step}`, system);
      if (status === 0) break;
      expect(status).toBe(137);
      const version = versionOf(folder);
      survivors.add(version);
      if (system === "linux" || version === NEXT)
        expect(box.read(join(folder, "codex-resources/bwrap"))).toBe(`bwrap of ${version}`);
      expect(await attempt("0", "linux")).toBe(0);
      expect([versionOf(folder), ...neighboursOf(folder)]).toEqual([NEXT, folder]);
    }
    expect([...survivors]).toEqual([VERSION, NEXT]);
  },
  120_000,
);
