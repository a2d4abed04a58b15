// What an editor shows goes before a message, between two lines that Codex and its editor extension know too.
import type { UserInput } from "./items.ts";

export const IDE_CONTEXT_HEADING = "# Context from my IDE setup:";
export const REQUEST_MARKER = "## My request for Codex:";

/** The message as the person typed it. The last marker counts, since a selection may hold one too. */
export function withoutIdeContext(input: UserInput[]): UserInput[] {
  return input.flatMap((part) => {
    if (part.type !== "text" || !part.text.startsWith(IDE_CONTEXT_HEADING)) return part;
    const marker = part.text.lastIndexOf(REQUEST_MARKER);
    const text = marker < 0 ? part.text : part.text.slice(marker + REQUEST_MARKER.length).trimStart();
    return text ? { ...part, text } : [];
  });
}
