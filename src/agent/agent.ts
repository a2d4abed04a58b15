// The agent in this process: one entry for each request that a front end can make.
import type { Host } from "../host/host.ts";
import type { Agent, FrontEnd, Requests } from "../protocol/agent.ts";
import { Threads } from "./threads.ts";

type Handlers = {
  [M in keyof Requests]: (threads: Threads, params: Requests[M]["params"]) => Promise<Requests[M]["result"]>;
};

const rewind = () => import("./rewind.ts");

const HANDLERS: Partial<Handlers> = {
  "thread/start": async (threads, params) => (await threads.start(params)).info(),
  "thread/resume": async (threads, params) => (await threads.resume(params.thread, params)).info(),
  "thread/fork": async (threads, params) => (await threads.fork(params.thread, params)).info(),
  "thread/turns/list": async (threads, { threadId }) => threads.get(threadId).transcript(),
  "turn/start": async (threads, { threadId, input, outputSchema }) => ({
    turnId: await threads.get(threadId).startTurn(input, outputSchema),
  }),
  "turn/interrupt": async (threads, { threadId }) => {
    await threads.get(threadId).interrupt();
    return null;
  },
  "rewind/list": async (threads, params) => (await rewind()).listPoints(threads, params),
  "rewind/preview": async (threads, params) => (await rewind()).previewRestore(threads, params),
  "rewind/restore": async (threads, params) => (await rewind()).restore(threads, params),
  "rewind/undo/preview": async (threads, params) => (await rewind()).previewUndo(threads, params),
  "rewind/undo": async (threads, params) => (await rewind()).undo(threads, params),
  "rewind/export": async (threads, params) => (await rewind()).exportPoint(threads, params),
};

export function createAgent(host: Host, frontEnd: FrontEnd): Agent {
  const threads = new Threads(host, frontEnd);
  return {
    request: async (method, params) => {
      const handler = HANDLERS[method];
      if (!handler) throw new Error(`The agent cannot answer ${method}.`);
      return handler(threads, params);
    },
    close: () => threads.closeAll(),
  };
}
