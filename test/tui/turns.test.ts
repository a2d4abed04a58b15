import { expect, test } from "bun:test";
import { renderActivity } from "../../src/tui/chat/activity.ts";
import { Session } from "../../src/tui/chat/session.ts";
import { Keymap } from "../../src/tui/keys/keymap.ts";
import { until } from "../support/box.ts";
import { httpError, say, sh, textOf } from "../support/model.ts";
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

test("an OSC 777 notification keeps the model's text in one field", async () => {
  const screen = await open({}, 'notification_method = "osc777"\nnotification_condition = "always"');
  await screen.turn("one", [say("a;b")]);
  await until(() => screen.output.includes("\x1b]777;notify;codEx;a,b\x07"));
});

test("the status line and the title show the items that are asked for", async () => {
  const items = 'status_line = ["context-remaining", "unknown", "used-tokens", "run-state"]';
  const screen = await open({}, `${items}\nterminal_title = ["app-name", "git-branch"]`);
  await screen.turn("go", { items: [say("ok")], tokens: 12_290 });
  await screen.see(/\d+% context left · 12.3K used · Ready/);
  expect(screen.title).toBe("codEx | main");
});

test("an interrupt also stops a command that the person began during the turn", async () => {
  const screen = await open();
  await working(screen);
  screen.write("!");
  await screen.send("echo mine; sleep 60");
  await screen.see("└ mine");
  await screen.press("ctrl-c");
  await screen.see(/Stopped.* echo mine/);
});

test("a request that is tried again says so in the activity row", async () => {
  const screen = await open();
  screen.box.model.replies = [httpError(500, { message: "The servers are having a bad day." }), { stallAfter: 1 }];
  await screen.send("go");
  await screen.see(/Reconnecting[^›]*interrupt[^›]*› Ask/);
  expect(screen.snapshot.replace(/:\d{4,5}|\d\.\d s/g, "<n>")).toMatchSnapshot();
});

test("a slow snapshot shows its progress, in a turn and outside one", () => {
  const session = new Session(undefined, { cwd: "/work" }, { redraw() {} });
  const options = { keymap: new Keymap(), isAnimated: false, snapshot: { done: 120, total: 4000 } };
  const row = () => Bun.stripANSI(renderActivity(session, 80, options).join("\n"));
  expect(row()).toBe("• Files: 120 of 4000");
  session.apply({ type: "turn/started" });
  expect(row()).toStartWith("• Saving a snapshot: 120 of 4000 files (");
});

test("keys change the effort, in Plan mode too, and the permissions", async () => {
  const config = `plan_mode_reasoning_effort = "low"\n${QUIET}\nkeymap.chat.next_permission_mode = "f6"`;
  const screen = await Screen.open(trustedBox({ model: "gpt-6-sol", config }), { columns: 100 });
  await screen.press("alt-.");
  await screen.see("GPT-6-Sol high");
  await screen.press("shift-tab");
  await screen.see("GPT-6-Sol low");
  await screen.press("alt-.");
  await screen.see("GPT-6-Sol medium");
  await screen.press("\x1b[17~");
  await screen.see("permissions: Read only");
  expect(screen.snapshot).toMatchSnapshot();
  await screen.turn("go");
  expect(screen.box.request.body.reasoning.effort).toBe("medium");
});

test("a warning counts once, however many threads repeat it", async () => {
  const screen = await Screen.open(trustedBox(), { args: ["-c", "no_such_key=1"] });
  await screen.see(/⚠ \d+ warning/);
  const [count] = screen.text.match(/⚠ \d+ warnings?/);
  await screen.turn("go", [say("FIRST")]);
  await screen.send("/new");
  await screen.gone("FIRST");
  expect(screen.text).toContain(count);
});

test("a click in the draft places the cursor", async () => {
  const screen = await open();
  screen.paste("one two\nthree");
  await screen.see("three");
  const row = screen.text.split("\n").indexOf("› one two") + 1;
  screen.write(`\x1b[<0;7;${row}M\x1b[<0;7;${row}m`);
  await screen.press("X");
  await screen.see("› one Xtwo");
});

test("the status line counts the lines that the branch has committed", async () => {
  const box = trustedBox({ config: 'tui.status_line = ["context-remaining", "branch-changes"]' });
  const commit = "git add .; git -c user.name=a -c user.email=a@example.com commit -qm a";
  const script = `git init -qb main; seq 3 > a; ${commit}; git checkout -qb work; seq 2 5 > a; ${commit}`;
  Bun.spawnSync(["sh", "-c", script], { cwd: box.workspace, env: box.env });
  const screen = await Screen.open(box, { columns: 100 });
  await screen.see("context left · +2 -1");
  screen.write("!");
  await screen.send(`seq 4 > b; ${commit}`);
  await screen.see("context left · +6 -1");
});
