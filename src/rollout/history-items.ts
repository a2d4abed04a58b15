// Reads a stored item of the model's history. Codex stores its system prompt and its tools among these, where codEx adds
// its own to each request, so the model is not told of them twice. They stay in the file, for Codex.
import * as v from "valibot";
import { readItem } from "../model/history.ts";
import type { HistoryItem } from "../protocol/history.ts";

/** Codex names the kind of each part of a message. */
const Labelled = v.looseObject({
  role: v.literal("developer"),
  content: v.array(v.unknown()),
  internal_chat_message_metadata_passthrough: v.object({ content_item_kinds: v.array(v.string()) }),
});
const PREAMBLE_KIND = /^(model\.base_instructions$|tools\.)/;

export function readStoredItem(stored: unknown): HistoryItem | undefined {
  const item = readItem(stored);
  if (item?.type !== "message" || item.role !== "developer" || !v.is(Labelled, stored)) return item;
  const kinds = stored.internal_chat_message_metadata_passthrough.content_item_kinds;
  const content = stored.content.filter((_, index) => !PREAMBLE_KIND.test(kinds[index] ?? ""));
  return content.length > 0 ? readItem({ ...stored, content }) : undefined;
}
