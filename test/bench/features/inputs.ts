// Inputs that more than one interface is timed on.
import { rmSync } from "node:fs";
import { ServerClient } from "../../support/app-server.ts";
import { say } from "../../support/model.ts";
import { command } from "../shared/beside.ts";
import { sourcePath, writeSources } from "../shared/source-tree.ts";

export const times = (length, make) => Array.from({ length }, (_, n) => make(n));

export const code = (lines, mark = "") =>
  times(lines, (n) => `export const value${n} = compute(${n}, "${mark}item ${n}");\n`).join("");

export function addConfig(box, text) {
  const path = `${box.codexHome}/config.toml`;
  box.write(path, `${box.read(path)}\n${text}\n`);
}

/** A repository in which every file has uncommitted changes. */
export function changedRepository(box, files) {
  rmSync(box.path(".git"), { recursive: true });
  writeSources(box, files, () => code(100));
  const script = "git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm first";
  if (!Bun.spawnSync(["sh", "-c", script], { cwd: box.workspace, env: box.env }).success)
    throw new Error("Git failed.");
  for (let n = 0; n < files; n++) box.write(sourcePath(n), code(100).replace(/item (\d*0)"/g, 'thing $1"'));
}

export async function withServer(box, use) {
  const client = ServerClient.onStdio(box);
  try {
    return await use(await client.greet());
  } finally {
    client.child.stdin.end();
    await client.child.exited;
  }
}

export function turnIn(client, threadId, text) {
  return new Promise((resolve, reject) => {
    client.onTurnEnd = ({ status, error }) => (status === "completed" ? resolve() : reject(new Error(error?.message)));
    client.begin(threadId, text).catch(reject);
  });
}

/** Each program stores the thread itself. Every tenth turn runs a command, and each has a reply of 5 KB. */
export function storeLongThread(box, turns) {
  return withServer(box, async (client) => {
    box.threadId = (await client.request("thread/start", { sandbox: "workspace-write" })).thread.id;
    for (let n = 1; n <= turns; n++) {
      const reply = [say(`Change ${n}:\n\n\`\`\`ts\n${code(100)}\`\`\`\n\nThat was reply ${n}.`)];
      Object.assign(box.model, { replies: n % 10 ? [reply] : [[command("seq 3000")], reply], requests: [] });
      client.seen = [];
      await turnIn(client, box.threadId, `Prompt ${n}`);
      if (n % 50 === 25) await compact(client, box.threadId);
    }
  });
}

export function compact(client, threadId) {
  return new Promise((resolve, reject) => {
    client.onTurnEnd = resolve;
    client.request("thread/compact/start", { threadId }).catch(reject);
  });
}
