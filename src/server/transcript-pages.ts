// Pages of a thread's turns and items. Only the turns that a page needs are read.
import { UserError } from "../host/errors.ts";
import type { Agent } from "../protocol/agent.ts";
import type { ThreadItem, Turn } from "../protocol/items.ts";
import { PAGE_SIZE } from "./shapes.ts";

const TURNS_AT_ONCE = 10;

interface Paged {
  cursor?: string | null;
  limit?: number | null;
  sortDirection: "asc" | "desc";
}

interface Page<T> {
  data: T[];
  nextCursor: string | null;
  backwardsCursor: string | null;
}

const inOrder = <T>(oldestFirst: T[], { sortDirection }: Paged): T[] =>
  sortDirection === "asc" ? oldestFirst : oldestFirst.toReversed();

/** A cursor names a page's first entry, so it stays good as the thread grows. */
export function paginate<T>(oldestFirst: T[], cursorOf: (entry: T) => string, paged: Paged): Page<T> {
  const { cursor, limit } = paged;
  const entries = inOrder(oldestFirst, paged);
  const start = cursor ? entries.findIndex((entry) => cursorOf(entry) === cursor) : 0;
  if (start < 0) throw new UserError(`The cursor ${cursor} is not in this thread. Start again without one.`);
  const end = start + (limit ?? PAGE_SIZE);
  const cursorAt = (entry: T | undefined) => (entry === undefined ? null : cursorOf(entry));
  return {
    data: entries.slice(start, end),
    nextCursor: cursorAt(entries[end]),
    backwardsCursor: cursorAt(entries[start]),
  };
}

export async function pageOfTurns(agent: Agent, threadId: string, paged: Paged): Promise<Page<Turn>> {
  const page = paginate(await agent.request("thread/turns/ids", { threadId }), (id) => id, paged);
  return { ...page, data: await agent.request("thread/turns/list", { threadId, turnIds: page.data }) };
}

export interface PlacedItem {
  turn: Turn;
  item: ThreadItem;
}

const cursorOfItem = ({ turn, item }: PlacedItem): string => `${turn.id}/${item.id}`;

/** With `turnId`, the page holds only that turn's items. */
export async function pageOfItems(
  agent: Agent,
  threadId: string,
  paged: Paged & { turnId?: string | null },
): Promise<Page<PlacedItem>> {
  const { cursor, limit, turnId } = paged;
  const all = inOrder(turnId ? [turnId] : await agent.request("thread/turns/ids", { threadId }), paged);
  const first = cursor ? all.findIndex((id) => cursor.startsWith(`${id}/`)) : 0;
  const unread = first < 0 ? [] : all.slice(first);
  const entries: PlacedItem[] = [];
  for (;;) {
    const turns = await agent.request("thread/turns/list", { threadId, turnIds: unread.splice(0, TURNS_AT_ONCE) });
    for (const turn of turns) for (const item of inOrder(turn.items, paged)) entries.push({ turn, item });
    const page = paginate(entries, cursorOfItem, { cursor, limit, sortDirection: "asc" });
    if (page.nextCursor || unread.length === 0) return page;
  }
}
