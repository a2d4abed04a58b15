// The Responses API has items of its own for a search among deferred tools. To the rest of codEx, it is a tool call.
import * as v from "valibot";
import type { HistoryItem, ToolCall, ToolOutput } from "../protocol/history.ts";

export const TOOL_SEARCH = "tool_search";

const Search = v.object({ type: v.literal("tool_search_call"), call_id: v.string(), arguments: v.unknown() });
const Answer = v.object({ type: v.literal("tool_search_output"), call_id: v.string() });
const Found = v.fallback(v.pipe(v.string(), v.parseJson(), v.array(v.unknown())), []);

export function searchCall(item: HistoryItem): ToolCall | undefined {
  if (!v.is(Search, item)) return undefined;
  const given = typeof item.arguments === "string" ? item.arguments : JSON.stringify(item.arguments);
  return { type: "function_call", call_id: item.call_id, name: TOOL_SEARCH, arguments: given };
}

/** `output` is the JSON of what was found. The item has no place for an error, so a search that fails finds nothing. */
export function searchOutput({ call_id }: ToolCall, output: ToolOutput): HistoryItem {
  const fields = { call_id, status: "completed", execution: "client", tools: v.parse(Found, output) };
  return { type: "tool_search_output", id: `tso_${Bun.randomUUIDv5(call_id, "oid")}`, ...fields };
}

/** As with other calls, the API refuses a search or its answer alone. */
export function pairSearches(history: HistoryItem[]): HistoryItem[] {
  const searches = history.filter(({ type }) => type.startsWith(TOOL_SEARCH));
  if (searches.length === 0) return history;
  const asked = new Set(searches.map((item) => searchCall(item)?.call_id));
  const answered = new Set(searches.flatMap((item) => (v.is(Answer, item) ? item.call_id : [])));
  return history.flatMap((item): HistoryItem[] => {
    if (v.is(Answer, item)) return asked.has(item.call_id) ? [item] : [];
    const call = searchCall(item);
    return call && !answered.has(call.call_id) ? [item, searchOutput(call, "[]")] : [item];
  });
}
