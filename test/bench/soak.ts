// 1,000 turns of mixed work in one process. It fails unless what the process holds stays flat.
// Usage: npm run bench -- soak [PART…]
import { statSync } from "node:fs";
import { ServerClient } from "../support/app-server.ts";
import { odd } from "../support/mcp.ts";
import { call, js, outputsIn, patch, say, sh } from "../support/model.ts";
import { rolloutsIn } from "../support/rollouts.ts";
import { Screen, trustedBox } from "../support/screen.ts";
import { count, enter, MB, mb, runParts, shown, table } from "./shared/measure.ts";
import { descendantsOf, handlesOf, memoryOf, threadsOf } from "./shared/processes.ts";

const TURNS = 1000;
const INTERVAL = 100;

/** `slack` is how far the end may lie above the middle, by when the heap has found its size. */
const GAUGES = [
  { name: "Anonymous memory", slack: 6 * MB, format: mb, read: (pid) => memoryOf([pid], "Pss_Anon") },
  { name: "Its children's", slack: 6 * MB, format: mb, read: (pid) => memoryOf(descendantsOf(pid), "Pss_Anon") },
  { name: "Open files", slack: 2, format: count, read: (pid) => handlesOf(pid).length },
  { name: "Threads", slack: 4, format: count, read: (pid) => threadsOf(pid).length },
  { name: "Child processes", slack: 0, format: count, read: (pid) => descendantsOf(pid).length },
];

const lastOutput = (body) => outputsIn(body).at(-1);
const typeInto = (body) => {
  const session_id = Number(/session ID (\d+)/.exec(lastOutput(body))[1]);
  return [call("write_stdin", { session_id, chars: "typed\n", yield_time_ms: 5000 })];
};

/** The replies of a turn, and what the last of its tools must say. */
function workOf(n) {
  if (n % 20 === 5)
    return [[[sh("read word; echo got $word", { tty: true, yield_time_ms: 1 })], typeInto], "got typed"];
  if (n % 10 === 3) return [[[js("text((await tools.mcp__odd__pid({})).content.length + 41)")]], "42"];
  if (n % 3 === 0) return [[[sh(`seq ${n} | tail -n 20`)]], `${n}\n`];
  if (n % 3 === 1) return [[[patch(`*** Add File: f${n % 30}.txt`, `+turn ${n}`)]], "Success"];
  return [[[js(`text((await tools.exec_command({ cmd: "echo cell ${n}" })).output)`)]], `cell ${n}`];
}

async function takeTurn(box, frontEnd, n) {
  box.model.requests = [];
  if (n % 25 === 12) {
    box.model.replies = [[sh(`echo begun-$((${n})); sleep 600`)]];
    return frontEnd.interrupted(`Wait ${n}`, `begun-${n}`);
  }
  const [replies, expected] = workOf(n);
  // A context this full is compacted as the next turn begins.
  const ending = { items: [say(`Turn **${n}** is done.`)], tokens: n % 50 === 48 ? 1_000_000 : 100 };
  box.model.replies = [...(n % 50 === 49 ? [[say("A summary.")]] : []), ...replies, ending];
  await frontEnd.turn(`Work ${n}`, `Turn ${n} is done.`);
  const output = lastOutput(box.request.body);
  if (!output.includes(expected)) throw new Error(`Turn ${n} was told: ${output}`);
}

async function server(box) {
  const client = await ServerClient.onStdio(box).greet();
  const start = async () => (await client.request("thread/start", { sandbox: "workspace-write" })).thread.id;
  let threadId = await start();
  return {
    pid: client.child.pid,
    async nextThread() {
      await client.request("thread/unsubscribe", { threadId });
      threadId = await start();
    },
    turn: (prompt) => client.turn(threadId, prompt),
    async interrupted(prompt, output) {
      const turnId = await client.begin(threadId, prompt);
      while (!(await client.next("item/commandExecution/outputDelta")).params.delta.includes(output));
      await client.request("turn/interrupt", { threadId, turnId });
      await client.ended(turnId);
    },
  };
}

async function chat(box) {
  const screen = await Screen.open(box, { args: ["-s", "workspace-write"] });
  const idleAfter = (text) => new RegExp(`${text}(?![^]*to interrupt\\))`);
  return {
    pid: screen.child.pid,
    nextThread: () => enter(screen, "/clear", /^(?!.*(Worked for|Interrupted)).*Ask codEx/s),
    turn: (prompt, reply) => enter(screen, prompt, idleAfter(`${reply}[^]*Worked for`)),
    async interrupted(prompt, output) {
      await enter(screen, prompt, output);
      await screen.press("ctrl-c");
      await shown(screen, idleAfter(`${prompt}[^]*Interrupted`));
    },
  };
}

const soak =
  (title, open, turnsPerThread = TURNS) =>
  async () => {
    const box = trustedBox({ model: "gpt-6.1-sol", config: odd() });
    const frontEnd = await open(box);
    const row = table(title, "Open thread on disk", ...GAUGES.map(({ name }) => name));
    const intervals = [];
    // The least of each interval, since garbage and the last turn's helpers come and go.
    let least = [];
    for (let n = 1; n <= TURNS; n++) {
      if (n > 1 && n % turnsPerThread === 1) await frontEnd.nextThread();
      await takeTurn(box, frontEnd, n).catch((cause) => {
        const lastRecords = box.read(rolloutsIn(box).at(-1)).slice(-3000);
        throw new Error(`Turn ${n} went wrong, and its thread ends with:\n${lastRecords}`, { cause });
      });
      if (n % 4 === 0) least = GAUGES.map(({ read }, index) => Math.min(read(frontEnd.pid), least[index] ?? Infinity));
      if (n % INTERVAL > 0) continue;
      const stored = statSync(rolloutsIn(box).at(-1)).size;
      row(`Up to turn ${count(n)}`, mb(stored), ...GAUGES.map(({ format }, index) => format(least[index])));
      intervals.push(least.splice(0));
    }
    const [warm, last] = [intervals[intervals.length / 2 - 1], intervals.at(-1)];
    const grown = GAUGES.filter(({ slack }, index) => last[index] > warm[index] + slack);
    if (grown.length === 0) return;
    console.error(`Not flat: ${grown.map(({ name }) => name).join(", ")}`);
    process.exitCode = 1;
  };

await runParts({
  server: soak("The app server", server),
  chat: soak("The chat", chat),
  cleared: soak("The chat, cleared every 10 turns", chat, 10),
  threads: soak("A new thread every 10 turns", server, 10),
});
