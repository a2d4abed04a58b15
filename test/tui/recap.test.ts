import { expect, jest, test } from "bun:test";
import { AutoRecap } from "../../src/tui/commands/recap.ts";
import { afterTest } from "../support/cleanup.ts";
import { say } from "../support/model.ts";
import { Screen } from "../support/screen.ts";

test("/recap asks apart from the thread, and says when it cannot", async () => {
  const screen = await Screen.open();
  const { box } = screen;
  await screen.send("/recap");
  await screen.see("nothing to recap");
  await screen.turn("fix the parser", [say("It is fixed.")]);
  box.model.replies = [
    [say("no JSON")],
    [say(JSON.stringify({ summary: "Parser\x1b[2J mended", next_action: "Commit" }))],
  ];
  await screen.send("/recap");
  await screen.see("was not a recap");
  await screen.send("/recap");
  await screen.see(/Recap: Parser\\x1b\[2J mended\n +Next: +Commit/);
  expect(box.request.body.tools ?? []).toEqual([]);
  expect(box.request.raw).toContain("User: fix the parser\\n\\nAssistant: It is fixed.");
  await screen.turn("go on");
  expect(box.request.raw).not.toContain("mended");
});

test.each([
  ["after 30 minutes away", {}, 30],
  ["30 minutes after a late leaving", { leavesAt: 20 }, 50],
  ["never while the terminal has the focus", { leavesAt: 999 }, undefined],
  ["never with auto_recap = false", { auto_recap: false }, undefined],
  ["never for two turns", { turns: 2 }, undefined],
  ["never for one turn since the last", { recapped: 2 }, undefined],
])("an automatic recap comes %s", (_, { leavesAt = 0, auto_recap = true, turns = 3, recapped = 0 }, expected) => {
  jest.useFakeTimers();
  afterTest(() => jest.useRealTimers());
  const start = Date.now();
  const minutes = () => (Date.now() - start) / 60_000;
  const asked = [];
  const ui = {
    thread: { id: "t" },
    settings: { auto_recap },
    recappedTurns: new Map([["t", recapped]]),
    transcript: { items: () => Array(turns).fill({ type: "userMessage" }) },
    agent: { request: () => new Promise(() => asked.push(minutes())) },
  };
  new AutoRecap(ui, () => (minutes() >= leavesAt ? start + leavesAt * 60_000 : undefined)).restart();
  for (let minute = 0; minute < 120; minute++) jest.advanceTimersByTime(60_000);
  expect(asked).toEqual(expected ? [expected] : []);
});
