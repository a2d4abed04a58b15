// Each kind of file that people write, as editors save it and past its limits, through the compiled executable.
import { expect, test } from "bun:test";
import { rmSync, symlinkSync, truncateSync } from "node:fs";
import { Box } from "../support/box.ts";
import { UNTRUSTED_TOO } from "../support/extensions.ts";
import { PNG } from "../support/images.ts";
import { call, sh } from "../support/model.ts";

const HOME = "../home/.codex";
const KIT = `${HOME}/plugins/cache/shop/kit/local`;
const json = (value) => `${JSON.stringify(value, null, 2)}\n`;
const nested = (levels) => "[".repeat(levels) + "]".repeat(levels);
const echoing = (text) => ({ hooks: { SessionStart: [{ hooks: [{ type: "command", command: `echo ${text}` }] }] } });

/** Each file, its text, and what the model is then sent. */
const FILES = [
  [`${HOME}/p.config.toml`, `developer_instructions = """\nprofile\né"""\nplugins."kit@shop" = {}\n`, "profile\né"],
  [`${HOME}/.env`, "FIRST=dotenv\nSECOND=é\n", "[dotenv][é]"],
  [`${HOME}/hooks.json`, json(echoing("hook-é")), "hook-é"],
  [`${HOME}/agents/r.toml`, 'description = "role-é"\n', "role-é"],
  [`${HOME}/rules/a.rules`, '# mine\nprefix_rule(\n["ship"],\n"forbidden", justification = "rule-é")\n', "rule-é"],
  [`${HOME}/skills/s/SKILL.md`, "---\ndescription: about\n---\nskill\né\n", "skill\né"],
  [`${KIT}/.codex-plugin/plugin.json`, json({ hooks: echoing("plugin-é") }), "plugin-é"],
  ["AGENTS.md", "agents\né\n", "agents\né"],
  ["schema.json", json({ title: "schema-é" }), "schema-é"],
];
const args = ["-p", "p", "--output-schema", "schema.json", ...UNTRUSTED_TOO];

function boxWith(save = (text) => text) {
  const box = new Box({ config: "agents.enabled = true\nfeatures.multi_agent_v2 = true" });
  box.write(`${HOME}/config.toml`, save(box.read(`${HOME}/config.toml`)));
  for (const [path, text] of FILES) box.write(path, save(text));
  return box;
}

test.each([
  ["a byte order mark", (text) => `\ufeff${text}`],
  ["CRLF", (text) => text.replaceAll("\n", "\r\n")],
  ["CR", (text) => text.replaceAll("\n", "\r")],
  ["blank lines", (text) => `\n \n${text}\n\t\n`],
  ["no last newline", (text) => text.trimEnd()],
])("every file reads the same with %s", async (_, save) => {
  const box = boxWith(save);
  const { stderr } = await box.turn([[sh("ship"), sh('echo "[$FIRST][$SECOND]"')]], { args, prompt: "$s" });
  expect(stderr).not.toContain("warning");
  for (const [, , sent] of FILES) expect(box.request.raw).toContain(JSON.stringify(sent).slice(1, -1));
});

const replaced = (make) => (box, path) => {
  rmSync(box.path(path));
  make(box.path(path));
};
const FAULTS = {
  "in Latin-1": [(box, path) => box.write(path, Buffer.from(box.read(path), "latin1")), "is not UTF-8"],
  "of 1 GB": [(box, path) => truncateSync(box.path(path), 2 ** 30), /is larger than \d MB|is cut after/],
  "that is a pipe": [replaced((path) => Bun.spawnSync(["mkfifo", path])), "not a regular file"],
  "that never ends": [
    replaced((path) => symlinkSync("/dev/zero", path)),
    /regular file|Markdown file|larger than 8 MB/,
  ],
};

test.each(Object.keys(FAULTS))("a file %s is refused by name", async (fault) => {
  const [spoil, why] = FAULTS[fault];
  const mayBePipes = ["schema.json", `${HOME}/.env`];
  const paths = FILES.map(([path]) => path).filter((path) => fault !== "that is a pipe" || !mayBePipes.includes(path));
  const refusals = paths.map(async (path) => {
    const box = boxWith();
    spoil(box, path);
    const lines = (await box.start(["exec", ...args, "go"]).stderr.text()).split("\n");
    expect(lines.find((line) => line.includes(box.path(path))) ?? path).toMatch(why);
  });
  await Promise.all(refusals);
});

const aliases = Array.from({ length: 40 }, (_, n) => `"a${n + 1}": &a${n + 1} [*a${n}, *a${n}]`).join("\n");

test.each([
  [`${HOME}/p.config.toml`, "100 levels", 1, `a = ${nested(100_000)}`],
  [`${HOME}/p.config.toml`, "100 levels", 1, `${"a.".repeat(100_000)}a = 1`],
  [`${HOME}/rules/a.rules`, "500 deep", 1, `a = ${nested(100_000)}`],
  ["schema.json", "100 levels", 1, `{"a": ${nested(100_000)}}`],
  [`${HOME}/hooks.json`, "100 levels", 0, `{"hooks": ${nested(100_000)}}`],
  [`${HOME}/skills/s/SKILL.md`, "100 levels", 0, `---\na: ${nested(100_000)}\n---`],
  [`${HOME}/skills/s/SKILL.md`, "aliasing", 0, `---\n"a0": &a0 [x]\n${aliases}\n---`],
])("%s is refused for %s", async (path, why, status, text) => {
  const box = boxWith();
  const file = box.write(path, text);
  expect((await box.turn([], { args, status })).stderr).toMatch(new RegExp(`${RegExp.escape(file)}.*${why}`));
});

test("a loop of links, UTF-16 without a mark, a deep -c and a prompt in Latin-1 are refused", async () => {
  const box = new Box();
  symlinkSync("hooks.json", box.path(`${HOME}/hooks.json`));
  expect((await box.turn()).stderr).toContain("hooks.json: ELOOP");
  const dotenv = box.write(`${HOME}/.env`, Buffer.from("A=1\n", "utf16le"));
  expect((await box.turn([], { status: 1 })).stderr).toContain(`${dotenv} is not UTF-8`);
  rmSync(dotenv);
  const deep = await box.turn([], { args: ["-c", `${"a.".repeat(50_000)}a=1`], status: 1 });
  expect(deep.stderr).toContain("-c a is nested more than 100 levels");
  const latin = await box.turn([], { prompt: "-", stdin: Buffer.from("é", "latin1"), status: 1 });
  expect(latin.stderr).toContain("The prompt is not UTF-8");
});

test("AGENTS.md loses no more than its stray byte", async () => {
  const box = new Box();
  const path = box.write("AGENTS.md", Buffer.from("Ask Zoë first.", "latin1"));
  expect((await box.turn()).stderr).toContain(`${path} is not UTF-8 text in places`);
  expect(box.request.raw).toContain("Ask Zo\ufffd first.");
});

test("a schema and .env may come through pipes", async () => {
  const box = new Box();
  box.model.replies = [[sh(`echo "[$SERVED]"; cat ${HOME}/.env`)]];
  const script = `mkfifo ${HOME}/.env; echo SERVED=once > ${HOME}/.env &
    exec ${box.executable} exec --output-schema <(echo '{"title": "piped"}') go`;
  box.executable = "bash";
  await box.run(["-c", script]);
  expect(box.request.body.text.format.schema.title).toBe("piped");
  expect(box.outputs[0]).toMatch(/\[once\]\ncat: /);
});

test("the model is told of a call that is too deep or too long to check, and the turn goes on", async () => {
  const box = new Box();
  const scripts = [`${"$(".repeat(2000)}rm -f a${")".repeat(2000)}`, `${"env ".repeat(10_000)}rm -f a`];
  await box.turn([[{ ...call("exec_command"), arguments: nested(100_000) }, ...scripts.map((script) => sh(script))]]);
  expect(box.outputs).toEqual(["100 levels", "500 deep", "1000000 words"].map((why) => expect.stringContaining(why)));
});

function endless(start, piece, status = 200) {
  const bytes = Buffer.from(piece.repeat(2 ** 20 / piece.length));
  const source = { start: (stream) => stream.enqueue(start), pull: (stream) => stream.enqueue(bytes) };
  return new Response(new ReadableStream(source), { status });
}

test.each([
  ["an event of over 32 MB", () => endless("data: ", "x")],
  ["over 256 MB in one reply", () => endless(":", `${"x".repeat(2 ** 16 - 2)}\n:`)],
  ["over 32 MB in one reply", () => endless("{", " ", 400)],
  ["more than 100 levels", () => new Response(`data: {"item": ${nested(100_000)}}\n\n`)],
])("a provider that sends %s is not asked again", async (why, reply) => {
  const box = new Box();
  expect((await box.turn([reply], { status: 1 })).stderr).toContain(why);
  expect(box.model.requests).toHaveLength(1);
});

test("an ignore file of 1 GB fails the snapshot by name, and the turn goes on", async () => {
  const box = new Box();
  truncateSync(box.write(".gitignore", "*.log\n"), 2 ** 30);
  expect((await box.turn()).stderr).toContain(`${box.path(".gitignore")} is larger than 8 MB`);
});

test("an image that is too large, or claims to be, is refused", async () => {
  const box = new Box();
  truncateSync(box.write("long.png", PNG), 2 ** 30);
  const vast = Buffer.from(PNG);
  for (const side of [16, 20]) vast.writeUInt32BE(20_000, side);
  vast.writeUInt32BE(Bun.hash.crc32(vast.subarray(12, 29)), 29);
  box.write("vast.png", vast);
  expect((await box.turn([], { args: ["-i", "long.png"], status: 1 })).stderr).toMatch(/long.png.*50 MB/);
  expect((await box.turn([], { args: ["-i", "vast.png"], status: 1 })).stderr).toMatch(/vast.png.*268402689 pixels/);
});
