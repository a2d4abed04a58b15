import { expect, test } from "bun:test";
import { until } from "../../support/box.ts";
import { call, httpError, patch, say, sh, think } from "../../support/model.ts";
import { Screen, trustedBox } from "../../support/screen.ts";

const QUIET = "[tui]\nshow_tooltips = false\nanimations = false";
const open = (options, config = "") => Screen.open(trustedBox({ config: `${QUIET}\n${config}` }), options);
const numbered = (count) => say(Array.from({ length: count }, (_, n) => `- line ${n + 1}.`).join("\n"));
const copied = (screen) =>
  Buffer.from(screen.output.split("\x1b]52;c;")[1]?.split("\x07")[0] ?? "", "base64").toString();

test("a turn's cells, folded, in detail and raw", async () => {
  const screen = await open({ rows: 100 }, "[tools.update_plan]\nenabled = true");
  screen.box.write("src/calc.py", "def add(a, b):\n    return a - b\n");
  const plan = [
    { step: "look", status: "completed" },
    { step: "fix", status: "in_progress" },
  ];
  await screen.turn(
    "fix it",
    [think("**Looking around**"), sh("ls src")],
    [sh("cat src/calc.py | head -n 1")],
    [sh("grep -r nothing src")],
    [sh("seq 8")],
    [sh("printf '\\033[31mred\\033[0m\\n'; exit 3")],
    [call("update_plan", { plan })],
    [patch("*** Update File: src/calc.py", "@@", "-    return a - b", "+    return a + b", "*** Add File: n", "+new")],
    [{ type: "web_search_call", action: { query: "adding" } }, say("It **adds** now.")],
  );
  expect(screen.snapshot).toMatchSnapshot("folded");
  await screen.press("ctrl-t");
  await screen.see("Looking around");
  expect(screen.snapshot).toMatchSnapshot("detail");
  await screen.press("ctrl-t", "alt-r");
  await screen.see("It **adds** now.");
});

test("scrolling pins the prompt, keeps its place through a resize, and Esc returns", async () => {
  const screen = await open();
  await screen.turn("count for me", [numbered(80)]);
  await screen.press("page-up");
  await screen.see("Back to bottom");
  await screen.gone("┃");
  expect(screen.snapshot).toMatchSnapshot();
  const top = screen.text.split("\n")[1].match(/line (\d+)/)[1];
  screen.resize(60, 24);
  screen.write("\x1b[<64;10;10M");
  await screen.waitFor(() => screen.text.split("\n")[1].includes(`line ${top - 3}.`), "the wheel");
  await screen.press("esc");
  await screen.see("line 80.");
});

test("a long resumed thread is whole wherever it is scrolled to, also after a resize", async () => {
  const box = trustedBox({ config: QUIET });
  await box.turn([Array.from({ length: 150 }, (_, n) => say(`reply ${n}:\n\n${"- point\n".repeat(n % 9)}`))]);
  const screen = await Screen.open(box, { args: ["resume", "--last", "--include-non-interactive"] });
  await screen.see("reply 149:");
  screen.resize(60, 24);
  await screen.press("ctrl-home");
  await screen.see(/codEx[\s\S]*reply 0:/);
  const seen = new Set();
  await until(async () => {
    for (const [, n] of screen.text.matchAll(/reply (\d+):/g)) seen.add(Number(n));
    const before = screen.text;
    if (seen.has(40)) return true;
    await screen.press("page-down");
    await until(() => screen.text !== before);
  });
  expect([...seen].slice(0, 41)).toEqual(Array.from({ length: 41 }, (_, n) => n));
});

test("find reaches folded output, and F4 unfolds one command", async () => {
  const screen = await open();
  await screen.turn("go", [sh("seq 100 140")], [sh("seq 200 209")], [numbered(30)]);
  await screen.press("f3");
  await screen.type("117");
  await screen.see(/^117/m);
  await screen.see("1 of 1");
  await screen.press("esc", "f4");
  await screen.see("+ 6 lines");
  await screen.press("enter");
  await screen.see(/^201/m);
});

test("text is copied by dragging, by the keys, and as the last reply", async () => {
  const screen = await open();
  await screen.turn("go", [say("alpha **beta**\n\ngamma")]);
  const row = screen.text.split("\n").findIndex((line) => line.includes("alpha")) + 1;
  await screen.press("ctrl-o");
  await until(() => copied(screen) === "alpha **beta**\n\ngamma");
  screen.output = "";
  await screen.press("ctrl-space", "up", "up", "space", "up", "up", "enter");
  await until(() => copied(screen) === "• alpha beta\n\n  gamma");
  screen.output = "";
  screen.write(`\x1b[<0;3;${row}M\x1b[<32;7;${row}M\x1b[<0;7;${row}m`);
  await until(() => copied(screen) === "alpha");
});

test("inline, the transcript goes to the scrollback once, and nothing there is wiped", async () => {
  const screen = await open({ args: ["--no-alt-screen"], background: "0000/0000/0000" });
  await screen.turn("first", [sh("seq 30")], [numbered(60)]);
  await screen.press("ctrl-t");
  await screen.see("Transcript");
  expect(screen.emulator.buffer.active.type).toBe("alternate");
  await screen.press("q");
  await screen.turn("second", [say("again")]);
  await screen.press("ctrl-d");
  await screen.see("codex resume");
  expect(screen.output).not.toContain("\x1b[3J");
  expect(screen.scrollback.match(/line \d+\./g)).toEqual(Array.from({ length: 60 }, (_, n) => `line ${n + 1}.`));
  expect(screen.snapshot).toMatchSnapshot();
});

test("Ctrl+L empties the screen and leaves the thread", async () => {
  const screen = await open();
  await screen.turn("first", [say("FIRST")]);
  await screen.press("ctrl-l");
  await screen.gone("FIRST");
  await screen.press("ctrl-o");
  await until(() => copied(screen) === "FIRST");
});

test("an error shows the status and the server's words", async () => {
  const screen = await open();
  screen.box.model.replies = [httpError(400, { message: "No such \x1b]2;PLANTED\x07 model" })];
  await screen.send("go");
  await screen.see(/■.*400[\s\S]*No such \\x1b\]2;PLANTED/);
  expect(screen.title).not.toContain("PLANTED");
});

test("Markdown that nests without end is shown as text", async () => {
  const screen = await open();
  await screen.turn("go", [say(`${">".repeat(20_000)} DEEP`)]);
  await screen.see("DEEP");
});

test("colours follow the terminal's background, and NO_COLOR removes them", async () => {
  const colours = async (options) => {
    const screen = await open(options);
    await screen.turn("PROMPT", [say("```js\nreturn 1\n```")]);
    return [screen.cellAt("PROMPT").getBgColor(), screen.cellAt("return").getFgColor()];
  };
  expect(await colours({ background: "0000/0000/0000" })).toEqual([0x1c1c1c, 0xcba6f7]);
  expect(await colours({ background: "ffff/ffff/ffff" })).toEqual([0xf2f2f2, 0x8839ef]);
  expect(await colours({ background: "0000/0000/0000", env: { NO_COLOR: "1" } })).toEqual([-1, -1]);
});

test("a reply that its renderer fails on shows as it was written", async () => {
  const screen = await open();
  await screen.turn("go", [say("$$_\\constructor$$ and **more**")]);
  expect(screen.text).toContain("$$_\\constructor$$ and **more**");
});

test("Ctrl+O copies control characters as escapes", async () => {
  const screen = await open();
  await screen.turn("go", [say("a\x1b[201~b")]);
  await screen.press("ctrl-o");
  await until(() => copied(screen));
  expect(copied(screen)).toBe("a\\x1b[201~b");
});

test("tui.rendering leaves each kind of markup as it was written", async () => {
  const screen = await open({}, "rendering = { math = false, mermaid = false, tables = false, lists = false }");
  await screen.turn("go", [
    say("\\(x^2\\)\n\n- [x] **a**\n\n|a|b|\n|-|-|\n|1|2|\n\n```mermaid\ngraph LR\nA --> B\n```"),
  ]);
  expect(screen.snapshot).toMatchSnapshot();
});
