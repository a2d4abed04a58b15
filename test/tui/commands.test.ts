import { expect, test } from "bun:test";
import { cpSync } from "node:fs";
import { PACKAGE, until } from "../support/box.ts";
import { say, sh } from "../support/model.ts";
import { dialogueIn, rolloutsIn } from "../support/rollouts.ts";
import { Screen, trustedBox } from "../support/screen.ts";

const open = (box, options) => Screen.open(box, { args: ["-c", "tui.show_tooltips=false"], ...options });
const saved = ({ box }) => Bun.TOML.parse(box.read(`${box.codexHome}/config.toml`));

/** Runs a command, waits for its screen and checks that against its snapshot. */
async function show(screen, command, text) {
  await screen.send(command);
  await screen.see(text);
  expect(screen.snapshot).toMatchSnapshot(command);
}

test("/model saves with Enter and not with s, and /fast sets the tier", async () => {
  const screen = await open();
  await screen.send("/fast");
  await screen.see("not available for test-model");
  await show(screen, "/model", "Choose a model");
  await screen.press("7");
  await screen.see("How hard");
  expect(screen.snapshot).toMatchSnapshot();
  await screen.press("3");
  await screen.see("Using GPT-6-Sol high by default");
  await screen.send("/model");
  await screen.see("Choose a model");
  await screen.press("end", "up", "enter");
  await screen.see("How hard should GPT-5.5");
  await screen.press("up", "s");
  await screen.see("Using GPT-5.5 low for this session");
  await screen.send("/fast");
  await screen.see("Fast mode is on");
  await screen.turn("go");
  expect(screen.box.request.body).toMatchObject({
    model: "gpt-5.5",
    reasoning: { effort: "low" },
    service_tier: "priority",
  });
  expect(saved(screen)).toMatchObject({ model: "gpt-6-sol", model_reasoning_effort: "high", service_tier: "fast" });
});

test("/permissions confirms full access, and saves nothing", async () => {
  const screen = await open();
  const before = saved(screen);
  await show(screen, "/permissions", "What may the model do?");
  await screen.press("3");
  await screen.see("Give the model full access?");
  await screen.press("2");
  await screen.see("Permissions: Full access");
  await screen.turn("go", [sh("touch ~/made")], [say("ok")]);
  expect([screen.box.has(`${screen.box.home}/made`), saved(screen)]).toEqual([true, before]);
});

test("/rename, /fork, /new, /resume, /compact and /delete", async () => {
  const screen = await open();
  const { box } = screen;
  await screen.turn("one");
  await screen.send("/rename first");
  await screen.see("now named first");
  await screen.send("/fork");
  await screen.see("This is a copy");
  await screen.turn("two");
  await screen.send("/clear");
  await screen.gone("two");
  await screen.turn("three");
  expect(dialogueIn(box)).toEqual(["three"]);
  await screen.send("/resume first");
  await screen.see("› one");
  box.model.replies = [[say("NOTES")]];
  await screen.send("/compact");
  await screen.see("Context compacted");
  await screen.turn("four");
  expect(dialogueIn(box)).toEqual(["one", expect.stringContaining("NOTES"), "four"]);

  const [first, ...others] = rolloutsIn(box);
  await screen.send("/delete");
  await screen.see("Delete this thread?");
  await screen.press("2");
  expect(await screen.child.exited).toBe(0);
  expect([box.has(first), rolloutsIn(box)]).toEqual([false, others]);
});

test("/cd asks for trust and moves the thread", async () => {
  const screen = await open();
  const { box } = screen;
  box.write(`${box.home}/other/.git/HEAD`, "ref: refs/heads/main\n");
  await screen.send("/cd nowhere");
  await screen.see("Cannot work in");
  await screen.send("/cd ~/other");
  await screen.see("Do you trust ~/other?");
  await screen.press("enter");
  await screen.see("Now working in ~/other");
  await screen.turn("go", [sh("touch made")], [say("ok")]);
  expect(box.has(`${box.home}/other/made`)).toBe(true);
});

test("/diff shows what is not committed, and with Tab the last turn", async () => {
  const box = trustedBox();
  box.write("staged.txt", "one\n");
  for (const words of [["init"], ["add", "."]]) Bun.spawnSync(["git", ...words], { cwd: box.workspace, env: box.env });
  const screen = await open(box);
  await screen.turn("go", [sh("echo two > new.txt")], [say("ok")]);
  await show(screen, "/diff", "Uncommitted changes");
  await screen.press("tab");
  await screen.see("Changes of the last turn");
  expect(screen.snapshot).toMatchSnapshot();
});

test("/copy takes one block, and /export never overwrites", async () => {
  const screen = await open();
  await screen.turn("go", [sh("echo '```'")], [say("Run:\n\n```sh\nmake all\n```")]);
  await show(screen, "/copy", "Copy to the clipboard");
  await screen.press("2");
  await until(() => screen.output.includes(btoa("make all")));
  await screen.send("/export out.md");
  await screen.see("Saved out.md");
  expect(screen.box.read("out.md")).toMatchSnapshot();
  await screen.send("/export out.md");
  await screen.see("it exists already");
});

test("/statusline, /title, /theme, /tui and /experimental save what is chosen", async () => {
  const screen = await open(trustedBox({ config: 'tui.status_line = ["context-remaining", "thread-credits"]' }));
  for (const [command, text, keys, result] of [
    [
      "/statusline",
      "What the status",
      ["down", "down", "space", "left", "left"],
      { tui: { status_line: ["model-with-reasoning", "context-remaining", "thread-credits"] } },
    ],
    ["/title", "What the terminal", ["space"], { tui: { terminal_title: ["thread-name", "project-name"] } }],
    ["/theme", "Colours for code", ["down"], { tui: { theme: "catppuccin-macchiato" } }],
    ["/tui", "from the next launch", ["up"], { tui: { fullscreen_transcript: false } }],
    ["/experimental", "Experimental features", ["space"], { features: { code_mode: true } }],
  ]) {
    await show(screen, command, text);
    await screen.press(...keys, "enter");
    await until(() => Bun.deepMatch(result, saved(screen)));
    await screen.see("test-model · 100% context left");
  }
});

test("/status, /debug-config, /ps and /stop report", async () => {
  const screen = await open(trustedBox(), { rows: 60, columns: 100 });
  await screen.send("/status");
  await screen.see("Context ");
  await screen.send("/debug-config");
  await screen.see("Layers of configuration");
  expect(screen.snapshot.replace(/projects\..*(\n.*)?trust_level/, "<trust>")).toMatchSnapshot();
  await screen.turn("go", [sh("sleep 99", { yield_time_ms: 250 })], [say("ok")]);
  await screen.send("/ps");
  await screen.see("$ sleep 99");
  await screen.send("/stop");
  await screen.see("Stopped 1 command.");
});

test("no size of window breaks the picker or a checklist", async () => {
  const screen = await open();
  await screen.turn("go");
  for (const [command, text] of [
    ["/resume", "Resume a thread"],
    ["/statusline", "What the status"],
  ]) {
    await screen.send(command);
    await screen.see(text);
    for (const size of [
      [1, 1],
      [12, 4],
      [80, 24],
    ]) {
      screen.resize(...size);
      await screen.press("down", "ctrl-e");
    }
    await screen.see(text);
    await screen.press("esc");
    await screen.gone(text);
  }
  await screen.send("/archive");
  await screen.see("Archive this thread?");
  await screen.press("2");
  expect([await screen.child.exited, rolloutsIn(screen.box)]).toEqual([0, []]);
});

test("/init sends its prompt, /new forgets it, and /warnings and /pwd tell", async () => {
  const screen = await Screen.open(trustedBox(), { args: ["-c", "no_such_key=1"] });
  await screen.send("/init");
  await screen.see("Worked for");
  expect(dialogueIn(screen.box)).toEqual([expect.stringContaining("AGENTS.md")]);
  await screen.send("/new");
  await screen.gone("Worked for");
  await screen.send("/pwd");
  await screen.see(`• ${screen.box.workspace}`);
  await show(screen, "/warnings", "q close");
});

test("where the sandbox cannot start, /diff runs Git only under full access", async () => {
  const box = trustedBox();
  Bun.spawnSync(["git", "init"], { cwd: box.workspace, env: box.env });
  box.write("new.txt", "one\n");
  cpSync(PACKAGE, `${box.root}/package`, { recursive: true });
  box.write("../package/codex-resources/bwrap", "#!/bin/sh\nexit 1\n");
  const command = [`${box.root}/package/bin/codex`];
  const confined = await open(box, { command });
  await confined.send("/diff");
  await confined.see("■ The sandbox cannot start");
  const free = await open(box, { command, args: ["-s", "danger-full-access"] });
  await free.send("/diff");
  await free.see("new.txt (+1 -0)");
});
