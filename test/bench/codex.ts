import { say } from "../support/model.ts";
import { relayTo } from "../support/network.ts";
import { WebSocketModel } from "../support/websocket-model.ts";
import { bothBoxes, CONFIG, command, eachOf, inChat, newFile, STEPS, waits } from "./shared/beside.ts";
import { alternately, enter, mb, ms, ratio, runParts, table, timed } from "./shared/measure.ts";
import { descendantsOf, memoryOf } from "./shared/processes.ts";
import { SETTLE_MS, writeSources } from "./shared/source-tree.ts";

async function fillOnce(box) {
  if (box.request) return;
  writeSources(box, 50_000);
  await Bun.sleep(SETTLE_MS);
}

async function withDenyGlobs(box, call) {
  const globs = ["*.env", ".env.*", "*.pem", "*.key", "id_rsa", "secrets/*"].map((glob) => `"**/${glob}" = "deny"`);
  const profile = `permissions.p = { extends = ":workspace", filesystem = { ":workspace_roots" = { ${globs} } } }`;
  box.flags = ["-c", profile, "-c", "default_permissions=p"];
  writeSources(box, 100_000);
  for (let n = 0; n < 20; n++) box.write(`services/${n}/app.env`, "SECRET=1");
  await Bun.sleep(SETTLE_MS);
  return eachOf(box, call);
}

let row = null;

const part =
  (name, runs, measure, format = ms) =>
  async () => {
    const [ours, theirs] = await alternately(runs, bothBoxes(), measure);
    row ??= table("Measure", "codEx", "Codex", "Ratio");
    row(name, format(ours), format(theirs), ratio(ours, theirs));
  };

/** Counts every byte that the program writes to the model's socket, its handshake included. */
const uploadIn = (perMessageDeflate) => async (box) => {
  const model = new WebSocketModel({}, { perMessageDeflate });
  const relay = await relayTo(model);
  box.model = Object.assign(model, { url: `${relay.origin}/v1` });
  box.configure({ model: "", config: CONFIG, provider: "supports_websockets = true" });
  await waits(
    box,
    Array.from({ length: STEPS }, (_, n) => command(`seq ${n * 100} ${n * 100 + 20}`)),
  );
  if (model.handshakes.length !== 1 || model.frames.length <= STEPS) throw new Error("The turn left its one socket.");
  return relay.uploaded;
};

const kb = (bytes) => `${(bytes / 1000).toFixed(1)} KB`;

await runParts({
  upload: part("Uploaded in a turn of 20 calls, over one WebSocket", 3, uploadIn(false), kb),
  deflate: part(
    "The same, if the server agrees to compression",
    3,
    uploadIn({ decompress: "dedicated", compress: true }),
    kb,
  ),
  version: part("`--version`", 41, (box) => timed(() => box.run(["--version"]))),
  request: part("From launching `exec` to its first request", 9, async (box) => (await waits(box, []))[0]),
  screen: part("From launching the chat to its first screen", 9, inChat),
  turn: part("A whole `exec` turn with a patch and a command", 9, (box) =>
    timed(() => waits(box, [newFile(), command("ls")])),
  ),
  command: part("Each further command that only reads, in Code Mode", 3, (box) => eachOf(box, () => command("true"))),
  read: part("From launching `exec` to the output of `ls`, in 50,000 files without a snapshot", 1, async (box) => {
    await fillOnce(box);
    const [launch, ls] = await waits(box, [command("ls")]);
    return launch + ls;
  }),
  write: part("Each further command that writes, in 50,000 files", 3, async (box) => {
    await fillOnce(box);
    return eachOf(box, () => command(`echo ${crypto.randomUUID()} > made`));
  }),
  deniedCommand: part("Each further command, with six deny globs in 100,000 files", 1, (box) =>
    withDenyGlobs(box, () => command("true")),
  ),
  deniedPatch: part("Each further patch of 20 files, likewise", 1, (box) => withDenyGlobs(box, () => newFile(20))),
  patch: part("Each further patch, in Code Mode", 3, (box) => eachOf(box, () => newFile())),
  output: part("A turn whose command prints 200 MB", 3, (box) =>
    timed(() => waits(box, [command("yes a line of twenty bytes | head -c 200000000")])),
  ),
  resume: part("Resuming a thread of 2,000 messages", 5, async (box) => {
    const messages = Array.from({ length: 2000 }, (_, n) => say(`Message ${n} says ${"more ".repeat(39)}`));
    if (!box.request) await box.turn([messages]);
    return timed(() => box.nextTurn());
  }),
  reply: part("Showing a reply of 3,000 lines", 1, (box) =>
    inChat(box, async (screen) => {
      const lines = Array.from({ length: 3000 }, (_, n) => `- Point **${n}** has \`code\``);
      box.model.replies = [[say(`${lines.join("\n")}\n\nThat is all.`)]];
      // Codex shows its first screen before it takes keys.
      await Bun.sleep(2000);
      return enter(screen, "go", "That is all.");
    }),
  ),
  memory: part(
    "Anonymous memory during a turn, with children",
    3,
    async (box) => {
      let bytes = 0;
      await waits(box, Array(10).fill(command("seq 10000")), ({ pid }) => {
        bytes = memoryOf([pid, ...descendantsOf(pid)], "Pss_Anon");
      });
      return bytes;
    },
    mb,
  ),
});
