// kill -9 at random moments of a turn that patches and runs commands.
import { expect, test } from "bun:test";
import fc from "fast-check";
import { Box, until } from "../support/box.ts";
import { cleanUp } from "../support/cleanup.ts";
import { js, patch, patchText, say, sh, think } from "../support/model.ts";
import { holds } from "../support/property.ts";
import { restore, rewind, treeOf } from "../support/rewind.ts";
import { dialogueIn, rolloutsIn } from "../support/rollouts.ts";

const NEW_FILES = Array.from({ length: 40 }, (_, n) => [`*** Add File: new/${n}`, `+${n}`]).flat();
const EDITS = ["*** Update File: edited", "@@", "-old", "+new", "*** Delete File: deleted", ...NEW_FILES];
const MOVE = ["*** Update File: moved", "*** Move to: elsewhere/moved", "@@", "-old", "+new"];
const COMMAND = "rm -r folder; for n in $(seq 60); do echo $n >> edited; echo $n > made$n; done";

const patchInCell = (lines) => js(`await tools.apply_patch(${JSON.stringify(patchText(...lines))})`);
const TURNS = [
  { model: "gpt-5.5", replies: [[think("Hm."), patch(...EDITS)], [say("Next."), sh(COMMAND)], [patch(...MOVE)]] },
  {
    model: null,
    replies: [[patchInCell(EDITS)], [js(`await tools.exec_command({ cmd: "${COMMAND}" })`)], [patchInCell(MOVE)]],
  },
];

/** The kill comes `delay` milliseconds after the turn's Nth request, where the launch counts as the 0th. */
const moments = fc.record({
  turn: fc.constantFrom(...TURNS),
  isFirstTurn: fc.boolean(),
  sandbox: fc.constantFrom("workspace-write", "danger-full-access"),
  request: fc.nat(4),
  delay: fc.nat(40),
});

async function killTurn(box, { turn, isFirstTurn, sandbox, request, delay }) {
  const reached = Promise.withResolvers();
  box.model.replies = [...turn.replies, [say("Finished.")]].map((reply, index) => () => {
    if (index + 1 === request) reached.resolve();
    return reply;
  });
  const child = box.start(["exec", "-s", sandbox, ...(isFirstTurn ? [] : ["resume", "--last"]), "killed"]);
  if (request > 0) await Promise.race([reached.promise, child.exited]);
  await Bun.sleep(delay);
  child.kill("SIGKILL");
  await child.exited;
  // The guardian removes the sandbox's placeholders a moment after codEx has died.
  await until(() => ![".agents", ".aws", ".codex"].some((name) => box.has(name)));
}

const idsOf = (items, suffix) => items.filter(({ type }) => type.endsWith(suffix)).map((item) => item.call_id);

async function survives(moment) {
  const box = new Box({ model: moment.turn.model });
  for (const name of ["edited", "deleted", "moved", "folder/file"]) box.write(name, "old\n");
  const before = treeOf(box.workspace);
  const earlier = moment.isFirstTurn ? [] : ["go", "done"];
  if (!moment.isFirstTurn) await box.turn();

  await killTurn(box, moment);
  const sent = box.request?.body.input ?? [];
  const wasSent = box.request?.raw.includes('"killed"');
  if (!wasSent && rolloutsIn(box).length === 0) return expect(treeOf(box.workspace)).toEqual(before);

  await box.nextTurn([], { prompt: "resumed" });
  const { input } = box.request.body;
  expect(input.slice(0, sent.length)).toEqual(sent);
  expect(idsOf(input, "_call_output")).toEqual(idsOf(input, "_call"));

  const left = treeOf(box.workspace);
  const point = (await rewind(box, "list")).find(({ prompt }) => prompt === "killed");
  // A turn that died before its first snapshot ran no tool.
  if (!point) expect(left).toEqual(before);
  const number = earlier.length / 2 + 1;
  await restore(box, number, "--scope", point ? "both" : "conversation");
  expect(treeOf(box.workspace)).toEqual(before);
  await box.nextTurn([], { prompt: "rewound" });
  expect(dialogueIn(box)).toEqual([...earlier, "rewound"]);
}

test("whenever a turn is killed, its thread resumes and rewinds", async () => {
  await holds(fc.asyncProperty(fc.noShrink(fc.noBias(moments)), survives).afterEach(cleanUp), 40);
}, 3_600_000);

test("a patch that is killed halfway is taken back whole", async () => {
  const box = new Box();
  const files = Array.from({ length: 3000 }, (_, n) => [`*** Add File: new/${n}`, `+${n}`]);
  box.model.replies = [[patch(...files.flat())]];
  const child = box.start(["exec", "-s", "workspace-write", "go"]);
  await until(() => box.has("new/0"));
  child.kill("SIGKILL");
  await child.exited;
  await restore(box, 1);
  expect(treeOf(box.workspace)).toEqual({});
});
