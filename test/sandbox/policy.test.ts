import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { resolveLinks } from "../../src/host/paths.ts";
import { isPlaceholder } from "../../src/sandbox/placeholders.ts";
import { fileAccess } from "../../src/sandbox/policy.ts";
import { Box, until } from "../support/box.ts";
import { openShells } from "../support/shells.ts";

const listing = (box) => fs.readdirSync(box.workspace).sort();
const custom = (lines) => ({ profile: "p", config: `default_permissions = "p"\n[permissions.p]\n${lines}` });

/** Checks the file tools' answers and a real command against the same table. A missing file counts as readable. */
async function expectAccess(box, options, table) {
  const { policy, output } = openShells(box, options);
  const paths = Object.keys(table);
  const tabulate = (answers) => Object.fromEntries(paths.map((path, index) => [path, answers[index]]));
  const accessTo = fileAccess(policy, box.host);
  expect(tabulate(paths.map((path) => accessTo(resolveLinks(box.path(path)))))).toEqual(table);
  const probe = (path) =>
    `if mkdir -p "$(dirname '${path}')" && touch '${path}'; then echo write
     elif ${box.has(path) ? `cat '${path}' >/dev/null` : true}; then echo read; else echo deny; fi 2>/dev/null`;
  expect(tabulate((await output(paths.map(probe).join("\n"))).split("\n"))).toEqual(table);
}

test("read-only writes nowhere", async () => {
  const box = new Box();
  await expectAccess(box, { profile: ":read-only" }, { new: "read", ".git/HEAD": "read", "/tmp/codex-never": "read" });
});

test("the workspace is writable, less the folders that steer tools, and gains no litter", async () => {
  const box = new Box();
  box.env.TMPDIR = join(box.root, "tmp");
  box.write("../tmp/old", "");
  box.write("../extra/old", "");
  fs.symlinkSync(box.home, box.path("out"));
  const config = `sandbox_workspace_write.writable_roots = ["${box.root}/extra", "${box.root}/absent"]`;
  await expectAccess(
    box,
    { config },
    {
      ...{ "a/new": "write", "../tmp/new": "write", "../extra/new": "write" },
      ...{ "../new": "read", "out/new": "read", "../absent/new": "read", "../extra/.git/config": "read" },
      ...{ ".git/hooks/x": "read", ".codex/config.toml": "read", ".agents/x": "read", ".aws/config": "read" },
    },
  );
  expect(listing(box)).toEqual([".git", "a", "out"]);
});

test("the folders that a .git file leads to are read-only, and cannot be moved aside", async () => {
  const box = new Box();
  fs.rmSync(box.path(".git"), { recursive: true });
  box.write(".git", "gitdir: deep/store/worktrees/w\r\n");
  box.write("deep/store/worktrees/w/commondir", "../..\n");
  await expectAccess(box, {}, { ".git": "read", "deep/store/config": "read", "deep/other": "write" });
  await openShells(box).run("mv deep moved; rm .git");
  expect(listing(box)).toEqual([".git", "deep"]);
});

test("a nested repository is read-only as the top one is, and cannot be moved aside", async () => {
  const box = new Box();
  for (const path of ["vendor/x/.git/config", "deep/store/config", "node_modules/y/.git/config"]) box.write(path, "");
  box.write("linked/.git", "gitdir: ../deep/store\n");
  await expectAccess(
    box,
    {},
    {
      ...{ "vendor/x/.git/config": "read", "vendor/x/.git/hooks/new": "read", "vendor/x/source": "write" },
      ...{ "linked/.git": "read", "linked/source": "write" },
    },
  );
  const { output } = openShells(box);
  const tries = ["mv vendor v", "mv vendor/x vendor/y", "touch deep/store/config", "cd vendor/x && touch .git/new"];
  tries.push(`touch "/proc/1/root$PWD/vendor/x/.git/new"`, "umount vendor/x/.git", "touch node_modules/y/.git/config");
  const script = tries.map((each) => `(${each}) 2>/dev/null && echo done || echo refused`).join("\n");
  const expected = `${"refused\n".repeat(6)}done\n`;
  const online = openShells(box, { config: "sandbox_workspace_write.network_access = true" });
  expect([await output(script), await online.output(script)]).toEqual([expected, expected]);
  expect(await output("touch .git/new", { cwd: box.path("vendor/x") })).toContain("Read-only");
  await expectAccess(box, custom('extends = ":workspace"\nfilesystem.":workspace_roots".".git" = "write"'), {
    "vendor/x/.git/config": "write",
  });
});

test("a protected name that is a link keeps both the link and its target", async () => {
  const box = new Box();
  box.write("shared/agents/skill", "");
  fs.symlinkSync("shared/agents", box.path("hop"));
  fs.symlinkSync("hop", box.path(".agents"));
  fs.symlinkSync("not/yet", box.path(".codex"));
  await expectAccess(box, {}, { ".agents/skill": "read", "not/yet/config.toml": "read", "shared/new": "write" });
  const text = await openShells(box).output("rm .agents hop; mv .codex x; grep ^Cap /proc/self/status");
  expect(text.match(/Cap\w+:\t0{16}/g)).toHaveLength(5);
  expect(listing(box)).toEqual([".agents", ".codex", ".git", "hop", "shared"]);
});

test("$CODEX_HOME is hidden even inside a writable root, but for its skills", async () => {
  const box = new Box();
  box.write("../home/.codex/skills/s/SKILL.md", "");
  box.write("../home/.codex/sessions/old", "");
  fs.symlinkSync(box.write("dotfiles/auth", "secret"), join(box.codexHome, "auth.json"));
  const config = `sandbox_workspace_write.writable_roots = ["${box.root}", "${box.codexHome}/skills"]`;
  await expectAccess(
    box,
    { config },
    {
      ...{ "../home/new": "write", "../home/.codex/skills/s/SKILL.md": "read", "dotfiles/auth": "deny" },
      ...{ "../home/.codex/config.toml": "deny", "../home/.codex/sessions/old": "deny" },
    },
  );
});

test("codEx's own package is read-only inside the workspace", async () => {
  const box = new Box();
  box.write("dist/bin/codex", "");
  fs.cpSync(join(box.host.executable, "../../codex-resources"), box.path("dist/codex-resources"), { recursive: true });
  const host = { ...box.host, executable: box.path("dist/bin/codex") };
  await expectAccess(box, { host }, { "dist/bin/codex": "read", "dist/codex-path/rg": "read", new: "write" });
});

test("a profile extends another with paths and deny globs", async () => {
  const box = new Box();
  for (const path of ["a.env", "deep/b.env", "private/key", "private/open/note", "../home/.ssh/id"])
    box.write(path, "x");
  const profile = custom(`extends = ":workspace"
    filesystem."~/.ssh" = "deny"
    [permissions.p.filesystem.":workspace_roots"]
    "**/*.env" = "deny"
    private = "deny"
    "private/open" = "write"
    "docs/final/**" = "read"
    ".git" = "write"`);
  await expectAccess(box, profile, {
    ...{ "a.env": "deny", "deep/b.env": "deny", "private/key": "deny", "../home/.ssh/id": "deny" },
    ...{ "private/open/note": "write", "deep/new": "write", ".git/index": "write" },
    ...{ "docs/final/new": "read", "docs/draft": "write" },
  });
  expect(fs.readdirSync(box.path("docs"))).toEqual(["draft"]);
});

test.each([false, true])("a minimal profile sees only what it names (tty: %p)", async (tty) => {
  const box = new Box();
  box.write("../home/diary", "x");
  const profile = custom('filesystem = { ":minimal" = "read", ":workspace_roots" = "write" }');
  await expectAccess(box, profile, { new: "write", "/etc/passwd": "read", "../home/diary": "deny" });
  const { start, output } = openShells(box, profile);
  expect(await output("printf ok", { tty })).toBe("ok");
  await expect(start("true", { cwd: box.home })).rejects.toThrow("the sandbox hides that folder");
});

test.each([
  ['extends = "p"', "in a circle: p, p"],
  ['extends = ":danger-full-access"', 'cannot extend ":danger-full-access". Choose from: :read-only, :workspace, p'],
  ['filesystem.docs = "read"', '"docs" must be absolute'],
  ['filesystem.":rot" = "read"', "or be one of :root"],
  ['filesystem."/var/*.log" = "write"', 'is a glob, which can only be "deny"'],
  ['filesystem.":workspace_roots"."../up" = "write"', "must be a path inside :workspace_roots"],
])("a profile with %p is refused", (lines, message) => {
  expect(() => openShells(new Box(), custom(lines))).toThrow(message);
});

test("a link made by a command cannot move a writable root", async () => {
  const box = new Box();
  const config = `sandbox_workspace_write.writable_roots = ["${box.path("cache")}"]`;
  const { run } = openShells(box, { config });
  await run("ln -s ~ cache");
  await run("touch ~/escaped");
  expect([box.has("cache"), box.has("../home/escaped")]).toEqual([true, false]);
  expect(() => openShells(box, { config })).toThrow("a link that commands could have made");
});

test("a placeholder lasts until the last command that needs it has ended", async () => {
  const box = new Box();
  const [first, second] = [openShells(box), openShells(box)];
  const early = await first.start("sleep 600");
  const late = await second.start("until [ -e go ]; do sleep 0.01; done; mkdir -p .codex; touch .codex/x");
  await early.kill();
  expect([".codex", ".git"].map((name) => isPlaceholder(box.path(name)))).toEqual([true, false]);
  box.write(".aws/config", "the user's own");
  box.write("go", "");
  expect(await late.exited).toBe(1);
  expect(listing(box)).toEqual([".aws", ".git", "go"]);
  expect(fs.statSync(box.path(".aws")).mode & 0o1000).toBe(0);
});

test("a background job cannot take a protected name as its sandbox ends", async () => {
  const box = new Box();
  const { run } = openShells(box);
  for (let round = 0; round < 5; round++) await run("(while :; do : >.codex; done 2>/dev/null) & sleep 0.02");
  await until(() => listing(box).join() === ".git");
});
