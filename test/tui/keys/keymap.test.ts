import { expect, test } from "bun:test";
import fc from "fast-check";
import { conflictOf } from "../../../src/tui/keys/bindings.ts";
import { detectPasteBursts } from "../../../src/tui/keys/bursts.ts";
import { Keymap } from "../../../src/tui/keys/keymap.ts";
import { asPaste, parseBinding, parseStroke, pastedText, strokeOf } from "../../../src/tui/keys/stroke.ts";
import { until } from "../../support/box.ts";
import { holds, textWith } from "../../support/property.ts";

test("the defaults are spelled as they are matched, and none clashes", () => {
  const { bindings } = new Keymap();
  for (const binding of bindings) {
    for (const key of binding.keys)
      expect([parseBinding(key), conflictOf(binding, key, bindings)]).toEqual([key, undefined]);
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
  const actions = ["\x18", "\x05", "\x1be", "\x0f", "\x0c"].map((data) => keys.action("global", keys.joinChord(data)));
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
  const read = detectPasteBursts((data) => delivered.push(data));
  for (const unit of text.split("")) read(unit);
  await until(() => delivered.length > 0);
  expect(delivered).toEqual(expected);
});

test("a stroke is the same however it is spelled, and as a terminal encodes it", () => {
  const MODIFIERS = { ctrl: [4, "control"], alt: [2, "option"], shift: [1, "SHIFT"], super: [8, "Super"] };
  const letters = [..."abhijmz"].map((letter) => [letter, letter.toUpperCase(), letter.charCodeAt(0)]);
  const key = fc.constantFrom(...letters, ["enter", "Return", 13], ["tab", "TAB", 9], ["space", "spacebar", 32]);
  const held = fc.shuffledSubarray(Object.keys(MODIFIERS));
  const property = fc.property(key, held, fc.constantFrom("-", "+"), ([name, alias, code], held, joint) => {
    const stroke = [...Object.keys(MODIFIERS).filter((each) => held.includes(each)), name].join("-");
    const bits = held.reduce((sum, each) => sum + MODIFIERS[each][0], 1);
    expect(parseStroke([...held.map((each) => MODIFIERS[each][1]), alias].join(joint))).toBe(stroke);
    // With Shift alone, a key types a character.
    if (bits > 2) expect(strokeOf(`\x1b[${code};${bits}u`)).toBe(stroke);
  });
  holds(property, 200);
});

test("any bytes give no stroke, or one that config.toml can name", () => {
  const pieces = [..."\x1b\0\x7f[;:u~OA19-", "\x1b[", "\x1b[27;", "1114112", "55296", "99999999999"];
  const sequence = fc
    .tuple(fc.constantFrom("", "27;2;", "97:"), fc.nat(), fc.constantFrom("u", ";2u", ";5u", "~"))
    .map((parts) => `\x1b[${parts.join("")}`);
  const property = fc.property(fc.oneof(textWith(pieces, { maxLength: 6 }), sequence), (data) => {
    const stroke = strokeOf(data);
    if (stroke) expect(parseStroke(stroke)).toBe(stroke);
  });
  holds(property, 1000);
});

test("whatever the keymap holds, no two actions clash, and a warning names what was not taken", () => {
  const actions = new Keymap().bindings;
  const taken = fc.constantFrom(...actions.flatMap(({ keys }) => keys));
  const key = fc.oneof(taken, textWith(["ctrl-", "alt+", "x", " ", "f1", "-"], { maxLength: 4 }));
  const entry = fc.tuple(fc.constantFrom(...actions), fc.oneof(key, fc.array(key, { maxLength: 2 }), fc.jsonValue()));
  const property = fc.property(fc.uniqueArray(entry, { selector: ([action]) => action }), (entries) => {
    const config = {};
    for (const [{ context, action }, value] of entries) config[context] = { ...config[context], [action]: value };
    const { bindings, warnings } = new Keymap(config);
    expect(bindings.flatMap((each) => each.keys.flatMap((key) => conflictOf(each, key, bindings) ?? []))).toEqual([]);
    expect(bindings.filter(({ isCustom }) => isCustom).length + warnings.length).toBe(entries.length);
  });
  holds(property, 30);
});

test("a burst loses and reorders nothing, and keeps a key apart from text", () => {
  const read = fc.oneof(textWith([..."a \t\n"], { minLength: 1, maxLength: 20 }), fc.constantFrom("\x03", "\x1b[A"));
  const property = fc.property(fc.array(read), (reads) => {
    const delivered = [];
    const take = detectPasteBursts((data) => delivered.push(data));
    const sent = [...reads, "\x03"];
    for (const data of sent) take(data);
    const keys = (all) => all.filter((data) => data === "\x03" || data === "\x1b[A");
    expect(delivered.map((data) => pastedText(data) ?? data).join("")).toBe(sent.join(""));
    expect(keys(delivered)).toEqual(keys(sent));
  });
  holds(property, 200);
});

test("a paste keeps the line breaks and tabs that tmux has spelled as extended keys", () => {
  expect(pastedText(asPaste("a\x1b[106;5ub\x1b[27;5;109~\x1b[27;5;106~c\x1b[105;5ud"))).toBe("a\nb\nc\td");
});
