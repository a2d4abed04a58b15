import { expect, test } from "bun:test";
import { join } from "node:path";
import { Box, EXECUTABLE } from "../support/box.ts";
import { patch, say, sh } from "../support/model.ts";
import { Screen, trustedBox } from "../support/screen.ts";

const CANONICAL_AND_ECHO = 0b1010;

function expectGivenBack({ emulator, child }) {
  const { bracketedPasteMode, mouseTrackingMode, sendFocusMode, wraparoundMode } = emulator.modes;
  expect([emulator.buffer.active.type, mouseTrackingMode]).toEqual(["normal", "none"]);
  expect([bracketedPasteMode, sendFocusMode, wraparoundMode]).toEqual([false, false, true]);
  expect(child.terminal.localFlags & CANONICAL_AND_ECHO).toBe(CANONICAL_AND_ECHO);
}

test("the first screen", async () => {
  const screen = await Screen.open(trustedBox({ config: "[tui]\nshow_tooltips = false" }));
  expect(screen.snapshot).toMatchSnapshot();
});

test("what is typed during launch reaches the composer, and trusts nothing", async () => {
  const trusted = new Screen(trustedBox());
  trusted.write("early");
  await trusted.see("› early");
  const untrusted = new Screen(new Box({ model: "test-model" }));
  untrusted.write("11");
  await untrusted.see("Do you trust");
  await untrusted.press("esc");
  await untrusted.child.exited;
  expect(untrusted.box.read("../home/.codex/config.toml")).not.toContain("trust_level");
});

test("Ctrl+C quits on its second press, and says how to go on", async () => {
  const screen = await Screen.open();
  await screen.turn("go");
  await screen.press("ctrl-c");
  await screen.see("ctrl+c again to quit");
  await screen.press("ctrl-c");
  expect(await screen.child.exited).toBe(0);
  await screen.see("codex resume");
  expect(screen.snapshot).toMatchSnapshot();
  expectGivenBack(screen);
});

test.each([
  ["SIGTERM", 143],
  ["SIGHUP", 129],
])("%s in mid-turn gives the terminal back, with the draft", async (signal, status) => {
  const screen = await Screen.open();
  screen.box.model.replies = [[sh("echo begun; sleep 60")]];
  await screen.send("go");
  await screen.see("└ begun");
  await screen.type("half a thought");
  screen.child.kill(signal);
  expect(await screen.child.exited).toBe(status);
  await screen.see("Not sent:\nhalf a thought");
  expectGivenBack(screen);
});

test("a thread that cannot start says why on a terminal that works", async () => {
  const screen = new Screen(trustedBox(), { args: ["resume", "nowhere"] });
  expect(await screen.child.exited).toBe(1);
  await screen.see(/error: .*nowhere/);
  expectGivenBack(screen);
});

test("a crash gives the terminal back, and shows its cause", async () => {
  const box = trustedBox();
  const fault = box.write("../fault.js", 'process.on("SIGUSR2", () => { throw new Error("PLANTED"); });');
  const command = [process.execPath, "--preload", fault, join(import.meta.dir, "../../src/main.ts")];
  const screen = await Screen.open(box, { command });
  screen.child.kill("SIGUSR2");
  expect(await screen.child.exited).toBe(1);
  await screen.see("Error: PLANTED");
  expectGivenBack(screen);
});

test("closing the terminal ends codEx", async () => {
  const screen = await Screen.open();
  screen.box.model.replies = [[sh("echo begun; sleep 60")]];
  await screen.send("go");
  await screen.see("└ begun");
  screen.child.terminal.close();
  expect(await screen.child.exited).toBe(129);
});

test("Ctrl+Z returns to the shell, and fg to the draft", async () => {
  const screen = new Screen(trustedBox(), { command: ["bash", "--norc", "-i"] });
  screen.write(`${EXECUTABLE}\r`);
  await screen.see("context left");
  await screen.type("my draft");
  await screen.press("ctrl-z");
  await screen.see("Stopped");
  expect(screen.emulator.buffer.active.type).toBe("normal");
  screen.write("fg\r");
  await screen.see("› my draft");
  await screen.press("ctrl-c", "ctrl-d");
  await screen.gone("context left");
});

test.each([[[]], [["--no-alt-screen"]]])("no size of window is too small, with %p", async (args) => {
  const screen = await Screen.open(trustedBox(), { args });
  const reply = say("# 世界\n> - `code`\n\n|a|b|\n|-|-|\n|1|2|");
  await screen.turn("go", [patch("*** Add File: a.js", "+let a")], [sh("seq 9")], [reply]);
  for (const keys of [["/"], ["ctrl-c", "f3"], ["esc", "f2"], ["esc", "?"]]) {
    await screen.press(...keys);
    for (const size of [1, 2, 3, 7]) {
      screen.resize(size, size);
      await Bun.sleep(25);
    }
    screen.resize(80, 24);
  }
  await screen.press("esc");
  await screen.turn("still there?", [say("STILL HERE")]);
  await screen.see("STILL HERE");
});

test("without a terminal, it points to exec", async () => {
  expect((await trustedBox().run([], { status: 1 })).stderr).toContain("codex exec");
});

test("in the scrollback, the end of a rewind is drawn without a key", async () => {
  const screen = await Screen.open(trustedBox(), { args: ["--no-alt-screen"] });
  await screen.turn("go");
  await screen.send("/rewind");
  await screen.see("Conversation only");
  await screen.press("2");
  await screen.see("Go back to before");
  await screen.press("enter");
  await screen.see("Rewound");
});

test("in a narrow window, --help gives each description the width under its flag", async () => {
  const screen = new Screen(trustedBox(), { args: ["exec", "--help"], columns: 40, rows: 200 });
  await screen.see("Show the version");
  expect(screen.text).toContain("--add-dir <dir>\n        Make another folder writable\n");
  const tooWide = screen.output.split("\r\n").filter((row) => Bun.stringWidth(row) > 40);
  expect(tooWide.filter((row) => !/^ +--[\w-]+$/.test(row))).toEqual([]);
});
