import { expect, test } from "bun:test";
import { clashOf } from "../../../src/tui/keys/bindings.ts";
import { gatherBursts } from "../../../src/tui/keys/bursts.ts";
import { Keymap } from "../../../src/tui/keys/keymap.ts";
import { asPaste, parseBinding, strokeOf } from "../../../src/tui/keys/stroke.ts";
import { until } from "../../support/box.ts";

test("the defaults are spelled as they are matched, and none clashes", () => {
  const { bindings } = new Keymap();
  for (const binding of bindings) {
    for (const key of binding.keys)
      expect([parseBinding(key), clashOf(binding, key, bindings)]).toEqual([key, undefined]);
  }
});

test.each([
  ["ctrl-t", ["\x14", "\x1b[116;5u", "\x1b[27;5;116~"]],
  ["shift-a", ["A", "\x1b[97:65;2u"]],
  ["?", ["?", "\x1b[47:63;2u"]],
  ["ctrl-/", ["\x1f", "\x1b[47;5u"]],
  ["ctrl-j", ["\n", "\x1b[106;5u"]],
  ["alt-shift-z", ["\x1bZ", "\x1b[122:90;4u"]],
  ["page-up", ["\x1b[5~"]],
])("%s is the same in every encoding", (stroke, encodings) => {
  expect(encodings.map(strokeOf)).toEqual(encodings.map(() => stroke));
});

test("keys, lists and chords replace the defaults, and an empty list unbinds", () => {
  const keys = new Keymap({
    global: { open_external_editor: "ctrl-x ctrl-e", copy: ["f6", "Alt+E"], clear_terminal: [] },
    chat: { toggle_voice: "f9" },
  });
  const actions = ["\x18", "\x05", "\x1be", "\x0f", "\x0c"].map((data) => keys.action("global", keys.join(data)));
  expect(actions).toEqual(["chord", "open_external_editor", "copy", undefined, undefined]);
  expect(keys.warnings).toEqual([]);
});

test("what is wrong is named and left at its default, and the rest holds", () => {
  const keys = new Keymap({
    global: { copy: "ctrl-w", nope: "f9", clear_terminal: "hyper-x", focus_activity: "x", open_transcript: "ctrl-o" },
    editor: { yank: "ctrl-c", move_left: "ctrl-f", move_right: "ctrl-b" },
    list: "j",
  });
  expect(keys.warnings).toEqual([
    "tui.keymap.global.nope is ignored: there is no such action.",
    'tui.keymap.global.clear_terminal is ignored: "hyper-x" is not a key such as "ctrl-g".',
    "tui.keymap.list is ignored: it is not a table.",
    "tui.keymap.global.focus_activity is ignored: x is needed for typing.",
    "tui.keymap.global.copy is ignored: ctrl-w is taken by editor.delete_backward_word.",
    "tui.keymap.global.open_transcript is ignored: ctrl-o is taken by global.copy.",
    "tui.keymap.editor.yank is ignored: ctrl-c has a fixed meaning.",
  ]);
  expect([keys.action("global", "\x0f"), keys.action("editor", "\x06")]).toEqual(["copy", "move_left"]);
});

test.each([
  ["好\r再见", [asPaste("好\r再见")]],
  ["one\ttwo\n", [asPaste("one\ttwo\n")]],
  ["d😀", ["d", "😀"]],
  ["\r\r\r", ["\r", "\r", "\r"]],
])("%j in one read arrives as %j", async (text, expected) => {
  const delivered = [];
  const read = gatherBursts((data) => delivered.push(data));
  for (const unit of text.split("")) read(unit);
  await until(() => delivered.length > 0);
  expect(delivered).toEqual(expected);
});
