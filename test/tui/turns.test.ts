import { expect, test } from "bun:test";
import { until } from "../support/box.ts";
import { say, sh, textOf } from "../support/model.ts";
import { Screen, trustedBox } from "../support/screen.ts";

const QUIET = "[tui]\nshow_tooltips = false\nanimations = false";
const open = (options, config = "") => Screen.open(trustedBox({ config: `${QUIET}\n${config}` }), options);
const lastPrompts = (box) =>
  box.model.requests.map(({ body }) => textOf(body.input.findLast((item) => item.role === "user").content));

/** A turn that runs until the file `go` exists. */
async function working(screen, ...later) {
  screen.box.model.replies = [[sh("echo begun; until [ -e go ]; do sleep 0.05; done")], ...later];
  await screen.send("work");
  await screen.see("└ begun");
}

test("Enter steers the turn, and Tab queues the next ones", async () => {
  const screen = await open({ rows: 30 });
  await working(screen);
  await screen.send("steered");
  for (const text of ["second", "/pwd", "third"]) {
    await screen.type(`${text} `);
    await screen.press("tab");
  }
  await screen.see("↳ third");
  expect(screen.snapshot).toMatchSnapshot();
  await screen.press("alt-up");
  await screen.see("› third");
  screen.box.write("go", "");
  await screen.see(`• ${screen.box.workspace}`);
  expect(lastPrompts(screen.box)).toEqual(["work", "steered", "second"]);
});

test("one Esc only hints, and two in one read stop the turn and hand the queue back", async () => {
  const screen = await open();
  await working(screen);
  await screen.type("later");
  await screen.press("tab", "esc");
  await until(() => screen.output.includes("esc again to stop reply"));
  await screen.gone("esc again");
  expect(screen.text).toContain("Working");
  screen.write("\x1b\x1b");
  await screen.see("Interrupted");
  await screen.see("› later");
  expect(lastPrompts(screen.box)).toEqual(["work"]);
});

test("an interrupt sends the waiting steer at once", async () => {
  const screen = await open();
  await working(screen, [say("TAKEN")]);
  await screen.send("instead");
  await screen.see("↳ instead");
  await screen.press("ctrl-c");
  await screen.see("TAKEN");
  expect(lastPrompts(screen.box)).toEqual(["work", "instead"]);
});

test("a prompt on the command line is sent, and one that cannot be goes to the composer", async () => {
  await (await open({ args: ["hello there"] })).see("• done");
  const screen = await open({ args: ["look at this", "-i", "missing.png"] });
  await screen.see(/■.*missing\.png[\s\S]*› .*look at this/);
  expect(screen.box.model.requests).toEqual([]);
});

test("a command of the person's own shows its output and asks the model nothing", async () => {
  const screen = await open();
  screen.write("!");
  await screen.send("echo $((6*7))");
  await screen.see("You ran");
  await screen.gone("Working");
  expect(screen.snapshot).toMatchSnapshot();
  expect(screen.box.model.requests).toEqual([]);
});

test("a side conversation knows the thread and adds nothing to it", async () => {
  const screen = await open();
  await screen.turn("main topic", [say("MAIN")]);
  screen.box.model.replies = [[say("ASIDE")]];
  await screen.send("/side by the way");
  await screen.see(/ASIDE\s+Worked/);
  expect(screen.box.request.raw).toContain("main topic");
  expect(screen.snapshot).toMatchSnapshot();
  await screen.press("ctrl-/");
  await screen.see("MAIN");
  await screen.press("ctrl-/", "ctrl-c");
  await screen.see("? for shortcuts");
  await screen.turn("go on", [say("MORE")]);
  expect(screen.box.request.raw).not.toContain("by the way");
});

test("the end of a turn notifies only a person who is looking elsewhere", async () => {
  const screen = await open({}, 'notification_method = "osc9"');
  await screen.turn("one", [say("SEEN")]);
  screen.write("\x1b[O");
  await screen.turn("two", [say("4;1\x07 UNSEEN")]);
  await until(() => screen.output.includes("\x1b]9;codEx: 4;1\\x07 UNSEEN\x07"));
  expect(screen.output).not.toContain("codEx: SEEN");
});

test("the status line and the title show the items that are asked for", async () => {
  const items = 'status_line = ["context-remaining", "unknown", "used-tokens", "run-state"]';
  const screen = await open({}, `${items}\nterminal_title = ["app-name", "git-branch"]`);
  await screen.turn("go", { items: [say("ok")], tokens: 12_290 });
  await screen.see(/\d+% context left · 12.3K used · Ready/);
  expect(screen.title).toBe("codEx | main");
});
