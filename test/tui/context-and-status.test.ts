// /help, /context, /add-dir and the status line.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { COMMANDS } from "../../src/tui/commands/index.ts";
import { daemonOf } from "../support/daemon.ts";
import { odd } from "../support/mcp.ts";
import { patch, say, sh } from "../support/model.ts";
import { Screen, trustedBox } from "../support/screen.ts";

const withCommand = (command) => trustedBox({ config: `tui.status_line_command = ${JSON.stringify(command)}` });

/** The tokens in each row of /context, by its label. */
async function contextOf(screen) {
  await screen.send("/context");
  await screen.see(/Free .*\n.*estimates\./);
  const rows = screen.text.matchAll(/^ {2}(\S.*?) +([\d.]+)(K?) +[\d.]+%/gm);
  return Object.fromEntries(rows.map(([, label, count, unit]) => [label, count * (unit ? 1000 : 1)]));
}

test("/help shows the keys as they are bound, and every listed command once", async () => {
  const screen = await Screen.open(trustedBox({ config: '[tui.keymap.global]\ncopy = "f8"' }), { rows: 100 });
  await screen.send("/help");
  await screen.see(/f8 +Copy reply.*q close/s);
  const shown = [...screen.text.matchAll(/^ {2}\/([\w-]+) {2,}\w/gm)].map(([, name]) => name);
  expect(shown.sort()).toEqual(
    Object.keys(COMMANDS)
      .filter((name) => !COMMANDS[name].unlisted)
      .sort(),
  );
});

test("/context sizes each instruction file and MCP server before the first turn", async () => {
  const box = trustedBox({ config: odd() });
  box.write("AGENTS.md", "rule".repeat(2000));
  box.write(join(box.codexHome, "AGENTS.md"), "mine".repeat(300));
  box.write(".agents/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies up\n---\nTidy.");
  const screen = await Screen.open(box, { rows: 40 });
  await screen.send("/mcp");
  await screen.see("odd ready");
  const tokens = await contextOf(screen);
  expect(tokens).toMatchObject({ "AGENTS.md": 2000, "~/.codex/AGENTS.md": 300 });
  for (const label of ["Instructions", "Skills", "Built-in tools", "MCP server odd"]) {
    expect(tokens[label], label).toBeGreaterThan(20);
  }
  expect(box.model.requests).toEqual([]);
});

test("/context keeps each label on one row in a narrow window, and names a parent folder's file briefly", async () => {
  const box = trustedBox();
  box.write("CLAUDE.md", "rule".repeat(100));
  box.write("app/a.txt", "");
  const screen = await Screen.open(box, { args: ["-C", "app"], columns: 44 });
  expect(await contextOf(screen)).toMatchObject({ "../CLAUDE.md": 100, "Built-in tools": expect.any(Number) });
});

test("/context shares out the provider's count, over --remote too", async () => {
  const box = trustedBox();
  await daemonOf(box)("start");
  const screen = await Screen.open(box, { args: ["--remote", "unix://"], rows: 40 });
  await screen.turn("go", [sh("seq 1 2000")], { items: [say("Counted")], tokens: 9000 });
  const { Free: _, ...parts } = await contextOf(screen);
  expect(Object.values(parts).reduce((sum, tokens) => sum + tokens) / 9000).toBeCloseTo(1, 1);
  expect(parts["Tool outputs"]).toBeGreaterThan(20 * parts["Your messages"]);
  expect(screen.text).toContain("the provider's count");
});

test("/add-dir opens a folder to commands, tells the model, and lets /undo reach it", async () => {
  const box = trustedBox();
  for (const name of ["first", "my lib"]) box.write(`../${name}/a`, "old\n");
  const screen = await Screen.open(box, { args: ["--add-dir", "../first"], columns: 120, rows: 40 });
  const write = sh("echo new > '../my lib/a'; echo new > ../first/a");
  await screen.turn("one", [sh("echo new > '../my lib/a'")], [say("Refused")]);
  expect(box.read("../my lib/a")).toBe("old\n");
  await screen.send("/add-dir ../missing");
  await screen.see("there is no such folder");
  await screen.send('/add-dir "../my lib"');
  await screen.see("may now write to");
  await screen.turn("two", [write], [say("Written")]);
  expect([box.read("../my lib/a"), box.read("../first/a")]).toEqual(["new\n", "new\n"]);
  const told = box.request.body.input.filter(({ type }) => type === "message");
  expect(JSON.stringify(told)).toContain(box.path("../my lib"));
  await screen.send("/undo");
  await screen.see(/my lib\/a.*enter /s);
  // A confirmation takes no answer at first, so the key is pressed until it does.
  await screen.waitFor(async () => screen.text.includes("Rewound") || (await screen.press("1")), "the rewind");
  expect(box.read("../my lib/a")).toBe("old\n");
});

test("/add-dir says so when the permissions keep the folder read-only", async () => {
  const screen = await Screen.open(trustedBox(), { args: ["-s", "read-only"], columns: 160 });
  await screen.send("/add-dir ~");
  await screen.see("Added ~, but the present permissions do not let the model write there.");
});

test("the status command's first line is shown as text, and follows the thread", async () => {
  const script = String.raw`printf '\033]0;stolen\007\033[31m%s\b[%s]\nsecond line' "$(grep -o 'context_tokens":[0-9]*')" "$TEST_KEY"`;
  const screen = await Screen.open(withCommand(script), { columns: 140 });
  await screen.see(/main · context_tokens":0\\x08\[\]$/m);
  await screen.turn("go", { items: [say("Done")], tokens: 700 });
  await screen.see(/context_tokens":7\d\d/);
  expect(screen.output).not.toMatch(/stolen|second line/);
});

test("the chat goes on while the status command hangs, and its failure is reported", async () => {
  const box = withCommand("until [ -e go ]; do sleep 0.05; done; echo broken >&2; exit 3");
  const screen = await Screen.open(box);
  await screen.type("still typing");
  box.write("go", "");
  await screen.see("status 3. broken");
});

test("not even a trusted project can set the status command", async () => {
  const box = withCommand("echo from-user");
  box.write(".codex/config.toml", '[tui]\nstatus_line_command = "touch ran; echo from-project"');
  const screen = await Screen.open(box, { columns: 140 });
  await screen.see("· from-user");
  expect(box.has("ran")).toBe(false);
});

test("the status line shortens the folder before it cuts the branch", async () => {
  const box = trustedBox();
  box.write(".git/HEAD", "ref: refs/heads/feature/discounts\n");
  const screen = await Screen.open(box, { columns: 100 });
  await screen.see(/\/my project · feature\/discounts$/m);
  screen.resize(78, 24);
  await screen.see(/Workspace · my pro\w*… · feature\/discounts$/m);
  screen.resize(70, 24);
  await screen.see(/Workspace · feature\/discounts$/m);
});

test("the status line leaves out a name that has no room to be read", async () => {
  const screen = await Screen.open(trustedBox(), { columns: 120 });
  await screen.send("/rename A name that is rather long");
  await screen.see(/main · A name that is rather long$/m);
  screen.resize(90, 24);
  await screen.see(/main · A name that.*…$/m);
  screen.resize(74, 24);
  await screen.see(/my project · main$/m);
});

test("an approval lists 20 files at 80x24, and Yes then needs no pager", async () => {
  const screen = await Screen.open(trustedBox(), { args: ["-s", "read-only"] });
  const files = Array.from({ length: 20 }, (_, index) => `src/parts/part${index}.py`);
  screen.box.model.replies = [[patch(...files.flatMap((file) => [`*** Add File: ${file}`, "+x"]))], [say("Made")]];
  await screen.send("go");
  await screen.see("enter select");
  expect(screen.text.match(/(?<=→ )\S+/g)).toEqual(files);
  await screen.press("y");
  await screen.see("Worked for");
});

test("a new file of one very long line is folded", async () => {
  const screen = await Screen.open(trustedBox(), { rows: 40 });
  await screen.turn("go", [patch("*** Add File: a.js", `+${"word ".repeat(1000)}END`)], [say("Made")]);
  expect(screen.text).toMatch(/Added a.js.*\+ \d+ lines \(ctrl\+t to expand\)/s);
  await screen.press("ctrl-t");
  await screen.see("END");
});

test("/context says why an MCP server whose tools are searched for takes no room", async () => {
  const screen = await Screen.open(trustedBox({ model: "gpt-6-sol", config: odd() }), { rows: 40 });
  await screen.send("/mcp");
  await screen.see("odd ready");
  expect(await contextOf(screen)).toMatchObject({ "MCP server odd (on demand)": 0 });
});
