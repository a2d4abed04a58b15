// A thread's turns and items, in pages.
import * as v from "valibot";
import { OfThread, text } from "../../protocol/fields.ts";
import type * as own from "../../protocol/items.ts";
import { type Methods, method } from "../method.ts";
import {
  Direction,
  Item,
  ItemsView,
  inputsFor,
  itemFrom,
  maybeText,
  Paging,
  pageOf,
  sliceOf,
  Turn,
  turnFrom,
} from "../shapes.ts";
import { pageOfItems, pageOfTurns, paginate } from "../transcript-pages.ts";
import { readThread } from "./lookup.ts";

const maybeTime = v.nullable(v.number());
const ItemEntry = v.object({ turnId: text, item: Item, startedAtMs: maybeTime, completedAtMs: maybeTime });

function entryFrom(turn: own.Turn, item: own.ThreadItem): v.InferOutput<typeof ItemEntry> {
  const times = turn.itemTimes?.[item.id];
  const { startedAtMs = null, completedAtMs = null } = times ?? {};
  return { turnId: turn.id, item: itemFrom(item, times), startedAtMs, completedAtMs };
}

/** Codex sends `turnId`, where its schema asks for `turn_id`. */
function timelineOf(turn: own.Turn): { type: string; turnId: string }[] {
  const { id: turnId, items, itemsView: _, rootTurnId: _root, ...ending } = turnFrom(turn, "full");
  const ids = { turnId, turn_id: turnId };
  const started = { type: "turnStarted", ...ids, startedAt: ending.startedAt };
  const completed = turn.status === "inProgress" ? [] : [{ type: "turnCompleted", ...ids, ...ending }];
  return [started, ...items.map((item) => ({ type: "item", turnId, item })), ...completed];
}

/** What a turn's summary leaves out, and a client still shows: the person's steers and the web searches. */
function metadataRecordsOf(item: own.ThreadItem, isPrompt: boolean): object[] {
  if (item.type === "webSearch")
    return [{ type: "webSearch", query: item.query, queries: [item.query], links: [], viewedUrl: null }];
  if (item.type !== "userMessage" || isPrompt) return [];
  return inputsFor(item.content).map((input, contentIndex) =>
    input.type === "image"
      ? { type: "steerInlineImage", contentIndex, clientId: null }
      : { type: "steer", contentIndex, clientId: null, input },
  );
}

export const TRANSCRIPT_METHODS: Methods = {
  "thread/turns/list": method({
    params: v.object({
      ...OfThread,
      ...Paging,
      sortDirection: v.nullish(Direction, "desc"),
      itemsView: v.nullish(ItemsView, "summary"),
    }),
    result: pageOf(Turn),
    async run(params, { hub }) {
      const page = await pageOfTurns(hub.agent, params.threadId, params);
      return { ...page, data: page.data.map((turn) => turnFrom(turn, params.itemsView)) };
    },
  }),

  "thread/items/list": method({
    params: v.object({ ...OfThread, ...Paging, turnId: maybeText, sortDirection: v.nullish(Direction, "asc") }),
    result: pageOf(ItemEntry),
    async run(params, { hub }) {
      const page = await pageOfItems(hub.agent, params.threadId, params);
      return { ...page, data: page.data.map(({ turn, item }) => entryFrom(turn, item)) };
    },
  }),

  "thread/items/read": method({
    params: v.object({ ...OfThread, turnId: text, itemIds: v.array(text) }),
    result: v.object({ data: v.array(ItemEntry) }),
    async run({ threadId, turnId, itemIds }, { hub }) {
      const [turn] = await hub.agent.request("thread/turns/list", { threadId, turnIds: [turnId] });
      const wanted = new Set(itemIds);
      return { data: turn?.items.filter(({ id }) => wanted.has(id)).map((item) => entryFrom(turn, item)) ?? [] };
    },
  }),

  "thread/timeline/list": method({
    params: v.object({ ...OfThread, ...Paging }),
    result: pageOf(v.looseObject({ type: text, turnId: text, position: v.number() })),
    async run(params, { hub }) {
      const entries = (await readThread(hub, params.threadId, true)).turns
        .flatMap(timelineOf)
        .map((entry, position) => ({ ...entry, position }));
      // The newest page comes first, and each page reads forwards.
      const { data, nextCursor } = paginate(entries, ({ position }) => String(position), {
        ...params,
        sortDirection: "desc",
      });
      return { data: data.reverse(), nextCursor, activeRealtimeSessionAtPageStart: null };
    },
  }),

  "thread/metadata/list": method({
    params: v.object({ ...OfThread, ...Paging, turnId: maybeText }),
    result: pageOf(v.looseObject({ turnId: text, sourceItemId: text })),
    async run({ threadId, turnId: wanted, ...paging }, { hub }) {
      let ordinal = 0;
      const all = (await readThread(hub, threadId, true)).turns.flatMap(({ id: turnId, items }) => {
        const prompt = items.find(({ type }) => type === "userMessage");
        return items.flatMap((item) => {
          const firstSeenOrdinal = ordinal++;
          return metadataRecordsOf(item, item === prompt).map((record) => ({
            turnId,
            sourceItemId: item.id,
            firstSeenOrdinal,
            record,
          }));
        });
      });
      return {
        ...sliceOf(
          all.filter(({ turnId }) => turnId === (wanted ?? turnId)),
          paging,
        ),
        unavailableTurnIds: [],
      };
    },
  }),
};
