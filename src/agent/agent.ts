// The agent in this process: one entry for each request that a front end can make.
import type { Host } from "../host/host.ts";
import type { Agent, FrontEnd, Requests } from "../protocol/agent.ts";
import { Threads } from "./threads.ts";

type Handlers = {
  [M in keyof Requests]: (threads: Threads, params: Requests[M]["params"]) => Promise<Requests[M]["result"]>;
};

const HANDLERS: Handlers = {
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
};

export function createAgent(host: Host, frontEnd: FrontEnd): Agent {
  const threads = new Threads(host, frontEnd);
  return {
    request: (method, params) => HANDLERS[method](threads, params),
    close: () => threads.closeAll(),
  };
}
