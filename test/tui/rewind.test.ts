import { expect, test } from "bun:test";
import { patch, say, sh } from "../support/model.ts";
import { committedProject, shell } from "../support/project.ts";
import { Screen, trustedBox } from "../support/screen.ts";

async function twoTurns(options) {
  const box = trustedBox({ config: `sandbox_mode = "workspace-write"\n${options ?? ""}` });
  const screen = await Screen.open(box, { rows: 36 });
  await screen.turn("first", [sh("echo 1 > a")], [say("Reply one")]);
  await screen.turn("second", [sh("echo 2 > a; touch b")], [say("Reply two")]);
  return { box, screen };
}

async function pickScope(screen, digit, label = "Files only") {
  await screen.send("/rewind");
  await screen.see(label);
  await screen.press(digit);
}

/** A confirmation takes no answer at first. */
async function agree(screen, summary, key = "enter") {
  await screen.see(summary);
  await screen.see("No, go back");
  await Bun.sleep(400);
  await screen.press(key);
}

const panel = (screen, title) => screen.snapshot.slice(screen.snapshot.lastIndexOf(title));

test("files and conversation go back together, after a look at the diff, and undo brings both back", async () => {
  const { box, screen } = await twoTurns();
  await screen.send("/rewind");
  await screen.see("Files only");
  expect(panel(screen, "  Rewind")).toMatchSnapshot();
  await screen.press("enter");
  await screen.see("message 2 of 2");
  expect(panel(screen, "  Go back")).toMatchSnapshot();
  await screen.press("enter");
  await screen.see("No, go back");
  expect(panel(screen, "  Rewind to")).toMatchSnapshot();
  await screen.press("d");
  await screen.see("What the rewind changes");
  expect(screen.snapshot).toMatchSnapshot();
  await screen.press("q");
  await agree(screen, "1 restored, 1 deleted");
  await screen.see("Rewound");
  expect([box.read("a"), box.has("b")]).toEqual(["1\n", false]);
  expect(screen.text).not.toContain("Reply two");
  expect(screen.text).toContain("› second");

  await screen.press("ctrl-c");
  await pickScope(screen, "4", "Undo last rewind");
  await agree(screen, "2 restored, 0 deleted");
  await screen.see("Rewind undone");
  expect([box.read("a"), box.has("b")]).toEqual(["2\n", true]);
  expect(screen.text).toContain("Reply two");
});

test("changes from outside are named and kept, and a plan that has changed is asked about again", async () => {
  const { box, screen } = await twoTurns();
  await pickScope(screen, "3");
  await screen.see("Newest first");
  expect(panel(screen, "  Restore the files")).toMatchSnapshot();
  await screen.press("enter");
  await screen.see("1 restored, 1 deleted");
  box.write("a", "mine\n");
  box.write("notes", "mine\n");
  await agree(screen, "1 restored, 1 deleted");
  await screen.see("Restore the exact snapshot");
  expect(box.has("b")).toBe(true);
  expect(panel(screen, "  Restore the files")).toMatchSnapshot();
  await agree(screen, "0 restored, 1 deleted");
  await screen.see("Not restored");
  expect([box.read("a"), box.read("notes"), box.has("b")]).toEqual(["mine\n", "mine\n", false]);

  await pickScope(screen, "3");
  await screen.see("Newest first");
  await screen.press("enter");
  await screen.see("Restore the exact snapshot");
  await screen.press("down");
  await agree(screen, "1 restored, 1 deleted");
  await screen.see("files: 1 restored, 1 deleted");
  expect([box.read("a"), box.has("notes")]).toEqual(["1\n", false]);
});

test("without snapshots /rewind and /undo say so at once, and the conversation still goes back", async () => {
  const { box, screen } = await twoTurns("rewind_enabled = false");
  await screen.send("/undo");
  await screen.see(/rewind_enabled = false.*Rewind only the conversation/s);
  await screen.press("esc");
  await screen.gone("rewind_enabled");
  await screen.send("/rewind");
  await screen.see(/rewind_enabled = false.*1\. Conversation only/s);
  await screen.press("enter");
  await screen.see("message 2 of 2");
  await screen.press("left", "enter");
  await screen.see("2 turns removed");
  await screen.turn(" again", [say("Reply three")]);
  expect(box.request.raw).toContain("first again");
  expect(box.request.raw).not.toContain("Reply one");
  expect(box.read("a")).toBe("2\n");
});

test("picking a message that was sent in this run scrolls the transcript to it", async () => {
  const screen = await Screen.open(trustedBox());
  await screen.turn("first", [say(`Top of the reply\n\n${"filler\n\n".repeat(40)}`)]);
  await screen.turn("second", [say("Reply two")]);
  await pickScope(screen, "2");
  await screen.see("message 2 of 2");
  expect(screen.text).not.toContain("Top of the reply");
  await screen.press("left");
  await screen.see("Top of the reply");
});

test("/undo previews the last turn, and again the one before", async () => {
  const { box, screen } = await twoTurns();
  await screen.send("/undo");
  await agree(screen, "1 restored, 1 deleted");
  await screen.see("Rewound");
  expect([box.read("a"), box.has("b")]).toEqual(["1\n", false]);
  await screen.press("ctrl-c");
  await screen.send("/undo");
  await agree(screen, "0 restored, 1 deleted");
  await screen.gone("Reply one");
  expect(box.has("a")).toBe(false);
});

test("the picker reaches a step, and the conversation stays", async () => {
  const box = committedProject({ a: "0\n" });
  const screen = await Screen.open(box);
  await screen.turn("go", [sh("echo 1 > a")], [patch("*** Add File: b", "+b")], [sh("echo 3 > a")], [say("Finished")]);
  await pickScope(screen, "1");
  await screen.see("tab steps");
  await screen.press("tab");
  await screen.see("a step of turn 1");
  expect(panel(screen, "  Go back")).toMatchSnapshot();
  await screen.press("up", "enter");
  await agree(screen, "before step 2 of turn 1");
  await screen.see(/Finished.*Rewound/s);
  expect([box.read("a"), box.has("b")]).toEqual(["1\n", false]);
});

test("a long message shows as text in the list of snapshots, after it has left the conversation too", async () => {
  const box = committedProject({ a: "0\n" });
  const screen = await Screen.open(box);
  await screen.turn("please write a friendly greeting into the file", [sh("echo hello > a")], [say("Finished")]);
  await pickScope(screen, "2");
  await screen.see("message 1 of 1");
  await screen.press("enter");
  await screen.see("1 turn removed");
  await screen.press("ctrl-c");
  await pickScope(screen, "3");
  await screen.see(/please write a friendly greetin… +1 file changed/);
  await screen.press("enter");
  await agree(screen, "1 restored, 0 deleted");
  await screen.see("files: 1 restored");
  expect(box.read("a")).toBe("0\n");
});

async function committingTurn() {
  const box = committedProject({ a: "old\n", ".gitignore": ".env\nbuild/\n", ".env": "KEY=mine\n" });
  const screen = await Screen.open(box);
  await screen.turn(
    "go",
    [patch("*** Update File: a", "@@", "-old", "+new", "*** Add File: b", "+b")],
    [sh("seq 40 | split -l1 -d")],
    [sh("echo KEY= > .env; mkdir build; touch build/out; git add -A; git commit -qm second")],
    [say("Finished")],
  );
  await screen.send("/undo");
  await screen.see("No, go back");
  return { box, screen };
}

test("the plan fits a small screen with every cause, takes Git back, and names what stayed", async () => {
  const { box, screen } = await committingTurn();
  expect(panel(screen, "  Rewind to").replace(/\b[\da-f]{7,}\b/g, "<commit>")).toMatchSnapshot();
  await agree(screen, "1 restored, 41 deleted");
  await screen.see(/Rewound.*Git put back.*overwrote it: \.env.*left behind: build/s);
  expect([box.read(".env"), shell(box, "git log --format=%s; git status -s")]).toEqual(["KEY=\n", "first\n"]);
});

test("caches take one row of the plan and raise no warning, and Git's actions are never cut short", async () => {
  const box = committedProject({ a: "old\n", ".gitignore": "*.cache\n" });
  const screen = await Screen.open(box);
  await screen.turn(
    "go",
    [sh("mkdir -p deep/er; cd deep/er; seq 40 | split -l1 -d")],
    [sh("mkdir 1.cache 2.cache 3.cache; touch {1,2,3}.cache/x; git checkout -qb side; git add -A; git commit -qm two")],
    [say("Finished")],
  );
  await screen.send("/undo");
  await screen.see("No, go back");
  const plan = panel(screen, "  Rewind to");
  expect(plan).toMatch(/leave +1\.cache and 2 more/);
  expect(plan).toMatch(/git +[^\n]*main[^\n]*\. /);
  expect(plan).not.toContain("folder");
  await agree(screen, "0 restored, 40 deleted");
  await screen.see("• Made by the conversation, and left behind: 1.cache, 2.cache, 3.cache");
});

test("`codex rewind` beside an open chat says what works, and that does", async () => {
  const box = committedProject({ a: "old\n" });
  const screen = await Screen.open(box);
  await screen.turn("go", [sh("echo new > a")], [say("Finished")]);
  await screen.see("1 file changed");
  const { stderr } = await box.run(["rewind", "restore", "1", "--yes"], { status: 1 });
  expect([stderr, box.read("a")]).toEqual([expect.stringMatching(/Use \/rewind there.*--scope files/), "new\n"]);
  await box.run(["rewind", "restore", "1", "--yes", "--scope", "files"]);
  expect(box.read("a")).toBe("old\n");
});

test("Git, a file and a whole cause can be left out, and an overwritten file chosen", async () => {
  const { box, screen } = await committingTurn();
  await screen.press("c");
  await screen.see("space toggle");
  await screen.press("space", "down", "space", "right", "down", "space", "right", "space");
  await screen.see("[ ] x00");
  expect(panel(screen, "  Choose what").replace(/Git .*/, "Git")).toMatchSnapshot();
  await screen.press("enter");
  await agree(screen, "1 restored, 1 deleted");
  await screen.see(/Left out: .* and 36 more.*Git stays as it is/s);
  expect([box.read(".env"), box.read("a"), box.has("b"), box.has("x00")]).toEqual(["KEY=mine\n", "new\n", false, true]);
  expect(shell(box, "git log --format=%s")).toBe("second\nfirst\n");
});

test("a file can be left out of the exact snapshot", async () => {
  const { box, screen } = await twoTurns();
  for (const name of ["keep", "notes"]) box.write(name, "mine\n");
  await screen.send("/undo");
  await screen.see("Restore the exact snapshot");
  await screen.press("down", "c");
  await screen.see("[x] keep");
  await screen.press("end", "up", "space", "enter");
  await agree(screen, "Yes, restore the exact snapshot");
  await screen.see("Left out: keep");
  expect(["b", "keep", "notes"].filter((name) => box.has(name))).toEqual(["keep"]);
});

test("the plan says why Git cannot go back", async () => {
  const box = committedProject({ a: "old\n" });
  const screen = await Screen.open(box);
  await screen.turn("go", [sh("echo new > a; git commit -qam second")], [say("Finished")]);
  shell(box, "git commit -q --allow-empty -m mine");
  await screen.send("/undo");
  await screen.see(/git +Stays as it is\. \S/);
  await agree(screen, "1 restored, 0 deleted");
  await screen.see(/⚠ Git stays as it is\. \S/);
  expect([box.read("a"), shell(box, "git log -1 --format=%s")]).toEqual(["old\n", "mine\n"]);
});
