// Tools must not take the stand-in for a missing .git for a repository.
import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { TestFrontEnd } from "../support/agent.ts";
import { ServerClient } from "../support/app-server.ts";
import { asUser } from "../support/as-user.ts";
import { Box, until } from "../support/box.ts";
import { call, js, outputsIn, sh } from "../support/model.ts";
import { openShells } from "../support/shells.ts";

function inSubfolder() {
  const box = new Box();
  box.write(".gitignore", "built\n");
  for (const name of ["built", "source"]) box.write(`app/${name}`, "NEEDLE");
  return { box, open: () => openShells(box, { host: { ...box.host, cwd: box.path("app") } }) };
}

test("in a subfolder, tools find the real repository, and no other can be made", async () => {
  const { box, open } = inSubfolder();
  const tries = "rm .git; mv .git x; mkdir .git; mkdir -p .git/hooks; echo x > .git; git init -q; ln -sfn /tmp .git";
  expect(await open().output(`(${tries}) 2>/dev/null; rg -l NEEDLE .; [ -e .git ] || echo none`)).toBe(
    "./source\nnone\n",
  );
  expect(fs.readdirSync(box.path("app")).sort()).toEqual(["built", "source"]);
});

test("the link lasts until the last command has ended, or codEx is killed", async () => {
  const { box, open } = inSubfolder();
  const names = () => fs.readdirSync(box.path("app"));
  const [early, late] = [await open().start("sleep 600"), await open().start("sleep 600")];
  await early.kill();
  expect(names()).toContain(".git");
  await late.kill();
  expect(names()).not.toContain(".git");

  box.configure();
  box.model.replies = [[sh("touch ready; sleep 600")]];
  const child = box.start(["exec", "-s", "workspace-write", "-C", "app", "go"]);
  await until(() => box.has("app/ready"));
  child.kill("SIGKILL");
  await until(() => names().length === 3);
});

test("outside Git, Go is told to stamp no version, and the person can run `git init` beside a command", async () => {
  const box = new Box();
  fs.rmSync(box.path(".git"), { recursive: true });
  box.write("../home/.config/go/env", "GOFLAGS=-mod=mod\n");
  const { start, output } = openShells(box);
  await start("sleep 600");
  expect(await output("echo $GOFLAGS")).toBe("-buildvcs=false -mod=mod\n");
  expect(await output("git init -q && git status -s", { sandbox: undefined })).toBe("");
});

test.each([
  ["a command", "gpt-5.5", sh],
  ["a script", "gpt-6-astra", (cmd) => js(`await tools.exec_command(${JSON.stringify({ cmd })})`)],
])("when %s cannot clone into the empty workspace, the model is told why, once", async (_, model, call) => {
  const box = new Box({ model });
  fs.rmSync(box.path(".git"), { recursive: true });
  Bun.spawnSync(["git", "init", "-q", box.path("../origin")]);
  await box.turn([[call("git clone ../origin .")], [call("git clone ../origin .")]], {
    args: ["--skip-git-repo-check"],
  });
  expect(box.request.raw.match(/the sandbox holds these missing names with placeholders/g)).toHaveLength(1);
});

test("a repository that a turn makes is writable in that turn, and read-only in the next", async () => {
  const box = new Box();
  const ui = await new TestFrontEnd(box).open();
  await ui.turn([[sh("git init -q sub")], [sh("git -C sub config a.b c; echo $?")]]);
  expect(box.outputs[1]).toEndWith("0\n");
  await ui.turn([[sh("touch sub/.git/config")]]);
  expect(box.outputs[2]).toMatch(/Read-only[\s\S]*\[sandbox\] Every .git in the workspace is read-only/);
});

test("asking what fills the context in mid-turn leaves the turn's own repository writable", async () => {
  const box = new Box();
  const ui = await new TestFrontEnd(box).open();
  const waiting = sh("git init -q sub; touch made; until [ -e asked ]; do sleep 0.02; done");
  const turnId = await ui.start([[waiting], [sh("git -C sub config a.b c; echo $?")]]);
  await until(() => fs.existsSync(box.path("made")));
  await ui.request("thread/context/read");
  box.write("asked", "");
  await ui.end(turnId);
  expect(box.outputs[1]).toEndWith("\n0\n");
});

test.each([
  ["the model", () => ({ model: "gpt-6-sol" })],
  ["the folder", (box) => ({ cwd: box.home })],
])("a change of %s in mid-turn leaves the turn's repositories and saved output as they were", async (_, change) => {
  const box = new Box({ config: 'sandbox_mode = "workspace-write"' });
  box.write("old/.git/config", "");
  const client = await ServerClient.onStdio(box).greet();
  const threadId = (await client.request("thread/start", {})).thread.id;
  box.model.replies = [
    [sh("git init -q new; touch made; until [ -e changed ]; do sleep 0.02; done; seq 100000")],
    (body) => [sh(`touch new/.git/config old/.git/config; tail -1 ${outputsIn(body)[0].match(/\S+\.txt/)[0]}`)],
  ];
  const turnId = await client.begin(threadId, "go");
  await until(() => box.has("made"));
  await client.request("thread/settings/update", { threadId, ...change(box) });
  box.write("changed", "");
  await client.ended(turnId);
  expect(box.outputs[1]).toMatch(/Output:\n.*old\/.git.*Read-only file system\n100000\n/);
});

test("a nested repository stays read-only when a read-only thread is granted its workspace", async () => {
  const box = new Box({ config: "features.request_permissions_tool = true" });
  box.write("old/.git/config", "");
  const ui = await new TestFrontEnd(box).open("thread/start", { config: { flags: { sandbox_mode: "read-only" } } });
  ui.answers = [{ decision: "accept" }];
  const permissions = { file_system: { write: [box.workspace] } };
  await ui.turn([[call("request_permissions", { permissions })], [sh("touch old/source old/.git/config")]]);
  expect([box.has("old/source"), box.outputs[1]]).toEqual([true, expect.stringContaining("Read-only file system")]);
});

test("a nested repository that cannot be read stops no command, and chmod does not open it", async () => {
  const box = new Box();
  for (const path of ["closed/.git", "parent/.git/HEAD", "parent/.gitmodules", "loop/file"]) box.write(path, "");
  fs.symlinkSync(".git", box.path("loop/.git"));
  const { lines } = await asUser(
    box,
    `chmod 0 closed/.git parent/.gitmodules
    codex sandbox -P :workspace -- sh -c 'chmod 600 closed/.git || touch parent/.git/new || echo ran'`,
  );
  expect(lines).toEqual(["ran"]);
});

test("a failure that has another cause is not blamed on the placeholders", async () => {
  const box = new Box();
  fs.rmSync(box.path(".git"), { recursive: true });
  box.write("full/file", "");
  await box.turn([[sh("rmdir full; git clone ../missing.git copy")]], { args: ["--skip-git-repo-check"] });
  expect(box.outputs[0]).toMatch(/Directory not empty[\s\S]*missing.git/);
  expect(box.outputs[0]).not.toContain("placeholders");
});
