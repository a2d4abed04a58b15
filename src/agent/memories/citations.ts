// A model that has used memories may end its answer with a block of citations, which is not for the person.
import type { ThreadItem } from "../../protocol/items.ts";

const OPENING = "<oai-mem-citation>";
const CLOSING = "</oai-mem-citation>";

/** The tag stays where an answer only speaks of it, since a block is either closed at the end or starts a line. */
export function withoutCitations(item: ThreadItem): ThreadItem {
  if (item.type !== "agentMessage") return item;
  const { text } = item;
  const at = text.lastIndexOf(OPENING);
  const isBlock = text.includes(CLOSING, at) ? text.trimEnd().endsWith(CLOSING) : text[at - 1] === "\n";
  return at >= 0 && isBlock ? { ...item, text: text.slice(0, at).trimEnd() } : item;
}

/** Holds back a streamed message from where a block may begin. The completed item then brings the rest. */
export class CitationFilter {
  private held = "";

  pass(delta: string): string {
    if (this.held === OPENING) return "";
    const text = this.held + delta;
    const at = text.includes(OPENING) ? text.indexOf(OPENING) : text.lastIndexOf("<");
    const tail = at < 0 ? "" : text.slice(at, at + OPENING.length);
    this.held = OPENING.startsWith(tail) ? tail : "";
    return this.held ? text.slice(0, at) : text;
  }
}
