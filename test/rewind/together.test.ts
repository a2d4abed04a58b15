// Whose change is whose, when a turn is not the only writer, or not a plain command.
import { expect, test } from "bun:test";
import { renameSync } from "node:fs";
import { TestFrontEnd } from "../support/agent.ts";
import { Box, until } from "../support/box.ts";
import { call, outputsIn, patch, say, sh } from "../support/model.ts";
import { meanwhile, outcome, restore, treeOf } from "../support/rewind.ts";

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
