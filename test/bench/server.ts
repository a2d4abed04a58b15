// One server with 50 threads running turns at once: its memory, and whether any event is lost or crossed.
// Usage: npm run bench -- server
import { readdirSync, readFileSync } from "node:fs";
import { ServerClient } from "../support/app-server.ts";
import { Box } from "../support/box.ts";
import { cleanUp } from "../support/cleanup.ts";
import { js, say, sh } from "../support/model.ts";

const THREADS = 50;
const ROUNDS = 3;
const answerTo = (mark) => `${mark} `.repeat(200);

/** Proportional set size in MB, so that pages which processes share count once. */
function memoryOf(pid, withChildren) {
  try {
    const own = Number(/^Pss:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8"))[1]) / 1024;
    if (!withChildren) return own;
    const childrenOf = (task) => readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").match(/\d+/g) ?? [];
    return readdirSync(`/proc/${pid}/task`)
      .flatMap(childrenOf)
      .reduce((sum, child) => sum + memoryOf(child, true), own);
  } catch {
    // It has ended meanwhile.
    return 0;
  }
}

async function measure(label, config, run) {
  const box = new Box({ config });
  let [arrived, together] = [0, Promise.withResolvers()];
  async function reply({ input }) {
    const mark = JSON.stringify(input)
      .match(/mark-\d+-\d+/g)
      .at(-1);
    if (input.at(-1).type.endsWith("_output")) return [say(answerTo(mark))];
    // No turn goes on until all are running.
    const { promise, resolve } = together;
    if (++arrived % THREADS === 0) [together] = [Promise.withResolvers(), resolve()];
    await promise;
    return [run(`echo ${mark}`)];
  }
  box.model.replies = Array(THREADS * ROUNDS * 2).fill(reply);
  const client = await ServerClient.onStdio(box).greet();
  let [server, all] = [0, 0];
  const sampling = setInterval(() => {
    server = Math.max(server, memoryOf(client.child.pid, false));
    all = Math.max(all, memoryOf(client.child.pid, true));
  }, 250);

  async function converse(_, n) {
    const threadId = (await client.request("thread/start", { sandbox: "workspace-write" })).thread.id;
    for (let round = 0; round < ROUNDS; round++) {
      const mark = `mark-${n}-${round}`;
      const { id, status } = await client.turn(threadId, mark);
      const isOurs = (event) => event.threadId === threadId && event.turnId === id;
      const joined = (method) =>
        client
          .all(method)
          .filter(isOurs)
          .map(({ delta }) => delta)
          .join("");
      const got = [status, joined("item/commandExecution/outputDelta"), joined("item/agentMessage/delta")];
      if (!Bun.deepEquals(got, ["completed", `${mark}\n`, answerTo(mark)])) throw new Error(`${mark} got ${got}`);
    }
  }
  await Promise.all(Array.from({ length: THREADS }, converse)).finally(() => clearInterval(sampling));
  console.log(`${label}: ${client.seen.length} messages, and every turn's text is whole and its own`);
  console.log(`  The server peaks at ${server.toFixed(0)} MB, and with all its children at ${all.toFixed(0)} MB`);
  client.child.stdin.end();
  await client.child.exited;
}

try {
  await measure("Direct tools", "", sh);
  await measure("Code Mode", "[features]\ncode_mode = true", (cmd) =>
    js(`text(await tools.exec_command({ cmd: "${cmd}" }))`),
  );
} finally {
  await cleanUp();
}
