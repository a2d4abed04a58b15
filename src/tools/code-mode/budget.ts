// Fits what a script has printed into the model's budget. Each long part is cut by itself, so that one flood does not
// push out the results beside it.
import { keepDigits } from "../../host/exact-numbers.ts";
import type { CallContext } from "../tool.ts";
import { estimateTokens } from "../truncate.ts";
import type { Printed } from "./messages.ts";

const MOST_PARTS = 100;
/** Parts that would get fewer tokens than this each are joined, and cut as one. */
const LEAST_SHARE = 300;

/** If a text is JSON that holds the results of commands, passes each of their outputs through `change`. */
function mapOutputs(text: string, change: (output: string) => string): string {
  if (!/^[[{]/.test(text) || !/"(chunk_id|exit_code|session_id)":/.test(text)) return text;
  let isChanged = false;
  try {
    const json = JSON.stringify(JSON.parse(text, keepDigits), (key, value: unknown) => {
      const changed = key === "output" && typeof value === "string" ? change(value) : value;
      isChanged ||= changed !== value;
      return changed;
    });
    return isChanged ? json : text;
  } catch {
    return text;
  }
}

/** In JSON an output is one long line. To be cut at its own line ends, it becomes a part of its own. */
function unfold(texts: string[]): string[] {
  let count = 0;
  return texts.flatMap((text) => {
    const below: string[] = [];
    const rest = mapOutputs(text, (output) => {
      if (estimateTokens(output) <= LEAST_SHARE) return output;
      below.push(`Output ${++count}:`, output);
      return `(Output ${count}, below)`;
    });
    return [rest, ...below];
  });
}

/** The most tokens that a part may keep, when the short ones are whole and the long ones share the rest. */
function shareOf(sizes: number[], budget: number): number {
  let left = budget;
  for (const [index, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (sizes.length - index));
    if (size > share) return share;
    left -= size;
  }
  return budget;
}

export function withinBudget(printed: Printed[], maxTokens: number, forModel: CallContext["forModel"]): Printed[] {
  const clean = (text: string) => forModel(text, { isTerminalOutput: true, limit: Number.POSITIVE_INFINITY });
  const cleaned = printed.map((part) =>
    part.type === "text" ? { ...part, text: clean(mapOutputs(part.text, clean)) } : part,
  );
  const texts = cleaned.flatMap((part) => (part.type === "text" ? [part.text] : []));
  if (printed.length <= MOST_PARTS && estimateTokens(texts.join("\n")) <= maxTokens) return cleaned;
  const unfolded = unfold(texts);
  const share = shareOf(unfolded.map(estimateTokens), maxTokens);
  const cut =
    unfolded.length > MOST_PARTS || share < LEAST_SHARE
      ? [forModel(unfolded.join("\n"), { maxTokens })]
      : unfolded.map((text) => forModel(text, { maxTokens: share }));
  return [{ type: "text", text: cut.join("\n") }, ...printed.filter(({ type }) => type === "image")];
}
