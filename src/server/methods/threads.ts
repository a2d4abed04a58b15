// Opening, changing and closing threads.

import * as v from "valibot";
import { mergeRequests } from "../../config/request.ts";
import { UserError } from "../../host/errors.ts";
import { OfThread, text } from "../../protocol/fields.ts";
import type { Turn } from "../../protocol/items.ts";
import type { ConfigRequest } from "../../protocol/settings.ts";
import type { ClientHub, LoadedThread } from "../hub.ts";
import { announceMcpStartup } from "../mcp-startup.ts";
import { forwarded, type Methods, method } from "../method.ts";
import { applySettings, changeFrom, OpenedSettings, settingsOf, ThreadSettings, TurnSettings } from "../settings.ts";
import { maybeText, Nothing, Thread, threadFrom } from "../shapes.ts";
import { pageOfItems } from "../transcript-pages.ts";
import { placeOf, readThread } from "./lookup.ts";

const flag = v.nullish(v.boolean());
const Cursors = { turnsBackwardsCursor: maybeText, itemsBackwardsCursor: maybeText };
const Opened = v.object({ thread: Thread, ...OpenedSettings, ...Cursors });

async function threadWithCursors(hub: ClientHub, threadId: string, excludeTurns: boolean) {
  const { turns, ...facts } = await readThread(hub, threadId, !excludeTurns);
  const turnIds = await hub.agent.request("thread/turns/ids", { threadId });
  const lastItem = await pageOfItems(hub.agent, threadId, { limit: 1, sortDirection: "desc" });
  return {
    thread: threadFrom(hub, facts, turns),
    turnsBackwardsCursor: turnIds.at(-1) ?? null,
    itemsBackwardsCursor: lastItem.backwardsCursor,
  };
}

async function opened(hub: ClientHub, { info }: LoadedThread, isNew: boolean, excludeTurns?: boolean | null) {
  const result = {
    ...(await threadWithCursors(hub, info.id, excludeTurns ?? false)),
    ...settingsOf(hub.host, info),
  };
  if (isNew) hub.notify("thread/started", { thread: { ...result.thread, turns: [] } });
  for (const message of info.warnings.concat(info.notice ?? []))
    hub.notify("warning", { threadId: info.id, message }, info.id);
  announceMcpStartup(hub, info.id);
  return result;
}

function indexOfTurn(turns: Turn[], turnId: string): number {
  const index = turns.findIndex(({ id }) => id === turnId);
  if (index < 0) throw new UserError(`The thread has no turn ${turnId}.`);
  return index;
}

/** Drops the turns from this index on, as a rewind of the conversation that can be undone. Files stay as they are. */
async function dropTurnsFrom(hub: ClientHub, thread: string, turns: Turn[], from: number): Promise<void> {
  const isAsked = ({ items }: Turn) => items.some(({ type }) => type === "userMessage");
  if (!turns.slice(from).some(isAsked)) return;
  const number = turns.slice(0, from).filter(isAsked).length + 1;
  await hub.agent.request("rewind/restore", { ...(await placeOf(hub, thread)), number, scope: "conversation" });
}

/** A thread's own settings, with those that the client gives on top. */
async function configFor(
  hub: ClientHub,
  threadId: string,
  given: Parameters<typeof changeFrom>[0],
): Promise<ConfigRequest> {
  const { config } = await placeOf(hub, threadId);
  return mergeRequests(config, changeFrom(given, config.cwd));
}

export const THREAD_METHODS: Methods = {
  "thread/start": method({
    params: v.object({
      ...ThreadSettings,
      ephemeral: flag,
      threadSource: maybeText,
      dynamicTools: v.nullish(v.pipe(v.array(v.unknown()), v.maxLength(0, "codEx takes a client's tools only by MCP"))),
    }),
    result: Opened,
    answersFirst: true,
    async run(params, { hub, client }) {
      const options = { ephemeral: params.ephemeral ?? false, threadSource: params.threadSource ?? undefined };
      const config = changeFrom(params);
      return opened(hub, await hub.open(client, "thread/start", { config, ...options }), true);
    },
  }),

  "thread/resume": method({
    params: v.object({ ...OfThread, ...ThreadSettings, excludeTurns: flag, history: v.optional(v.null()) }),
    result: Opened,
    answersFirst: true,
    async run(params, { hub, client }) {
      const config = await configFor(hub, params.threadId, params);
      const thread = await hub.resume(client, { config, thread: { idOrName: params.threadId } });
      await applySettings(hub.agent, thread.info, params);
      return opened(hub, thread, false, params.excludeTurns);
    },
  }),

  "thread/fork": method({
    params: v.object({
      ...OfThread,
      ...ThreadSettings,
      ephemeral: flag,
      excludeTurns: flag,
      lastTurnId: maybeText,
      beforeTurnId: maybeText,
    }),
    result: Opened,
    answersFirst: true,
    async run(params, { hub, client }) {
      const { threadId, lastTurnId, beforeTurnId, ephemeral } = params;
      const edge = beforeTurnId ?? lastTurnId;
      const { turns } = await readThread(hub, threadId, Boolean(edge));
      const from = edge ? indexOfTurn(turns, edge) + (beforeTurnId ? 0 : 1) : turns.length;
      const config = await configFor(hub, threadId, params);
      const fork = await hub.open(client, "thread/fork", {
        config,
        thread: { idOrName: threadId },
        ephemeral: ephemeral ?? false,
      });
      await dropTurnsFrom(hub, fork.info.id, turns, from);
      return opened(hub, fork, true, params.excludeTurns);
    },
  }),

  "thread/revert": method({
    params: v.object({ ...OfThread, beforeTurnId: text }),
    result: v.object({ thread: Thread, ...Cursors }),
    answersFirst: true,
    async run({ threadId, beforeTurnId }, { hub }) {
      const { id, turns } = await readThread(hub, threadId, true);
      await dropTurnsFrom(hub, id, turns, indexOfTurn(turns, beforeTurnId));
      hub.notify("thread/reverted", { threadId: id }, id);
      return threadWithCursors(hub, id, true);
    },
  }),

  "thread/settings/update": method({
    params: v.object({ ...OfThread, ...TurnSettings }),
    result: Nothing,
    experimental: true,
    async run(params, { hub }) {
      // This fails if the thread is not loaded.
      await hub.agent.request("thread/info", params);
      await applySettings(hub.agent, hub.loaded.get(params.threadId)?.info, params);
    },
  }),

  "thread/unsubscribe": method({
    params: v.object(OfThread),
    result: v.object({ status: v.picklist(["notLoaded", "notSubscribed", "unsubscribed"]) }),
    async run({ threadId }, { hub, client }) {
      const clients = hub.loaded.get(threadId)?.clients;
      if (!clients?.has(client)) return { status: clients ? "notSubscribed" : "notLoaded" } as const;
      await hub.leave(client, threadId);
      return { status: "unsubscribed" } as const;
    },
  }),

  "thread/compact/start": forwarded("thread/compact/start", false),
  "thread/shellCommand": forwarded("thread/shellCommand", false),
};
