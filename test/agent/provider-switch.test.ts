import { expect, test } from "bun:test";
import { basename } from "node:path";
import { Box, jsonLines } from "../support/box.ts";
import { patch, say, sh, think } from "../support/model.ts";
import { rolloutsIn } from "../support/rollouts.ts";
import { asOllama } from "../support/servers.ts";

const oss = { args: ["--oss"] };
const types = (box) => new Set(box.request.body.input.map(({ type }) => type));

/** A thread whose work so far OpenAI has replaced with an encrypted summary. */
async function sealedThread(window) {
  const box = new Box();
  const config = `model = "gpt-5.5"\nopenai_base_url = "${box.model.url}"\nmodel_auto_compact_token_limit = 50000`;
  box.write(`${box.codexHome}/config.toml`, config);
  asOllama(box, ["m:1b"], { window });
  const work = { items: [say(`EARLY-WORK ${"word ".repeat(8000)}`), sh("echo OUT-$((1+1))")], tokens: 60_000 };
  await box.turn([work, [{ type: "compaction", encrypted_content: "SEALED" }], [say("LATE-WORK")]], { prompt: "TASK" });
  expect([box.request.raw.includes("SEALED"), box.request.raw.includes("EARLY-WORK")]).toEqual([true, false]);
  return box;
}

test("a thread goes to another provider and back with its work, and without either's reasoning or ids", async () => {
  const box = new Box();
  asOllama(box, ["m:1b"]);
  const search = { type: "web_search_call", action: { query: "q" } };
  await box.turn([[think("THERE"), search, patch("*** Add File: a", "+hi")]]);
  const local = { type: "reasoning", content: [{ type: "reasoning_text", text: "HERE" }] };
  await box.nextTurn([[local, say("LOCAL-WORK")]], oss);
  expect(types(box)).toEqual(new Set(["message", "function_call", "function_call_output"]));
  expect(box.request.raw).toContain("Add File: a");
  await box.nextTurn([], oss);
  expect(box.request.raw).toContain("HERE");
  await box.nextTurn();
  expect(box.request.raw).toContain("LOCAL-WORK");
  expect(box.request.raw).not.toMatch(/HERE|"item_\d/);
});

test.each(["resume", "fork"])("on %s, an encrypted summary gives way to the history that it stood for", async (how) => {
  const box = await sealedThread();
  const id = basename(rolloutsIn(box)[0], ".jsonl").slice(-36);
  const { stderr } = await box.turn([], { args: ["--oss", how, id], prompt: "NEXT" });
  expect(box.request.raw.match(/TASK|EARLY-WORK|OUT-2|SEALED|LATE-WORK|NEXT/g).join()).toBe(
    "TASK,EARLY-WORK,OUT-2,LATE-WORK,NEXT",
  );
  expect(stderr).not.toMatch(/decrypt|leaves out/);
});

test("the person is told of history that the new model has no room for", async () => {
  const box = await sealedThread(8192);
  const { stderr } = await box.nextTurn([[say("SUMMARY")]], oss);
  expect(stderr).toContain("the summary leaves out the oldest");
  expect(box.request.raw).toMatch(/TASK.*SUMMARY.*again/);
});

test("the person is told when the encrypted summary is all that is stored", async () => {
  const box = await sealedThread();
  const [path] = rolloutsIn(box);
  const [meta, ...records] = jsonLines(box.read(path));
  const kept = [meta, ...records.slice(records.findIndex(({ type }) => type === "compacted"))];
  box.write(path, kept.map((record) => `${JSON.stringify(record)}\n`).join(""));
  const { stderr } = await box.turn([], { args: ["--oss", "resume", meta.payload.id] });
  expect(stderr).toContain("ollama cannot decrypt");
  expect(box.request.raw.match(/TASK|SEALED|LATE-WORK/g)).toEqual(["TASK", "LATE-WORK"]);
});
