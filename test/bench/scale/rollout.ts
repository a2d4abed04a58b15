// A stored thread in which each turn runs a command that prints 10 KB.
import { statSync } from "node:fs";
import { compactedRecord, usageRecord } from "../../../src/rollout/conversation.ts";
import { ThreadLog } from "../../../src/rollout/log.ts";
import { itemRecord } from "../../../src/rollout/transcript.ts";
import { turnEndRecord, turnStartRecord } from "../../../src/rollout/turns.ts";
import { ScriptedModel, say, sh } from "../../support/model.ts";
import { trustedBox } from "../../support/screen.ts";
import { chatFigure, execFigure, typical } from "../shared/figures.ts";
import { MB } from "../shared/measure.ts";

/** About as many as fill a context. */
const TURNS_PER_COMPACTION = 80;
const ask = (text) => ({ type: "message", role: "user", content: [{ type: "input_text", text }] });

function storeTurn(log, n) {
  const [id, call_id, prompt, reply] = [`turn-${n}`, `call_${n}`, `Run check ${n}.`, `Check **${n}** has passed.`];
  const output = Array.from({ length: 160 }, (_, line) => `✓ case ${line} of check ${n} `.padEnd(61, ".")).join("\n");
  const command = { argv: ["bash", "-lc", "make check"], cwd: log.meta.cwd, aggregatedOutput: output, exitCode: 0 };
  const show = (item) => itemRecord(log.meta, id, { id: `${item.type}-${n}`, ...item });
  const tell = (payload) => ({ type: "response_item", payload });
  const usage = { inputTokens: 100, outputTokens: 10, totalTokens: 110 };
  log.append(
    turnStartRecord(id, null),
    tell(ask(prompt)),
    show({ type: "userMessage", content: [{ type: "text", text: prompt }] }),
    tell({ ...sh("make check"), call_id }),
    show({ type: "commandExecution", status: "completed", durationMs: 5, ...command }),
    tell({ type: "function_call_output", call_id, output }),
    tell(say(reply)),
    show({ type: "agentMessage", text: reply }),
    usageRecord({ total: usage, last: usage, modelContextWindow: null }),
    turnEndRecord({ id, status: "completed", error: null }),
  );
}

export async function largeRollout(megabytes, isCompacted) {
  const box = trustedBox();
  // Without compactions, half of the rollout goes into the request. Reading that is no work of codEx's.
  const answering = box.model;
  box.model = new ScriptedModel({
    maxRequestBodySize: megabytes * MB,
    async fetch(request) {
      for await (const _ of request.body ?? []);
      return answering.answer(new Request(request.url, { method: "POST", body: "{}" }));
    },
  });
  box.configure({
    model: "gpt-6.1-sol",
    config: `[projects.${JSON.stringify(box.workspace)}]\ntrust_level = "trusted"`,
  });
  const log = ThreadLog.create(box.codexHome, { cwd: box.workspace, source: "cli", model_provider: "scripted" }, false);
  let turns = 0;
  do {
    if (isCompacted && turns % TURNS_PER_COMPACTION === 1) log.append(compactedRecord("So far", [ask("So far")]));
    storeTurn(log, ++turns);
  } while (statSync(log.path).size < megabytes * MB);
  log.close();
  const { id } = log.meta;
  return {
    "Listing it in the picker": await typical(() => chatFigure(box, ["resume"], "Run check 1.")),
    "Resuming in the chat": await typical(() => chatFigure(box, ["resume", id], `Check ${turns} has passed`)),
    "Resuming in `exec`, with a turn": await typical(() => execFigure(box, ["resume", id, "again"])),
    Forking: await typical(() => execFigure(box, ["fork", id])),
  };
}
