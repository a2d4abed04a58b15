// Only what goes to the model is cut. Whatever takes a text as data gets all of it, or an error.
import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { TestFrontEnd } from "../support/agent.ts";
import { Box, jsonLines, until } from "../support/box.ts";
import { group, UNTRUSTED_TOO, writeHooks } from "../support/extensions.ts";
import { js, say, sh } from "../support/model.ts";

const rows = (count, word) => Array.from({ length: count }, (_, row) => `row ${row} ${word}\n`).join("");

test("a script that reads a large file and writes it back loses nothing", async () => {
  const box = new Box({ model: null });
  box.write("rows", rows(200_000, "colour"));
  const script = `const { output } = await tools.exec_command({ cmd: "cat rows" });
    const added = output.replaceAll("colour", "color").replace(/^(?=.)/gm, "+");
    await tools.apply_patch("*** Begin Patch\\n*** Add File: rows\\n" + added + "*** End Patch");
    text(output);`;
  await box.turn([[js(script)]]);
  expect(box.read("rows") === rows(200_000, "color")).toBe(true);
  expect(box.outputs[0].length).toBeLessThan(41_000);
});

test("past the limit a script's call fails, unless it has asked for the head and tail", async () => {
  const box = new Box({ model: null });
  const flood = (more) => js(`text((await tools.exec_command({ cmd: "yes | head -c 17000000", ${more} })).output)`);
  await box.turn([[flood("")], [flood("max_output_tokens: 2")]]);
  expect(box.outputs[0]).toMatch(/^Script failed.*exited with code 0, but printed over 16 MB/s);
  expect(box.outputs[1]).toMatch(
    /\ny\ny\n…lines 3-\d+ of \d+ truncated. The output was too large to keep whole.*\ny\ny\n$/,
  );
});

test("an event holds a command's output of under 1 MB whole", async () => {
  const { stdout } = await new Box().turn([[sh("seq 150000")]], { args: ["--json"] });
  const { item } = jsonLines(stdout).findLast(({ item }) => item?.type === "command_execution");
  expect(item.aggregated_output.split("\n")).toHaveLength(150_001);
});

test("a large diff is whole, and Git can apply it", async () => {
  const box = new Box();
  const git = (script, stdin) => {
    const env = { ...box.env, GIT_AUTHOR_NAME: "a", GIT_COMMITTER_NAME: "a", EMAIL: "a@example.com" };
    const { stdout, stderr, success } = Bun.spawnSync(["bash", "-ec", script], { cwd: box.workspace, env, stdin });
    expect(success, stderr.toString()).toBe(true);
    return stdout.toString();
  };
  box.write("tracked", rows(100_000, "old"));
  git("git init -q; git add -A; git commit -qm first; git update-ref refs/remotes/origin/main HEAD");
  box.write("tracked", rows(100_000, "new"));
  box.write("untracked", rows(200_000, "added"));
  box.write("run me", "no newline", 0o755);
  box.write("empty", "");
  symlinkSync("tracked", box.path("link"));
  const ui = await new TestFrontEnd(box).open();
  const { unstaged, untracked } = await ui.request("diff/uncommitted");
  expect([unstaged, untracked].map((diff) => diff.match(/^\+row/gm).length)).toEqual([100_000, 200_000]);
  const { diff } = await ui.request("diff/toRemote");
  const tree = git("git add -A; git write-tree; git reset -q --hard");
  expect(git("git apply; git add -A; git write-tree", Buffer.from(diff))).toBe(tree);
});

test("a hook reads and answers through the paths of its streams, at any length", async () => {
  const box = new Box();
  const reason = `$(grep -o NEEDLE /dev/stdin)$(head -c 2000000 /dev/zero | tr '\\0' x)`;
  const command = `echo note > /dev/stderr && echo "{\\"decision\\":\\"block\\",\\"reason\\":\\"${reason}\\"}" > /dev/stdout`;
  writeHooks(box, { PreToolUse: group(command) });
  await box.turn([[sh(`touch made # ${"y".repeat(200_000)} NEEDLE`)]], { args: UNTRUSTED_TOO });
  expect([box.has("made"), box.outputs[0]]).toEqual([false, expect.stringContaining("NEEDLExxx")]);
  expect(box.read(box.outputs[0].match(/whole text is in (.*)/)[1])).toHaveLength(2_000_006);
});

test.each([
  [50_000, false],
  [500_000, true],
])("notify gets a reply of %d characters, with a mark only if the system makes it cut (%p)", async (length, isCut) => {
  const box = new Box({ config: `notify = ["sh", "-c", 'printf %s "$0" > ../news']` });
  await box.turn([[say(`${"x".repeat(length)}END`)]]);
  await until(() => box.has("../news"));
  const reply = JSON.parse(box.read("../news"))["last-assistant-message"];
  expect([reply.endsWith("END"), reply.includes("truncated"), reply.length > length]).toEqual([true, isCut, !isCut]);
});

test("the model is told where its instructions are cut", async () => {
  const box = new Box({ config: "project_doc_max_bytes = 10" });
  const path = box.write("AGENTS.md", "0123456789 and the rest");
  await box.turn();
  expect(box.request.raw).toContain(`0123456789\\n\\n[${path} is too long to be given whole.`);
});
