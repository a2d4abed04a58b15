import { expect, test } from "bun:test";
import { join } from "node:path";
import { scriptFile } from "../../src/shell/windows/scripts.ts";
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
  expect(await output('false; echo "$A $B $UNSET"; hi 2>/dev/null; pick aa; umask')).toBe(
    "two\nlines rc \nfunction\n0027\n",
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

test.each([
  ["/venv/bin:/usr/bin:/bin", "/added:/usr/bin:/bin:/last", "/venv/bin:/added:/usr/bin:/bin:/last"],
  ["/venv/bin:/shims:/usr/bin:/bin", "/shims:$LAUNCHED", "/venv/bin:/shims:/usr/bin:/bin"],
  ["/usr/bin:/bin:/late", "/added:/usr/bin:/bin", "/usr/bin:/bin:/late:/added"],
  ["/usr/bin:/bin", "/shims:$LAUNCHED", "/shims:/usr/bin:/bin"],
])("PATH %p at launch and %p in the profile give %p, after the bundled programs", async (launch, profile, merged) => {
  const box = withProfile(`PATH=${profile}`);
  Object.assign(box.env, { PATH: launch, LAUNCHED: launch });
  const { shells, output } = openShells(box);
  const path = `${PACKAGE}/codex-path:${merged}`;
  expect([await shells.commandPath({}), await output('printf %s "$PATH"')]).toEqual([path, path]);
  expect(await output("rg --version")).toStartWith("ripgrep");
});

const OVERRIDING_PROFILE = "export TARGET=production ADDED=profile PYTHONPATH=/profile:$PYTHONPATH; unset KEPT";

test.each([true, false])("the launch beats the profile, and `set` beats all (shell_snapshot: %p)", async (snapshot) => {
  const box = withProfile(`${OVERRIDING_PROFILE}; export SET=profile DROPPED=profile; echo >> ~/runs`);
  Object.assign(box.env, { TARGET: "staging", KEPT: "kept", PYTHONPATH: "/launch", SET: "launch" });
  const set = '{ SET = "set", PAGER = "less", LANG = "de_DE.UTF-8", PATH = "/mine:/usr/bin" }';
  const policy = `[shell_environment_policy]\nexclude = ["DROPPED"]\nset = ${set}`;
  const { output } = openShells(box, { config: `features.shell_snapshot = ${snapshot}\n${policy}` });
  expect(await output("echo $TARGET $ADDED $KEPT $PYTHONPATH $DROPPED")).toBe(
    "staging profile kept /launch:/profile\n",
  );
  expect(await output("echo $SET $PAGER $LANG $LC_ALL $PATH")).toBe(
    `set less de_DE.UTF-8 /mine:/usr/bin:${PACKAGE}/codex-path\n`,
  );
  expect(box.read(join(box.home, "runs"))).toBe(snapshot ? "\n" : "\n\n");
});

const HABITS = `alias rm='rm -i' ls=false; cp() { command cp -i "$@"; }; cd() { echo elsewhere; }
set -o noclobber; export CDPATH=/; helper() { echo helped; }`;
const WRITES = "cp new old; rm stale; echo fresh > notes; cd usr 2>/dev/null || cat old notes; ls; helper";

test.each([
  ["bash", ".bashrc", "shopt -s expand_aliases dotglob; export SHELLOPTS"],
  ["zsh", ".zshrc", "setopt globdots; chpwd() { echo noise; }"],
])("a command behaves as a script does, whatever the habits of an interactive %s", async (shell, file, more) => {
  const box = new Box();
  box.env.SHELL = Bun.which(shell);
  box.write(join(box.home, file), `${HABITS}\n${more}`);
  for (const name of ["new", "old", "stale", "notes"]) box.write(name, `${name}\n`);
  expect(await openShells(box).output(`${WRITES}; cd .; echo *`)).toBe(
    "new\nfresh\nnew\nnotes\nold\nhelped\nnew notes old\n",
  );
});

test("Git Bash's script takes back what the profile has changed", () => {
  const box = withProfile(
    `${OVERRIDING_PROFILE}; export TEST_KEY=again; PATH=/shims:$PATH\nshopt -s expand_aliases\n${HABITS}`,
  );
  for (const name of ["new", "old", "stale", "notes"]) box.write(name, `${name}\n`);
  const env = { HOME: box.home, PATH: "/venv:/usr/bin:/bin", TARGET: "staging", KEPT: "kept" };
  const options = { login: true, tty: false, withheld: ["TEST_KEY"], given: Object.keys(env) };
  const script = `echo $TARGET $ADDED $KEPT $TEST_KEY; [[ $PATH = *:/venv:*:/shims:* ]] && ${WRITES}`;
  const file = scriptFile({ flavour: "git-bash", path: "/bin/bash" }, script, options);
  const CODEX_SCRIPT = box.write("../script.sh", file.content);
  const { stdout } = Bun.spawnSync(file.argv(CODEX_SCRIPT), { cwd: box.workspace, env: { ...env, CODEX_SCRIPT } });
  expect(stdout.toString()).toBe("staging profile kept\nnew\nfresh\nnew\nnotes\nold\nhelped\n");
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
