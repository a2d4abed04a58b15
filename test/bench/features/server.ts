// Jobs of `codex app-server`, each from the request to its answer.
import { say } from "../../support/model.ts";
import { chatFigure } from "../shared/figures.ts";
import { timed } from "../shared/measure.ts";
import { writeSources } from "../shared/source-tree.ts";
import { code, compact, storeLongThread, turnIn, withServer } from "./inputs.ts";

/** Times each request in turn. */
async function requests(client, paramsByMethod) {
  const figures = {};
  for (const [method, params] of Object.entries(paramsByMethod))
    figures[`\`${method}\``] = await timed(() => client.request(method, params));
  return figures;
}

async function everyPage(client, threadId) {
  let cursor = null;
  do
    cursor = (await client.request("thread/turns/list", { threadId, cursor, limit: 20, itemsView: "full" })).nextCursor;
  while (cursor);
}

export const SERVER_JOBS = {
  server: {
    measure(box) {
      const start = performance.now();
      return withServer(box, async (client) => ({
        "Starting the server": performance.now() - start,
        ...(await requests(client, {
          "account/read": {},
          "config/read": {},
          "model/list": {},
          "skills/list": {},
          "thread/start": {},
          "command/exec": { command: ["true"] },
        })),
      }));
    },
  },
  deltas: {
    unit: "lines",
    sizes: [10, 5000],
    measure: (box, lines) =>
      withServer(box, async (client) => {
        const threadId = (await client.request("thread/start", {})).thread.id;
        await turnIn(client, threadId, "first");
        box.model.replies = [[say(code(lines))]];
        return {
          "A turn in the server, with its reply": await timed(() => turnIn(client, threadId, "go")),
          "Compacting it": await timed(() => compact(client, threadId)),
        };
      }),
  },
  search: {
    unit: "files",
    sizes: [500, 50_000],
    prepare: (box, files) => writeSources(box, files, () => ""),
    measure: (box) =>
      withServer(box, (client) => requests(client, { fuzzyFileSearch: { query: "d12f24", roots: [box.workspace] } })),
  },
  stored: {
    unit: "turns",
    sizes: [20, 600],
    prepare: storeLongThread,
    async measure(box, turns) {
      const { threadId } = box;
      const inServer = await withServer(box, async (client) => ({
        ...(await requests(client, {
          "thread/list": { modelProviders: [] },
          "thread/turns/list": { threadId, limit: 20 },
          "thread/read": { threadId, includeTurns: true },
        })),
        "Every page of turns": await timed(() => everyPage(client, threadId)),
        ...(await requests(client, { "thread/resume": { threadId }, "thread/fork": { threadId } })),
      }));
      const chat = await chatFigure(box, ["--no-daemon", "resume", threadId], `That was reply ${turns}.`);
      return {
        ...inServer,
        "Resuming in the chat": chat.time,
        "Forking in `exec`, with a turn": await timed(() => box.run(["exec", "fork", threadId, "go"])),
      };
    },
  },
};
