// The child's main loop: one script at a time, each in a fresh realm that was made while the child was idle.
import { writeFileSync } from "node:fs";
import { MB } from "./limits.ts";
import { encodeMessage, type FromChild, readMessages, type ToChild } from "./messages.ts";
import { Realm } from "./realm.ts";
import { Script } from "./script.ts";

/** A child that has grown past this is replaced, which is the surest way to give its memory back. */
const RETIRE_AT_MB = 100;

export async function serveScripts(input: ReadableStream<Uint8Array>, outputFd: number): Promise<void> {
  // The write blocks, so what a script prints arrives even if it then spins, and a flood cannot pile up here.
  const send = (message: FromChild) => writeFileSync(outputFd, encodeMessage(message));
  const stored = new Map<string, string>();
  // Ids are unique across scripts, so that a late reply to one script's call cannot settle the next script's.
  let lastId = 0;
  const prepare = async () => new Script(await Realm.create(), send, stored, () => ++lastId);
  let next = prepare();
  for await (const message of readMessages<ToChild>(input)) {
    const script = await next;
    if (message.type === "reply") {
      script.settle(message);
      continue;
    }
    for (const [key, json] of message.stored) stored.set(key, json);
    void script.run(message).then((error) => {
      send({ type: "done", error, reusable: process.memoryUsage.rss() < RETIRE_AT_MB * MB });
      next = prepare();
      // Realms that are done with would otherwise pile up between collections.
      Bun.gc(false);
    });
  }
}
