// Server-sent events, however their bytes are split.
import { createParser } from "eventsource-parser";
import { ModelFailure } from "../failures.ts";

export const MAX_EVENT_MB = 32;

export const eventTooLarge = (): ModelFailure =>
  new ModelFailure("fatal", `The provider sent an event of over ${MAX_EVENT_MB} MB, which is the limit`);

/** The data of each event. `onBytes` hears of everything that arrives, keep-alive comments too. */
export async function* eventData(
  body: AsyncIterable<Uint8Array> | null,
  onBytes: (chunk: Uint8Array) => void,
): AsyncGenerator<string> {
  const ready: string[] = [];
  const parser = createParser({
    maxBufferSize: MAX_EVENT_MB * 2 ** 20,
    onEvent: (event) => ready.push(event.data),
    onError({ type }) {
      if (type === "max-buffer-size-exceeded") throw eventTooLarge();
    },
  });
  const decoder = new TextDecoder();
  for await (const chunk of body ?? []) {
    onBytes(chunk);
    parser.feed(decoder.decode(chunk, { stream: true }));
    yield* ready.splice(0);
  }
  // Some servers close without ending their last event. One that was cut is not JSON, and is ignored.
  parser.feed("\n\n");
  yield* ready;
}
