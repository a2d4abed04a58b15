// The bubblewrap that goes into a Linux package: static for a release, or the distribution's own for this machine.
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { $ } from "bun";
import { license, textOf } from "./licenses.ts";
import { type PackageFile, program } from "./package.ts";
import { cached } from "./targets.ts";

const VERSION = "0.12.0";
const SOURCE = `bubblewrap_${VERSION}.orig.tar.xz`;
const SOURCE_DIGEST = "9760d007363e3abba7c747489910f9f82d9fca53ba3bd3282e396fa3c97a3314";
const HARDENING = "-O2 -fPIE -static-pie -fstack-protector-strong -D_FORTIFY_SOURCE=2 -Wl,-z,relro,-z,now".split(" ");

/** Runs apt-get in `folder` with lists of its own, so that it needs no root. */
async function apt(folder: string, args: string[], sources?: string): Promise<void> {
  const state = join(folder, "apt");
  for (const name of ["lists/partial", "cache", "parts"]) mkdirSync(join(state, name), { recursive: true });
  const settings = [`Dir::State::Lists=${state}/lists`, `Dir::Cache=${state}/cache`];
  if (sources) {
    writeFileSync(join(state, "sources.list"), sources);
    settings.push(`Dir::Etc::SourceList=${state}/sources.list`, `Dir::Etc::SourceParts=${state}/parts`);
  }
  const options = ["-qq", ...settings.flatMap((setting) => ["-o", setting])];
  await $`apt-get ${options} update && apt-get ${options} ${args}`.cwd(folder).quiet();
  rmSync(state, { recursive: true });
}

/** The source side of the Debian mirrors that this machine uses. */
async function debianSources(): Promise<string> {
  const format = "$(REPO_URI) $(RELEASE) $(COMPONENT)";
  const targets = await $`apt-get indextargets --no-release-info --format ${format}`.text();
  const mirrors = [...new Set(targets.match(/^\S+\/debian(-security)?\/ \S+ main$/gm))];
  return mirrors.map((line) => `deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] ${line}\n`).join("");
}

async function compileFromSource(folder: string): Promise<void> {
  const sources = Bun.which("apt-get") && (await debianSources());
  if (!sources || !Bun.which("gcc") || !existsSync("/usr/include/sys/capability.h")) {
    throw new Error("A static bwrap is built on Debian 12 or 13, after `apt-get install gcc libcap-dev xz-utils`.");
  }
  await apt(folder, ["source", "--download-only", "bubblewrap"], sources);
  const source = Bun.file(join(folder, SOURCE));
  if (!(await source.exists()) || Bun.SHA256.hash(await source.bytes(), "hex") !== SOURCE_DIGEST) {
    throw new Error(`Debian's source of bubblewrap is not the ${SOURCE} that ${import.meta.path} pins.`);
  }
  await $`tar -xf ${SOURCE} --strip-components=1`.cwd(folder);
  writeFileSync(join(folder, "config.h"), `#define PACKAGE_STRING "bubblewrap ${VERSION}"\n`);
  const files = readdirSync(folder).filter((name) => name.endsWith(".c"));
  await $`gcc ${HARDENING} -D_GNU_SOURCE -s ${files.sort()} -lcap -o bwrap`.cwd(folder).quiet();
}

/** A static bwrap, which runs on any distribution. */
export async function staticBwrap(): Promise<PackageFile[]> {
  const folder = await cached(`bubblewrap-${VERSION}-static`, compileFromSource);
  const origin = `bubblewrap ${VERSION} (https://github.com/containers/bubblewrap), unchanged, from Debian's ${SOURCE}.`;
  return [
    program("codex-resources/bwrap", join(folder, "bwrap")),
    license("bubblewrap", `${origin}\nIt is linked with Debian's glibc and libcap.`, textOf(folder, "COPYING")),
    license("glibc", textOf("/usr/share/doc/libc6/copyright")),
    license("libcap", textOf("/usr/share/doc/libcap2/copyright")),
  ];
}

async function servesAsBwrap(tree: string): Promise<boolean> {
  return (await $`${join(tree, "usr/bin/bwrap")} --help`.nothrow().text()).includes("--bind-fd");
}

/** The system's bwrap, or else the distribution's package, unpacked. */
export async function localBwrap(): Promise<PackageFile[]> {
  const advice = "The sandbox needs a /usr/bin/bwrap that has --bind-fd. Install bubblewrap 0.10 or later.";
  const unpack = async (folder: string) => {
    if (!Bun.which("apt-get")) throw new Error(advice);
    await apt(folder, ["download", "bubblewrap"]);
    await $`dpkg-deb --extract bubblewrap_*.deb .`.cwd(folder);
    if (!(await servesAsBwrap(folder))) throw new Error(advice);
  };
  const tree = (await servesAsBwrap("/")) ? "/" : await cached("bubblewrap", unpack);
  const notices = ["usr/share/doc/bubblewrap/copyright", "usr/share/licenses/bubblewrap/COPYING"]
    .map((path) => join(tree, path))
    .filter(existsSync);
  return [
    program("codex-resources/bwrap", join(tree, "usr/bin/bwrap")),
    ...notices.map((path) => license("bubblewrap", textOf(path))),
  ];
}
