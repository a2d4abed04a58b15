// Code Mode with real children of the compiled executable, and small tools in place of the agent's.
import { describe, expect, test } from "bun:test";
import * as fs from "node:fs";
import * as v from "valibot";
import { waitForScript } from "../../src/agent/turn/waiting.ts";
import { UserError } from "../../src/host/errors.ts";
import { CodeMode } from "../../src/tools/code-mode/code-mode.ts";
import { LIMITS } from "../../src/tools/code-mode/limits.ts";
import { cutLines } from "../../src/tools/cut-lines.ts";
import { described, jsonTool, textTool } from "../../src/tools/tool.ts";
import { Box, until } from "../support/box.ts";
import { afterTest } from "../support/cleanup.ts";

const PNG =
  "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

function setUp(limits = {}, box = new Box()) {
  const codeMode = new CodeMode(box.host, limits);
  afterTest(() => codeMode.close());
  const turn = new AbortController();
  const notes = [];
  const held = [];
  const nested = [
    textTool({ name: "echo", description: "Repeats.", grammar: "", run: async (output) => ({ output }) }),
    jsonTool({
      name: "double",
      namespace: "math",
      description: "Doubles.\nExactly.",
      returns: "{ n: number }",
      parameters: {
        n: described(v.number(), "The number."),
        "round-to": v.optional(v.array(v.picklist(["up", "down"]))),
      },
      async run({ n }) {
        if (n < 0) throw new UserError("Too small.");
        return { output: "unused", value: { n: n * 2 } };
      },
    }),
    jsonTool({
      name: "hold",
      description: "Returns when told.",
      parameters: {},
      run: (_, { signal }) => new Promise((resolve) => held.push({ signal, release: () => resolve({ output: "ok" }) })),
    }),
  ];
  const context = {
    signal: turn.signal,
    outputLimit: 10_000,
    forModel: (text, { limit = 10_000, maxTokens = limit } = {}) => cutLines(text, maxTokens, () => "Not kept."),
    wait: (wait) => waitForScript(wait, turn.signal),
    callTool: (tool, input, signal) => tool.run(input, { ...context, signal }),
    notify: (text) => notes.push(text),
  };
  const [exec, wait] = codeMode.tools(nested);
  /** The header's first line, then each part. */
  const read = ({ output: [header, ...parts] }) => {
    expect(header.text).toMatch(/^Script .*\nWall time \d+\.\d seconds\nOutput:\n$/);
    return [header.text.split("\n")[0], ...parts.map((part) => part.text ?? part)];
  };
  const run = async (source) => read(await exec.run(source, context));
  return {
    codeMode,
    context,
    exec,
    turn,
    notes,
    held,
    run,
    wait: async (input) => read(await wait.run(input, context)),
  };
}

const COMPLETED = "Script completed";
const failed = (pattern) => ["Script failed", expect.stringMatching(pattern)];

const allChildren = () => fs.readFileSync(`/proc/self/task/${process.pid}/children`, "utf8").split(" ").filter(Boolean);
const othersChildren = allChildren();

function children() {
  const pids = allChildren().filter((pid) => !othersChildren.includes(pid));
  return pids.filter((pid) => fs.readFileSync(`/proc/${pid}/cmdline`, "utf8").includes("code-mode-host")).map(Number);
}

describe("scripts", () => {
  test("exec declares the nested tools and states the limits", () => {
    const [prose, declarations] = setUp().exec.description.split("```ts\n");
    expect(prose.length).toBeLessThan(2500);
    for (const limit of [
      `${LIMITS.computeSeconds} seconds`,
      `use ${LIMITS.memoryMb} MB`,
      `print ${LIMITS.outputMb} MB`,
    ]) {
      expect(prose).toContain(limit);
    }
    expect(declarations).toBe(`declare const tools: {
// Repeats.
echo(input: string): Promise<string>;

// Doubles.
// Exactly.
math__double(args: {
  // The number.
  n: number;
  "round-to"?: Array<"up" | "down">;
}): Promise<{ n: number }>;

// Returns when told.
hold(args: {}): Promise<string>;
};
\`\`\``);
  });

  test("values are printed, and cross to tools and back unchanged", async () => {
    const { run } = setUp();
    const source = String.raw`
      for (const value of [undefined, null, 1n, [1], new TypeError("t"), "\ud800"]) text(value);
      text(await tools.math__double({ n: 4 }));
      text(await tools.echo("a\0é\n😀"));
      text((await tools.echo("é".repeat(3e6))).length);
      text(ALL_TOOLS.map((tool) => tool.name).join());`;
    const printed = ["undefined", "null", "1", "[1]", "TypeError: t", "\ufffd", '{"n":8}', "a\0é\n😀", "3000000"];
    expect(await run(source)).toEqual([COMPLETED, ...printed, "echo,math__double,hold"]);
  });

  test("errors point at the script's own lines", async () => {
    const { run } = setUp();
    expect(await run('// @exec: {}\ntext("before");\nnull.x')).toEqual([
      "Script failed",
      "before",
      expect.stringMatching(/^Script error:\nTypeError: .*\n {4}at .*script\.js:3:\d+\)$/),
    ]);
    expect(await run("\nconst = ;")).toEqual(failed(/SyntaxError.*\n.*script\.js:2/));
    expect(await run("\n\nawait tools.math__double({ n: -1 })")).toEqual(
      failed(/Error: Too small.\n.*script\.js:3:\d+\)$/),
    );
    expect(await run("throw { code: 7 }")).toEqual(failed(/{"code":7}/));
    expect(await run("const a = {}; a.a = a; text(a)")).toEqual(failed(/circular/));
    expect(await run("setTimeout(() => boom); await tools.hold()")).toContainEqual(expect.stringMatching(/'boom'/));
    expect(await run("text(await tools.math__double({ n: -1 }).catch((error) => ({ error })))")).toEqual([
      COMPLETED,
      '{"error":{"message":"Too small."}}',
    ]);
  });

  test("a bad first line or an empty script runs nothing", async () => {
    const { run } = setUp();
    for (const line of ["{bad", '{"timeout": 1}', '{"yield_time_ms": -1}']) {
      await expect(run(`// @exec: ${line}\nstore("ran", 1)`)).rejects.toThrow("yield_time_ms");
    }
    await expect(run(" \n")).rejects.toThrow("empty");
    expect(await run('text(load("ran"))')).toEqual([COMPLETED, "undefined"]);
  });

  test("only stored values outlive a cell, and nothing follows exit()", async () => {
    const { run } = setUp();
    const first = `globalThis.left = Array.prototype.left = 1; store("__proto__", { n: 7 });
      try { exit() } catch {} try { store("late", 1) } catch {} try { text("late") } catch {} for (;;);`;
    expect(await run(first)).toEqual([COMPLETED]);
    expect(await run('text([load("__proto__"), load("late"), typeof left, typeof [].left])')).toEqual([
      COMPLETED,
      '[{"n":7},null,"undefined","undefined"]',
    ]);
    expect(await run('store("k", undefined)')).toEqual(failed(/Cannot store "k"/));
  });

  test("there is no host in a script", async () => {
    const { run } = setUp();
    const probe = 'text(text.constructor("return [typeof process, typeof Bun, typeof fetch].join()")())';
    expect(await run(probe)).toEqual([COMPLETED, "undefined,undefined,undefined"]);
    expect(await run('await import("node:fs")')).toEqual(failed(/node:fs/));
  });

  test("timers fire in order, and a promise that cannot settle fails the cell", async () => {
    const source = `clearTimeout(setTimeout(() => text("cleared"), 1)); setTimeout(text, 1, "first");
      await new Promise((resolve) => setTimeout(resolve, 20)); text("second"); await new Promise(() => {})`;
    expect(await setUp().run(source)).toEqual([
      "Script failed",
      "first",
      "second",
      expect.stringMatching(/nothing can settle/),
    ]);
  });

  test("images are shown only if they decode, and never fetched", async () => {
    const { run } = setUp();
    const image = { type: "input_image", image_url: expect.stringMatching(/^data:image\/png;base64,/) };
    const source = `image("${PNG}"); image({ image_url: "${PNG}", detail: "original" }); image("data:image/png;base64,AAAA")`;
    expect(await run(source)).toMatchObject([
      COMPLETED,
      image,
      { ...image, detail: "original" },
      expect.stringMatching(/left out/),
    ]);
    expect(await run('image("https://example.invalid/a.png")')).toEqual(failed(/data URL/));
  });

  test("output over the budget loses its middle, but not the error", async () => {
    const source = '// @exec: {"max_output_tokens": 4}\ntext("a".repeat(99)); text("b".repeat(100)); throw "end"';
    expect(await setUp().run(source)).toEqual([
      "Script failed",
      "aaaaaaaa\n…lines 1-2 of 2 truncated in part: bytes 9-192 of 200. Not kept.\nbbbbbbbb",
      "Script error:\nend",
    ]);
  });

  test("notify sends at once, and what is over its budget joins the output", async () => {
    const { run, notes } = setUp();
    const [, output] = await run('notify({ a: 1 }); notify("x".repeat(39999))');
    expect([notes, output.length]).toEqual([['{"a":1}'], 39999]);
  });
});

describe("cells", () => {
  test("a cell yields, and wait returns only what is new", async () => {
    const { run, wait, held } = setUp();
    expect(await run('text("early"); yield_control(); await tools.hold(); text("late")')).toEqual([
      "Script running with cell ID 1",
      "early",
    ]);
    expect(await wait({ cell_id: "1", yield_time_ms: 1 })).toEqual(["Script running with cell ID 1"]);
    await until(() => held.length);
    held[0].release();
    expect(await wait({ cell_id: "1" })).toEqual([COMPLETED, "late"]);
    await expect(wait({ cell_id: "1" })).rejects.toThrow("no cell 1");
  });

  test("a spinning cell blocks no other, and what it stored survives its end", async () => {
    const { run, wait, held } = setUp({ runningCells: 2 });
    await run('store("k", 1); tools.hold(); yield_control(); for (;;);');
    expect(await run('store("k", load("k") + 1); text(load("k"))')).toEqual([COMPLETED, "2"]);
    await run("yield_control(); text(await tools.hold())");
    await expect(run("1")).rejects.toThrow("Too many cells are running: 1, 3");
    expect(await wait({ cell_id: "1", terminate: true })).toEqual(["Script terminated"]);
    await until(() => held.length === 2);
    expect(held.map(({ signal }) => signal.aborted)).toEqual([true, false]);
    held[1].release();
    expect(await wait({ cell_id: "3" })).toEqual([COMPLETED, "ok"]);
    expect(await run('text(load("k"))')).toEqual([COMPLETED, "2"]);
  });

  test("calls left pending are cancelled, and the model is told", async () => {
    const { run, held } = setUp();
    expect(await run("tools.hold()")).toEqual([COMPLETED, expect.stringMatching(/cancelled them: hold$/)]);
    expect(held[0].signal.aborted).toBe(true);
  });

  test("calls beyond the parallel limit wait their turn", async () => {
    const { run, wait, held } = setUp();
    await run(
      "const all = Array.from({ length: 70 }, () => tools.hold()); yield_control(); text((await Promise.all(all)).length)",
    );
    expect(held.length).toBe(LIMITS.parallelCalls);
    for (let index = 0; index < 70; index++) {
      await until(() => held[index]);
      held[index].release();
    }
    expect(await wait({ cell_id: "1" })).toEqual([COMPLETED, "70"]);
  });

  test("the end of the turn ends a cell and its child", async () => {
    const { run, turn, notes } = setUp();
    const result = run('text("so far"); notify("spinning"); for (;;);');
    await until(() => notes.length);
    turn.abort();
    expect(await result).toEqual(["Script terminated", "so far"]);
    await until(() => !children().length);
  });

  test("no child starts once the thread has closed", async () => {
    await until(() => !children().length);
    const codeMode = new CodeMode(new Box().host);
    codeMode.close();
    codeMode.warmUp();
    expect(children()).toEqual([]);
  });

  test("the child has a session of its own and no secrets, and its death fails only its cell", async () => {
    const box = new Box();
    box.env.BUN_OPTIONS = "--smol";
    const { run, wait } = setUp({}, box);
    await until(() => !children().length);
    await run('store("k", 1); yield_control(); await tools.hold()');
    const [pid] = children();
    expect(fs.readFileSync(`/proc/${pid}/environ`, "utf8")).not.toMatch(/sk-test|BUN_OPTIONS/);
    expect(Number(fs.readFileSync(`/proc/${pid}/stat`, "utf8").split(" ")[5])).toBe(pid);
    process.kill(pid, "SIGKILL");
    expect((await wait({ cell_id: "1" })).at(-1)).toMatch(/ended unexpectedly \(SIGKILL\)/);
    expect(await run('text(load("k"))')).toEqual([COMPLETED, "1"]);
  });
});

describe("limits", () => {
  test("computing is limited, and waiting is free", async () => {
    const { run } = setUp({ computeSeconds: 1 });
    const results = await Promise.all([
      run('/(a+)+$/.test("a".repeat(60) + "b")'),
      run("await new Promise((resolve) => setTimeout(resolve, 1200))"),
    ]);
    expect(results).toEqual([failed(/computing for 1 seconds/), [COMPLETED]]);
  });

  test.each([
    ["memory, in large pieces", "const all = []; for (;;) all.push(new Uint8Array(1e7))", /128 MB/],
    ["memory, in small pieces", 'const all = []; for (;;) all.push({ text: "x".repeat(500) })', /128 MB/],
    ["the stack", "const down = () => 1 + down(); down()", /stack overflow(\n.*){1,3}$/],
    ["the parser's stack", 'eval("[".repeat(1e5))', /stack/],
    ["output", 'for (;;) text("x".repeat(1e6))', /at most 32 MB/],
    ["images", `for (;;) image("${PNG}")`, /at most 32 images/],
    ["stored values", 'for (let i = 0; ; i++) store(i, "x".repeat(1e6))', /share 16 MB/],
    ["timers", "for (;;) setTimeout(() => {}, 1)", /10000 timers/],
  ])("running out of %s fails the cell, and the next one works", async (_, source, error) => {
    const { run } = setUp();
    const result = await run(source);
    expect([result[0], result.at(-1)]).toEqual(failed(error));
    expect(await run("text(6 * 7)")).toEqual([COMPLETED, "42"]);
  });
});

test("a cell's default wait stretches to that of a call in it, and a given one does not", async () => {
  for (const [firstLine, state] of [
    ["", COMPLETED],
    ['// @exec: {"yield_time_ms": 30000}', "Script running with cell ID 1"],
  ]) {
    const { context, held, run } = setUp();
    context.wait = async ({ until: ended, ms }) => {
      await until(() => held.length > 0);
      if (ms <= 30_000) return "timeout";
      held[0].release();
      return ended.then(() => "done");
    };
    expect(await run(`${firstLine}\nawait tools.hold({ yield_time_ms: 200000 })`)).toEqual([state]);
  }
});
