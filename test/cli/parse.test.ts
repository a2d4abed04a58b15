import { expect, test } from "bun:test";
import { version } from "../../package.json";
import { Box } from "../support/box.ts";
import { PNG } from "../support/images.ts";

test("--version names the fork, on any command", async () => {
  const box = new Box();
  for (const args of [["--version"], ["-V"], ["exec", "--version"]]) {
    expect((await box.run(args)).stdout).toStartWith(`codEx ${version} (codEx fork`);
  }
});

test("help lists a command's flags and subcommands", async () => {
  const { stdout } = await new Box().run(["exec", "--help"]);
  for (const word of ["codex exec", "--output-schema", "workspace-write", "resume"]) expect(stdout).toContain(word);
});

test("flags work on either side of a command, and repeat", async () => {
  const box = new Box();
  await box.run([
    "-m=first",
    "-c",
    "model_reasoning_effort=high",
    "e",
    "-cdeveloper_instructions=Say a=b",
    "go",
    "-m",
    "last",
  ]);
  expect(box.request.body).toMatchObject({ model: "last", reasoning: { effort: "high" } });
  expect(box.request.raw).toContain("Say a=b");
});

test("after --, a word is a prompt even if it looks like a flag or a command", async () => {
  const box = new Box();
  for (const prompt of ["--json", "resume"]) {
    await box.run(["exec", "--", prompt]);
    expect(box.request.body.input.at(-1).content).toEqual([{ type: "input_text", text: prompt }]);
  }
});

test("-i takes a list and the files after it, but not the prompt", async () => {
  const box = new Box();
  for (const name of ["a.png", "b.png", "c.png"]) box.write(name, PNG);
  await box.run(["exec", "-i", "a.png,b.png", "c.png", "compare them"]);
  const { content } = box.request.body.input.at(-1);
  expect(content.filter((part) => part.type === "input_image")).toHaveLength(3);
  expect(content.at(-1).text).toBe("compare them");
});

test.each([
  [["exec", "--sandbx", "go"], "Unknown flag --sandbx"],
  [["exec", "-s", "open", "go"], "read-only, workspace-write, danger-full-access"],
  [["exec", "go", "-m"], "-m needs a value"],
  [["exec", "-m", "--json", "go"], "-m needs a value"],
  [["exec", "--json=yes", "go"], "--json takes no value"],
  [["exec", "fix", "it"], 'Unexpected argument "it"'],
  [["exec", "fork"], "THREAD is missing"],
  [["exec", "resume"], "--last"],
  [["exec", "--yolo", "-a", "never", "go"], "cannot be used with"],
])("%j is a usage error", async (args, message) => {
  const box = new Box();
  expect((await box.run(args, { status: 2 })).stderr).toContain(message);
  expect(box.model.requests).toEqual([]);
});

test("help is a command too, and never a prompt", async () => {
  const box = new Box();
  const { stdout } = await box.run(["exec", "--help"]);
  for (const args of [
    ["help", "exec"],
    ["exec", "help"],
  ])
    expect((await box.run(args)).stdout).toBe(stdout);
});
