// What keeps a long task readable: folds, short diffs, and rows that say what happened.
import { expect, test } from "bun:test";
import { patch, say, sh, think } from "../../support/model.ts";
import { Screen, trustedBox } from "../../support/screen.ts";

const QUIET = "[tui]\nshow_tooltips = false\nanimations = false";
const open = (options) => Screen.open(trustedBox({ config: QUIET }), options);
const lines = (count, prefix = "") => Array.from({ length: count }, (_, n) => `${prefix}line ${n + 1}.`);
const FOLD = "▸ 2 commands · 1 failed · edited made.txt (ctrl+t to expand)";

async function afterTwoTurns(options) {
  const screen = await open({ rows: 50, ...options });
  const work = [[sh("echo $((6 * 7))nd")], [sh("exit 3")], [patch("*** Add File: made.txt", "+new")]];
  await screen.turn("first", ...work, [say("ANSWER")]);
  expect(screen.text).toContain("42nd");
  await screen.turn("second", [sh("echo one")], [sh("echo two")], [say("AGAIN")]);
  return screen;
}

test("the next prompt folds a turn's tool calls to one row, and so does a resume", async () => {
  const screen = await afterTwoTurns();
  const resumed = async () => {
    await screen.send("/quit");
    await screen.child.exited;
    return Screen.open(screen.box, { rows: 50, args: ["resume", "--last"] });
  };
  for (const next of [() => screen, resumed]) {
    const shown = await next();
    await shown.see("AGAIN");
    expect(shown.text).toContain(`${FOLD}\n\n• ANSWER`);
    expect(shown.text).not.toContain("42nd");
    expect(shown.text).toContain("Ran echo two");
  }
});

test.each([
  ["Ctrl+T", (screen) => screen.press("ctrl-t")],
  ["F4", (screen) => screen.press("f4", "up", "up", "esc")],
  [
    "F3",
    async (screen) => {
      await screen.press("f3");
      await screen.type("42n");
      await screen.press("esc");
      await screen.see(/\$ echo.*Ran echo two/s);
    },
  ],
  [
    "a click",
    (screen) => {
      const row = screen.text.split("\n").indexOf(FOLD) + 1;
      screen.write(`\x1b[<0;5;${row}M\x1b[<0;5;${row}m`);
    },
  ],
])("%s opens folded work", async (_, act) => {
  const screen = await afterTwoTurns();
  await act(screen);
  await screen.see("42nd");
  await screen.gone(FOLD);
});

test("the scrollback is not folded", async () => {
  const screen = await afterTwoTurns({ args: ["--no-alt-screen"] });
  expect(screen.scrollback).toContain("42nd");
});

test("rows that were freed are drawn again when they are scrolled to", async () => {
  const screen = await open();
  await screen.turn("first", [say("EARLIEST")]);
  await screen.turn("second", [say(lines(400, "- ").join("\n"))]);
  await screen.turn("third", [say("LATEST")]);
  await screen.press("ctrl-home");
  await screen.see(/EARLIEST.*line 1\./s);
});

test("a long reply is wrapped again once a resize is over", async () => {
  const screen = await open();
  await screen.turn("go", [say(`${lines(300, "- ").join("\n")}\n\n${"word ".repeat(13)}LAST`)]);
  for (const columns of [70, 60, 50]) screen.resize(columns, 24);
  await screen.see(/^ {2}(word ){4}LAST$/m);
});

test("the scrollbar covers no text", async () => {
  const screen = await open();
  await screen.turn("go", [say(`${"x".repeat(77)}Z\n\n${lines(40, "- ").join("\n")}`)]);
  await screen.press("ctrl-home");
  await screen.see(/x{77}.?\n {2}Z/);
});

test("an edit shows one line around each change, and a command's last lines are not blank", async () => {
  const screen = await open({ rows: 50 });
  screen.box.write("a.txt", `${lines(20).join("\n")}\n`);
  const edit = patch("*** Update File: a.txt", "@@", "-line 5.", "+five", "@@", "-line 10.", "+ten");
  await screen.turn("go", [edit], [sh("seq 9; printf '\\nRan 1\\n\\nFAILED\\n'")], [say("Done")]);
  expect(screen.text.match(/line \d+|⋮/g).join()).toBe("line 4,line 5,line 6,⋮,line 9,line 10,line 11");
  expect(screen.text).toMatch(/\+ 9 lines.*\n +8\n +9\n +Ran 1\n +FAILED/);
});

test("at 80x24, an approval of edits has a short reason, the start of the new file and its choices", async () => {
  const screen = await open();
  const outside = ["*** Add File: ../home/notes/a.md", "+a", "*** Add File: ../home/notes/b.md", ...lines(60, "+")];
  screen.box.model.replies = [[patch("*** Add File: inside.md", "+i", ...outside)]];
  await screen.send("go");
  await screen.see("enter select");
  expect(screen.text).toMatch(/Reason: The sandbox does not allow writing to ~\/notes\/a\.md and 1 other\s+file\./);
  expect(screen.text).toMatch(/line 5\.\n +\+ 55 lines.*1\. Yes.*4\. No/s);
  await screen.press("esc");
  await screen.see("Interrupted");
  expect(screen.text).toMatch(/Declined 3 files.*\n +└ inside\.md.*\n +└ .*a\.md.*\n +└ .*b\.md.*\n\n■/);
});

test("the model's thought stays in the activity row while its command prints", async () => {
  const screen = await open();
  screen.box.model.replies = [[think("**Testing it all**"), sh("echo $((6 * 7))nd; sleep 60")]];
  await screen.send("go");
  await screen.see(/42nd.*Testing it all \(/s);
  await screen.press("ctrl-c");
  await screen.see(/Stopped.* echo.*Interrupted/s);
});

test("headings, links and the row under a cursor stand out", async () => {
  const screen = await open({ background: "0000/0000/0000" });
  await screen.turn("go", [say("## Title\n\nSee [a.ts](./a.ts).")]);
  expect(screen.cellAt("Title").getFgColor()).toBe(0xcba6f7);
  expect(screen.cellAt("./a.ts").isUnderline()).toBeTruthy();
  await screen.type("/them");
  await screen.see("› /theme");
  expect(screen.cellAt("/theme").isInverse()).toBeTruthy();
});

test.each([[[]], [["--no-alt-screen"]]])("a theme colours what is already on the screen, with %p", async (args) => {
  const screen = await open({ args, rows: 50 });
  await screen.turn("go", [say("```js\ndebugger\n```")]);
  await screen.send("/theme");
  await screen.see("dracula");
  await screen.press("5");
  await screen.waitFor(() => screen.text.includes("debugger") && screen.cellAt("debugger").getFgColor() === 0xff79c6);
});

test("a command that outlived its step stands where it began, in a resumed thread too", async () => {
  const screen = await open({ rows: 50 });
  const slow = sh("until [ -e go ]; do sleep 0.05; done; touch ended", { yield_time_ms: 250 });
  const release = sh("touch go; until [ -e ended ]; do sleep 0.05; done");
  await screen.turn("first", [slow], [say("MEANWHILE"), release], [say("ANSWER")]);
  const order = /Ran until.*MEANWHILE.*Ran touch go.*ANSWER/s;
  await screen.see(order);
  await screen.send("/quit");
  await screen.child.exited;
  const resumed = await Screen.open(screen.box, { rows: 50, args: ["resume", "--last"] });
  await resumed.see("ANSWER");
  expect(resumed.text).toMatch(order);
});

test("a command's output starts at its first line that is not blank", async () => {
  const screen = await open();
  await screen.turn("go", [sh("printf '\\n \\n  > lint\\n'")], [say("Done")]);
  expect(screen.text).toContain("└   > lint");
});

test("a reply's code is a link where it names a file of the folder", async () => {
  const screen = await open();
  for (const path of ["src/a.ts", "../outside.ts"]) screen.box.write(path, "");
  await screen.turn("go", [say("See `src/a.ts:3-4`, `src/none.ts`, `../outside.ts` and `a.length`.")]);
  const targets = new Set(screen.output.match(/(?<=\]8;;)file:[!-~]+/g));
  expect(targets).toEqual(new Set([Bun.pathToFileURL(screen.box.path("src/a.ts")).href]));
});

test("a review's finding names its file as it is spelled, from the working folder", async () => {
  const screen = await open();
  const place = { absolute_file_path: screen.box.path("app/__init__.py"), line_range: { start: 3, end: 3 } };
  await screen.turn("/review all", [say(JSON.stringify({ findings: [{ title: "Wrong", code_location: place }] }))]);
  expect(screen.text).toMatch(/Wrong — app\/__init__\.py:3$/m);
});
