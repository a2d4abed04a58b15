import { expect, test } from "bun:test";
import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { Box, PACKAGE } from "../support/box.ts";
import { skillText, writeSkill } from "../support/extensions.ts";
import { sh } from "../support/model.ts";

const FOLDER = join(PACKAGE, "codex-resources/skills");
const listed = (box) => box.request.raw.match(/(?<=- )skill-(creator|installer)(?=:)/g) ?? [];

test("they are listed, can be named and read in the sandbox, and leave the home alone", async () => {
  const box = new Box();
  await box.turn([[sh(`cat '${FOLDER}/skill-installer/SKILL.md'`)]], {
    prompt: "Use $skill-creator",
    sandbox: "read-only",
  });
  expect(listed(box)).toEqual(["skill-creator", "skill-installer"]);
  expect(box.request.raw).toContain("# Writing a skill");
  expect(box.outputs[0]).toContain("---\nname: skill-installer\ndescription: ");
  expect(box.has(join(box.codexHome, "skills"))).toBe(false);
});

test("Codex's own copy takes the place of one", async () => {
  const box = new Box();
  writeSkill(box, "skill-creator", undefined, join(box.codexHome, "skills/.system"));
  await box.turn([], { prompt: "$skill-creator" });
  expect(listed(box)).toEqual(["skill-creator", "skill-installer"]);
  expect(box.request.raw).toContain("STEPS-skill-creator");
});

test.each([
  ["skills.bundled.enabled = false", []],
  ...[
    'name = "skill-creator"',
    'path = "skills/.system/skill-creator/SKILL.md"',
    'path = "/older/codex-resources/skills/skill-creator"',
  ].map((key) => [`skills.config = [{ ${key}, enabled = false }]`, ["skill-installer"]]),
])("%s leaves %j", async (config, names) => {
  const box = new Box({ config });
  await box.turn();
  expect(listed(box)).toEqual(names);
});

test("the installer lists and installs from Git, and refuses to replace, guess or follow a link", async () => {
  const box = new Box();
  const shop = join(box.root, "a shop");
  for (const path of ["a/tidy", "a/twin", "b/twin", "linked"])
    box.write(join(shop, path, "SKILL.md"), skillText("tidy"));
  box.write(join(shop, "SKILL.md"), "---\r\ndescription: >-\r\n  All\r\n  of it\r\n---\r\n");
  symlinkSync("../a", join(shop, "linked/more"));
  for (const step of [["init"], ["add", "."], ["commit", "-m", "release"], ["tag", "v1"]])
    await Bun.$`git -C ${shop} -c user.name=a -c user.email=a@a.test ${step}`.env(box.env).quiet();
  const install = async (...args) => {
    const script = join(FOLDER, "skill-installer/install.sh");
    const { stdout, stderr } = await Bun.$`sh ${script} ${args}`.cwd(box.workspace).env(box.env).quiet().nothrow();
    return `${stdout}${stderr}`;
  };
  const url = `file://${shop}`;
  expect(await install(url)).toStartWith(".: All of it\na/tidy: ABOUT-tidy\n");
  expect(await install("--ref", "v1", url, "tidy")).toStartWith("Installed");
  expect(await install(url, "a/tidy")).toContain("already there");
  expect(await install(url, "twin")).toContain("Several skills");
  expect(await install(url, "linked")).toContain("symbolic link");
  expect(await install(url, "../a shop/a/twin")).toContain("has no skill");
  expect(await install("--ref", "v2", url, "tidy")).toContain("could not fetch");
  expect(await install("--into", ".agents/skills", join(shop, "a/twin"), ".")).toContain(
    ".agents/skills/twin/SKILL.md",
  );
  expect(readdirSync(join(box.codexHome, "skills"))).toEqual(["tidy"]);
  await box.turn([], { prompt: `[$tidy](${box.codexHome}/skills/tidy/SKILL.md)` });
  expect(box.request.raw).toContain("STEPS-tidy");
});
