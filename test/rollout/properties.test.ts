// Whatever is appended to a log, and whatever then happens to its file.
import { expect, test } from "bun:test";
import { appendFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { UserError } from "../../src/host/errors.ts";
import { isToolCall, isToolOutput, newMessage, pairCalls, textOf, textPart } from "../../src/model/history.ts";
import { NO_USAGE } from "../../src/model/usage.ts";
import { compactedRecord, usageRecord } from "../../src/rollout/conversation.ts";
import { rolloutFileAt } from "../../src/rollout/files.ts";
import { summarise } from "../../src/rollout/listing.ts";
import { ThreadLog } from "../../src/rollout/log.ts";
import { readThread } from "../../src/rollout/read.ts";
import { rollBack, undoRollBack } from "../../src/rollout/rewinds.ts";
import { itemRecord, transcriptOf, userTurns } from "../../src/rollout/transcript.ts";
import { turnEndRecord, turnStartRecord } from "../../src/rollout/turns.ts";
import { scratchFolder } from "../support/box.ts";
import { holds } from "../support/property.ts";

const ORIGIN = { cwd: "/my project", model_provider: "scripted" };
const said = (text) => newMessage("user", [textPart(text)]);
const fileOf = (log) => rolloutFileAt(log.path, false);
const foldsOf = (log) => ({ conversation: log.conversation, transcript: transcriptOf(log.records) });

/** Does things to a log, and keeps its own simple account of the messages that should be left. */
class Scene {
  prompts = [];
  rewinds = [];
  serial = 0;

  constructor(home) {
    this.home = home;
    this.log = ThreadLog.create(home, ORIGIN, false);
    this.turn({ text: "first", steps: [], status: "completed" });
  }

  turn({ text, steps, status }) {
    const { log } = this;
    const id = `turn-id-${++this.serial}`;
    const show = (item) => log.append(itemRecord(log.meta, id, { id: `item_${++this.serial}`, ...item }));
    const STEPS = {
      steer() {
        log.remember(said(text));
        show({ type: "userMessage", content: [{ type: "text", text }] });
      },
      unanswered: () =>
        log.remember({ type: "function_call", call_id: `c${++this.serial}`, name: "f", arguments: text }),
      call: () => {
        STEPS.unanswered();
        log.remember({ type: "function_call_output", call_id: `c${this.serial}`, output: text });
        const outcome = { status: "completed", aggregatedOutput: text, exitCode: 0, durationMs: 1 };
        show({ type: "commandExecution", argv: [text], cwd: ORIGIN.cwd, ...outcome });
      },
      reply: () => show({ type: "agentMessage", text }),
      count: () => log.append(usageRecord({ total: NO_USAGE, last: { ...NO_USAGE, totalTokens: this.serial } })),
      compact: () => log.append(compactedRecord(text, [said(text)])),
      unknown: () => log.append({ type: "of_a_later_release", payload: { text } }),
    };
    log.append(turnStartRecord(id, null));
    for (const step of ["steer", ...steps]) STEPS[step]();
    if (status !== "killed") log.append(turnEndRecord({ id, status, error: null }));
    this.prompts.push(text);
  }

  rewind({ turns }) {
    const [id, before] = [`rewind-${++this.serial}`, structuredClone(foldsOf(this.log))];
    if (this.serial % 2) this.release();
    rollBack(this.log, turns, id);
    const removed = this.prompts.splice(-turns);
    this.rewinds.push({ id, at: this.prompts.length, removed, before, serial: this.serial });
  }

  undo() {
    const { id, at, removed, before, serial } = this.rewinds.pop() ?? {};
    if (!id) return;
    undoRollBack(this.log, id);
    this.prompts.splice(at, 0, ...removed);
    if (serial === this.serial) expect(foldsOf(this.log)).toEqual(before);
  }

  fork({ isLoaded }) {
    const parent = this.log;
    this.log = ThreadLog.create(this.home, ORIGIN, false, isLoaded ? parent : readThread(this.home, fileOf(parent)));
    expect(foldsOf(this.log)).toEqual(foldsOf(parent));
    parent.close();
    rmSync(parent.path);
    this.rewinds = [];
  }

  /** The long lines of a large file stay in it until they are needed. */
  enlarge() {
    appendFileSync(this.log.path, `${" ".repeat(2 * 2 ** 20)}\n`);
    this.log.release();
  }

  /** It checks nothing itself, since looking would read the records again. */
  release() {
    this.log.release();
  }

  reopen() {
    const live = this.log;
    live.close();
    this.log = ThreadLog.open(this.home, fileOf(live), false);
    expect([foldsOf(this.log), this.log.warnings]).toEqual([foldsOf(live), []]);
  }
}

const text = fc.oneof(
  { weight: 12, arbitrary: fc.string({ unit: "binary", maxLength: 12 }) },
  { weight: 4, arbitrary: fc.constantFrom("\n", "\r\n", "\u2028", "\ufeff", "\ud800", '"}\n{') },
  // Longer than one read, and than one write.
  { weight: 1, arbitrary: fc.nat(3).map((shift) => "x".repeat(shift) + "✓😀".repeat(22_000)) },
);
const action = (name, fields = {}) => fc.record({ name: fc.constant(name), ...fields });
const step = fc.constantFrom("steer", "unanswered", "call", "call", "reply", "count", "compact", "unknown");
const status = fc.constantFrom("completed", "interrupted", "killed");
const actions = fc.array(
  fc.oneof(
    { weight: 3, arbitrary: action("turn", { text, steps: fc.array(step, { maxLength: 5 }), status }) },
    action("rewind", { turns: fc.integer({ min: 1, max: 3 }) }),
    action("undo"),
    action("fork", { isLoaded: fc.boolean() }),
    action("reopen"),
    { weight: 2, arbitrary: action("release") },
  ),
  { maxLength: 12 },
);

function play(folder, script) {
  const home = join(folder, "home");
  rmSync(home, { recursive: true, force: true });
  const scene = new Scene(home);
  for (const each of script) scene[each.name](each);
  return scene;
}

function expectPaired({ conversation }) {
  const sent = pairCalls(conversation.history);
  const idsOf = (isKind) => new Set(sent.filter(isKind).map(({ call_id }) => call_id));
  expect(idsOf(isToolOutput)).toEqual(idsOf(isToolCall));
}

test("both folds are the same live and reread, through compactions, rewinds, undos and forks", () => {
  const folder = scratchFolder();
  const property = fc.property(actions, fc.nat(12), (script, largeFrom) => {
    const scene = play(folder, [...script.toSpliced(largeFrom, 0, { name: "enlarge" }), { name: "reopen" }]);
    scene.log.close();
    expect(userTurns(scene.log.records).map(({ message }) => message[0].text)).toEqual(scene.prompts);
    expectPaired(scene.log);
  });
  holds(property, 60);
});

const DAMAGES = {
  cut: (bytes, at) => bytes.subarray(0, at),
  overwrite: (bytes, at, junk) => Buffer.concat([bytes.subarray(0, at), junk, bytes.subarray(at + junk.length)]),
  /** Valid JSON of the wrong shape. */
  retype(bytes, at, _, value) {
    const values = [...bytes.toString().matchAll(/(?<=":)(?:"[^"\\]*"|\[[^[\]]*\]|\{[^{}]*\}|\w+)/g)];
    const { 0: old, index, input } = values[at % values.length] ?? {};
    return old ? Buffer.from(input.slice(0, index) + JSON.stringify(value) + input.slice(index + old.length)) : bytes;
  },
};
const damage = fc.record({
  kind: fc.constantFrom(...Object.keys(DAMAGES)),
  at: fc.noBias(fc.nat()),
  junk: fc.uint8Array({ minLength: 1, maxLength: 4 }),
  value: fc.constantFrom(null, -1, 0.5, true, "", "file:///%2F%", [], [null], {}, { toString: 1, valueOf: 1 }),
});

test("a file that was cut or damaged anywhere still opens, and keeps what is appended to it", () => {
  const folder = scratchFolder();
  const property = fc.property(actions, fc.array(damage, { minLength: 1, maxLength: 6 }), (script, damages) => {
    const { home, log } = play(folder, script);
    log.close();
    const whole = readFileSync(log.path);
    const spoil = (bytes, { kind, at, junk, value }) => DAMAGES[kind](bytes, at % (bytes.length + 1), junk, value);
    const damaged = damages.reduce(spoil, whole);
    writeFileSync(log.path, damaged);
    const open = () => ThreadLog.open(home, fileOf(log), false);
    // With its first line gone there may be no thread left, and then the refusal must be a clear one.
    if (damaged.indexOf(whole.subarray(0, whole.indexOf("\n") + 1)) !== 0) {
      try {
        open().close();
      } catch (error) {
        return expect(error).toBeInstanceOf(UserError);
      }
    }
    const live = open();
    live.remember(said("afterwards"));
    live.close();
    const reread = open();
    reread.close();
    expect(foldsOf(reread)).toEqual(foldsOf(live));
    expect(textOf(reread.conversation.history.at(-1).content)).toBe("afterwards");
    expect(summarise(home, fileOf(log)).id).toBe(log.meta.id);
    expectPaired(reread);
  });
  holds(property, 100);
});

const event = (type, fields) => ({ type: "event_msg", payload: { type, ...fields } });
const NO_PRIMITIVE = { toString: 1, valueOf: 1 };

test.each([
  event("thread_rolled_back", { num_turns: NO_PRIMITIVE }),
  { type: "rewind_undone", payload: { rewind_id: NO_PRIMITIVE } },
  event("agent_reasoning", { text: NO_PRIMITIVE }),
  event("item_completed", { turn_id: "turn-id-1", item: { type: "ImageView", id: "i", path: "file:///%2F%" } }),
])("a record with a value that cannot be converted costs no other: %j", (record) => {
  const { home, log } = new Scene(scratchFolder());
  log.close();
  appendFileSync(log.path, JSON.stringify(record));
  const reread = ThreadLog.open(home, fileOf(log), true);
  expect(transcriptOf(reread.records)[0].items[0]).toEqual(transcriptOf(log.records)[0].items[0]);
});
