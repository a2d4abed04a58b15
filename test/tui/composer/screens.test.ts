import { expect, test } from "bun:test";
import { join } from "node:path";
import { until } from "../../support/box.ts";
import { Screen, trustedBox } from "../../support/screen.ts";

const from = (screen, text) => screen.snapshot.slice(screen.snapshot.indexOf(text)).replace(/\n.*context left.*/, "");

test("the shortcuts, the popups, the history search and the modes", async () => {
  const box = trustedBox();
  box.write("src/calc.py", "");
  box.write(join(box.codexHome, "history.jsonl"), '{"session_id":"s","ts":1,"text":"an earlier prompt"}\n');
  const screen = await Screen.open(box, { rows: 30 });
  await screen.press("?");
  await screen.see("Keyboard shortcuts");
  expect(from(screen, "  Keyboard shortcuts")).toMatchSnapshot();
  await screen.press("esc");
  await screen.type("/rew");
  expect(from(screen, "› /rewind")).toMatchSnapshot();
  await screen.press("ctrl-c");
  await screen.type("@calc");
  await screen.see("calc.py");
  expect(from(screen, "› calc.py")).toMatchSnapshot();
  await screen.press("ctrl-c", "ctrl-r");
  await screen.type("earl");
  await screen.see("an earlier prompt");
  expect(from(screen, "› an earlier")).toMatchSnapshot();
  await screen.press("esc");
  await screen.send("/vim");
  await screen.see("Vim: Normal");
  await screen.press("!");
  await screen.see("Shell mode");
  expect(screen.text).toContain("Vim: Insert");
});

test("a paste without brackets is one draft", async () => {
  const screen = await Screen.open();
  screen.write("第一行\r\tsecond 😀\rthe end");
  await screen.see("the end");
  await screen.press("enter");
  await until(() => screen.box.request);
  expect(screen.box.request.raw).toContain(JSON.stringify("第一行\n\tsecond 😀\nthe end"));
});

test("the external editor has the terminal to itself", async () => {
  const box = trustedBox();
  const editor = box.write(join(box.home, "edit"), '#!/bin/sh\necho Asking; read line; echo " $line" >> "$1"', 0o755);
  const screen = await Screen.open(box, { env: { VISUAL: editor } });
  await screen.type("before");
  await screen.press("ctrl-g");
  await screen.see("Asking");
  screen.write("and after\r");
  await screen.see("› before and after");
});

test("/keymap refuses a taken key, and saves a chord that works at once", async () => {
  const screen = await Screen.open();
  const saved = () => Bun.TOML.parse(screen.box.read(join(screen.box.codexHome, "config.toml"))).tui?.keymap?.editor;
  await screen.send("/keymap");
  await screen.see("Open transcript");
  expect(from(screen, "  Keymap")).toMatchSnapshot();
  await screen.type("whole");
  await screen.press("enter");
  await screen.see("Set a chord");
  expect(from(screen, "  Kill whole")).toMatchSnapshot();
  await screen.press("2", "ctrl-w", "k");
  await screen.see("is taken");
  expect(from(screen, "  Kill whole")).toMatchSnapshot();
  await screen.press("ctrl-x", "k");
  await screen.see("Saved: ctrl-x k");
  expect(saved()).toEqual({ kill_whole_line: "ctrl-x k" });
  await screen.press("esc");
  await screen.type("doomed");
  await screen.press("ctrl-x", "k");
  await screen.gone("doomed");
});

test("Home and End work as tmux sends them", async () => {
  const screen = await Screen.open();
  await screen.press("b", "\x1b[1~", "a", "\x1b[4~", "c");
  await screen.see("› abc");
});
