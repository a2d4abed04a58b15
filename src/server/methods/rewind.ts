// Rewinding, which Codex does not have. A restore that names the preview it agrees to does that or nothing.

import * as v from "valibot";
import type { RewindPlace, RewindResult } from "../../protocol/rewind.ts";
import type { Hub } from "../hub.ts";
import { type Methods, method } from "../method.ts";
import { OfThread, PlainInput, text } from "../shapes.ts";
import { placeOf } from "./lookup.ts";

const paths = v.array(text);
const diff = v.optional(v.boolean());
const Choice = {
  number: v.pipe(v.number(), v.integer()),
  scope: v.picklist(["both", "files", "conversation"]),
  all: v.optional(v.boolean()),
};
const Preview = v.object({
  thread: text,
  files: v.nullable(
    v.object({
      ...{ restored: paths, deleted: paths, folders: paths, kept: paths, conflicts: paths, unprotected: paths },
      digest: text,
      diff: v.optional(text),
    }),
  ),
  conversation: v.nullable(v.object({ turnIds: v.array(text), message: v.array(PlainInput) })),
  commands: v.array(text),
});
const Result = v.object({ ...Preview.entries, applied: v.boolean() });
const agreed = v.optional(Preview);

async function placed<T extends { threadId: string }>(hub: Hub, params: T): Promise<T & RewindPlace> {
  return { ...params, ...(await placeOf(hub, params.threadId)) };
}

function announced(hub: Hub, result: RewindResult): RewindResult {
  if (result.applied && result.conversation) hub.notify("thread/reverted", { threadId: result.thread }, result.thread);
  return result;
}

export const REWIND_METHODS: Methods = {
  "rewind/list": method({
    params: v.object(OfThread),
    result: v.object({
      data: v.array(
        v.object({ number: v.number(), prompt: text, createdAt: text, changed: v.number(), skipped: paths }),
      ),
    }),
    run: async (params, { hub }) => ({ data: await hub.agent.request("rewind/list", await placed(hub, params)) }),
  }),
  "rewind/preview": method({
    params: v.object({ ...OfThread, ...Choice, diff }),
    result: Preview,
    run: async (params, { hub }) => hub.agent.request("rewind/preview", await placed(hub, params)),
  }),
  "rewind/restore": method({
    params: v.object({ ...OfThread, ...Choice, agreed }),
    result: Result,
    run: async (params, { hub }) =>
      announced(hub, await hub.agent.request("rewind/restore", await placed(hub, params))),
  }),
  "rewind/undo/preview": method({
    params: v.object({ ...OfThread, diff }),
    result: v.nullable(Preview),
    run: async (params, { hub }) => hub.agent.request("rewind/undo/preview", await placed(hub, params)),
  }),
  "rewind/undo": method({
    params: v.object({ ...OfThread, agreed }),
    result: Result,
    run: async (params, { hub }) => announced(hub, await hub.agent.request("rewind/undo", await placed(hub, params))),
  }),
};
