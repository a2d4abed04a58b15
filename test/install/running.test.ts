// What a codEx that is already running makes of a new release.
import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { Box, until } from "../support/box.ts";
import { js, say, sh } from "../support/model.ts";
import { archiveOf, installBuild, NEXT, Releases, standIn } from "../support/releases.ts";
import { Screen, trustedBox } from "../support/screen.ts";

function awaitingUpdate(box) {
  installBuild(box);
  const releases = new Releases(box);
  releases.publish(archiveOf(standIn(NEXT)));
  return releases;
}

test("a chat that has no thread yet keeps its own sandbox and helpers through an update", async () => {
  const box = new Box({ model: "test-model", config: "features.code_mode = true" });
  awaitingUpdate(box);
  const screen = new Screen(box, { command: [box.executable] });
  await screen.see(/trust/i);
  await box.run(["update"]);
  box.model.replies = [
    [sh("echo plain"), sh("echo on a terminal", { tty: true }), js("text('script ' + 6 * 7)")],
    [say("All ran.")],
  ];
  await until(() => screen.text.includes("context left") || screen.press("enter"));
  await screen.send("go");
  await screen.see("All ran.");
  const outputs = box.model.requests.map(({ body }) => JSON.stringify(body.input)).join();
  for (const output of ["\\nplain\\n", "\\non a terminal", "script 42"]) expect(outputs).toContain(output);
});

test("commands still end with a codEx that is killed after an update", async () => {
  const box = new Box();
  awaitingUpdate(box);
  box.model.replies = [[sh("exec 9>lock; flock 9; touch started; sleep 60")]];
  const codex = box.start(["exec", "-s", "danger-full-access", "go"]);
  await until(() => box.has("started"));
  await box.run(["update"]);
  codex.kill("SIGKILL");
  await until(() => Bun.spawnSync(["flock", "-n", box.path("lock"), "true"]).success);
});

test("the chat asks about releases only when told to", async () => {
  const box = trustedBox();
  const releases = awaitingUpdate(box);
  const quiet = await Screen.open(box, { command: [box.executable] });
  await quiet.send("go");
  await quiet.see("done");
  expect(releases.requests).toEqual([]);
  const screen = await Screen.open(box, {
    command: [box.executable],
    args: ["-c", "check_for_update_on_startup=true"],
  });
  await screen.see(`codEx ${NEXT} is available. Run codex update.`);
  expect(releases.downloads).toBe(0);
  expect(fs.readdirSync(join(box.executable, "../../.."))).toHaveLength(1);
});
