// Work that goes on with nobody watching: queued messages, background commands, and what every thread is doing.
import * as v from "valibot";
import { OfThread, text } from "../../protocol/fields.ts";
import { type QueuedMessage, ThreadActivity } from "../../protocol/threads.ts";
import type { ClientHub, LoadedThread } from "../hub.ts";
import { type Methods, method } from "../method.ts";
import {
  Input,
  Inputs,
  inputFrom,
  inputsFor,
  maybeText,
  Paging,
  pageOf,
  sliceOf,
  startedTurn,
  Turn,
} from "../shapes.ts";

const RECENT_THREADS = 100;

const Queued = v.object({ id: text, input: v.array(Input), clientUserMessageId: text });

const queuedFrom = ({ input, ...rest }: QueuedMessage): v.InferOutput<typeof Queued> => ({
  ...rest,
  input: inputsFor(input),
});

function stateOf(hub: ClientHub, threadId: string): ThreadActivity["state"] {
  const status = hub.status(threadId);
  if (status.type === "active") return status.activeFlags.length > 0 ? "waiting" : "working";
  return status.type === "idle" ? "ready" : "inactive";
}

/** The loaded threads that are stored, and then the latest of the others. */
async function overview(hub: ClientHub): Promise<ThreadActivity[]> {
  const { data: recent } = await hub.agent.request("thread/list", { limit: RECENT_THREADS, sortKey: "updated_at" });
  const summarise = async ({ info: { id } }: LoadedThread) =>
    recent.find((thread) => thread.id === id) ??
    hub.agent.request("thread/read", { thread: { idOrName: id } }).catch(() => []);
  const stored = hub.loaded.values().filter(({ info }) => info.path);
  const loaded = (await Promise.all(stored.map(summarise))).flat();
  return [...loaded, ...recent.filter(({ id }) => !hub.loaded.has(id))].map((thread) => {
    const live = hub.loaded.get(thread.id);
    return { ...thread, state: stateOf(hub, thread.id), config: live && { ...live.info.config, cwd: live.info.cwd } };
  });
}

export const BACKGROUND_METHODS: Methods = {
  "thread/queue/add": method({
    params: v.object({ ...OfThread, input: Inputs, clientUserMessageId: text }),
    result: v.object({ queuedSubmission: Queued }),
    experimental: true,
    async run({ threadId, input, clientUserMessageId }, { hub }) {
      const { id } = await hub.agent.request("thread/queue/add", {
        idOrName: threadId,
        input: inputFrom(input),
        clientUserMessageId,
      });
      return { queuedSubmission: { id, input, clientUserMessageId } };
    },
  }),
  "thread/queue/list": method({
    params: v.object({ ...OfThread, ...Paging }),
    result: pageOf(Queued),
    experimental: true,
    run: async ({ threadId, ...paging }, { hub }) =>
      sliceOf((await hub.agent.request("thread/queue/list", { threadId })).map(queuedFrom), paging),
  }),
  "thread/queue/update": method({
    params: v.object({ ...OfThread, queuedSubmissionId: text, input: Inputs }),
    result: v.object({ queuedSubmission: Queued }),
    experimental: true,
    run: async (params, { hub }) => ({
      queuedSubmission: queuedFrom(
        await hub.agent.request("thread/queue/update", { ...params, input: inputFrom(params.input) }),
      ),
    }),
  }),
  "thread/queue/start": method({
    params: v.object({ ...OfThread, queuedSubmissionId: maybeText }),
    result: v.object({ turn: Turn }),
    experimental: true,
    answersFirst: true,
    async run({ threadId, queuedSubmissionId }, { hub }) {
      const { turnId } = await hub.agent.request("thread/queue/start", {
        threadId,
        queuedSubmissionId: queuedSubmissionId ?? undefined,
      });
      return { turn: startedTurn(turnId) };
    },
  }),

  "thread/backgroundTerminals/list": method({
    params: v.object({ ...OfThread, ...Paging }),
    result: pageOf(v.looseObject({ processId: text, itemId: text, command: text, cwd: text })),
    experimental: true,
    async run({ threadId, ...paging }, { hub }) {
      const commands = await hub.agent.request("thread/backgroundTerminals/list", { threadId });
      const all = commands.map(({ id, itemId, command, cwd, pid }) => {
        return { processId: String(id), itemId: itemId ?? "", command, cwd, osPid: pid, cpuPercent: null, rssKb: null };
      });
      return sliceOf(all, paging);
    },
  }),
  "thread/backgroundTerminals/terminate": method({
    params: v.object({ ...OfThread, processId: v.pipe(text, v.digits()) }),
    result: v.object({ terminated: v.boolean() }),
    experimental: true,
    run: async ({ threadId, processId }, { hub }) => ({
      terminated: await hub.agent.request("thread/backgroundTerminals/terminate", { threadId, id: Number(processId) }),
    }),
  }),

  /** A client asks this before it moves to Codex's second store of memories, which codEx never fills. */
  "memory/status": method({
    params: v.object({ minConsolidatedThreads: v.nullish(v.number()) }),
    result: v.object({ v2ConsolidatedThreads: v.number(), v2Ready: v.boolean() }),
    experimental: true,
    run: async () => ({ v2ConsolidatedThreads: 0, v2Ready: false }),
  }),

  "agent/overview": method({
    params: v.object({}),
    result: v.array(ThreadActivity),
    experimental: true,
    run: (_, { hub }) => overview(hub),
  }),
};
