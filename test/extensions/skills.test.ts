import { expect, test } from "bun:test";
import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { readSkill } from "../../src/extensions/skills/file.ts";
import { UserError } from "../../src/host/errors.ts";
import { Box } from "../support/box.ts";
import { skillText, writeSkill } from "../support/extensions.ts";
import { say, sh, textOf } from "../support/model.ts";
import { holds, textWith, unlessRefused } from "../support/property.ts";

const bodiesSent = (box) => box.request.raw.match(/STEPS-[\w-]+/g) ?? [];

test("a bad skill is named with its cause, and the rest load however they were saved", async () => {
  const box = new Box();
  writeSkill(box, "windows", `\ufeff\r\n${skillText("windows").replaceAll("\n", "\r\n")}`);
  writeSkill(box, "colon", "---\ndescription: Use when: tests fail\n---\n");
  const bare = writeSkill(box, "bare", "No front matter");
  mkdirSync(box.path(".agents/skills/endless"), { recursive: true });
  symlinkSync("/dev/zero", box.path(".agents/skills/endless/SKILL.md"));
  symlinkSync("..", box.path(".agents/skills/endless/loop"));
  const { stderr } = await box.turn();
  expect(box.request.raw).toContain("- windows: ABOUT-windows (file");
  expect(box.request.raw).toContain("- colon: Use when: tests fail (file");
  expect(stderr).toContain(`${bare} needs a description`);
  expect(stderr).toContain("endless/SKILL.md links to /dev/zero");
});

test("a mention brings in one skill, and a shared name needs the path", async () => {
  const box = new Box({ config: '[[skills.config]]\npath = "~/.codex/skills/off"\nenabled = false' });
  for (const name of ["ship", "ship-it", "twin", "off"]) writeSkill(box, name);
  const path = writeSkill(box, "twin", skillText("twin").replace("STEPS-twin", "STEPS-near"), ".agents/skills");
  const { stderr } = await box.turn([], { prompt: "Use $ship-it. Then $twin, $off, US$ship and $ship-it" });
  expect(bodiesSent(box)).toEqual(["STEPS-ship-it"]);
  expect(stderr).toContain("Several skills are named twin");
  await box.turn([], { prompt: `[$twin](${path})` });
  expect(bodiesSent(box)).toEqual(["STEPS-near"]);
});

test("descriptions shrink to the budget before any skill is left out", async () => {
  const box = new Box({ config: "skills.bundled.enabled = false" });
  for (const name of "abcdef") writeSkill(box, name, `---\ndescription: ${"word ".repeat(200)}\n---\n`);
  const listed = async (tokens) => {
    const { stderr } = await box.turn([], { args: ["-c", `skills.max_context_tokens=${tokens}`] });
    const lines = textOf(box.request.body.input[1].content).match(/^- \w\b.*SKILL.md\)$/gm);
    expect(lines.join("\n").length).toBeLessThanOrEqual(tokens * 4);
    return { count: lines.length, isWarned: stderr.includes("of 6 skills") };
  };
  expect(await listed(300)).toEqual({ count: 6, isWarned: false });
  expect(await listed(40)).toEqual({ count: 2, isWarned: true });
});

test("commands can read a skill that lies in a hidden part of CODEX_HOME, and nothing beside it", async () => {
  const box = new Box();
  const path = writeSkill(box, "deep", undefined, join(box.codexHome, "cloned"));
  const secret = box.write(join(box.codexHome, "cloned/secret"), "HIDDEN");
  writeSkill(box, "plain");
  symlinkSync(dirname(path), join(box.codexHome, "skills/deep"));
  await box.turn([[sh(`cat ${path} ${secret} ~/.codex/skills/plain/SKILL.md`)]]);
  expect(box.outputs[0].match(/STEPS-\w+|HIDDEN/g)).toEqual(["STEPS-deep", "STEPS-plain"]);
});

test("a prompt and its skill outlast a compaction that comes before the answer", async () => {
  const box = new Box();
  writeSkill(box, "ship");
  await box.turn([{ items: [say("first")], tokens: 10_000_000 }]);
  await box.nextTurn([[say("SUMMARY")]], { prompt: "now $ship" });
  const [summary, prompt, skill] = box.request.body.input.slice(-3).map(({ content }) => textOf(content));
  expect([summary, prompt, skill]).toEqual([
    expect.stringContaining("SUMMARY"),
    "now $ship",
    expect.stringContaining("STEPS-ship"),
  ]);
});

test("a project's skill links only to Markdown, leaves only a trusted project, and is not read in an untrusted one", async () => {
  const box = new Box();
  const targets = { inside: "docs/inside.md", outside: "../notes/outside.md", secret: "secret.yaml" };
  for (const [name, target] of Object.entries(targets)) {
    mkdirSync(box.path(`.agents/skills/${name}`), { recursive: true });
    symlinkSync(box.write(target, skillText(name)), box.path(`.agents/skills/${name}/SKILL.md`));
  }
  const prompt = "$inside $outside $secret";
  expect((await box.turn([], { prompt })).stderr).toContain("outside a project that is not trusted");
  expect(bodiesSent(box)).toEqual(["STEPS-inside"]);
  await box.turn([], { prompt, args: ["-c", `projects."${box.workspace}".trust_level=trusted`] });
  expect(bodiesSent(box)).toEqual(["STEPS-inside", "STEPS-outside"]);
  await box.turn([], { prompt, args: ["-c", `projects."${box.workspace}".trust_level=untrusted`] });
  expect(box.request.raw).not.toContain("-inside");
});

test("a policy that is neither true nor false is reported, and the skill is not offered", async () => {
  const box = new Box();
  const folder = dirname(writeSkill(box, "deploy"));
  box.write(join(folder, "agents/openai.yaml"), "policy:\n  allow_implicit_invocation: never\n");
  expect((await box.turn()).stderr).toContain("openai.yaml: policy.allow_implicit_invocation must be true or false");
  expect(box.request.raw).not.toContain("ABOUT-deploy");
});

const YAML_PIECES = [..."a :#-'\"[]{},&*!|>%@`?\\", ": ", " #", "---"];

test("a description reads back as it was written, in each of YAML's styles", () => {
  const box = new Box();
  const styles = [
    (text) => JSON.stringify(text),
    (text) => `'${text.replaceAll("'", "''")}'`,
    (text) => `>\n  ${text}`,
    (text) => `|-\n  ${text}`,
    (text) => (text.includes(" #") ? JSON.stringify(text) : text),
  ];
  const words = textWith(YAML_PIECES).map((text) => `Use ${text}.`.replace(/\s+/g, " "));
  const others = fc.constantFrom("", "hint: [file] [line]\n", "tools:\n  - a\n", "when: asked: twice\n");
  const property = fc.property(words, fc.constantFrom(...styles), others, (description, style, other) => {
    const path = box.write("SKILL.md", `---\n${other}description: ${style(description)}\nname: n\n---\nBody\n---\n`);
    expect(readSkill(path, { name: "folder" })).toEqual({ name: "n", description });
  });
  holds(property, 200);
});

test("any front matter gives a description of one line, or a clear error", () => {
  const box = new Box();
  const property = fc.property(textWith([...YAML_PIECES, "\n", "\n  ", "\nname: ", "<<: "]), (text) => {
    const path = box.write("SKILL.md", `---\ndescription: ${text}\n---\n`);
    expect(unlessRefused(UserError, () => readSkill(path, { name: "n" }).description) ?? "none").toMatch(/^.+$/);
  });
  holds(property, 200);
});
