import { expect, test } from "bun:test";
import { Box, jsonLines } from "../support/box.ts";
import { call, httpError, js, patch, patchText, say, sh, think } from "../support/model.ts";

test("the default model fixes a failing test", async () => {
  const box = new Box({ model: null });
  box.write("add.sh", "echo $(($1 - $2))\n");
  box.write("test.sh", '[ "$(sh add.sh 2 3)" = 5 ] && echo PASS || { echo FAIL; exit 1; }\n');
  const runTest = js('text(await tools.exec_command({ cmd: "sh test.sh" }))');
  const fix = patchText("*** Update File: add.sh", "@@", "-echo $(($1 - $2))", "+echo $(($1 + $2))");
  const replies = [[runTest], [js(`await tools.apply_patch(${JSON.stringify(fix)})`)], [runTest], [say("Fixed.")]];
  const { stdout, stderr } = await box.turn(replies, { prompt: "fix the failing test", args: ["-o", "../answer"] });
  expect(box.outputs[0]).toContain("FAIL");
  expect(box.outputs[2]).toContain("PASS");
  expect([stdout, box.read("../answer")]).toEqual(["Fixed.\n", "Fixed."]);
  expect(stderr.slice(stderr.indexOf("\nuser")).replace(/\d+ ms/g, "N ms")).toMatchInlineSnapshot(`
    "
    user
    fix the failing test

    exec
    $ sh test.sh
      FAIL
    exited 1 in N ms

    patch
    update add.sh
    @@ -1 +1 @@
    -echo $(($1 - $2))
    +echo $(($1 + $2))

    exec
    $ sh test.sh
      PASS
    exited 0 in N ms

    codex
    Fixed.

    1 file changed (+1 -1)

    tokens used: 440
    "
  `);
});

test("the files that a command changed are listed, as text and in its JSON item", async () => {
  const box = new Box();
  box.write("a", "old\n");
  const { stderr } = await box.turn([[sh("echo new > a")], [sh("seq 25 | split -l1 -d")]]);
  expect(stderr).toMatch(/ms\nupdate a\n.*\nadd x19\n… 5 more files\n.*\n26 files changed \(\+26 -1\)\n/s);
  const { stdout } = await box.turn([[sh("rm a")]], { args: ["--json"] });
  const items = jsonLines(stdout).flatMap(({ type, item }) => (type === "item.completed" ? item : []));
  expect(items).toMatchObject([
    { type: "command_execution", changes: [{ path: box.path("a"), kind: "delete" }] },
    { type: "agent_message" },
  ]);
});

test("--json prints Codex's events", async () => {
  const box = new Box({ config: "tools.update_plan.enabled = true" });
  const plan = (status) => call("update_plan", { plan: [{ step: "one", status }] });
  const { stdout } = await box.turn(
    [
      [think("hm"), sh("echo hi; exit 3")],
      [plan("in_progress")],
      [patch("*** Add File: a", "+x")],
      [plan("completed")],
    ],
    { args: ["--experimental-json"] },
  );
  const command = { id: "item_1", type: "command_execution", command: "/bin/bash -lc 'echo hi; exit 3'" };
  const change = { id: "item_3", type: "file_change", changes: [{ path: box.path("a"), kind: "add" }] };
  const todo = (completed) => ({ id: "item_2", type: "todo_list", items: [{ text: "one", completed }] });
  expect(jsonLines(stdout)).toEqual([
    { type: "thread.started", thread_id: box.request.body.prompt_cache_key },
    { type: "turn.started" },
    { type: "item.completed", item: { id: "item_0", type: "reasoning", text: "hm" } },
    { type: "item.started", item: { ...command, aggregated_output: "", exit_code: null, status: "in_progress" } },
    { type: "item.completed", item: { ...command, aggregated_output: "hi\n", exit_code: 3, status: "failed" } },
    { type: "item.started", item: todo(false) },
    { type: "item.started", item: { ...change, status: "in_progress" } },
    { type: "item.completed", item: { ...change, status: "completed" } },
    { type: "item.updated", item: todo(true) },
    { type: "item.completed", item: { id: "item_4", type: "agent_message", text: "done" } },
    { type: "item.completed", item: todo(true) },
    {
      type: "turn.completed",
      usage: {
        input_tokens: 500,
        cached_input_tokens: 0,
        cache_write_input_tokens: 0,
        output_tokens: 50,
        reasoning_output_tokens: 0,
      },
    },
  ]);
});

test("nothing from the model or a command can drive the terminal", async () => {
  const box = new Box();
  const { stderr } = await box.turn([[say("a\x1b]0;title\x07\u202eb"), sh("printf 'c\\033[2J\\rd' # \x1b[8m")]]);
  expect(stderr).toContain("a\\x1b]0;title\\x07\\u202eb");
  for (const control of ["\x1b", "\x07", "\r"]) expect(stderr).not.toContain(control);
});

test("a failed turn prints no answer and leaves the -o file alone", async () => {
  const box = new Box();
  box.write("answer", "earlier");
  const replies = [[say("half way"), sh("true")], httpError(400, { message: "no such model" })];
  const { stdout, stderr } = await box.turn(replies, { args: ["-o", "answer"], status: 1 });
  expect([stdout, box.read("answer")]).toEqual(["", "earlier"]);
  expect(stderr).toEndWith(`error: HTTP 400 from ${box.model.url}/responses: no such model\n`);
});

test("a long answer reaches a pipe whole", async () => {
  const text = "0123456789".repeat(30_000);
  expect((await new Box().turn([[say(text)]])).stdout).toBe(`${text}\n`);
});

test("an event is one line, by any reader's idea of a line", async () => {
  const { stdout } = await new Box().turn([[say("a\u2028b\u2029c")]], { args: ["--json"] });
  expect(stdout).toContain(String.raw`"text":"a\u2028b\u2029c"`);
});

test("a progress bar takes no more room than other output", async () => {
  const { stderr } = await new Box().turn([[sh(String.raw`printf '%s%%\r' $(seq 100)`)]]);
  expect(stderr).toMatch(/ 10%\n {2}… 80 more lines\n {2}91%\n/);
});

test("progress ends its last line when the provider reports no usage", async () => {
  const box = new Box();
  const { stderr } = await box.turn([{ items: [say("hello")], completed: { usage: undefined } }]);
  expect(stderr).toEndWith("codex\nhello\n");
});

test("a deleted file with CRLF endings has one mark on each line", async () => {
  const box = new Box();
  box.write("dos.txt", "one\r\n\r\ntwo\r\n");
  const { stderr } = await box.turn([[patch("*** Delete File: dos.txt")]]);
  expect(stderr).toContain("delete dos.txt\n-one\n-\n-two\n");
});
