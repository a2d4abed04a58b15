// Rewinding, which Codex does not have. The methods are the agent's own, but name the workspace by a thread's id.
import * as v from "valibot";
import { flag, OfThread } from "../../protocol/fields.ts";
import { type Params, REQUESTS } from "../../protocol/requests.ts";
import { RewindPoint } from "../../protocol/rewind.ts";
import { type Method, type Methods, method } from "../method.ts";
import { placeOf } from "./lookup.ts";

function byThreadId(name: "rewind/preview" | "rewind/restore" | "rewind/undo/preview" | "rewind/undo"): Method {
  const { config: _config, thread: _thread, ...entries } = REQUESTS[name].params.entries;
  return method({
    params: v.object({ ...OfThread, ...entries }),
    result: REQUESTS[name].result,
    async run(params, { hub }) {
      const result = await hub.agent.request(name, { ...params, ...(await placeOf(hub, params.threadId)) } as Params<
        typeof name
      >);
      const hasCut = result && "applied" in result && result.applied && result.conversation;
      if (hasCut) hub.notify("thread/reverted", { threadId: result.thread }, result.thread);
      return result;
    },
  });
}

export const REWIND_METHODS: Methods = {
  "rewind/list": method({
    params: v.object({ ...OfThread, steps: v.optional(flag) }),
    result: v.object({ data: v.array(RewindPoint) }),
    run: async ({ threadId, steps }, { hub }) => ({
      data: await hub.agent.request("rewind/list", { ...(await placeOf(hub, threadId)), steps }),
    }),
  }),
  "rewind/preview": byThreadId("rewind/preview"),
  "rewind/restore": byThreadId("rewind/restore"),
  "rewind/undo/preview": byThreadId("rewind/undo/preview"),
  "rewind/undo": byThreadId("rewind/undo"),
};
