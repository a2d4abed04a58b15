import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { DeniedFiles } from "../../src/sandbox/denied-files.ts";
import { fileAccess } from "../../src/sandbox/policy.ts";
import { asUser } from "../support/as-user.ts";
import { Box } from "../support/box.ts";
import { openShells } from "../support/shells.ts";

const denying = (...globs) => ({
  profile: "p",
  config: `default_permissions = "p"\n[permissions.p]\nextends = ":workspace"\nnetwork.enabled = true
    [permissions.p.filesystem.":workspace_roots"]\n${globs.map((glob) => `"${glob}" = "deny"`).join("\n")}`,
});

test("more files than bwrap could mount are hidden, from every way in", async () => {
  const box = new Box();
  for (let n = 0; n < 1200; n++) box.write(`s${n % 40}/${n}.env`, "SECRET");
  box.write("s1/plain", "open\n");
  const { output } = openShells(box, denying("**/*.env"));
  const reads = `cat s*/* "/proc/1/root$PWD"/s1/* /proc/1/cwd/s1/*; umount s1/1.env; ln s1/1.env copy; cat copy s1/1.env`;
  const inNewNamespace = `unshare -Urm sh -c 'umount s1/1.env; cat s1/1.env'`;
  expect(await output(`(${reads}; ${inNewNamespace}) 2>/dev/null`)).toBe("open\n");
});

test("a file that appears between two commands is hidden from the second", async () => {
  const box = new Box();
  box.write("a/b/plain", "");
  const { output } = openShells(box, denying("**/*.env", "keys/*"));
  await Bun.sleep(30);
  await output("true");
  box.write("a/b/new.env", "SECRET");
  box.write("keys/deep/id", "SECRET");
  expect(await output("cat a/b/new.env keys/deep/id; ls keys/deep")).toMatch(
    /^.*denied\n.*No such file.*\n.*denied\n$/,
  );
});

test("no folder above a match can be renamed, which would hide it from the search of the next command", async () => {
  const box = new Box();
  for (const path of ["app/a.env", "keys/id.pem", "plain/a"]) box.write(path, "SECRET");
  await openShells(box, denying("**/*.env", "keys/*.pem")).output("mv app moved; mv keys free; mv plain other");
  expect(fs.readdirSync(box.workspace).sort()).toEqual([".git", "app", "keys", "other"]);
});

test("a folder that cannot be searched stops no command, and chmod does not open it", async () => {
  const box = new Box();
  const { config } = denying("**/*.env");
  box.write(`${box.codexHome}/config.toml`, config);
  for (const name of ["closed", "unlisted", "unentered"]) box.write(`${name}/a.env`, "SECRET");
  const { lines } = await asUser(
    box,
    `chmod 0 closed; chmod 100 unlisted; chmod 400 unentered
    codex sandbox -- sh -c 'chmod 700 *; cat closed/a.env unlisted/a.env unentered/a.env; echo ran'; chmod 700 *`,
  );
  expect(lines).toEqual(["ran"]);
});

test("the file that a denied link leads to is hidden from commands and file tools", async () => {
  const box = new Box();
  fs.symlinkSync(box.write("real.txt", "SECRET"), box.path("a.env"));
  const { output, policy } = openShells(box, denying("**/*.env"));
  expect(await output("cat a.env real.txt 2>/dev/null; rm a.env 2>/dev/null")).toBe("");
  expect([fileAccess(policy, box.host)(box.path("real.txt")), box.has("a.env")]).toEqual(["deny", true]);
});

test("a folder whose name is not UTF-8 is searched, and a match in it stops the command", async () => {
  const box = new Box();
  const folder = Buffer.concat([Buffer.from(box.path("caf")), Buffer.of(0xe9)]);
  fs.mkdirSync(folder);
  box.write("café/a.env", "SECRET");
  const { output } = openShells(box, denying("**/*.env"));
  expect(await output("cat */a.env 2>/dev/null; echo ran")).toBe("ran\n");
  fs.writeFileSync(Buffer.concat([folder, Buffer.from("/a.env")]), "SECRET");
  await expect(output("cat */a.env")).rejects.toThrow("its path is not valid UTF-8");
});

test("past the limit, the error names the globs", async () => {
  const box = new Box();
  for (let n = 0; n <= 10_000; n++) fs.writeFileSync(box.path(`${n}.env`), "");
  const { start } = openShells(box, denying("*.env"));
  await expect(start("true")).rejects.toThrow("The deny globs (*.env) match 10001 paths");
});

test.each(["**/*.env", "*.env", "*/b/*", "a/**/c.*", "**/b", "{a,d}/*/c.env", "**/[!c]*.env", "**/*,*", "?/.h*"])(
  "the search for %s finds every path that matches",
  (glob) => {
    const box = new Box();
    for (const path of ["top.env", "a/b/c.env", "a/.hid.env", "a/c.txt", "d/b/c.env", "d/b/e/x,y"]) box.write(path, "");
    const all = [...new Bun.Glob("**").scanSync({ cwd: box.workspace, dot: true, onlyFiles: false })];
    const expected = all.filter((path) => new Bun.Glob(glob).match(path)).map((path) => box.path(path));
    const found = new DeniedFiles().find([{ path: box.workspace, access: "deny", glob }]);
    expect(found.length).toBeGreaterThan(0);
    expect(found.sort()).toEqual(expected.sort());
  },
);
