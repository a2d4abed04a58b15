import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { withoutWrites } from "../../src/sandbox/policy.ts";
import { asUser } from "../support/as-user.ts";
import { Box, until } from "../support/box.ts";
import { sh } from "../support/model.ts";
import { openShells } from "../support/shells.ts";

const inHome = (box, path) => join(box.home, path);
const layersOf = (box) => fs.readdirSync(join(box.codexHome, "tmp/sandboxes"));

test("a thread reads the warm cache and writes its own, and the real one never changes", async () => {
  const box = new Box();
  box.env.UV_CACHE_DIR = join(box.root, "odd, name");
  for (const name of ["old", "gone"]) box.write(inHome(box, `.cache/tool/${name}`), "warm\n");
  box.write(join(box.env.UV_CACHE_DIR, "old"), "");
  const [thread, other] = [openShells(box), openShells(box)];
  await thread.output('cd ~/.cache/tool; echo new > new; echo changed >> old; rm gone; echo uv > "$UV_CACHE_DIR/new"');
  const look = 'cat ~/.cache/tool/* "$UV_CACHE_DIR"/*';
  expect(await thread.output(look)).toBe("new\nwarm\nchanged\nuv\n");
  expect([await other.output(look), await thread.output(look, { sandbox: undefined })]).toEqual(
    Array(2).fill("warm\nwarm\n"),
  );
});

test("what is downloaded outside the sandbox is found by the next command", async () => {
  const box = new Box();
  box.write(inHome(box, ".npm/old"), "");
  const { output } = openShells(box);
  await output("mkdir ~/.npm/index; touch ~/.npm/index/own; cat ~/.npm/index/fetched ~/.npm/fetched; ls -R ~/.npm");
  for (const path of ["index/fetched", "fetched"]) box.write(inHome(box, `.npm/${path}`), "found\n");
  expect(await output("cat ~/.npm/index/fetched ~/.npm/fetched")).toBe("found\nfound\n");
});

test("a cache that the machine lacks is the thread's alone, and none is made in the home folder", async () => {
  const box = new Box();
  const { output } = openShells(box);
  await output(
    'for each in "$XDG_CACHE_HOME" "$npm_config_cache" "$CARGO_HOME" "$GOPATH"; do echo x > "$each/new"; done',
  );
  expect(await output("cat /dev/caches/*/new")).toBe("x\n".repeat(4));
  expect(fs.readdirSync(box.home)).toEqual([".codex"]);
});

test("installed programs, hidden files and a read-only sandbox stay as they were", async () => {
  const box = new Box();
  for (const path of [".cargo/bin/cargo", ".cargo/config.toml", ".cache/token", ".npm/old"])
    box.write(inHome(box, path), "SECRET");
  const config =
    '[permissions.p]\nextends = ":workspace"\nfilesystem = { "~/.cache/token" = "deny", "~/.npm" = "deny" }';
  const tries =
    "touch ~/.cargo/bin/new ~/.cargo/config.toml; cat ~/.cache/token ~/.npm/old; ls ~/.codex/tmp; touch ~/.cargo/.lock";
  expect(await openShells(box, { profile: "p", config }).output(tries)).toMatch(
    /^(.*Read-only file system\n){2}.*Permission denied\n(.*No such file or directory\n){2}$/,
  );
  expect(await openShells(box, { profile: ":read-only" }).output("touch ~/.cache/new")).toContain("Read-only");
});

test("a cache that the profile lets commands write is the real one", async () => {
  const box = new Box();
  box.write(inHome(box, ".cache/pip/old"), "");
  const config = `sandbox_workspace_write.writable_roots = ["${inHome(box, ".cache/pip")}"]`;
  await openShells(box, { config }).output("touch ~/.cache/pip/new ~/.cache/other");
  expect([".cache/pip/new", ".cache/other"].map((path) => box.has(inHome(box, path)))).toEqual([true, false]);
});

test("the thread's layers go when codEx ends, even by SIGKILL, and with them those of a power cut", async () => {
  const box = new Box();
  box.write(inHome(box, ".cache/old"), "");
  const abandoned = join(box.codexHome, "tmp/sandboxes/thread-old");
  box.write(join(abandoned, "0/upper/file"), "");
  fs.utimesSync(abandoned, 0, 0);
  const fill =
    'mkdir -p ~/.cache/go/mod; touch ~/.cache/go/mod/f; chmod 500 ~/.cache/go/mod; ln -s "$PWD" ~/.cache/link';
  box.model.replies = [[sh(`${fill}; touch ready; sleep 600`)]];
  const child = box.start(["exec", "-s", "workspace-write", "go"]);
  await until(() => box.has("ready"));
  expect(layersOf(box)).toHaveLength(2);
  child.kill("SIGKILL");
  await until(() => layersOf(box).length === 0);
  expect([box.has("ready"), box.has(inHome(box, ".cache/old"))]).toEqual([true, true]);
});

test("commands still run after the person has removed a cache", async () => {
  const box = new Box();
  box.write(inHome(box, ".npm/old"), "");
  const { output } = openShells(box);
  await output("true");
  fs.rmSync(inHome(box, ".npm"), { recursive: true });
  expect(await output("echo ran")).toBe("ran\n");
});

test("a workspace inside a cache is the real one, and is read-only in Plan mode", async () => {
  const box = new Box();
  box.workspace = inHome(box, ".cache/project");
  box.write("old", "");
  const { output, policy } = openShells(box);
  await output("touch new");
  expect(box.has("new")).toBe(true);
  const sandbox = withoutWrites(policy, { projectRoot: box.workspace, workspaceRoots: [box.workspace] });
  expect(await output("touch planned ../beside", { sandbox })).toMatch(/^.*planned.*Read-only file system\n$/);
});

test("a cache that Go's or npm's saved settings have moved is found there", async () => {
  const box = new Box();
  for (const name of ["gopath", "npm"]) box.write(inHome(box, `${name}/old`), "");
  box.write(inHome(box, ".config/go/env"), `GOPATH=${inHome(box, "gopath")}\n`);
  box.write(inHome(box, ".npmrc"), "; settings\r\n//registry.test/:_authToken=x\r\ncache = ~/npm\r\n");
  const script = 'touch ~/gopath/new ~/npm/new; echo "[$GOPATH$npm_config_cache]"';
  expect(await openShells(box).output(script)).toBe("[]\n");
  expect(box.has(inHome(box, "npm/new"))).toBe(false);
});

test("a layer that cannot be opened, as one left by `sudo codex`, does not cost a thread its own", async () => {
  const box = new Box();
  const left = '"$HOME/.codex/tmp/sandboxes/thread-old"';
  const { lines } = await asUser(
    box,
    `mkdir -p ~/.cache ${left}; touch -d 2001-01-01 ${left}; chmod 0 ${left}
    codex sandbox -P :workspace -- sh -c 'touch ~/.cache/new && echo written'; chmod 700 ${left}`,
  );
  expect(lines).toEqual(["written"]);
});

test("a cache that is first made while the thread is open is read and written like any other", async () => {
  const box = new Box();
  const { output, shells } = openShells(box);
  await output("true");
  for (const path of [".cargo/fetched", ".cargo/bin/tool"]) box.write(inHome(box, path), "warm\n");
  const script = 'touch ~/.cargo/new; cat ~/.cargo/fetched; echo "[$CARGO_HOME]"; touch ~/.cargo/bin/new';
  const expected = expect.stringMatching(/^warm\n\[\]\n.*Read-only file system\n$/);
  expect(await Promise.all([output(script), output(script)])).toEqual([expected, expected]);
  await shells.close();
  await until(() => layersOf(box).length === 0);
  expect(fs.readdirSync(inHome(box, ".cargo")).sort()).toEqual(["bin", "fetched"]);
});

test("installing a program fails, and does not seem to work, where the machine has no bin for it yet", async () => {
  const box = new Box();
  box.write(inHome(box, "go/pkg/old"), "");
  const script =
    'for bin in ~/go/bin "$CARGO_HOME/bin"; do mkdir -p "$bin" && touch "$bin/tool"; done; touch ~/go/pkg/new';
  expect(await openShells(box).output(script)).toMatch(/^(.*tool.*Permission denied\n){2}$/);
  expect(box.has(inHome(box, "go/bin"))).toBe(false);
});

test("writing a tool's settings fails, and does not seem to work, where the machine has none yet", async () => {
  const box = new Box();
  box.write(inHome(box, ".gradle/caches/old"), "");
  const files = ['"$CARGO_HOME/config.toml"', "~/.gradle/gradle.properties", "~/.gradle/init.d/own.gradle"];
  await box.turn([[sh(files.map((file) => `echo x >> ${file}`).join("; "))]]);
  expect(box.outputs[0]).toMatch(/Output:\n(.*Permission denied\n){3}/);
  expect(fs.readdirSync(inHome(box, ".gradle"))).toEqual(["caches"]);
});

test("Cargo's settings under their older name get no empty twin", async () => {
  const box = new Box();
  box.write(inHome(box, ".cargo/config"), "");
  expect(await openShells(box).output("ls ~/.cargo")).toBe("bin\nconfig\ncredentials.toml\n");
});

test("settings that are links are read, and can be neither written nor replaced", async () => {
  const box = new Box();
  for (const path of ["dotfiles/cargo.toml", ".cargo/work.toml"]) box.write(inHome(box, path), "mine\n");
  fs.symlinkSync("../dotfiles/cargo.toml", inHome(box, ".cargo/config.toml"));
  fs.symlinkSync("work.toml", inHome(box, ".cargo/credentials.toml"));
  const tries = 'echo x >> "$f"; sed -i s/mine/x/ "$f"; rm "$f"';
  await box.turn([[sh(`for f in ~/.cargo/c*.toml; do (${tries}) 2>/dev/null; cat "$f"; done`)]]);
  expect(box.outputs[0]).toEndWith("Output:\nmine\nmine\n");
});

test("settings that the person writes or links while the thread is open are found", async () => {
  const box = new Box();
  box.write(inHome(box, ".cargo/old"), "");
  const { output } = openShells(box);
  await output("cat ~/.cargo/*.toml; ls ~/.cargo/bin");
  for (const path of [".cargo/config.toml", "dotfiles/token"]) box.write(inHome(box, path), "mine\n");
  fs.symlinkSync("../dotfiles/token", inHome(box, ".cargo/credentials.toml"));
  fs.symlinkSync("../dotfiles", inHome(box, ".cargo/bin"));
  expect(await output("cat ~/.cargo/*.toml ~/.cargo/bin/token")).toBe("mine\n".repeat(3));
});

test("a link that a command leaves in its cache never leads codEx to remove a real folder", async () => {
  const box = new Box();
  box.env.GOPATH = inHome(box, ".cache/go");
  box.write(inHome(box, ".cache/old"), "");
  const tool = box.write(inHome(box, "tools/bin/tool"), "mine\n");
  const { output } = openShells(box);
  await output('rm -rf "$GOPATH"; ln -s ~/tools "$GOPATH"');
  fs.mkdirSync(box.env.GOPATH);
  fs.symlinkSync(inHome(box, "tools/bin"), join(box.env.GOPATH, "bin"));
  await output("true").catch(() => {});
  expect(box.read(tool)).toBe("mine\n");
});

test("a tool's settings stay read-only when its folder lies inside another cache", async () => {
  const box = new Box();
  box.env.CARGO_HOME = inHome(box, ".cache/cargo");
  box.write(inHome(box, ".cache/cargo/config.toml"), "");
  const script = 'cd "$CARGO_HOME"; touch .lock config.toml bin/tool';
  expect(await openShells(box).output(script)).toMatch(/^.*config.toml.*Read-only file system\n.*tool.*denied\n$/);
});
