// Server-sent events, however their bytes are split.
import { createParser } from "eventsource-parser";

/** The data of each event. `onBytes` hears of everything that arrives, keep-alive comments too. */
export async function* eventData(body: AsyncIterable<Uint8Array> | null, onBytes: () => void): AsyncGenerator<string> {
  const ready: string[] = [];
  const parser = createParser({ onEvent: (event) => ready.push(event.data) });
  const decoder = new TextDecoder();
  for await (const chunk of body ?? []) {
    onBytes();
    parser.feed(decoder.decode(chunk, { stream: true }));
    yield* ready.splice(0);
  }
  // Some servers close without ending their last event. One that was cut is not JSON, and is ignored.
  parser.feed("\n\n");
  yield* ready;
}
