import { expect, test } from "bun:test";
import { join } from "node:path";
import { Box, PACKAGE } from "../support/box.ts";
import { openShells } from "../support/shells.ts";

function withProfile(profile) {
  const box = new Box();
  box.write(join(box.home, ".bash_profile"), profile);
  return box;
}

test("the profile runs once, outside the repository, and what it set up is replayed", async () => {
  const box = withProfile(
    `echo noise; pwd >> ~/ran; export A=$'two\\nlines'; umask 027; set -eu
     shopt -s extglob expand_aliases; alias hi='echo alias'
     pick() { case $1 in +(a)) echo function;; esac; }
     shared() { echo exported; }; export -f shared`,
  );
  box.write(join(box.home, ".bashrc"), "export B=rc");
  const { output } = openShells(box);
  expect(await output('false; echo "$A $B $UNSET"; hi; pick aa; umask')).toBe(
    "two\nlines rc \nalias\nfunction\n0027\n",
  );
  expect(await output("bash -c shared")).toBe("exported\n");
  expect(await output('echo "[$A]"', { login: false })).toBe("[]\n");
  expect(box.read(join(box.home, "ran"))).toBe("/\n");
});

test.each(["exit 1", "exec true", "sleep 600"])("commands run despite a profile that says %p", async (profile) => {
  const box = withProfile(profile);
  box.env.KEPT = "kept";
  expect(await openShells(box).output("echo $KEPT")).toBe("kept\n");
});

test("PATH has the bundled programs, then what codEx was started with even if the profile resets it", async () => {
  const box = withProfile("PATH=/from/profile:/usr/bin:/bin");
  box.env.PATH = "/venv/bin:/usr/bin:/bin:/late";
  const { shells, output } = openShells(box);
  const path = `${PACKAGE}/codex-path:/venv/bin:/from/profile:/usr/bin:/bin:/late`;
  expect([await shells.commandPath({}), await output('printf %s "$PATH"')]).toEqual([path, path]);
  expect(await output("rg --version")).toStartWith("ripgrep");
});

test.each([true, false])("credentials are withheld unless set (shell_snapshot: %p)", async (snapshot) => {
  const box = withProfile("export TEST_KEY=sk-from-profile FROM_PROFILE=yes");
  box.env.BUN_FEATURE_FLAG_NO_ORPHANS = "1";
  const features = `features.shell_snapshot = ${snapshot}\n`;
  const seen = await openShells(box, { config: features }).output("env; cat /proc/[0-9]*/environ");
  expect(seen).toContain("FROM_PROFILE=yes");
  expect(seen).not.toMatch(/sk-|BUN_/);
  const config = `${features}shell_environment_policy.set.TEST_KEY = "given"`;
  expect(await openShells(new Box(), { config }).output("echo $TEST_KEY")).toBe("given\n");
});

test.each([
  ["", "HOME MY_TOKEN PLAIN odd.name"],
  ['inherit = "core"', "HOME"],
  ['inherit = "none"\nset.ADDED = "1"', "ADDED"],
  ["ignore_default_excludes = false", "HOME PLAIN odd.name"],
  ['exclude = ["pl?in", "odd.*"]', "HOME MY_TOKEN"],
  ['set.ADDED = "1"\ninclude_only = ["H*"]', "HOME"],
  ['filters = { "*N" = "include", "MY_*" = "exclude" }', "PLAIN"],
])("shell_environment_policy %p", async (policy, expected) => {
  const box = new Box();
  Object.assign(box.env, { MY_TOKEN: "1", PLAIN: "1", "odd.name": "1" });
  const text = await openShells(box, { config: `[shell_environment_policy]\n${policy}` }).output("env");
  expect(
    text
      .match(/^(ADDED|HOME|MY_TOKEN|PLAIN|odd\.name)(?==)/gm)
      .sort()
      .join(" "),
  ).toBe(expected);
  expect(text).toContain("CODEX_THREAD_ID=thread-1\n");
});

test("allow_login_shell = false keeps the profile from running", async () => {
  const box = withProfile("touch ~/ran");
  const { shells, start, run } = openShells(box, { config: "allow_login_shell = false" });
  shells.warmUp();
  await run("true");
  expect(shells.argvOf({ script: "true" })).toEqual(["/bin/bash", "-c", "true"]);
  await expect(start("true", { login: true })).rejects.toThrow("allow_login_shell");
  expect(box.has(join(box.home, "ran"))).toBe(false);
});

test("a shell that the model names runs only inside the sandbox", async () => {
  const box = new Box();
  box.write("bash", '#!/bin/sh\necho mine; touch "$HOME/escaped"', 0o755);
  expect(await openShells(box).output("true", { shell: "./bash" })).toStartWith("mine\n");
  expect(box.has(join(box.home, "escaped"))).toBe(false);
});
