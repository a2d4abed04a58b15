// Releases on loopback, served as GitHub serves them, and packages to put in them.
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { createTar } from "nanotar";
import { VERSION } from "../../src/host/identity.ts";
import { PACKAGE } from "./box.ts";
import { afterTest } from "./cleanup.ts";

export const LINUX = "x86_64-unknown-linux-gnu";
export const NEXT = "99.0.0";

/** The files of a small stand-in for a package. In `changes`, null leaves a file out. */
export function standIn(version, changes = {}, manifest = {}) {
  const files = {
    "codex-package.json": JSON.stringify({
      layoutVersion: 1,
      version,
      target: LINUX,
      entrypoint: "bin/codex",
      ...manifest,
    }),
    "bin/codex": `#!/bin/sh\necho 'codEx ${version} (codEx fork)'\n`,
    "codex-resources/bwrap": `bwrap of ${version}`,
    ...changes,
  };
  return Object.fromEntries(Object.entries(files).filter(([, data]) => data !== null));
}

export const tarOf = (files) =>
  Buffer.from(createTar(Object.entries(files).map(([name, data]) => ({ name, data, attrs: { mode: "755" } }))));
export const archiveOf = (files) => Bun.gzipSync(tarOf(files), { level: 1 });

/** A package whose first entry is a link, of tar's `type`, to `target`. */
function archiveWithLink(type, target) {
  const tar = tarOf({ link: "", ...standIn(NEXT) });
  tar.write(type + target, 156);
  tar.fill(" ", 148, 156);
  tar.write(
    `${tar
      .subarray(0, 512)
      .reduce((sum, byte) => sum + byte)
      .toString(8)}\0`,
    148,
  );
  return Bun.gzipSync(tar);
}

/** What neither installer may accept: the arguments of `publish`, and what the error says. `outside` must stay absent. */
export function badReleases(outside) {
  const whole = archiveOf(standIn(NEXT));
  const changed = (changes) => [archiveOf(standIn(NEXT, changes))];
  const cut = () => new Response(whole.subarray(0, 100));
  const zeros = Bun.gzipSync(new Uint8Array(2 ** 20));
  return [
    [[whole, { digest: "0".repeat(64) }], /checksum/],
    [[whole, { digest: "<html>" }], /checksum/],
    [[whole, { respond: cut }], /checksum/],
    [[whole, { respond: () => new Response("", { status: 404 }) }], /Cannot download/],
    [[whole.subarray(0, whole.length - 20)], /cannot be read|not a readable/],
    [[Buffer.concat([whole, ...Array(513).fill(zeros)])], /over 512 MB/],
    [changed({ "codex-package.json": null }), /holds no codex-package.json/],
    [changed({ "bin/codex": "#!/bin/sh\necho broken >&2; exit 1" }), /does not start.*broken/],
    [changed({ "bin/codex": standIn("0.1.0")["bin/codex"] }), /version 99\.0\.0.*codEx 0\.1\.0/],
    [changed({ "bin/codex": null }), /does not start/],
    [changed({ "../escaped": "x" }), /the package/],
    [changed({ "bin/../../escaped": "x" }), /the package/],
    [changed({ [outside]: "x" }), /the package/],
    [[archiveWithLink("2", outside)], /the package/],
    [[archiveWithLink("1", "bin/codex")], /the package/],
  ];
}

/** How GitHub refuses, and what both installers must say of it. */
export function refusals() {
  const reset = `${Math.floor(Date.now() / 1000) + 20 * 60}`;
  const limit = (remaining) => ({ "X-RateLimit-Remaining": remaining, "X-RateLimit-Reset": reset });
  return [
    [403, limit("0"), /rate limit.*Try again in 20 minutes/],
    [429, limit("0"), /rate limit.*Try again in 20 minutes/],
    [403, { ...limit("12"), "Retry-After": "180" }, /rate limit.*Try again in 3 minutes/],
    [403, { "X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "soon" }, /rate limit.*Try again in a minute/],
    [429, {}, /rate limit.*Try again in a minute/],
    [403, limit("12"), /status 403/],
    [404, limit("0"), /no such release/],
  ].map(([status, headers, complaint]) => [() => new Response("{}", { status, headers }), complaint]);
}

export class Releases {
  routes = new Map();
  requests = [];

  /** Points the box at this server. */
  constructor(box, target = LINUX) {
    this.name = `codex-${target}.tar.gz`;
    const fetch = ({ url }) => {
      const { pathname } = new URL(url);
      this.requests.push(pathname);
      return this.routes.get(pathname)?.() ?? new Response("", { status: 404 });
    };
    const server = Bun.serve({ hostname: "127.0.0.1", port: 0, idleTimeout: 0, fetch });
    afterTest(() => server.stop(true));
    Object.assign(box.env, {
      CODEX_API_BASE_URL: `${server.url}api`,
      CODEX_RELEASES_BASE_URL: `${server.url}download`,
    });
  }

  publish(
    archive,
    { version = NEXT, digest = Bun.SHA256.hash(archive, "hex"), respond = () => new Response(archive) } = {},
  ) {
    const path = `/download/rust-v${version}/${this.name}`;
    this.routes.set("/api/releases/latest", () => Response.json({ tag_name: `rust-v${version}` }));
    this.routes.set(`${path}.sha256`, () => new Response(`${digest}  ${this.name}\n`));
    this.routes.set(path, () => Response.redirect(`/storage/${version}`));
    this.routes.set(`/storage/${version}`, respond);
  }

  get downloads() {
    return this.requests.filter((path) => path.startsWith("/storage/")).length;
  }
}

export const releaseFolder = (box, version = VERSION, target = LINUX) =>
  join(box.codexHome, `packages/standalone/releases/${version}-${target}`);

/** Makes the box run a standalone copy of the build. Returns its folder. */
export function installBuild(box) {
  const folder = releaseFolder(box);
  fs.cpSync(PACKAGE, folder, { recursive: true });
  box.executable = join(folder, "bin/codex");
  return folder;
}

export function writeFiles(folder, files) {
  for (const [name, data] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(folder, name)), { recursive: true });
    fs.writeFileSync(join(folder, name), data, { mode: 0o755 });
  }
}

/** Each file's name and a hash of its content. */
export const contentsOf = (folder) =>
  Object.fromEntries(
    [...new Bun.Glob("**").scanSync({ cwd: folder, dot: true })].map((name) => [
      name,
      Bun.hash(fs.readFileSync(join(folder, name))),
    ]),
  );

/** Words that run a program with all but 64 KB of the disk under `folder` full. `kept` is a folder in it that stays. */
export const withFullDisk = (folder, kept) => [
  join(PACKAGE, "codex-resources/bwrap"),
  ...["--unshare-user", "--dev-bind", "/", "/", "--size", "65536", "--tmpfs", folder, "--bind", kept, kept],
];
