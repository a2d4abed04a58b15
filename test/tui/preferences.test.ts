// /presets, /config and /import.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { until } from "../support/box.ts";
import { writeSetup } from "../support/claude-code.ts";
import { textOf } from "../support/model.ts";
import { Screen, trustedBox } from "../support/screen.ts";

const saved = (box) => Bun.TOML.parse(box.read(join(box.codexHome, "config.toml")));

async function pick(screen, shown, ...keys) {
  await screen.see(shown);
  await screen.press(...keys);
}

test("a preset is saved, runs beside a draft, and is deleted", async () => {
  const screen = await Screen.open();
  const { box } = screen;
  await screen.send("/presets");
  await pick(screen, "none yet", "n");
  await screen.see("New preset");
  await screen.send("!ls");
  await pick(screen, "A preset must be", "ctrl-e", "ctrl-u");
  await screen.send("say hi");
  await pick(screen, "which digit", "0");
  await screen.see("Saved preset 0");
  expect(saved(box).tui.presets).toEqual({ 0: { input: "say hi", label: "" } });
  await screen.type("my draft");
  await screen.press("ctrl-x", "p");
  await pick(screen, "0. say hi", "0");
  await screen.see("Worked for");
  expect(textOf(box.request.body.input.at(-1).content)).toBe("say hi");
  await pick(screen, "› my draft", "ctrl-x", "p");
  await pick(screen, "0. say hi", "e");
  await pick(screen, "Edit preset 0", "enter");
  await screen.see("Its label");
  await screen.send("Greet");
  await screen.see(/Worked for.*Saved preset 0/s);
  await screen.press("ctrl-x", "p");
  await pick(screen, "0. Greet · say hi", "d");
  await pick(screen, "Delete preset 0?", "2");
  await screen.see("Deleted preset 0");
  expect(saved(box).tui?.presets ?? {}).toEqual({});
});

test("presets recall settings in Codex's spelling, and Full access still asks", async () => {
  const inputs = [
    "/model gpt-5.5 --reasoning=high --speed=fast",
    "/permissions :read-only --approval-policy=never --reviewer=user",
    "/permissions :danger-full-access",
    "/model gpt-5.5 high",
    "/statusline model --no-colors",
  ];
  const config = inputs.map((input, slot) => `tui.presets.${slot + 1}.input = "${input}"`).join("\n");
  const screen = await Screen.open(trustedBox({ config }));
  const run = async (key, shown) => {
    await screen.press("ctrl-x", "p");
    await pick(screen, "from settings", key);
    await screen.see(shown);
  };
  await run("1", "high for this session");
  await run("2", "Permissions: :read-only, approval never");
  await run("3", "Give the model full access?");
  await screen.press("esc");
  await screen.gone("full access?");
  await run("4", "high does not fit here");
  await screen.turn("go");
  expect(screen.box.request.body).toMatchObject({
    model: "gpt-5.5",
    reasoning: { effort: "high" },
    service_tier: "priority",
  });
  await run("5", "Worked for");
  await until(() => saved(screen.box).tui.status_line_use_colors === false);
  expect(saved(screen.box).tui.status_line).toEqual(["model"]);
  await run("s", "/permissions :read-only --approval-policy=never");
});

test.each([
  ['tui.presets.a.input = "x"', "tui.presets.a must be named by one digit"],
  ['tui.presets.1.input = "!ls"', "tui.presets.1.input must be a prompt or a slash command"],
  ["tui.presets.1 = 3", "tui.presets.1 must be a table with an input"],
])("a bad preset is named: %s", async (config, message) => {
  await new Screen(trustedBox({ config }), { columns: 300 }).see(message);
});

test("/config saves each change, and leaves the open thread with its provider", async () => {
  const screen = await Screen.open();
  await screen.send("/config");
  await pick(screen, "[Appearance]", "left", "left");
  await pick(screen, /Automatic recaps +on/, "enter");
  await pick(screen, /Automatic recaps +off/, "/");
  await screen.type("provid");
  await pick(screen, /› Model provider +scripted/, "enter");
  await pick(screen, "scripted (current)", "2");
  await pick(screen, /Model provider +ollama/, "esc", "esc");
  await screen.see("context left");
  expect(saved(screen.box)).toMatchObject({ model_provider: "ollama", tui: { auto_recap: false } });
  await screen.send("/model other");
  await screen.see("Using other");
  await screen.turn("go");
  expect(screen.box.request.headers.authorization).toBe("Bearer sk-test-secret");
});

test("/import previews, and imports only what is chosen", async () => {
  const box = trustedBox();
  writeSetup(box);
  const screen = await Screen.open(box, { columns: 120, rows: 40 });
  await screen.send("/import");
  await pick(screen, "Into this project: 1 instruction file, 1 command", "2");
  await screen.see("files (true -v) →");
  await pick(screen, "source-command-git-ship →", "esc");
  await pick(screen, "Choose what to import", "3");
  await pick(screen, "[x] Your instruction files", "space", "enter");
  await screen.see("Into your setup: 1 variable");
  expect(box.has("AGENTS.md")).toBe(false);
  await screen.press("enter");
  await screen.see("Imported 1 variable, 2 MCP servers");
  expect([box.has("AGENTS.md"), box.has(join(box.codexHome, "AGENTS.md"))]).toEqual([true, false]);
  await screen.send("/resume Listing");
  await screen.see("There is one.");
});
