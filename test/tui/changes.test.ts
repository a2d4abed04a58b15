// What the chat shows of a turn's changes, and how /diff last takes them back.
import { expect, test } from "bun:test";
import { until } from "../support/box.ts";
import { odd, use } from "../support/mcp.ts";
import { httpError, say, sh } from "../support/model.ts";
import { committedProject, shell } from "../support/project.ts";
import { storeFiles } from "../support/rewind.ts";
import { Screen, trustedBox } from "../support/screen.ts";

const LINES = Array.from({ length: 60 }, (_, index) => `line ${index + 1}\n`).join("");

test("a command shows its changes, the turn ends with their sum, and both come back on resume", async () => {
  const box = committedProject({ "settings.py": "TIMEOUT = 30\n", old: "gone\n" });
  const screen = await Screen.open(box, { rows: 40 });
  await screen.turn("go", [sh("sed -i s/30/45/ settings.py; rm old; seq 30 > new")], [say("Finished")]);
  expect(screen.snapshot).toMatchSnapshot();
  await screen.press("ctrl-d");
  await screen.child.exited;
  const resumed = await Screen.open(box, { args: ["resume", "--last"], rows: 40 });
  await resumed.see(/Edited settings.py \(\+1 -1\).*TIMEOUT = 45.*Finished\s+3 files changed \(\+31 -2\)/s);
});

test("thousands of changed files take a few rows", async () => {
  const screen = await Screen.open(committedProject({ a: "" }));
  await screen.turn("go", [sh("seq 2000 | split -l1 -a4 -d", { yield_time_ms: 30_000 })], [say("Finished")]);
  expect(screen.text).toMatch(/Ran seq 2000.*\n(.*Added x000\d.*\n){4} +\+ 1996 files/);
  expect(screen.text).toContain("2000 files changed");
});

test("an MCP call shows its changes, and a turn that fails still sums them", async () => {
  const screen = await Screen.open(trustedBox({ config: odd() }), { rows: 30 });
  screen.box.model.replies = [[use("odd", "write", { path: "note" })], httpError(400, { message: "No way" })];
  await screen.send("go");
  await screen.see("enter select");
  await screen.press("y");
  await screen.see(/└ saved\s+└ Added note \(\+1 -0\)\s+1 \+written.*No way.*1 file changed \(\+1 -0\)/s);
});

test("/diff last takes back the hunk or the file under the cursor, and u brings it back", async () => {
  const odd = 'a "quoted" name';
  const box = committedProject({ [odd]: LINES, "b and b": "\0old" });
  const screen = await Screen.open(box);
  const script = `sed -i 's/^line 2$/TOP/; s/^line 50$/BOTTOM/' '${odd}'; printf '\\0new' > 'b and b'; seq 40 > c`;
  await screen.turn("go", [sh(script)], [say("Finished")]);
  await screen.send("/diff last");
  await screen.see("change 1 of 4");
  await screen.press("end");
  await screen.see("change 4 of 4");
  await screen.press("home", "down");
  await screen.see("change 2 of 4");
  expect(screen.snapshot).toMatchSnapshot();
  await screen.press("x");
  await screen.see(`Took back a hunk of ${odd}.`);
  expect(box.read(odd)).toBe(LINES.replace("line 2\n", "TOP\n"));
  expect(screen.text).not.toContain("BOTTOM");

  await screen.press("x");
  await screen.see("Took back b and b.");
  expect(box.read("b and b")).toBe("\0old");
  await screen.press("X");
  await screen.see("Took back c.");
  expect(box.has("c")).toBe(false);
  await screen.press("u");
  await screen.see("Brought back c.");
  expect(shell(box, "wc -l < c")).toBe("40\n");

  await screen.press("q");
  await screen.turn("next", [say("Again")]);
  expect(box.request.raw).toContain("Finished");
});

test("/diff last says so when a person's edit is in the way, and changes nothing", async () => {
  const box = committedProject({ a: "old\n" });
  const screen = await Screen.open(box);
  await screen.turn("go", [sh("echo new > a")], [say("Finished")]);
  await screen.send("/diff last");
  await screen.see("change 1 of 1");
  box.write("a", "mine\n");
  await screen.press("X");
  await screen.see("a change from outside is in the way: a");
  expect(box.read("a")).toBe("mine\n");
});

test("the first snapshot starts when a person types a message, and not for a slash command", async () => {
  const box = committedProject({ a: "content\n" });
  const screen = await Screen.open(box);
  await screen.send("/status");
  await screen.see("test-model");
  expect(storeFiles(box)).toEqual([]);
  await screen.type("hello");
  await until(() => storeFiles(box, "objects/**").length > 0);
  expect(box.model.requests).toEqual([]);
});
