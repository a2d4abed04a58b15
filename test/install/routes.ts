// Installs codEx outside the checkout by each documented route, and works with that copy. It needs a release build, and
// npm makes two more, so it runs only when named: npm run build && npm test -- ./test/install/routes.ts
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { $ } from "bun";
import { name, version } from "../../package.json";
import { ROOT } from "../../src/build/targets.ts";
import { Box } from "../support/box.ts";
import { patch, sh } from "../support/model.ts";
import { LINUX, Releases } from "../support/releases.ts";
import { restore } from "../support/rewind.ts";

const TIME_LIMIT_MS = 600_000;

async function installWithNpm(box, source) {
  const prefix = join(box.root, "npm's prefix");
  // `npm test` hands on this checkout's settings, which a person's shell does not have.
  const { npm_config_ignore_scripts, ...env } = process.env;
  await $`npm install --global --prefix ${prefix} --loglevel=error ${source}`.cwd(box.root).env(env);
  const licenses = join(prefix, "lib/node_modules", name, "dist", LINUX, "codex-resources/licenses/libraries");
  const libraries = readFileSync(licenses, "utf8").match(/(?<=^==== )\S+/gm);
  expect([libraries.includes("valibot"), libraries.includes(name)]).toEqual([true, false]);
  return join(prefix, "bin/codex");
}

/** Each returns the `codex` that it installed. */
const ROUTES = {
  async "install.sh"(box) {
    new Releases(box).publish(readFileSync(join(ROOT, `dist/codex-${LINUX}.tar.gz`)), { version });
    await $`sh < ${join(ROOT, "dist/install.sh")}`.cwd(box.root).env(box.env);
    return join(box.home, ".local/bin/codex");
  },

  async "npm's tarball"(box) {
    const tarball = await $`npm pack --silent --pack-destination ${box.root}`.cwd(ROOT).text();
    return installWithNpm(box, `./${tarball.trim()}`);
  },

  async "a Git address"(box) {
    // A repository of its own holds the files as they are now, committed or not.
    const repository = join(box.root, "codex.git");
    const git = [
      "--git-dir",
      repository,
      "--work-tree",
      ROOT,
      "-c",
      "user.name=test",
      "-c",
      "user.email=test@localhost",
    ];
    await $`git init -q --bare ${repository} && git ${git} add -A && git ${git} commit -qm test`.cwd(ROOT).env(box.env);
    return installWithNpm(box, `git+file://${repository}`);
  },
};

test.each(Object.keys(ROUTES))(
  "a copy from %s edits and builds a project, and rewinds it",
  async (route) => {
    const box = new Box();
    box.executable = await ROUTES[route](box);
    box.model.routes["/v1/models"] = { data: [] };
    await box.run(["doctor"]);

    const source = '#include <stdio.h>\nint main(void) {\n  puts("old");\n}\n';
    box.write("hello.c", source);
    box.write("Makefile", "hello: hello.c\n\tgcc -o hello hello.c\n");
    box.write(".gitignore", "/hello\n");
    const buildAndRun = () => $`make -s && ./hello`.cwd(box.workspace).env(box.env).text();
    expect(await buildAndRun()).toBe("old\n");

    await box.turn([
      [patch("*** Update File: hello.c", "@@", '-  puts("old");', '+  puts("new");')],
      [sh("make -s && ./hello | rg --count new", { yield_time_ms: 30_000 })],
    ]);
    expect(box.outputs.at(-1)).toEndWith("\n1\n");

    expect((await restore(box, 1)).restored).toEqual(["hello.c"]);
    expect(box.read("hello.c")).toBe(source);
    expect(await buildAndRun()).toBe("old\n");
  },
  TIME_LIMIT_MS,
);
