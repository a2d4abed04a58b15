import { expect, test } from "bun:test";
import { say, sh } from "../support/model.ts";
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

test("without snapshots the files' scopes name the key, and the conversation still goes back", async () => {
  const { box, screen } = await twoTurns("rewind_enabled = false");
  await pickScope(screen, "1");
  await screen.see("rewind_enabled");
  await pickScope(screen, "2");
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
