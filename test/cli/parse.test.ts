import { expect, test } from "bun:test";
import fc from "fast-check";
import { version } from "../../package.json";
import { UsageError } from "../../src/cli/command.ts";
import { parseCommandLine } from "../../src/cli/parse.ts";
import { root } from "../../src/cli/root.ts";
import { Box } from "../support/box.ts";
import { PNG } from "../support/images.ts";
import { holds, textWith } from "../support/property.ts";

test("--version names the fork, on any command", async () => {
  const box = new Box();
  for (const args of [["--version"], ["-V"], ["exec", "--version"]]) {
    expect((await box.run(args)).stdout).toStartWith(`codEx ${version} (codEx fork`);
  }
});

test.each([
  "app .",
  "cloud exec --env a",
  "-m x apply 1",
  "help remote-control",
  "exec-server --help",
  "debug app-server",
])("codex %s says that it is left out", async (words) => {
  expect((await new Box().run(words.split(" "), { status: 2 })).stderr).toContain("is left out of codEx");
});

test.each([[["--", "app"]], [["exec", "cloud"]], [["debug app-server"]]])("%j is still a prompt", async (args) => {
  expect((await parseCommandLine(root, args, "/")).operands).toEqual([args.at(-1)]);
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

test("any flags read back as they were given, in any spelling and on either side of the prompt", async () => {
  const { flags: declared } = (await parseCommandLine(root, ["exec"], "/")).command;
  const value = textWith([..."-= ,'a", "resume", "help"]);
  const given = Object.entries(declared)
    .filter(([, flag]) => !flag.files)
    .map(([name, { type, short, alias = name, choices }]) => {
      const names = [`--${name}`, `--${alias}`, ...(short ? [`-${short}`] : [])];
      if (type === "boolean") return fc.constantFrom(...names).map((word) => ({ name, value: true, words: [word] }));
      return fc
        .tuple(fc.constantFrom(...names), choices ? fc.constantFrom(...choices) : value, fc.boolean())
        .map(([word, value, isJoined]) => {
          return { name, value, words: isJoined || value.startsWith("-") ? [`${word}=${value}`] : [word, value] };
        });
    });
  const property = fc.asyncProperty(fc.array(fc.oneof(...given)), fc.nat(), value, async (flags, at, text) => {
    const meant = {};
    for (const { name, value } of flags)
      meant[name] = declared[name].multiple ? [...(meant[name] ?? []), value] : value;
    const words = flags.map(({ words }) => words).toSpliced(at % (flags.length + 1), 0, `go${text}`);
    const { path, flags: read, operands } = await parseCommandLine(root, ["exec", ...words.flat()], "/");
    expect([path, read, operands]).toEqual([["exec"], meant, [`go${text}`]]);
  });
  await holds(property, 200);
});

test("any words give a command or a usage error", async () => {
  const pieces = [..."-=icmh\0", "--", "exec", "mcp", "add", "help", "sandbox", "constructor", "__proto__", "json"];
  const property = fc.asyncProperty(fc.array(textWith(pieces, { maxLength: 3 })), (words) =>
    parseCommandLine(root, words, "/").then(
      ({ operands }) => operands.every((word) => words.includes(word)),
      (error) => error instanceof UsageError,
    ),
  );
  await holds(property, 500);
});
