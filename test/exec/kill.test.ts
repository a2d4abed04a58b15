// kill -9 at random moments of a turn that patches and runs commands.
import { expect, test } from "bun:test";
import fc from "fast-check";
import { Box, until } from "../support/box.ts";
import { killAfter, testKills } from "../support/kills.ts";
import { js, patch, patchText, say, sh, think } from "../support/model.ts";
import { restore, rewind, treeOf } from "../support/rewind.ts";
import { dialogueIn, rolloutsIn } from "../support/rollouts.ts";
import { WebSocketModel } from "../support/websocket-model.ts";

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

/** The kill comes `share` percent into the work after the turn's Nth request. The launch counts as the 0th. */
const momentsAfter = (requests, overSocket = false) => ({
  turn: fc.constantFrom(...TURNS),
  isFirstTurn: fc.boolean(),
  sandbox: fc.constantFrom("workspace-write", "danger-full-access"),
  overSocket: fc.constant(overSocket),
  request: fc.constantFrom(...requests),
  share: fc.nat(100),
});

/** About how many milliseconds of work follow each request. */
const WORK_AFTER_REQUEST = [80, 40, 60, 20, 15];

async function killTurn(box, { turn, isFirstTurn, sandbox, request, share }) {
  const reached = Promise.withResolvers();
  if (request === 0) reached.resolve();
  box.model.replies = [...turn.replies, [say("Finished.")]].map((reply, index) => () => {
    if (index + 1 === request) reached.resolve();
    return reply;
  });
  const args = ["exec", "-s", sandbox, ...(isFirstTurn ? [] : ["resume", "--last"]), "killed"];
  const hasLanded = await killAfter(box, args, reached.promise, (WORK_AFTER_REQUEST[request] * share) / 100);
  // The guardian removes the sandbox's placeholders a moment after codEx has died.
  await until(() => ![".agents", ".aws", ".codex"].some((name) => box.has(name)));
  return hasLanded ? `after request ${4 - box.model.replies.length}` : "too late";
}

const idsOf = (items, suffix) => items.filter(({ type }) => type.endsWith(suffix)).map((item) => item.call_id);

async function survives(moment) {
  const box = new Box();
  if (moment.overSocket) box.model = new WebSocketModel();
  box.configure({ model: moment.turn.model, provider: `supports_websockets = ${moment.overSocket}` });
  for (const name of ["edited", "deleted", "moved", "folder/file"]) box.write(name, "old\n");
  const before = treeOf(box.workspace);
  const earlier = moment.isFirstTurn ? [] : ["go", "done"];
  if (!moment.isFirstTurn) await box.turn();

  const place = await killTurn(box, moment);
  const sent = box.request?.body.input ?? [];
  if (sent.length === 0 && rolloutsIn(box).length === 0) {
    expect(treeOf(box.workspace)).toEqual(before);
    return "before the thread began";
  }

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
  expect(box.model.requests.filter(({ isFrame = false }) => isFrame !== moment.overSocket)).toEqual([]);
  return place;
}

testKills("a thread that is killed as a turn begins or ends resumes and rewinds", 10, momentsAfter([0, 4]), survives);
testKills("a thread that is killed in or between steps resumes and rewinds", 10, momentsAfter([1, 2, 3]), survives);
testKills(
  "a thread that is killed on a WebSocket resumes and rewinds",
  10,
  momentsAfter([0, 1, 2, 3, 4], true),
  survives,
);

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
}, 120_000);
