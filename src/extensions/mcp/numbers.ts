// Carries long numbers past the SDK, which parses a server's messages itself and would round them. Each is turned into
// a marked string before the SDK reads it, and turned back afterwards.
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { replaceLongNumbers } from "../../host/exact-numbers.ts";

const MARK = `number-${crypto.randomUUID()}:`;

export const markLongNumbers = (json: string): string => replaceLongNumbers(json, (source) => `"${MARK}${source}"`);

/** A body of JSON or of events, with its long numbers marked. A string in JSON never spans two lines. */
export function withMarkedNumbers(response: Response): Response {
  const isEvents = response.headers.get("content-type")?.includes("text/event-stream");
  const markLine = (line: string) => (isEvents && !line.startsWith("data:") ? line : markLongNumbers(line));
  let unfinished = "";
  const marking = new TransformStream<string, string>({
    transform(text, controller) {
      const end = Math.max(text.lastIndexOf("\n"), text.lastIndexOf("\r")) + 1;
      if (end > 0) controller.enqueue((unfinished + text.slice(0, end)).replace(/[^\r\n]+/g, markLine));
      unfinished = end > 0 ? text.slice(end) : unfinished + text;
    },
    flush: (controller) => controller.enqueue(markLine(unfinished)),
  });
  const text = response.body?.pipeThrough(new TextDecoderStream()).pipeThrough(marking);
  return new Response(text?.pipeThrough(new TextEncoderStream()), response);
}

function unmark(message: object, restore: (source: string) => unknown): void {
  const pending = [message];
  for (let holder = pending.pop(); holder; holder = pending.pop()) {
    for (const [key, value] of Object.entries(holder)) {
      if (typeof value === "object" && value !== null) pending.push(value);
      else if (typeof value === "string" && value.startsWith(MARK)) {
        Reflect.set(holder, key, restore(value.slice(MARK.length)));
      }
    }
  }
}

/**
 * Call this before the client connects, so that it sees each message first. A result keeps every digit.
 * The SDK checks the numbers in any other message, so those are plain ones.
 */
export function restoreNumbersOn(transport: Transport): void {
  transport.onmessage = (message) => unmark(message, "result" in message ? JSON.rawJSON : Number);
}
