// Whose change is whose, when a turn is not the only writer, or not a plain command.
import { expect, test } from "bun:test";
import { renameSync, rmSync } from "node:fs";
import { TestFrontEnd } from "../support/agent.ts";
import { Box, until } from "../support/box.ts";
import { group, UNTRUSTED_TOO, writeHooks } from "../support/extensions.ts";
import { call, outputsIn, patch, say, sh } from "../support/model.ts";
import { meanwhile, outcome, restore, storeFiles, treeOf } from "../support/rewind.ts";

const waitFor = (name) => sh(`touch started; until [ -e ${name} ]; do sleep 0.02; done`, { yield_time_ms: 30_000 });

test("the folders that a patch made go with its files", async () => {
  const box = new Box();
  await box.turn([[patch("*** Add File: new/deep/a", "+x")]]);
  await restore(box, 1);
  expect(treeOf(box.workspace)).toEqual({});
});

test("a file that a person makes while the model is thinking outlives a formatter", async () => {
  const box = new Box();
  await box.turn([[sh("true")], meanwhile(() => box.write("mine", "notes\n"), [sh("echo >> mine; touch agent")])]);
  expect(await restore(box, 1)).toEqual(outcome({ restored: ["mine"], deleted: ["agent"], kept: ["mine"] }));
  expect(box.read("mine")).toBe("notes\n");
});

test("a folder that a person renames while the model is thinking keeps its new name", async () => {
  const box = new Box();
  for (const name of ["mine/deep/a", "agents/deep/a"]) box.write(name, name);
  const rename = () => renameSync(box.path("mine"), box.path("renamed"));
  await box.turn([[sh("mv agents moved")], meanwhile(rename, [say("ok")])]);
  expect(await restore(box, 1)).toEqual(
    outcome({ restored: ["agents/deep/a"], deleted: ["moved/deep/a"], kept: ["mine/deep/a", "renamed/deep/a"] }),
  );
  expect(box.has("mine")).toBe(false);
});

test.each(["ended", "still running"])("another conversation's patches are kept, with its turn %s", async (state) => {
  const box = new Box();
  box.write("edited", "old\n");
  box.write("removed", "old\n");
  const first = box.turn([[waitFor(".git/go")]]);
  await until(() => box.has("started"));
  const thread = box.request.body.prompt_cache_key;
  const letFirstEnd = () => Promise.all([box.write(".git/go", ""), first]);
  await box.turn([
    [patch("*** Add File: added", "+x", "*** Update File: edited", "@@", "-old", "+new", "*** Delete File: removed")],
    async () => {
      if (state === "still running") await letFirstEnd();
      return [say("ok")];
    },
  ]);
  await letFirstEnd();
  expect(await restore(box, 1, "--thread", thread)).toEqual(
    outcome({ deleted: ["started"], kept: ["added", "edited", "removed"] }),
  );
});

test("what is typed into a shell from an earlier turn belongs to the turn that types it", async () => {
  const box = new Box();
  const ui = await new TestFrontEnd(box).open();
  await ui.turn([[sh("read name; touch $name", { tty: true, yield_time_ms: 1 })]], "start");
  const sessionIn = (body) => Number(outputsIn(body)[0].match(/session ID (\d+)/)[1]);
  const type = (body) => [call("write_stdin", { session_id: sessionIn(body), chars: "a\n", yield_time_ms: 20_000 })];
  await ui.turn([type], "type");
  const choice = { config: {}, thread: ui.thread.id, number: 2, scope: "files" };
  expect((await ui.request("rewind/preview", choice)).files).toMatchObject({ deleted: ["a"], kept: [] });
});

test("a server that the turn leaves running does not claim what a person saves", async () => {
  const box = new Box();
  box.write("mine", "old");
  const server = sh("touch started; sleep 600", { yield_time_ms: 2000 });
  await box.turn([[server], meanwhile(() => box.write("mine", "new"), [say("It is up.")])]);
  expect(await restore(box, 1)).toEqual(outcome({ deleted: ["started"], kept: ["mine"] }));
});

test("a slow command that ends within the turn claims what it wrote while the model was thinking", async () => {
  const box = new Box();
  const slow = sh("until [ -e ../go ]; do sleep 0.02; done; touch made; sleep 0.1", { yield_time_ms: 1 });
  const poll = async () => {
    box.write("../go", "");
    await until(() => box.has("made"));
    return [call("write_stdin", { session_id: Number(box.outputs[0].match(/session ID (\d+)/)[1]) })];
  };
  await box.turn([[slow], poll]);
  expect(await restore(box, 1)).toEqual(outcome({ deleted: ["made"] }));
});

/** Runs `script`, which waits at `pause` while the person does something. */
async function beside(box, script, person, options) {
  const pause = "touch paused; until [ -e ../resumed ]; do sleep 0.02; done";
  const turn = box.turn([[sh(script.replace("pause", pause), { yield_time_ms: 30_000 })]], options);
  await until(() => box.has("paused"));
  await Bun.sleep(400);
  person();
  await Bun.sleep(400);
  box.write("../resumed", "");
  await turn;
}

test("while a command runs, a save is the person's, and all that the command does quietly is still the turn's", async () => {
  const box = new Box();
  for (const name of ["mine", "moved", "removed", "truncated", "mode", "source"]) box.write(name, `${name}\n`);
  const quietly = ["mv moved there", "rm removed", ": > truncated", "chmod +x mode", "touch empty", "ln source linked"];
  const script = `pause; ${quietly.map((command) => `${command}; sleep 0.15`).join("; ")}; echo text > written; sleep 0.2`;
  await beside(box, script, () => ["mine", "new/notes"].map((name) => box.write(name, `saved ${name}`)));
  expect(await restore(box, 1)).toEqual(
    outcome({
      restored: ["mode", "moved", "removed", "truncated"],
      deleted: ["empty", "linked", "paused", "there", "written"],
      kept: ["mine", "new/notes"],
    }),
  );
});

test("outside the sandbox a daemon may write for the command, so what changes meanwhile is the turn's", async () => {
  const box = new Box();
  await beside(box, "pause", () => box.write("generated", "by a daemon"), { sandbox: "danger-full-access" });
  expect(await restore(box, 1)).toEqual(outcome({ deleted: ["generated", "paused"] }));
});

test("a server that answers each save at once claims neither saves nor deletions, but what it generates", async () => {
  const box = new Box();
  for (const name of ["saved", "deleted"]) box.write(name, "old");
  const server = `
import os, socket, time
ours, theirs = socket.socketpair()
seen = None
while True:
    state = [os.path.exists(name) and os.stat(name).st_mtime for name in ("saved", "deleted")]
    if state != seen:
        seen = state
        os.write(ours.fileno(), b"x" * 5000)
        os.read(theirs.fileno(), 5000)
        print("reloaded", flush=True)
    if os.path.exists("../generate") and not os.path.exists("generated"):
        open("generated", "w").write("by the server")
    time.sleep(0.005)
`;
  box.write("../server.py", server);
  const think = async () => {
    for (const act of [
      () => box.write("saved", "new"),
      () => rmSync(box.path("deleted")),
      () => box.write("../generate", ""),
    ]) {
      await Bun.sleep(300);
      act();
    }
    await until(() => box.has("generated"));
    await Bun.sleep(200);
    return [say("ok")];
  };
  await box.turn([[sh("exec python3 ../server.py", { yield_time_ms: 1000 })], think]);
  expect(await restore(box, 1)).toEqual(outcome({ deleted: ["generated"], kept: ["deleted", "saved"] }));
});

test("a command in a read-only sandbox claims nothing", async () => {
  const box = new Box();
  box.write("mine", "");
  const wait = sh("echo waiting; until [ ! -e mine ]; do sleep 0.02; done", { yield_time_ms: 30_000 });
  const turn = box.turn([[wait]], { sandbox: "read-only" });
  await until(() => box.model.requests.length > 0);
  await Bun.sleep(300);
  rmSync(box.path("mine"));
  await turn;
  expect([await restore(box, 1), box.has("mine")]).toEqual([outcome({}), false]);
});

test("an ignored file that a person saves while a command runs is not stored, and one that the command writes is", async () => {
  const box = new Box();
  box.write(".gitignore", "*.env\n");
  box.write("mine.env", "SECRET=old\n");
  box.write("theirs.env", "old\n");
  await beside(box, "pause; echo new > theirs.env; sleep 0.2", () => box.write("mine.env", "SECRET=new\n"));
  const choice = { config: {}, number: 1, scope: "files" };
  expect((await new TestFrontEnd(box).request("rewind/preview", choice)).files.overwritten).toEqual(["theirs.env"]);
  expect(storeFiles(box).filter((path) => box.read(path).includes("SECRET"))).toEqual([]);
});

test("what a background command writes while a capture is being taken is the turn's", async () => {
  const box = new Box();
  const generate = `
import os, time
number = 0
while not os.path.exists("../stop"):
    number += 1
    with open(f"made-{number}", "w") as file: file.write(f"content {number}")
    time.sleep(0.002)
`;
  box.write("../generate.py", generate);
  const patches = ["a", "b", "c", "d"].map((name) => meanwhile(() => {}, [patch(`*** Add File: ${name}`, "+x")]));
  const stop = meanwhile(() => box.write("../stop", ""), [sh("sleep 0.2")]);
  await box.turn([[sh("exec python3 ../generate.py", { yield_time_ms: 500 })], ...patches, stop]);
  expect((await restore(box, 1)).kept).toEqual([]);
  expect(treeOf(box.workspace)).toEqual({});
});

test("a hook in the background neither claims what a person saves nor joins the turn's steps", async () => {
  const box = new Box();
  writeHooks(box, { SessionStart: group("until [ -e last ]; do sleep 0.05; done", { async: true }) });
  const replies = [[sh("touch first")], meanwhile(() => box.write("mine", "notes"), [sh("touch last")])];
  await box.turn(replies, { args: UNTRUSTED_TOO });
  expect(await restore(box, "1.2")).toEqual(outcome({ deleted: ["last"] }));
  expect(await restore(box, 1)).toEqual(outcome({ deleted: ["first"], kept: ["mine"] }));
});

test("what a formatter in the background does to a patched file is taken back with the patch", async () => {
  const box = new Box();
  box.write("file", "old\n");
  writeHooks(box, { PostToolUse: group("sleep 0.1; echo formatted > file", { async: true }) });
  const think = async () => {
    await until(() => box.read("file") === "formatted\n");
    await Bun.sleep(100);
    return [say("ok")];
  };
  await box.turn([[patch("*** Add File: file", "+new")], think], { args: UNTRUSTED_TOO });
  expect([await restore(box, 1), box.read("file")]).toEqual([outcome({ restored: ["file"] }), "old\n"]);
});
