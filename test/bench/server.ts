// One server with 50 threads running turns at once: its memory, and whether any event is lost or crossed.
// Usage: npm run bench -- server
import { ServerClient } from "../support/app-server.ts";
import { Box } from "../support/box.ts";
import { cleanUp } from "../support/cleanup.ts";
import { js, say, sh } from "../support/model.ts";
import { mb, table } from "./shared/measure.ts";
import { descendantsOf, memoryOf } from "./shared/processes.ts";

const THREADS = 50;
const ROUNDS = 3;
const answerTo = (mark) => `${mark} `.repeat(200);

const row = table("Tools", "The server", "With all its children");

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
  const { pid } = client.child;
  let [server, all] = [0, 0];
  const sampling = setInterval(() => {
    server = Math.max(server, memoryOf([pid]));
    all = Math.max(all, memoryOf([pid, ...descendantsOf(pid)]));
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
  row(label, mb(server), mb(all));
  client.child.stdin.end();
  await client.child.exited;
}

try {
  await measure("Called directly", "", sh);
  await measure("Code Mode, which has a child for each thread", "[features]\ncode_mode = true", (cmd) =>
    js(`text(await tools.exec_command({ cmd: "${cmd}" }))`),
  );
} finally {
  await cleanUp();
}
