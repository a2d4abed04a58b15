import { expect, test } from "bun:test";
import { Typist } from "../../support/composer.ts";

async function edit(text, keys, options = {}) {
  const typist = new Typist({ vim: true, ...options });
  typist.paste(text);
  return typist.type(`<esc>gg${keys}`);
}

// Each result is Vim's own.
test.each([
  ["one two.three", "2w", "one two|.three"],
  ["one\n\ntwo", "w", "one\n|\ntwo"],
  ["  one", "$^", "  |one"],
  ["long line\nx\nlong line", "wjj", "long line\nx\nlong |line"],
  ["a,b,c,d", "t,;;", "a,b,|c,d"],
  ["a b c d e f", "2d2w", "|e f"],
  ["one\ntwo", "dw", "|\ntwo"],
  ["one two", "cwX<esc>w.", "X |X"],
  ["one\n  two\nthree", "dd", "  |two\nthree"],
  ["one\ntwo\nthree", "jdG", "|one"],
  ["f(a, (b), c)", "fcci(x<esc>", "f(|x)"],
  ['say "hi there" ok', 'da"', "say |ok"],
  ["one\ntwo", "jyyP", "one\n|two\ntwo"],
  ["ab", "xp", "b|a"],
  ["héllo", "3~", "HÉL|lo"],
  ["abcdef", "x3.", "|ef"],
  ["abc", "4rx", "|abc"],
  ["abc", "lRxyz<esc>", "axy|z"],
  ["x", "3i-<esc>", "--|-x"],
  ["one\n  two", "J", "one| two"],
  ["one two three", "wvedi<esc>", "one|  three"],
  ["one two", "wviwy0P", "tw|oone two"],
  ["a\nb\nc", "Vjd", "|c"],
  ["ab ab ab", "/ab<enter>nN", "ab |ab ab"],
  ["one two", "cwa b c<esc>u", "|one two"],
  ["abc", "xxu", "|bc"],
  ["one two", "dwu<ctrl-r>", "|two"],
  ["👩‍👩‍👧é!", "2x", "|!"],
])("in %j, %s gives %j", async (text, keys, expected) => {
  expect((await edit(text, keys)).draft).toBe(expected);
});

test("Esc belongs to vim until it rests in normal mode", async () => {
  const typist = await edit("one", "i<esc>v<esc>d<esc>");
  expect(typist.passed).toEqual([]);
  expect((await typist.type("<esc>")).passed).toEqual(["esc"]);
});

test("in normal mode Enter sends, k recalls, and an empty draft still takes a command", async () => {
  const typist = await edit("one", "<enter>k");
  expect(typist.draft).toBe("on|e");
  await typist.type("dd/qu<enter>");
  expect(typist.sent.map(({ type }) => type)).toEqual(["prompt", "command"]);
});

test("vim's keys can be rebound, and a chord is repeated whole", async () => {
  const typist = await edit("abcd", "zx.", { keymap: { vim_normal: { delete_char: "z x" } } });
  expect(typist.draft).toBe("|cd");
});
