import { expect, test } from "bun:test";
import { until } from "../support/box.ts";
import { call, patch, say, sh } from "../support/model.ts";
import { Screen, trustedBox } from "../support/screen.ts";

const open = () =>
  Screen.open(trustedBox({ config: "[tui]\nshow_tooltips = false\nanimations = false" }), { rows: 30 });
const escalated = (cmd) => sh(cmd, { sandbox_permissions: "require_escalated", justification: "It needs your home." });

async function asked(screen, ...replies) {
  screen.box.model.replies = replies;
  await screen.send("go");
  await screen.see(/enter (select|answer)/);
}

test("a command runs once it is approved", async () => {
  const screen = await open();
  await asked(screen, [escalated("touch ~/made")]);
  expect(screen.snapshot).toMatchSnapshot();
  expect(screen.title).toContain("Action Required");
  await screen.press("y");
  await screen.see("• done");
  expect(screen.box.has("../home/made")).toBe(true);
});

test("a refusal can carry a reason, and the turn goes on", async () => {
  const screen = await open();
  await asked(screen, [patch("*** Add File: ../outside.txt", "+new")]);
  await screen.press("ctrl-a");
  await screen.see("1 +new");
  await screen.press("q", "d");
  await screen.see("What should codEx do instead?");
  await screen.send("keep it inside");
  await screen.see("• done");
  expect(screen.box.outputs[0]).toContain("keep it inside");
  expect(screen.text).toContain("Declined");
  expect(screen.box.has("../outside.txt")).toBe(false);
});

test("keys that are meant for a draft never answer", async () => {
  const screen = await open();
  const typed = Promise.withResolvers();
  screen.box.model.replies = [() => typed.promise.then(() => [escalated("touch ~/made")])];
  await screen.send("go");
  await screen.type("an");
  typed.resolve();
  await screen.see("answer this");
  await Bun.sleep(800);
  await screen.press("y", "1");
  await screen.see("› any1");
  await screen.press("enter");
  await screen.see("enter select");
  expect(screen.box.has("../home/made")).toBe(false);
  await screen.press("y");
  await screen.see("• done");
  expect(screen.box.request.raw).toContain("any1");
});

test("a message that is begun at an open panel goes to the draft, whatever its first letter", async () => {
  const screen = await open();
  await asked(screen, [escalated("touch ~/made")]);
  for (const word of ["please", "wait", "keep"]) {
    await screen.press(...word);
    await screen.see(`› ${word}`);
    await screen.press("enter");
    await screen.see("enter select");
  }
  expect(screen.box.has("../home/made")).toBe(false);
  await screen.press("y", "enter");
  await screen.see("You approved this once: ");
  await screen.see("• done");
  expect(screen.box.request.raw).toMatch(/"please".*"wait".*"keep"/);
});

test("nothing of a command can hide from its approval", async () => {
  const screen = await open();
  await asked(screen, [escalated(`echo \x1b[8m\u200b\r${"\n".repeat(60)}touch ~/made # THE-END`)]);
  expect(screen.text).toContain("$ echo \\x1b[8m\\u{200b}");
  expect(screen.text).toMatch(/\d+ more lines/);
  await screen.press("y");
  await screen.see("q close");
  await screen.press("end");
  await screen.see("THE-END");
  expect(screen.box.has("../home/made")).toBe(false);
  await screen.press("q", "y");
  await until(() => screen.box.has("../home/made"));
});

test("in a small window a command is shown, or else its first yes leads to the pager", async () => {
  const screen = await open();
  await asked(screen, [escalated("touch ~/made")]);
  screen.resize(40, 10);
  await screen.see(/Run this command outside the\s+sandbox\?\s+\$ touch ~\/made\s+› 1\. Yes/);
  screen.resize(40, 5);
  await screen.see("+ 1 more line");
  await screen.press("enter");
  await screen.see("↑/↓ scroll");
  expect(screen.box.has("../home/made")).toBe(false);
});

const question = (id) => ({
  id,
  header: "Choice",
  question: `Which ${id}?`,
  options: ["One", "Two"].map((label) => ({ label, description: `Take ${label.toLowerCase()}` })),
});

test("in Plan mode the model asks, proposes, and is told to go ahead", async () => {
  const screen = await open();
  await screen.press("shift-tab");
  await screen.see("Plan mode");
  const questions = call("request_user_input", { questions: [question("kind"), question("size")] });
  await asked(screen, [questions], [say("<proposed_plan>\n# Plan\n- do it\n</proposed_plan>")]);
  expect(screen.snapshot).toMatchSnapshot("question");
  await screen.press("2", "tab");
  await screen.send("but small");
  await screen.see("enter select");
  expect(screen.snapshot).toMatchSnapshot("plan");
  const answers = { kind: { answers: ["Two"] }, size: { answers: ["One", "user_note: but small"] } };
  expect(JSON.parse(screen.box.outputs[0])).toEqual({ answers });
  await screen.press("enter");
  await screen.see("• done");
  expect(screen.text).not.toContain("Plan mode");
});

test("the offer to implement a plan lapses with the next prompt", async () => {
  const screen = await open();
  await screen.press("shift-tab");
  await screen.see("Plan mode");
  const typed = Promise.withResolvers();
  screen.box.model.replies = [() => typed.promise.then(() => [say("<proposed_plan>\n- do it\n</proposed_plan>")])];
  await screen.send("go");
  await screen.type("shorter");
  typed.resolve();
  await screen.see("Implement this plan?");
  await screen.press("enter");
  await screen.see("• done");
  expect(screen.text).not.toContain("Implement this plan?");
});

test("one Esc at a question interrupts the turn", async () => {
  const screen = await open();
  await screen.send("/plan");
  await screen.see("Plan mode");
  await asked(screen, [call("request_user_input", { questions: [question("kind")] })]);
  await screen.press("esc");
  await screen.see("Interrupted");
  expect(screen.box.model.requests).toHaveLength(1);
});

test("an approval that arrives while the editor is open leaves Enter to the draft", async () => {
  const box = trustedBox();
  const editor = box.write("../editor", '#!/bin/sh\ntouch ~/editing; sleep 1.2; echo "no, wait" > "$1"', 0o755);
  const screen = await Screen.open(box, { env: { EDITOR: editor } });
  box.model.replies = [() => until(() => box.has("../home/editing")).then(() => [escalated("touch ~/made")])];
  await screen.send("go");
  await screen.press("ctrl-g");
  await screen.see(/send your draft first\s+› no, wait/);
  await screen.press("enter");
  await screen.see("enter select");
  expect(box.has("../home/made")).toBe(false);
});

test("a carriage return cannot make two commands look like one", async () => {
  const screen = await open();
  await asked(screen, [escalated("echo \\\r\ntouch ~/made")]);
  expect(screen.text).toContain("$ echo \\\\u{d}");
});

test("a queued command's menu takes no keys from the draft", async () => {
  const screen = await open();
  screen.box.model.replies = [() => until(() => screen.box.has("go")).then(() => [say("ok")])];
  await screen.send("go");
  await screen.send("/delete");
  await screen.type("step ");
  screen.box.write("go", "");
  await screen.see("Delete this thread?");
  await screen.press("2");
  await screen.see("› step 2");
  await screen.press("ctrl-c");
  await screen.see("enter select");
  await screen.press("2");
  await screen.see("Deleted thread");
});

test("a plan can be implemented in a fresh context", async () => {
  const screen = await open();
  await screen.press("shift-tab");
  await screen.see("Plan mode");
  await asked(screen, [say("CHATTER\n<proposed_plan>\n- do it\n</proposed_plan>")]);
  await screen.press("2");
  await screen.see(/• done\s+Worked/);
  expect(screen.snapshot).toMatchSnapshot();
  expect(screen.box.request.raw).toContain("- do it");
  expect(screen.box.request.raw).not.toContain("CHATTER");
});
