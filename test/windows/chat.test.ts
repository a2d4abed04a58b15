import { expect } from "bun:test";
import { until } from "../support/box.ts";
import { say, sh } from "../support/model.ts";
import { Screen } from "../support/screen.ts";
import { WindowsBox, watchForAbort, windowsPath, windowsTest } from "../support/wine.ts";

/** Wine's console takes escape sequences for text and wraps them, so only the order of what is written counts. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: it is part of such a wrap
const written = (screen) => Bun.stripANSI(screen.output.replace(/(\x1b\[K)?\r*\n/g, "")).replace(/\s/g, "");
const shows = (screen, text) => until(() => written(screen).includes(text.replace(/\s/g, "")));

windowsTest("without a sandbox, the chat says so and asks before each command", async () => {
  const box = new WindowsBox();
  const trust = `[projects.'${windowsPath(box.workspace).toLowerCase()}']\ntrust_level = "trusted"`;
  box.configure({ model: "test-model", config: trust });
  const write = (name) => [sh(`echo "it's">${name}`, { shell: "cmd" })];
  box.model.replies = [write("first"), write("second")];
  const screen = new Screen(box, { command: box.command, args: ["go"], rows: 40 });
  for (const text of ["the Windows sandbox is off", `cmd.exe $ echo "it's">first`]) await shows(screen, text);
  expect(box.has("first")).toBe(false);
  // A question takes no key until the person has paused.
  await Bun.sleep(2000);
  screen.write("y");
  await shows(screen, `$ echo "it's">second`);
  expect([box.has("first"), box.has("second")]).toEqual([true, false]);
});

windowsTest("`codex exec` writes UTF-8 to a console", async () => {
  const box = new WindowsBox();
  box.model.replies = [[say("grüß ł")]];
  const screen = new Screen(box, { command: box.command, args: ["exec", "go"] });
  watchForAbort(screen.child);
  expect(await screen.child.exited).toBe(0);
  await shows(screen, "grüß ł");
});
